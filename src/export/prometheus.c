/*
 * The Prometheus text format. Series are labelled by program and task name, never by PID, thread or
 * path, and their number is capped. The report remembers which labels have a series, so that a
 * counter never loses counts to "(other)" and falls.
 */
#include <inttypes.h>
#include <math.h>

#include "export/format.h"
#include "model/rules/warnings.h"
#include "util/text.h"

enum { MAX_SERIES = 500, MAX_PROGRAMS = 64, MAX_LABEL_BYTES = 200 };

static const double bounds_s[] = {1e-6, 1e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025,
                                  0.05, 0.1,  0.25, 0.5,    1,    2.5,  5,      10,   60};

struct task_series {
    struct stats ended;
    struct totals total; /* Includes open instances, so that a hang shows as blocked time. */
    double open_count, oldest_open_ns;
    bool lacks_histogram;
};

/* Each metric family is a map from labels, as they are written, to a series. */
struct prometheus_metrics {
    struct map tasks;                                  /* struct task_series */
    struct map counters, warnings, dropped, processes; /* double */
};

/* Cuts a long text, and ends it with its checksum so that different texts stay apart. */
static char *shorten(const char *text)
{
    char *const printable = text_printable(text);
    if (strlen(printable) <= MAX_LABEL_BYTES)
        return printable;
    const struct short_text mark = format_short(" [cut %s]", report_checksum(text).text);
    const size_t length =
        text_cut(printable, strlen(printable), MAX_LABEL_BYTES - strlen(mark.text));
    memcpy(printable + length, mark.text, strlen(mark.text) + 1);
    return printable;
}

static char *label_value(const char *text)
{
    char *const printable = shorten(text);
    bytes value = {0};
    for (size_t i = 0; printable[i]; i++) {
        if (printable[i] == '"' || printable[i] == '\\')
            vec_push(&value, '\\');
        vec_push(&value, printable[i]);
    }
    vec_push(&value, '\0');
    free(printable);
    return value.items;
}

/* Adds two labels after those in `before`. */
static char *with_labels(const char *before, const char *first_name, const char *first,
                         const char *second_name, const char *second)
{
    char *const a = label_value(first), *const b = label_value(second);
    char *const labels = xprintf("%s%s%s=\"%s\",%s=\"%s\"", before, *before ? "," : "", first_name,
                                 a, second_name, b);
    free(a);
    free(b);
    return labels;
}

/*
 * Returns the checksum of the names that own these labels, or null if the labels have no series.
 * Free labels first go to `checksum`, if the metric family has fewer series than `limit`. `metric`
 * is a letter that stands for the family.
 */
static const struct short_text *owner_of(struct report *report, char metric, size_t limit,
                                         const char *labels, struct short_text checksum)
{
    size_t *const used = MAP_GET(size_t, &report->memo, metric);
    char *const key = xprintf("%c%s", metric, labels);
    struct short_text *owner = map_find(&report->memo, key, strlen(key));
    if (!owner && *used < limit) {
        owner = map_get(&report->memo, key, strlen(key), sizeof *owner);
        *owner = checksum;
        ++*used;
    }
    free(key);
    return owner;
}

/*
 * Returns `before` with two more labels, whose values are "(other)" once the family is full. An
 * escaped control character can read like another name, so the later name then gets a checksum.
 */
static char *bounded_labels(struct report *report, char metric, size_t limit, const char *before,
                            const char *first_name, const char *first, const char *second_name,
                            const char *second)
{
    char *const both = xprintf("%s\xff%s", first, second);
    const struct short_text checksum = report_checksum(both);
    free(both);

    char *labels = with_labels(before, first_name, first, second_name, second);
    const struct short_text *owner = owner_of(report, metric, limit, labels, checksum);
    if (owner && strcmp(owner->text, checksum.text) != 0) {
        char *const marked = xprintf("%s [%s]", second, checksum.text);
        free(labels);
        labels = with_labels(before, first_name, first, second_name, marked);
        owner = owner_of(report, metric, limit, labels, checksum);
        free(marked);
    }
    if (owner)
        return labels;
    free(labels);
    return with_labels(before, first_name, "(other)", second_name, "(other)");
}

/* Finds or adds a series, and frees the labels. */
static void *series_of(struct map *metric, char *labels, size_t size)
{
    void *const series = map_get(metric, labels, strlen(labels), size);
    free(labels);
    return series;
}

static void add_value(struct map *metric, char *labels, double value)
{
    *(double *)series_of(metric, labels, sizeof value) += value;
}

