/* The JSON report. itt-top-report(5) is its contract. */
#include <inttypes.h>

#include "export/format.h"
#include "export/jsonout.h"
#include "model/query/warnings.h"

static const char *gap_of(const struct report *report)
{
    return report->is_stream ? "" : "\n";
}

static json_t *integer_unless(bool is_null, int64_t value)
{
    return is_null ? json_null() : json_integer(value);
}

static json_t *row_object(const struct row *row)
{
    const struct path_key *const key = &row->path->key;
    json_t *const object =
        json_pack("{sI so ss ss ss so sb}", "id", (json_int_t)row->number, "parent",
                  row->parent ? jsonout_amount(row->parent->number) : json_null(), "kind",
                  kind_name(key->kind), "domain", key->domain, "name", key->name, "clock",
                  integer_unless(!key->clock, key->clock), "linked", key->linked);

    for (const struct column *column = columns; column < columns + column_count; column++)
        if (column->field)
            json_object_set_new(object, column->field,
                                column_has_value(column, row) ? jsonout_amount(column->amount(row))
                                                              : json_null());
    if (row->metadata)
        json_object_set_new(object, "slowest",
                            json_pack("{so ss}", "duration_ns", jsonout_amount(row->metadata_ns),
                                      "metadata", row->metadata));
    if (row->process_count > 1)
        json_object_set_new(object, "slowest_process",
                            json_sprintf("%016" PRIx64, row->slowest_process->identity.id));
    if (row->warnings) {
        json_t *const codes = json_array();
        for (enum warning code = 0; code < WARNINGS; code++)
            if (row->warnings >> code & 1)
                json_array_append_new(codes, json_string(warning_code(code)));
        json_object_set_new(object, "warnings", codes);
    }
    return object;
}

static void put_tasks(const struct report *report, const struct scope *scope)
{
    struct table table;
    size_t count = 0;
    report_table(report, scope, SHAPE_TREE, &table);
    fputs(",\"tasks\":[", report->out);
    VEC_EACH (row, &table.rows)
        jsonout_element(report->out, &count, gap_of(report), row_object(*row));
    fputc(']', report->out);
    table_free(&table);
}

static void put_open(const struct report *report, const struct reported *reported,
                     const struct scope *scope)
{
    size_t count = 0;
    fputs(",\"open\":[", report->out);
    VEC_EACH (task, &reported->snapshot->open) {
        const struct path_key *const key = &task->path->key;
        if (!scope_has_open(scope, reported->process, task))
            continue;
        json_t *const object =
            json_pack("{ss ss ss so so sb}", "kind", kind_name(key->kind), "domain", key->domain,
                      "name", key->name, "clock", integer_unless(!key->clock, key->clock), "age_ns",
                      jsonout_amount(task->age_ns / task->count), "stuck", task->usual_ns != 0);
        if (task->count > 1)
            json_object_set_new(object, "count", jsonout_amount(task->count));
        jsonout_element(report->out, &count, gap_of(report), object);
    }
    fputc(']', report->out);
}

static void put_thread(const struct report *report, const struct reported *reported,
                       const struct thread_state *state, size_t *count)
{
    struct scope scope = reported->scope;
    if (!scope_has_thread(&scope, state))
        return;
    scope.one_thread = true;
    scope.thread = state->id;

    const bool is_many = state->id == EXITED_THREADS;
    const int64_t cpu_ns = process_cpu_ns(reported->process, state, report->window->period.from_ns);
    fprintf(report->out, "%s%s{", (*count)++ ? "," : "", gap_of(report));
    jsonout_members(report->out,
                    json_pack("{so ss ss so}", "tid", integer_unless(is_many, state->tid), "name",
                              state->name, "state", is_many || state->end_ns ? "exited" : "alive",
                              "cpu_ns", integer_unless(cpu_ns < 0, cpu_ns)));
    put_tasks(report, &scope);
    put_open(report, reported, &scope);
    fputc('}', report->out);
}

static void put_threads(const struct report *report, const struct reported *reported)
{
    size_t count = 0;
    thread_rows rows = process_thread_rows(reported->process, reported->snapshot);
    fputs(",\"threads\":[", report->out);
    VEC_EACH (state, &rows)
        put_thread(report, reported, *state, &count);
    fputs("],", report->out);
    vec_free(&rows);
}

static json_t *counters_and_warnings(const struct reported *reported)
{
    json_t *const counters = json_array(), *const warnings = json_array();
    VEC_EACH (counter, &reported->snapshot->counters)
        if (scope_has_name(&reported->scope, counter->domain, counter->name))
            json_array_append_new(counters,
                                  json_pack("{ss ss so}", "domain", counter->domain, "name",
                                            counter->name, "value", jsonout_counter(counter)));
    notices list = {0};
    notices_collect(&list, reported->process, reported->snapshot);
    VEC_EACH (notice, &list)
        json_array_append_new(warnings,
                              json_pack("{ss so ss}", "code", warning_code(notice->code), "count",
                                        jsonout_amount(notice->count), "message", notice->message));
    notices_free(&list);
    return json_pack("{so so}", "counters", counters, "warnings", warnings);
}

static void put_process(const struct report *report, const struct reported *reported)
{
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    json_t *const argv = json_array();
    VEC_EACH (argument, &identity->argv)
        json_array_append_new(argv, json_string(*argument));

    json_t *const head = json_pack(
        "{ss si si ss ss so ss? ss ss sI sb so ss}", "id",
        format_word("%016" PRIx64, identity->id).text, "pid", identity->pid, "ppid", identity->ppid,
        "host", identity->host, "name", identity->name, "argv", argv, "label",
        identity->label[0] ? identity->label : NULL, "state", process_state_name(snapshot->state),
        "start_time", format_utc(identity->start_wall_ns).text, "elapsed_ns",
        (json_int_t)MAX(snapshot->until_ns - identity->begin_ns, 0), "end_estimated",
        snapshot->end_estimated, "dropped", jsonout_amount(snapshot->dropped), "collection",
        collection_name(snapshot->collection));
    if (identity->folded_count)
        json_object_set_new(head, "folded_count", jsonout_amount(identity->folded_count));

    fputc('{', report->out);
    jsonout_members(report->out, head);
    put_tasks(report, &reported->scope);
    put_threads(report, reported);
    jsonout_members(report->out, counters_and_warnings(reported));
    fputc('}', report->out);
}

void write_json(struct report *report)
{
    const struct period period = report->window->period;
    fputc('{', report->out);
    jsonout_members(report->out, json_pack("{ss si ss so}", "format", "itt-top", "version", 1,
                                           "time", format_utc(period.to_ns).text, "window_ns",
                                           period.from_ns == WHOLE_LIFE
                                               ? json_null()
                                               : json_integer(period.to_ns - period.from_ns)));
    put_tasks(report, &report->scope);

    fputs(",\"processes\":[", report->out);
    struct reported reported;
    for (size_t index = 0, count = 0; report_next_process(report, &index, &reported); count++) {
        fprintf(report->out, "%s%s", count ? "," : "", gap_of(report));
        put_process(report, &reported);
    }
    fputs("]}\n", report->out);
}
