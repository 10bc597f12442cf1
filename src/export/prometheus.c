/*
 * The Prometheus text format. Series are labelled by program and task name, never by PID, thread or
 * path. Their number is capped, and names beyond the cap are summed as "(other)". The report
 * remembers which names have a series, since a counter would fall if its name moved to "(other)".
 */
#include <inttypes.h>
#include <math.h>

#include "export/format.h"
#include "model/query/activity.h"
#include "util/text.h"

#define NO_PROGRAM "process=\"\",label=\"\""

enum { MAX_SERIES = 500, MAX_PROGRAMS = 64, MAX_LABEL_BYTES = 200 };

static const double bucket_bounds_s[] = {1e-6, 1e-5, 1e-4,  2.5e-4, 5e-4, 1e-3, 2.5e-3,
                                         5e-3, 0.01, 0.025, 0.05,   0.1,  0.25, 0.5,
                                         1,    2.5,  5,     10,     60};

struct task_series {
    struct stats ended;
    struct totals total; /* Includes open instances, so that a hang shows as blocked time. */
    bool lacks_histogram;
};

/* Each metric family is a map from labels, as they are written, to a series. */
struct prometheus_metrics {
    struct map tasks; /* struct task_series; those below have a double */
    struct map open, oldest_open, counters, warnings, dropped, processes, cpu, memory;
};

/* Two labels whose values the program chooses, and the cap on their series. */
struct label_pair {
    const char *first, *second;
    size_t limit;
};

/* The label called "label" is the process's ITT_TOP_LABEL, or its MPI or Slurm rank. */
static const struct label_pair program_labels = {"process", "label", MAX_PROGRAMS},
                               task_labels = {"domain", "task", MAX_SERIES},
                               counter_labels = {"domain", "name", MAX_SERIES};

/* A long text is cut, and ends in its checksum so that different texts stay apart. */
static void add_label(char **labels, const char *name, const char *text)
{
    static const char escaped[] = "\"\\";
    char *value = text_printable(text);
    if (strlen(value) > MAX_LABEL_BYTES) {
        const struct short_text suffix = format_short(" [cut %s]", report_checksum(text).text);
        value[text_cut(value, strlen(value), MAX_LABEL_BYTES - strlen(suffix.text))] = '\0';
        xappendf(&value, "%s", suffix.text);
    }
    xappendf(labels, "%s%s=\"", **labels ? "," : "", name);
    for (size_t at = 0, length; value[at]; at += length) {
        length = 1 + strcspn(value + at + 1, escaped);
        xappendf(labels, "%s%.*s", strchr(escaped, value[at]) ? "\\" : "", (int)length, value + at);
    }
    xappendf(labels, "\"");
    free(value);
}

static char *with_labels(const char *prefix, const struct label_pair *pair, const char *first,
                         const char *second)
{
    char *labels = xstrcopy(prefix);
    add_label(&labels, pair->first, first);
    add_label(&labels, pair->second, second);
    return labels;
}

/*
 * Returns `prefix` with two more labels, or null if the cap allows no new series. Escaping control
 * characters can make two names equal, so the later one then gets a checksum as a suffix.
 */
static char *claim_labels(struct report *report, const char *prefix, const struct label_pair *pair,
                          const char *first, const char *second)
{
    char *const both = xprintf("%s\xff%s", first, second);
    const struct short_text checksum = report_checksum(both);
    free(both);

    char *labels = with_labels(prefix, pair, first, second);
    const struct short_text *const known_checksum = map_find(&report->memo, labels, strlen(labels));
    if (known_checksum && strcmp(known_checksum->text, checksum.text) != 0) {
        char *const with_checksum = xprintf("%s [%s]", second, checksum.text);
        free(labels);
        labels = with_labels(prefix, pair, first, with_checksum);
        free(with_checksum);
    }
    if (map_find(&report->memo, labels, strlen(labels)))
        return labels;
    size_t *const used = map_get(&report->memo, pair->second, strlen(pair->second), sizeof *used);
    if (*used == pair->limit) {
        free(labels);
        return NULL;
    }
    ++*used;
    *(struct short_text *)map_get(&report->memo, labels, strlen(labels), sizeof checksum) =
        checksum;
    return labels;
}

static char *labels_or_other(char *labels, const char *prefix, const struct label_pair *pair)
{
    return labels ? labels : with_labels(prefix, pair, "(other)", "(other)");
}