static void add_tasks(struct report *report, const struct reported_process *reported,
                      const char *program, struct prometheus_metrics *metrics)
{
    struct table table;
    table_build(&table, report->window, &reported->scope,
                &(struct table_options){.shape = SHAPE_FLAT});
    VEC_EACH (each, &table.rows) {
        const struct row *const row = *each;
        const struct path_key *const key = &row->path->key;
        char *const before = xprintf("%s,kind=\"%s\",clock=\"%s\"", program, kind_name(key->kind),
                                     key->clock ? "user" : "wall");
        char *const labels = bounded_labels(report, 't', MAX_SERIES, before, "domain", key->domain,
                                            "task", key->name);
        /* The path is pinned, or else its counts could later be merged into "(other)". */
        if (owner_of(report, 't', 0, labels, (struct short_text){0}))
            catalog_pin(&report->window->session->catalog, row->path);
        struct task_series *const series = series_of(&metrics->tasks, labels, sizeof *series);
        free(before);

        stats_add(&series->ended, &row->ended);
        series->lacks_histogram |= !row_has_histogram(row);
        totals_add(&series->total, &row->total);
        if (reported->snapshot->state == PROCESS_ALIVE) {
            series->open_count += (double)row->open_count;
            series->oldest_open_ns = MAX(series->oldest_open_ns, (double)row->oldest_open_ns);
        }
    }
    table_free(&table);
}

static void add_process(struct report *report, const struct reported_process *reported,
                        struct prometheus_metrics *metrics)
{
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;
    const bool is_alive = snapshot->state == PROCESS_ALIVE;
    char *const program = bounded_labels(report, 'p', MAX_PROGRAMS, "", "process", identity->name,
                                         "label", identity->label);

    add_tasks(report, reported, program, metrics);
    add_value(&metrics->processes, xstrcopy(program), is_alive);
    add_value(&metrics->dropped, xstrcopy(program), (double)snapshot->dropped);
    strings names = report_counter_names(snapshot);
    for (size_t i = 0; is_alive && i < names.count; i++) {
        const struct counter *const counter = &snapshot->counters.items[i];
        if (scope_has_name(&reported->scope, counter->domain, counter->name))
            add_value(&metrics->counters,
                      bounded_labels(report, 'c', MAX_SERIES, program, "domain", counter->domain,
                                     "name", names.items[i]),
                      counter_value(counter));
    }
    strings_free(&names);

    process_warnings list = {0};
    warnings_of_process(&list, report->window, reported->process);
    VEC_EACH (notice, &list)
        if (is_alive || notice->code != WARNING_STUCK)
            add_value(&metrics->warnings,
                      xprintf("%s,code=\"%s\"", program, warning_code(notice->code)),
                      (double)notice->count);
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

    for (size_t i = 0; i < LENGTH(bounds_s) && !series->lacks_histogram; i++) {
        for (; next < ended->histogram.count &&
               (double)bucket_ns(&ended->histogram.items[next]) <= bounds_s[i] * 1e9;
             next++)
            below = amount_add(below, ended->histogram.items[next].count);
        fprintf(out, "itt_top_task_duration_seconds_bucket{%s,le=\"%g\"} %" PRIu64 "\n", labels,
                bounds_s[i], MIN(below, ended->totals.count));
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
static double never_falling(struct report *report, const char *name, const void *series,
                            double value)
{
    char *const key = xprintf("h%s{%s", name, (const char *)map_key(series));
    double *const highest = series_of(&report->memo, key, sizeof *highest);
    return *highest = MAX(*highest, value);
}

static void put_splits(struct report *report, const struct map *tasks)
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
                          never_falling(report, families[i].name, series, values[i]));
        }
    }
}

static void put_tasks(FILE *out, struct map *tasks)
{
    put_header(out, "task_duration_seconds", "histogram", "Wall time of the instances that ended.");
    MAP_EACH (const struct task_series, series, tasks)
        put_histogram(out, series);
    put_header(out, "tasks_open", "gauge", "Instances that have begun and not ended.");
    MAP_EACH (const struct task_series, series, tasks)
        put_value(out, "tasks_open", series, series->open_count);
    put_header(out, "task_oldest_open_seconds", "gauge", "Age of the oldest open instance.");
    MAP_EACH (struct task_series, series, tasks) {
        put_value(out, "task_oldest_open_seconds", series, series->oldest_open_ns / 1e9);
        stats_free(&series->ended);
    }
    map_free(tasks);
}

void write_prometheus(struct report *report)
{
    struct prometheus_metrics metrics = {0};
    struct reported_process reported;
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        add_process(report, &reported, &metrics);

    VEC_EACH (problem, &report->window->session->problems)
        add_value(&metrics.warnings,
                  xprintf("process=\"\",label=\"\",code=\"%s\"", problem_code(problem->kind)),
                  (double)problem->count);

    FILE *const out = report->out;
    put_splits(report, &metrics.tasks);
    put_tasks(out, &metrics.tasks);
    put_family(out, &metrics.counters, "value", "gauge",
               "An ITT counter, summed over live processes.");
    put_family(out, &metrics.processes, "processes", "gauge",
               "Instrumented processes that are alive.");
    put_family(out, &metrics.dropped, "dropped_tasks_total", "counter",
               "Tasks that could not be counted.");
    put_family(out, &metrics.warnings, "warnings", "gauge",
               "How often each warning has been raised.");
    put_header(out, "complete", "gauge",
               "1 if these metrics are whole, and 0 if something was lost.");
    fprintf(out, "itt_top_complete{process=\"\",label=\"\"} %d\n", !report->losses.count);
}
