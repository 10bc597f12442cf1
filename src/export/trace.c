/*
 * The trace report, in Chrome's trace event format, which Perfetto opens. Spans are written as
 * their updates arrive, so a trace can be larger than memory. Open tasks are added at the end.
 */
#include <inttypes.h>

#include "export/format.h"
#include "export/jsonout.h"

/* Spans with ids are cached as possible parents. A trace can be endless, so the cache is fixed. */
enum { PARENT_CACHE_SIZE = 1 << 16 };

/* A thread or a whole process, with the numbers that it has in the trace. */
struct trace_track {
    int64_t pid, tid;
    char name[LIMIT_THREAD_NAME_BYTES + 1];
    bool wanted; /* It passes the filters. */
};

struct trace_span {
    struct span span;
    const struct trace_track *begin_track, *end_track;
    bool is_open;
    struct trace_span *next_deferred;
};

typedef VEC(struct trace_span) trace_spans;

/* One end of a flow: an arrow that the trace viewer draws from a parent span to its child. */
struct flow_end {
    const struct trace_track *track;
    int64_t begin_ns, end_ns;
    uint32_t id;
    bool is_slice; /* It is a complete event (phase X), to which a flow can be bound. */
};

/* This state, the tracks and the deferred spans are all kept in the report's `memo`. */
struct trace_state {
    struct report *report;
    int64_t origin_ns;
    size_t events;
    uint64_t last_id;             /* For async events and flows. */
    uint64_t lost, metadata_lost; /* Counts of lost spans, and of spans that lost their metadata. */
    struct trace_span *deferred;
    struct flow_end parents[PARENT_CACHE_SIZE];
};

/* The first call also begins the document. */
static struct trace_state *trace_of(struct report *report)
{
    struct trace_state *const trace = map_get(&report->memo, "", 0, sizeof *trace);
    if (!trace->report) {
        trace->report = report;
        const struct period period = report->window->period;
        trace->origin_ns = period.from_ns == WHOLE_LIFE && report->first_ns
                               ? report->first_ns
                               : scope_times(report->window, &report->scope).from_ns;
        if (!trace->origin_ns)
            trace->origin_ns = period.to_ns;
        fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", report->out);
    }
    return trace;
}

static struct short_text microseconds(int64_t ns)
{
    return format_short("%" PRId64 ".%03d", ns / 1000, (int)(ns % 1000));
}

/* Returns a time from the start of the trace. Earlier times are clamped to the start. */
static int64_t trace_time(const struct trace_state *trace, int64_t time_ns)
{
    return MAX(time_ns - trace->origin_ns, 0);
}

/*
 * Writes an event, and frees `members`. The phases are X (complete), b and e (async begin and end),
 * i (instant), s and f (flow start and finish), C (counter) and M (metadata). Times are formatted
 * here, since a double would lose their last digits.
 */
static void put_event(struct trace_state *trace, char phase, const struct trace_track *track,
                      int64_t begin_ns, int64_t end_ns, json_t *members)
{
    FILE *const out = trace->report->out;
    const int64_t time_ns = trace_time(trace, begin_ns);
    fprintf(out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":%s",
            trace->events++ ? "," : "", phase, track->pid, track->tid, microseconds(time_ns).text);
    if (phase == 'X')
        fprintf(out, ",\"dur\":%s", microseconds(trace_time(trace, end_ns) - time_ns).text);
    jsonout_members(out, members);
    fputc('}', out);
}

static void put_name(struct trace_state *trace, const char *what, const struct trace_track *track,
                     const char *name)
{
    put_event(trace, 'M', track, 0, 0, json_pack("{ss s{ss}}", "name", what, "args", "name", name));
}

/* PIDs and TIDs recur over time and between hosts, so each reuse gets a number of its own. */
static int64_t unique_number(struct trace_state *trace, int64_t owner_pid, int64_t number)
{
    enum { BEYOND_ANY_PID = 1 << 22 };
    const int64_t key[] = {owner_pid, number, 0};
    int64_t *const uses = MAP_GET(int64_t, &trace->report->memo, key);
    return number + (*uses)++ * BEYOND_ANY_PID;
}

