/*
 * The trace report, in Chrome's trace event format, which Perfetto opens. Spans are written as
 * their updates arrive, so a trace can be larger than memory. Open tasks are added at the end.
 */
#include <inttypes.h>

#include "export/format.h"
#include "export/jsonout.h"

/* A span with the process and thread numbers that it has in the trace. */
struct trace_span {
    struct span span;
    int64_t pid, first_tid, tid; /* It began on `first_tid`, and ended on `tid`. */
    bool is_open;
    struct trace_span *next_deferred;
};

/* This state, the tracks and the deferred spans are all kept in the report's `memo`. */
struct trace_state {
    int64_t origin_ns;
    size_t events;
    uint64_t next_id;             /* For async events and flows. */
    uint64_t lost, metadata_lost; /* Counts of spans. */
    struct trace_span *deferred;
};

/* A process or a thread, with the number that it has in the trace. */
struct trace_track {
    int64_t number;
    char name[LIMIT_THREAD_NAME_BYTES + 1];
    bool wanted; /* It passes the filters. */
};

struct trace_writer {
    struct report *report;
    struct trace_state *trace;
    const struct identity *identity;
    int64_t pid;
};

struct trace_track_key {
    uint64_t process, thread;
};

#define WHOLE_PROCESS UINT64_MAX

static int64_t origin_of(const struct report *report)
{
    const struct period period = report->window->period;
    if (period.from_ns == WHOLE_LIFE && report->first_ns)
        return report->first_ns;
    const int64_t from_ns = scope_times(report->window, &report->scope).from_ns;
    return from_ns ? from_ns : period.to_ns;
}

/* The first call also begins the document. */
static struct trace_state *trace_of(struct report *report)
{
    struct trace_state *const trace = map_get(&report->memo, "", 0, sizeof *trace);
    if (!trace->next_id) {
        *trace = (struct trace_state){.origin_ns = origin_of(report), .next_id = 1};
        fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", report->out);
    }
    return trace;
}

static struct short_text microseconds(int64_t ns)
{
    return format_short("%" PRId64 ".%03d", ns / 1000, (int)(ns % 1000));
}

/* Returns a time from the start of the trace. Earlier times are clamped to the start. */
static int64_t trace_time(const struct trace_writer *writer, int64_t time_ns)
{
    return MAX(time_ns - writer->trace->origin_ns, 0);
}

/* Takes over `members`. Times are written by hand, since a double would lose their last digits. */
static void put_event(const struct trace_writer *writer, char phase, int64_t tid, int64_t begin_ns,
                      int64_t end_ns, json_t *members)
{
    FILE *const out = writer->report->out;
    fprintf(out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":%s,",
            writer->trace->events++ ? "," : "", phase, writer->pid, tid,
            microseconds(trace_time(writer, begin_ns)).text);
    if (phase == 'X')
        fprintf(out, "\"dur\":%s,",
                microseconds(trace_time(writer, end_ns) - trace_time(writer, begin_ns)).text);
    jsonout_members(out, members);
    fputc('}', out);
}

static void put_name(const struct trace_writer *writer, const char *what, int64_t tid,
                     const char *name)
{
    put_event(writer, 'M', tid, 0, 0, json_pack("{ss s{ss}}", "name", what, "args", "name", name));
}

/* PIDs and TIDs recur over time and between hosts, so each reuse gets a number of its own. */
static int64_t unique_number(struct report *report, uint64_t within, int64_t wanted)
{
    enum { BEYOND_ANY_PID = 1 << 22 };
    const uint64_t key[] = {within, (uint64_t)wanted, 0};
    uint64_t *const uses = MAP_GET(uint64_t, &report->memo, key);
    return wanted + (int64_t)(*uses)++ * BEYOND_ANY_PID;
}

static struct trace_writer writer_for(struct report *report, const struct identity *identity)
{
    struct trace_writer writer = {report, trace_of(report), identity, 0};

