/* Chrome's trace events, which Perfetto opens. Spans are written as they arrive. */
#include <inttypes.h>

#include "export/trace_flows.h"

typedef VEC(struct placed) placed_spans;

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

static void put_span(const struct writer *writer, const struct placed *placed)
{
    const struct span *const span = &placed->span;
    const int64_t tid = placed->tid;
    const enum kind kind = span->path->key.kind;
    json_t *const members = members_of(span, placed->is_open);

    if (kind_table[kind].is_instant ||
        (kind_table[kind].may_be_instant && span->begin_ns == span->end_ns)) {
        json_object_set_new(members, "s", json_string("t"));
        trace_put_event(writer, 'i', tid, span->begin_ns, 0, members);
    } else if (path_is_work(span->path) && !span->unnested) {
        trace_put_event(writer, 'X', tid, span->begin_ns, span->end_ns, members);
    } else {
        json_object_set_new(members, "id", json_sprintf("0x%" PRIx64, writer->trace->next_id++));
        trace_put_event(writer, 'b', placed->first_tid, span->begin_ns, 0, json_incref(members));
        json_object_del(members, "args");
        trace_put_event(writer, 'e', tid, span->end_ns, 0, members);
    }
}

static int parents_first(const void *left, const void *right)
{
    const struct span *const a = &((const struct placed *)left)->span;
    const struct span *const b = &((const struct placed *)right)->span;
    int order = COMPARE(a->begin_ns, b->begin_ns);
    order = order ? order : COMPARE(b->end_ns, a->end_ns);
    return order ? order : COMPARE(a->path->depth, b->path->depth);
}

/* Of two events that start together, Perfetto nests the later one in the earlier. Frees the list.
 */
static void put_spans(struct report *report, placed_spans *spans)
{
    vec_sort(spans, parents_first);
    VEC_EACH (placed, spans) {
        const struct writer writer = {report, trace_of(report), .pid = placed->pid};
        put_span(&writer, placed);
        trace_flows_join(&writer, placed);
        trace_flows_remember(&writer, placed);
    }
    vec_free(spans);
}

/* Keeps a span for the end of the trace, since its parent starts with it and has not ended yet. */
static void hold(const struct writer *writer, const struct placed *placed)
{
    const size_t size = metadata_size(placed->span.metadata);
    struct placed *const held =
        map_get(&writer->report->memo, &writer->trace->held, sizeof(void *), sizeof *held + size);
    *held = *placed;
    if (size)
        held->span.metadata = memcpy(held + 1, placed->span.metadata, size);
    held->next_held = writer->trace->held;
    writer->trace->held = held;
}

/* What the spans of one update are sorted into. */
struct sorter {
    bool *wanted;           /* by a path's id */
    struct map open_begins; /* by thread and time */
    placed_spans ready;
};

/* For each path's id, whether it matches the scope or has a path beneath it that does. */
static bool *wanted_paths(const struct report *report)
{
    const struct catalog *const catalog = &report->window->session->catalog;
    bool *const wanted = xzalloc(catalog_path_count(catalog) + 1, sizeof *wanted);
    for (uint32_t id = catalog_path_count(catalog); id > 0; id--) {
        const struct path *const path = catalog_path_with_id(catalog, id);
        wanted[id] |= scope_has_path(&report->scope, path->task ? path->task : path);
        if (wanted[id] && path->key.parent && !path_is_facet(path))
            wanted[path->key.parent->id] = true;
    }
    return wanted;
}

static void put_batch(const struct writer *writer, const struct update *update,
                      const struct span_batch *batch, struct sorter *sorter)
{
    const struct lane *const lane = trace_lane_of(writer, &update->snapshot, batch->thread);
    if (!lane->wanted)
        return;
    if (batch->lost.count) {
        writer->trace->lost = amount_add(writer->trace->lost, batch->lost.count);
        trace_put_event(writer, 'i', lane->number, batch->lost.begin_ns, 0,
                        json_pack("{ss ss ss s{so sI}}", "name", "spans missing", "cat", "itt-top",
                                  "s", "t", "args", "count", jsonout_amount(batch->lost.count),
                                  "for_ns",
                                  (json_int_t)(batch->lost.end_ns - batch->lost.begin_ns)));
    }
    for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
        const struct span *const span = &update->spans.items[i];
        const bool moved =
            span->origin != batch->thread && snapshot_thread(&update->snapshot, span->origin);
        if (!sorter->wanted[span->path->id])
            continue;
        writer->trace->metadata_lost += span->metadata_lost;
        const struct lane *const first =
            moved ? trace_lane_of(writer, &update->snapshot, span->origin) : lane;
        const struct placed placed = {*span, writer->pid, (first->wanted ? first : lane)->number,
                                      .tid = lane->number};
        const int64_t begin[] = {batch->thread, trace_time(writer, span->begin_ns)};
        if (path_is_work(span->path) && MAP_FIND(void, &sorter->open_begins, begin))
            hold(writer, &placed);
        else
            vec_push(&sorter->ready, placed);
    }
}

static void put_counters(const struct writer *writer, const struct snapshot *snapshot)
{
    strings names = report_counter_names(snapshot);
    for (size_t i = 0; i < names.count; i++) {
        const struct counter *const counter = &snapshot->counters.items[i];
        json_t *const value = jsonout_counter(counter);
        if (!json_is_null(value) &&
            scope_has_name(&writer->report->scope, counter->domain, counter->name))
            trace_put_event(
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
    const struct writer writer = trace_writer_for(report, update->identity);
    struct sorter sorter = {.wanted = wanted_paths(report)};
    VEC_EACH (task, &update->snapshot.open) {
        const int64_t begin[] = {task->thread, trace_time(&writer, task->begin_ns)};
        if (path_is_work(task->path))
            MAP_GET(char, &sorter.open_begins, begin);
        const struct lane *const lane =
            task->id ? trace_lane_of(&writer, &update->snapshot, task->thread) : NULL;
        if (lane && lane->wanted && sorter.wanted[task->path->id])
            trace_flows_remember(&writer, &(struct placed){open_task_span(task), writer.pid,
                                                           .first_tid = lane->number});
    }
    VEC_EACH (batch, &update->batches)
        put_batch(&writer, update, batch, &sorter);
    put_spans(report, &sorter.ready);
    map_free(&sorter.open_begins);
    free(sorter.wanted);
    put_counters(&writer, &update->snapshot);
}

/* A task that is still open lasts to the end of the trace. */
static void place_open(struct report *report, const struct reported *reported, placed_spans *spans)
{
    const struct writer writer = trace_writer_for(report, &reported->process->identity);
    bool *const wanted = wanted_paths(report);
    VEC_EACH (task, &reported->snapshot->open) {
        const struct lane *const lane = trace_lane_of(&writer, reported->snapshot, task->thread);
        const bool is_event = path_kind(task->path)->may_be_instant;
        /* On a live thread the stack is copied before the spans, so the two may not nest. */
        const bool is_moving = reported->snapshot->state == PROCESS_ALIVE && !task->stopped;
        struct span span = open_task_span(task);
        span.unnested = is_moving || task->thread == EXITED_THREADS;
        if (lane->wanted && wanted[task->path->id] && task->begin_ns)
            vec_push(spans, (struct placed){span, writer.pid, lane->number, lane->number,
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
    placed_spans last = {0};
    struct reported reported;
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        place_open(report, &reported, &last);
    const struct trace *const trace = trace_of(report);
    for (const struct placed *held = trace->held; held; held = held->next_held)
        vec_push(&last, *held);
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