static struct trace_track *process_track(struct trace_state *trace, const struct identity *identity)
{
    const uint64_t key[] = {identity->id, UINT64_MAX};
    struct trace_track *const track = MAP_GET(struct trace_track, &trace->report->memo, key);
    if (!track->wanted) {
        char *const title = process_title(identity);
        *track = (struct trace_track){unique_number(trace, -1, identity->pid), .wanted = true};
        put_name(trace, "process_name", track, title);
        free(title);
    }
    return track;
}

static struct trace_track *thread_track(struct trace_state *trace, int64_t pid,
                                        const struct snapshot *snapshot, uint32_t thread)
{
    static const struct thread_state exited = {.name = "exited threads"};
    const struct thread_state *state = snapshot_thread(snapshot, thread);
    const int64_t key[] = {pid, thread};
    struct trace_track *track = MAP_FIND(struct trace_track, &trace->report->memo, key);
    if (!track) {
        state = state ? state : &exited;
        track = MAP_GET(struct trace_track, &trace->report->memo, key);
        *track = (struct trace_track){pid, unique_number(trace, pid, state->tid),
                                      .wanted = scope_has_thread(&trace->report->scope, state)};
    }
    if (state && track->wanted && strcmp(track->name, state->name) != 0) {
        memcpy(track->name, state->name, sizeof track->name);
        put_name(trace, "thread_name", track, track->name);
    }
    return track;
}

static struct flow_end flow_end_of(const struct span *span, const struct trace_track *track)
{
    return (struct flow_end){track, span->begin_ns, span->end_ns, span->id,
                             path_is_ordinary_task(span->path) && !span->unnested};
}

static struct flow_end *cached_parent(struct trace_state *trace, int64_t pid, uint32_t id)
{
    return &trace->parents[(id + (uint64_t)pid * 7919) % PARENT_CACHE_SIZE];
}

static void put_flow_end(struct trace_state *trace, char phase, const struct flow_end *end)
{
    /* Perfetto binds a flow only to a slice of a thread, so any other span gets an empty slice. */
    if (!end->is_slice)
        put_event(trace, 'X', end->track, end->begin_ns, end->begin_ns,
                  json_pack("{ss ss}", "name", "link", "cat", "itt-top"));
    put_event(trace, phase, end->track, end->begin_ns, 0,
              json_pack("{ss ss sI ss*}", "name", "parent", "cat", "itt-top", "id",
                        (json_int_t)trace->last_id, "bp", phase == 'f' ? "e" : NULL));
}

/* Draws an arrow to a span from the span that its parent id names, as a pair of flow events. */
static void put_flow(struct trace_state *trace, uint32_t parent_id, const struct flow_end *to)
{
    const struct flow_end *const from = cached_parent(trace, to->track->pid, parent_id);
    if (from->id != parent_id || from->track->pid != to->track->pid ||
        from->begin_ns > to->begin_ns)
        return;
    if (from->track == to->track && from->is_slice && to->is_slice && to->end_ns <= from->end_ns)
        return; /* Nesting already shows the link. */
    trace->last_id++;
    put_flow_end(trace, 's', from);
    put_flow_end(trace, 'f', to);
}

static json_t *members_of(const struct span *span, bool is_open)
{
    const struct path_key *const key = &span->path->key;
    char *const category = xstrcopy(key->domain);
    for (char *at = category; (at = strchr(at, ','));)
        *at = ';';

    json_t *const arguments = json_pack(
        "{ss* so* so* ss*}", "metadata", metadata_text(span->metadata), "open",
        is_open ? json_true() : NULL, "clock", key->clock ? json_integer(key->clock) : NULL, "kind",
        kind_table[key->kind].nests ? NULL : kind_name(key->kind));
    json_t *const members =
        json_pack("{ss ss sO*}", "name", path_is_facet(span->path) ? span->path->title : key->name,
                  "cat", category, "args", json_object_size(arguments) ? arguments : NULL);
    json_decref(arguments);
    free(category);
    return members;
}