static double *value_of(struct map *metric, const char *labels)
{
    return map_get(metric, labels, strlen(labels), sizeof(double));
}

static void add_row(struct report *report, const struct row *row, bool is_alive,
                    const char *program, struct prometheus_metrics *metrics)
{
    const struct path_key *const key = &row->path->key;
    char *const prefix = xprintf("%s,kind=\"%s\",clock=\"%s\"", program, kind_name(key->kind),
                                 key->clock ? "user" : "wall");
    char *labels = claim_labels(report, prefix, &task_labels, key->domain, key->name);
    /* The path is pinned, or else its counts could later be merged into "(other)". */
    if (labels)
        catalog_pin(&report->window->session->catalog, row->path);
    labels = labels_or_other(labels, prefix, &task_labels);

    struct task_series *const series =
        map_get(&metrics->tasks, labels, strlen(labels), sizeof *series);
    stats_add(&series->ended, &row->ended);
    series->lacks_histogram |= !row_has_histogram(row);
    totals_add(&series->total, &row->total);
    *value_of(&metrics->open, labels) += is_alive ? (double)row->open_count : 0;
    double *const oldest = value_of(&metrics->oldest_open, labels);
    *oldest = MAX(*oldest, is_alive ? (double)row->oldest_open_ns / 1e9 : 0);
    free(labels);
    free(prefix);
}

static void add_warning(struct map *warnings, const char *program, const char *code, uint64_t count)
{
    char *const labels = xprintf("%s,code=\"%s\"", program, code);
    *value_of(warnings, labels) += (double)count;
    free(labels);
}

static void add_process(struct report *report, const struct reported_process *reported,
                        struct prometheus_metrics *metrics)
{
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    const bool is_alive = snapshot->state == PROCESS_ALIVE;
    char *const program =
        labels_or_other(claim_labels(report, "", &program_labels, identity->name, identity->label),
                        "", &program_labels);
    *value_of(&metrics->processes, program) += is_alive && identity->is_instrumented;
    *value_of(&metrics->dropped, program) += (double)snapshot->dropped;
    if (snapshot->knows_cpu)
        *value_of(&metrics->cpu, program) +=
            activity_process_cpu_ns(report->window, reported->process) / 1e9;
    if (snapshot->rss_bytes && is_alive)
        *value_of(&metrics->memory, program) += (double)snapshot->rss_bytes;

    struct table table;
    table_build(&table, report->window, &reported->scope,
                &(struct table_options){.shape = SHAPE_FLAT});
    VEC_EACH (row, &table.rows)
        add_row(report, *row, is_alive, program, metrics);
    table_free(&table);

    strings names = report_counter_names(snapshot);
    for (size_t i = 0; is_alive && i < names.count; i++) {
        const struct counter *const counter = &snapshot->counters.items[i];
        if (!scope_has_name(&reported->scope, counter->domain, counter->name))
            continue;
        char *const labels = labels_or_other(
            claim_labels(report, program, &counter_labels, counter->domain, names.items[i]),
            program, &counter_labels);
        *value_of(&metrics->counters, labels) += counter_value(counter);
        free(labels);
    }
    strings_free(&names);

    process_warnings list = {0};
    warnings_of_process(&list, report->window, reported->process, &report->judged_warnings);
    VEC_EACH (warning, &list)
        if (is_alive || (warning->code != WARNING_STUCK && warning->code != WARNING_DEADLOCK))
            add_warning(&metrics->warnings, program, warning_code(warning->code), warning->count);
    process_warnings_free(&list);
    free(program);
}

static void put_header(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP itt_top_%s %s\n# TYPE itt_top_%s %s\n", name, help, name, type);
}

static void put_value(FILE *out, const char *name, const void *series, double value)
{
    const char *const special = isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
    fprintf(out, "itt_top_%s{%s} %s\n", name, (const char *)map_key(series),
            isfinite(value) ? format_short("%.15g", value).text : special);
}

static void put_family(FILE *out, struct map *metric, const char *name, const char *type,
                       const char *help)
{
    put_header(out, name, type, help);
    MAP_EACH (const double, value, metric)
        put_value(out, name, value, *value);
    map_free(metric);
}

