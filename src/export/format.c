#include "export/format.h"

#include <zlib.h>

#include "model/history/session.h"
#include "model/query/calls.h"
#include "model/rules/stragglers.h"

const struct format formats[] = {
    {"text", "txt", "a table, with open tasks and warnings", .write = write_text, .is_judged = true,
     .has_stacks = true, .has_groups = true},
    {"json", "json", "everything, for programs", .write = write_json, .is_judged = true,
     .has_stacks = true, .has_groups = true},
    {"csv", "csv", "a row for each process and path", .write = write_csv, .lacks_warnings = true,
     .has_groups = true},
    {"folded", "folded", "stacks with self time, for flame graphs", .write = write_folded,
     .lacks_warnings = true, .has_stacks = true},
    {"trace", "trace.json", "spans, for Perfetto and Chrome", .write = write_trace,
     .stream = stream_trace, .one_document = true},
    {"prometheus", "prom", "cumulative metrics, with histograms", .write = write_prometheus,
     .is_judged = true, .cumulative = true},
    {"pprof", "pb.gz", "stacks under their tasks, for go tool pprof", .write = write_pprof,
     .one_document = true, .is_binary = true, .has_stacks = true},
};
const size_t formats_count = LENGTH(formats);

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < formats_count; i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

void format_write(const struct format *format, struct report *report,
                  void (*on_loss)(struct report *report, const struct loss_reason *loss))
{
    const struct window *const window = report->window;
    VEC_EACH (process, &window->session->processes) {
        if (!scope_has_process(&report->scope, *process) ||
            !process_is_in(*process, window->period))
            continue;
        struct scope scope = report->scope;
        scope.process = (*process)->identity.id;
        vec_push(
            &report->processes,
            (struct reported_process){*process, process_at(*process, window->period.to_ns), scope});
    }
    report->wants_stacks |= calls_are_sampled(window->session);
    report->losses = completeness_losses(
        window, &report->scope,
        (struct result_parts){format->has_stacks, format->has_groups ? report->by : NULL});
    report->waits = (struct wait_survey){.window = window};
    if (format->is_judged) {
        wait_survey_build(&report->waits, window, &report->scope);
        report->findings = findings_build(&report->waits, &report->scope, &report->judged_warnings);
    }
    format->write(report);
    findings_free(&report->findings);
    process_warnings_free(&report->judged_warnings);
    wait_survey_free(&report->waits);
    if (on_loss && format->lacks_warnings)
        VEC_EACH (loss, &report->losses)
            on_loss(report, loss);
    loss_reasons_free(&report->losses);
    vec_free(&report->processes);
}

static void stream_update(void *context, const struct update *update)
{
    struct report *const report = context;
    if (update->snapshot.time_ns > report->window->period.from_ns)
        report->format->stream(report, update);
}

void format_replay(const struct format *format, struct report *report)
{
    report->format = format;
    if (format->stream)
        session_replay(report->window->session, report->window->period,
                       &(struct sink){stream_update, sink_ignore_moment, .context = report});
}

trigger_list report_triggers(const struct report *report)
{
    const struct period period = report->window->period;
    trigger_list list = {0};
    for (size_t i = 0; report->triggers && i < report->triggers->count; i++) {
        const struct trigger *const trigger = &report->triggers->items[i];
        if (trigger->last_ns > period.from_ns && trigger->time_ns <= period.to_ns)
            vec_push(&list, *trigger);
    }
    return list;
}

strings report_counter_names(const struct snapshot *snapshot)
{
    const size_t count = snapshot->counters.count;
    strings names = {xzalloc(count, sizeof(char *)), count, count};
    struct map seen = {0};
    for (size_t i = count; i-- > 0;) {
        const struct counter *const counter = &snapshot->counters.items[i];
        const char *const key[] = {counter->domain, counter->name};
        const size_t duplicates = (*MAP_GET(size_t, &seen, key))++;
        names.items[i] = !duplicates
                             ? xstrcopy(counter->name)
                             : xprintf("%s (%s%s)", counter->name, counter_type_name(counter->type),
                                       duplicates > 1 ? format_short(" %zu", duplicates).text : "");
    }
    map_free(&seen);
    return names;
}

struct short_text report_checksum(const char *text)
{
    return format_short("%08lx", crc32(0, (const Bytef *)text, (uInt)strlen(text)));
}

void report_table(const struct report *report, const struct scope *scope, enum shape shape,
                  struct table *table)
{
    table_build(table, report->window, scope,
                &(struct table_options){.shape = shape,
                                        .sort = report->sort,
                                        .search_spans = true,
                                        .idle = idle_rule_of(&report->waits),
                                        .split = split_all_by(report->by)});
    stragglers_find_slowest(report->window, scope, table);
}