static void put_span(struct trace_state *trace, const struct trace_span *traced)
{
    const struct span *const span = &traced->span;
    const struct flow_end flow_end = flow_end_of(span, traced->begin_track);
    json_t *const members = members_of(span, traced->is_open);

    if (kind_table[span->path->key.kind].is_instant ||
        (kind_table[span->path->key.kind].may_be_instant && span->begin_ns == span->end_ns)) {
        json_object_set_new(members, "s", json_string("t"));
        put_event(trace, 'i', traced->end_track, span->begin_ns, 0, members);
    } else if (flow_end.is_slice) {
        put_event(trace, 'X', traced->end_track, span->begin_ns, span->end_ns, members);
    } else {
        json_object_set_new(members, "id", json_sprintf("0x%" PRIx64, ++trace->last_id));
        put_event(trace, 'b', traced->begin_track, span->begin_ns, 0, json_incref(members));
        json_object_del(members, "args");
        put_event(trace, 'e', traced->end_track, span->end_ns, 0, members);
    }
    if (span->parent_id)
        put_flow(trace, span->parent_id, &flow_end);
    if (span->id)
        *cached_parent(trace, traced->begin_track->pid, span->id) = flow_end;
}

static int parents_first(const void *left, const void *right)
{
    const struct span *const a = &((const struct trace_span *)left)->span;
    const struct span *const b = &((const struct trace_span *)right)->span;
    int order = COMPARE(a->begin_ns, b->begin_ns);
    order = order ? order : COMPARE(b->end_ns, a->end_ns);
    return order ? order : COMPARE(a->path->depth, b->path->depth);
}

/*
 * Writes and frees the list. Of two events that start together, Perfetto nests the later one in the
 * earlier, so parents must come first.
 */
static void put_spans(struct trace_state *trace, trace_spans *spans)
{
    vec_sort(spans, parents_first);
    VEC_EACH (traced, spans)
        put_span(trace, traced);
    vec_free(spans);
}

/* Defers a span to the end of the trace, because its open parent starts at the same time. */
static void defer(struct trace_state *trace, const struct trace_span *traced)
{
    const size_t size = metadata_size(traced->span.metadata);
    struct trace_span *const deferred =
        map_get(&trace->report->memo, &trace->deferred, sizeof(void *), sizeof *deferred + size);
    *deferred = *traced;
    if (size)
        deferred->span.metadata = memcpy(deferred + 1, traced->span.metadata, size);
    deferred->next_deferred = trace->deferred;
    trace->deferred = deferred;
}

/* Working state for the spans of one update. */
struct update_spans {
    int64_t pid;
    bool *wanted;           /* By a path's id. */
    struct map open_begins; /* When open tasks began, as a set of threads and times. */
    trace_spans ready;      /* Those that are not deferred. */
};

/* Returns, by each path's id, whether the path or a path beneath it is in the scope. */
static bool *wanted_paths(const struct report *report)
{
    const struct catalog *const catalog = &report->window->session->catalog;
    bool *const wanted = xzalloc(catalog_path_count(catalog) + 1, sizeof *wanted);
    MAP_EACH (const struct path, path, &catalog->paths)
        if (scope_has_path(&report->scope, path->task ? path->task : path))
            for (const struct path *each = path; each && !wanted[each->id];
                 each = path_is_facet(each) ? NULL : each->key.parent)
                wanted[each->id] = true;
    return wanted;
}

static void put_batch(struct trace_state *trace, const struct update *update,
                      const struct span_batch *batch, struct update_spans *pending)
{
    const struct trace_track *const track =
        thread_track(trace, pending->pid, &update->snapshot, batch->thread);
    if (!track->wanted)
        return;
    if (batch->lost.count) {
        trace->lost = amount_add(trace->lost, batch->lost.count);
        put_event(trace, 'i', track, batch->lost.begin_ns, 0,
                  json_pack("{ss ss ss s{so sI}}", "name", "spans missing", "cat", "itt-top", "s",
                            "t", "args", "count", jsonout_amount(batch->lost.count), "for_ns",
                            (json_int_t)(batch->lost.end_ns - batch->lost.begin_ns)));
    }
    for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
        const struct span *const span = &update->spans.items[i];
        const bool began_elsewhere =
            span->origin != batch->thread && snapshot_thread(&update->snapshot, span->origin);
        if (!pending->wanted[span->path->id])
            continue;
        trace->metadata_lost += span->metadata_lost;
        const struct trace_track *const begin_track =
            began_elsewhere ? thread_track(trace, pending->pid, &update->snapshot, span->origin)
                            : track;
        const struct trace_span traced = {*span, begin_track->wanted ? begin_track : track,
                                          .end_track = track};
        const int64_t begin[] = {batch->thread, trace_time(trace, span->begin_ns)};
        if (path_is_ordinary_task(span->path) && MAP_FIND(void, &pending->open_begins, begin))
            defer(trace, &traced);
        else
            vec_push(&pending->ready, traced);
    }
}