static void put_histogram(FILE *out, const struct task_series *series)
{
    const struct stats *const ended = &series->ended;
    const char *const labels = map_key(series);
    uint64_t below = 0;
    size_t next = 0;

    for (size_t i = 0; i < LENGTH(bucket_bounds_s) && !series->lacks_histogram; i++) {
        for (; next < ended->histogram.count &&
               (double)bucket_ns(&ended->histogram.items[next]) <= bucket_bounds_s[i] * 1e9;
             next++)
            below = amount_add(below, ended->histogram.items[next].count);
        fprintf(out, "itt_top_task_duration_seconds_bucket{%s,le=\"%g\"} %" PRIu64 "\n", labels,
                bucket_bounds_s[i], MIN(below, ended->totals.count));
    }
    fprintf(out, "itt_top_task_duration_seconds_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", labels,
            ended->totals.count);
    put_value(out, "task_duration_seconds_sum", series, (double)ended->totals.sum_ns / 1e9);
    fprintf(out, "itt_top_task_duration_seconds_count{%s} %" PRIu64 "\n", labels,
            ended->totals.count);
}

/*
 * The CPU, ready and blocked times of an open task are estimates that can be revised downwards, and
 * Prometheus would take that for a counter reset. So a series keeps its highest value.
 */
static double keep_monotonic(struct report *report, const char *name, const void *series,
                             double value)
{
    char *const key = xprintf("%s{%s", name, (const char *)map_key(series));
    double *const highest = value_of(&report->memo, key);
    free(key);
    return *highest = MAX(*highest, value);
}

static void put_measures(struct report *report, const struct map *tasks)
{
    static const struct {
        const char *name, *help;
    } families[] = {{"task_cpu_seconds_total", "Time in the task that ran on a CPU."},
                    {"task_ready_seconds_total", "Time in the task that waited for a CPU."},
                    {"task_blocked_seconds_total", "Time in the task that was asleep."},
                    {"task_page_faults_total", "Page faults in the task."}};
    for (size_t i = 0; i < LENGTH(families); i++) {
        put_header(report->out, families[i].name, "counter", families[i].help);
        MAP_EACH (const struct task_series, series, tasks) {
            const struct split split = totals_split(&series->total);
            const double values[] = {(double)split.cpu_ns / 1e9, (double)split.ready_ns / 1e9,
                                     (double)split.blocked_ns / 1e9,
                                     (double)series->total.measures.page_faults};
            if (split.is_known)
                put_value(report->out, families[i].name, series,
                          keep_monotonic(report, families[i].name, series, values[i]));
        }
    }
}

void write_prometheus(struct report *report)
{
    struct prometheus_metrics metrics = {0};
    VEC_EACH (reported, &report->processes)
        add_process(report, reported, &metrics);

    VEC_EACH (problem, &report->window->session->problems)
        add_warning(&metrics.warnings, NO_PROGRAM, problem_code(problem->kind), problem->count);

    FILE *const out = report->out;
    put_measures(report, &metrics.tasks);
    put_header(out, "task_duration_seconds", "histogram", "Wall time of the instances that ended.");
    MAP_EACH (struct task_series, series, &metrics.tasks) {
        put_histogram(out, series);
        stats_free(&series->ended);
    }
    map_free(&metrics.tasks);
    put_family(out, &metrics.open, "tasks_open", "gauge",
               "Instances that have begun and not ended.");
    put_family(out, &metrics.oldest_open, "task_oldest_open_seconds", "gauge",
               "Age of the oldest open instance.");
    put_family(out, &metrics.counters, "value", "gauge",
               "An ITT counter, summed over live processes.");
    put_family(out, &metrics.processes, "processes", "gauge",
               "Instrumented processes that are alive.");
    put_family(out, &metrics.cpu, "process_cpu_seconds_total", "counter",
               "CPU time of all the threads of the processes.");
    put_family(out, &metrics.memory, "process_resident_memory_bytes", "gauge",
               "Resident memory, summed over live processes.");
    put_family(out, &metrics.dropped, "dropped_tasks_total", "counter",
               "Tasks that could not be counted.");
    put_family(out, &metrics.warnings, "warnings", "gauge",
               "How often each warning has been raised.");
    put_header(out, "complete", "gauge",
               "1 if these metrics are whole, and 0 if something was lost.");
    fprintf(out, "itt_top_complete{" NO_PROGRAM "} %d\n", !report->losses.count);
}