    struct trace_track *const track = MAP_GET(
        struct trace_track, &report->memo, ((struct trace_track_key){identity->id, WHOLE_PROCESS}));
    if (!track->wanted) {
        char *const title = process_title(identity);
        track->wanted = true;
        track->number = writer.pid = unique_number(report, 0, identity->pid);
        put_name(&writer, "process_name", 0, title);
        free(title);
    }
    writer.pid = track->number;
    return writer;
}

static struct trace_track *track_of(const struct trace_writer *writer,
                                    const struct snapshot *snapshot, uint32_t thread)
{
    static const struct thread_state exited = {.name = "exited threads"};
    const struct thread_state *state = snapshot_thread(snapshot, thread);
    const struct trace_track_key key = {writer->identity->id, thread};
    struct trace_track *track = MAP_FIND(struct trace_track, &writer->report->memo, key);
    if (!track) {
        state = state ? state : &exited;
        track = MAP_GET(struct trace_track, &writer->report->memo, key);
        track->number = unique_number(writer->report, key.process, state->tid);
        track->wanted = scope_has_thread(&writer->report->scope, state);
    }
    if (state && track->wanted && strcmp(track->name, state->name) != 0) {
        memcpy(track->name, state->name, sizeof track->name);
        put_name(writer, "thread_name", track->number, track->name);
    }
    return track;
}

/* A trace can be endless, so spans with ids go to a cache of fixed size, where the newest wins. */
enum { REMEMBERED_IDS = 1 << 16 };

struct flow_end {
    int64_t pid, tid, begin_ns, end_ns;
    uint32_t id;
    bool is_slice; /* It is an X event, to which a flow can be bound. */
};

static struct flow_end flow_end_of(const struct trace_span *traced)
{
    const struct span *const span = &traced->span;
    return (struct flow_end){traced->pid,    traced->first_tid,
                             span->begin_ns, span->end_ns,
                             span->id,       path_is_work(span->path) && !span->unnested};
}

static struct flow_end *cache_entry(const struct trace_writer *writer, uint32_t id)
{
    struct flow_end *const ends =
        map_get(&writer->report->memo, "ids", strlen("ids"), REMEMBERED_IDS * sizeof *ends);
    return &ends[(id + (uint64_t)writer->pid * 7919) % REMEMBERED_IDS];
}

static void remember_id(const struct trace_writer *writer, const struct trace_span *parent)
{
    if (parent->span.id)
        *cache_entry(writer, parent->span.id) = flow_end_of(parent);
}

static void put_flow_end(const struct trace_writer *writer, char phase, const struct flow_end *end,
                         int64_t time_ns, uint64_t flow)
{
    /* Perfetto binds a flow only to a slice of a thread, so any other span gets an empty slice. */
    if (!end->is_slice)
        put_event(writer, 'X', end->tid, time_ns, time_ns,
                  json_pack("{ss ss}", "name", "link", "cat", "itt-top"));
    put_event(writer, phase, end->tid, time_ns, 0,
              json_pack("{ss ss sI ss*}", "name", "parent", "cat", "itt-top", "id",
                        (json_int_t)flow, "bp", phase == 'f' ? "e" : NULL));
}

/* Draws an arrow to a span from the span that its parent id names, as a pair of flow events. */
static void put_flow(const struct trace_writer *writer, const struct trace_span *child)
{
    const uint32_t parent_id = child->span.parent_id;
    const struct flow_end *const from = parent_id ? cache_entry(writer, parent_id) : NULL,
                                 to = flow_end_of(child);
    if (!from || from->id != parent_id || from->pid != to.pid || from->begin_ns > to.begin_ns)
        return;
    if (from->tid == to.tid && from->is_slice && to.is_slice && to.end_ns <= from->end_ns)
        return; /* Nesting already shows the link. */
    const uint64_t flow = writer->trace->next_id++;
    put_flow_end(writer, 's', from, from->begin_ns, flow);
    put_flow_end(writer, 'f', &to, to.begin_ns, flow);
}

typedef VEC(struct trace_span) trace_spans;