static void put_counters(struct trace_state *trace, const struct trace_track *process,
                         const struct snapshot *snapshot)
{
    strings names = report_counter_names(snapshot);
    for (size_t i = 0; i < names.count; i++) {
        const struct counter *const counter = &snapshot->counters.items[i];
        json_t *const value = jsonout_counter(counter);
        if (!json_is_null(value) &&
            scope_has_name(&trace->report->scope, counter->domain, counter->name))
            put_event(
                trace, 'C', process, snapshot->until_ns, 0,
                json_pack("{ss s{sO}}", "name", names.items[i], "args", counter->domain, value));
        json_decref(value);
    }
    strings_free(&names);
}

void stream_trace(struct report *report, const struct update *update)
{
    if (report->scope.process && report->scope.process != update->identity->id)
        return;
    struct trace_state *const trace = trace_of(report);
    const struct trace_track *const process = process_track(trace, update->identity);
    struct update_spans pending = {process->pid, .wanted = wanted_paths(report)};
    VEC_EACH (task, &update->snapshot.open) {
        const int64_t begin[] = {task->thread, trace_time(trace, task->begin_ns)};
        if (path_is_ordinary_task(task->path))
            MAP_GET(char, &pending.open_begins, begin);
        const struct span span = open_task_span(task);
        const struct trace_track *const track =
            task->id ? thread_track(trace, process->pid, &update->snapshot, task->thread) : NULL;
        if (track && track->wanted && pending.wanted[task->path->id])
            *cached_parent(trace, process->pid, span.id) = flow_end_of(&span, track);
    }
    VEC_EACH (batch, &update->batches)
        put_batch(trace, update, batch, &pending);
    put_spans(trace, &pending.ready);
    map_free(&pending.open_begins);
    free(pending.wanted);
    put_counters(trace, process, &update->snapshot);
}

/* A task that is still open lasts to the end of the trace. */
static void add_open_tasks(struct trace_state *trace, const struct reported_process *reported,
                           trace_spans *spans)
{
    const int64_t pid = process_track(trace, &reported->process->identity)->pid;
    bool *const wanted = wanted_paths(trace->report);
    VEC_EACH (task, &reported->snapshot->open) {
        const struct trace_track *const track =
            thread_track(trace, pid, reported->snapshot, task->thread);
        const bool is_event = path_kind(task->path)->may_be_instant;
        /* On a live thread the stack is copied before the spans, so the two may not nest. */
        const bool is_running = reported->snapshot->state == PROCESS_ALIVE && !task->stopped;
        struct span span = open_task_span(task);
        span.unnested = is_running || task->thread == EXITED_THREADS;
        if (track->wanted && wanted[task->path->id] && task->begin_ns)
            vec_push(spans, (struct trace_span){span, track, track, .is_open = !is_event});
    }
    free(wanted);
}

static void add_loss(struct report *report, const char *code, uint64_t count, const char *message)
{
    if (count)
        vec_push(&report->losses, (struct loss_reason){code, count, xstrcopy(message)});
}

void write_trace(struct report *report)
{
    struct trace_state *const trace = trace_of(report);
    trace_spans remaining = {0};
    VEC_EACH (reported, &report->processes)
        add_open_tasks(trace, reported, &remaining);
    for (const struct trace_span *deferred = trace->deferred; deferred;
         deferred = deferred->next_deferred)
        vec_push(&remaining, *deferred);
    put_spans(trace, &remaining);

    add_loss(report, "spans_missing", trace->lost, "Some spans were not held.");
    add_loss(report, "metadata_missing", trace->metadata_lost,
             "The metadata of some spans was not read in time.");
    fputs("\n],\"otherData\":", report->out);
    jsonout_begin(report->out,
                  json_pack("{ss ss sb so so so so}", "format", "itt-top", "start_time",
                            format_utc(trace->origin_ns).text, "complete", !report->losses.count,
                            "losses", jsonout_losses(&report->losses), "spans_missing",
                            jsonout_amount(trace->lost), "metadata_missing",
                            jsonout_amount(trace->metadata_lost), "warnings",
                            jsonout_problems(&report->window->session->problems)));
    fputs("}}\n", report->out);
}