static json_t *members_of(const struct span *span, bool is_open)
{
    const struct path_key *const key = &span->path->key;
    char *const category = xstrcopy(key->domain);
    for (char *at = category; (at = strchr(at, ','));)
        *at = ';';

    json_t *const members =
        json_pack("{ss ss}", "name", path_is_facet(span->path) ? span->path->title : key->name,
                  "cat", category);
    json_t *const arguments = json_pack(
        "{ss* so* so* ss*}", "metadata", metadata_text(span->metadata), "open",
        is_open ? json_true() : NULL, "clock", key->clock ? json_integer(key->clock) : NULL, "kind",
        kind_table[key->kind].nests ? NULL : kind_name(key->kind));
    if (json_object_size(arguments))
        json_object_set(members, "args", arguments);
    json_decref(arguments);
    free(category);
    return members;
}

static void put_span(const struct trace_writer *writer, const struct trace_span *traced)
{
    const struct span *const span = &traced->span;
    const int64_t tid = traced->tid;
    const enum kind kind = span->path->key.kind;
    json_t *const members = members_of(span, traced->is_open);

    if (kind_table[kind].is_instant ||
        (kind_table[kind].may_be_instant && span->begin_ns == span->end_ns)) {
        json_object_set_new(members, "s", json_string("t"));
        put_event(writer, 'i', tid, span->begin_ns, 0, members);
    } else if (path_is_work(span->path) && !span->unnested) {
        put_event(writer, 'X', tid, span->begin_ns, span->end_ns, members);
    } else {
        json_object_set_new(members, "id", json_sprintf("0x%" PRIx64, writer->trace->next_id++));
        put_event(writer, 'b', traced->first_tid, span->begin_ns, 0, json_incref(members));
        json_object_del(members, "args");
        put_event(writer, 'e', tid, span->end_ns, 0, members);
    }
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
static void put_spans(struct report *report, trace_spans *spans)
{
    vec_sort(spans, parents_first);
    VEC_EACH (traced, spans) {
        const struct trace_writer writer = {report, trace_of(report), .pid = traced->pid};
        put_span(&writer, traced);
        put_flow(&writer, traced);
        remember_id(&writer, traced);
    }
    vec_free(spans);
}

/* Defers a span to the end of the trace, because its open parent starts at the same time. */
static void defer(const struct trace_writer *writer, const struct trace_span *traced)
{
    const size_t size = metadata_size(traced->span.metadata);
    struct trace_span *const deferred = map_get(&writer->report->memo, &writer->trace->deferred,
                                                sizeof(void *), sizeof *deferred + size);
    *deferred = *traced;
    if (size)
        deferred->span.metadata = memcpy(deferred + 1, traced->span.metadata, size);
    deferred->next_deferred = writer->trace->deferred;
    writer->trace->deferred = deferred;
}

/* Working state for the spans of one update. */
struct trace_batch {
    bool *wanted;           /* By a path's id. */
    struct map open_begins; /* When open tasks began, as a set of threads and times. */
    trace_spans ready;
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

static void put_batch(const struct trace_writer *writer, const struct update *update,
                      const struct span_batch *batch, struct trace_batch *pending)
{
    const struct trace_track *const track = track_of(writer, &update->snapshot, batch->thread);
    if (!track->wanted)
        return;
    if (batch->lost.count) {
        writer->trace->lost = amount_add(writer->trace->lost, batch->lost.count);
        put_event(writer, 'i', track->number, batch->lost.begin_ns, 0,
                  json_pack("{ss ss ss s{so sI}}", "name", "spans missing", "cat", "itt-top", "s",
                            "t", "args", "count", jsonout_amount(batch->lost.count), "for_ns",
                            (json_int_t)(batch->lost.end_ns - batch->lost.begin_ns)));
    }
    for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
        const struct span *const span = &update->spans.items[i];
        const bool moved =
            span->origin != batch->thread && snapshot_thread(&update->snapshot, span->origin);
        if (!pending->wanted[span->path->id])
            continue;
        writer->trace->metadata_lost += span->metadata_lost;
        const struct trace_track *const first =
            moved ? track_of(writer, &update->snapshot, span->origin) : track;
        const struct trace_span traced = {
            *span, writer->pid, (first->wanted ? first : track)->number, .tid = track->number};
        const int64_t begin[] = {batch->thread, trace_time(writer, span->begin_ns)};
        if (path_is_work(span->path) && MAP_FIND(void, &pending->open_begins, begin))
            defer(writer, &traced);
        else
            vec_push(&pending->ready, traced);
    }
}

static void put_counters(const struct trace_writer *writer, const struct snapshot *snapshot)
{
    strings names = report_counter_names(snapshot);
    for (size_t i = 0; i < names.count; i++) {
        const struct counter *const counter = &snapshot->counters.items[i];
        json_t *const value = jsonout_counter(counter);
        if (!json_is_null(value) &&
            scope_has_name(&writer->report->scope, counter->domain, counter->name))
            put_event(
                writer, 'C', 0, snapshot->until_ns, 0,
                json_pack("{ss s{sO}}", "name", names.items[i], "args", counter->domain, value));
        json_decref(value);
    }
    strings_free(&names);
}

void stream_trace(struct report *report, const struct update *update)
{
    if (report->scope.process && report->scope.process != update->identity->id)
        return;
    const struct trace_writer writer = writer_for(report, update->identity);
    struct trace_batch pending = {.wanted = wanted_paths(report)};
    VEC_EACH (task, &update->snapshot.open) {
        const int64_t begin[] = {task->thread, trace_time(&writer, task->begin_ns)};
        if (path_is_work(task->path))
            MAP_GET(char, &pending.open_begins, begin);
        const struct trace_track *const track =
            task->id ? track_of(&writer, &update->snapshot, task->thread) : NULL;
        if (track && track->wanted && pending.wanted[task->path->id])
            remember_id(&writer, &(struct trace_span){open_task_span(task), writer.pid,
                                                      .first_tid = track->number});
    }
    VEC_EACH (batch, &update->batches)
        put_batch(&writer, update, batch, &pending);
    put_spans(report, &pending.ready);
    map_free(&pending.open_begins);
    free(pending.wanted);
    put_counters(&writer, &update->snapshot);
}

/* A task that is still open lasts to the end of the trace. */
static void add_open_tasks(struct report *report, const struct reported_process *reported,
                           trace_spans *spans)
{
    const struct trace_writer writer = writer_for(report, &reported->process->identity);
    bool *const wanted = wanted_paths(report);
    VEC_EACH (task, &reported->snapshot->open) {
        const struct trace_track *const track = track_of(&writer, reported->snapshot, task->thread);
        const bool is_event = path_kind(task->path)->may_be_instant;
        /* On a live thread the stack is copied before the spans, so the two may not nest. */
        const bool is_moving = reported->snapshot->state == PROCESS_ALIVE && !task->stopped;
        struct span span = open_task_span(task);
        span.unnested = is_moving || task->thread == EXITED_THREADS;
        if (track->wanted && wanted[task->path->id] && task->begin_ns)
            vec_push(spans, (struct trace_span){span, writer.pid, track->number, track->number,
                                                .is_open = !is_event});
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
    trace_spans last = {0};
    struct reported_process reported;
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        add_open_tasks(report, &reported, &last);
    const struct trace_state *const trace = trace_of(report);
    for (const struct trace_span *deferred = trace->deferred; deferred;
         deferred = deferred->next_deferred)
        vec_push(&last, *deferred);
    put_spans(report, &last);

    add_loss(report, "spans_missing", trace->lost, "Some spans were not held.");
    add_loss(report, "metadata_missing", trace->metadata_lost,
             "The metadata of some spans was not read in time.");
    fputs("\n],\"otherData\":", report->out);
    jsonout_value(report->out,
                  json_pack("{ss ss sb so so so so}", "format", "itt-top", "start_time",
                            format_utc(trace->origin_ns).text, "complete", !report->losses.count,
                            "losses", jsonout_losses(&report->losses), "spans_missing",
                            jsonout_amount(trace->lost), "metadata_missing",
                            jsonout_amount(trace->metadata_lost), "warnings",
                            jsonout_problems(&report->window->session->problems)));
    fputs("}\n", report->out);
}
