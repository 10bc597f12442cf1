/* The report for people: each process's tree, what is open, counters and warnings. */
#include "util/text.h"
#include "export/format.h"
#include "model/query/warnings.h"

enum { FIGURE_WIDTH = 9, MOST_INDENT = 40, MOST_OPEN_LINES = 50 };

static const char *const shown[] = {"total", "total%", "self", "count", "mean",
                                    "p50",   "p99",    "max",  "open"};

static void put_text(FILE *out, const char *text)
{
    char *const printable = text_printable(text);
    fputs(printable, out);
    free(printable);
}

static void put_owned(FILE *out, char *text)
{
    put_text(out, text);
    free(text);
}

static void put_figure(FILE *out, const char *text)
{
    fprintf(out, "%*s%s", MAX(FIGURE_WIDTH - text_width(text), 1), "", text);
}

static void put_row(FILE *out, const struct table *table, const struct row *row)
{
    const struct path *const path = row->path;
    const struct word tag = path_tag(path);
    for (size_t i = 0; i < LENGTH(shown); i++)
        put_figure(out, column_format(column_with_key(shown[i]), table, row).text);

    fprintf(out, "  %*s", 2 * (int)MIN(path->depth, MOST_INDENT), "");
    put_text(out, path->key.name);
    if (!path_kind(path)->named_by_domain &&
        (!row->parent || row->parent->path->key.domain != path->key.domain))
        put_owned(out, xprintf("  [%s]", path->key.domain));
    if (tag.text[0])
        fprintf(out, "  (%s)", tag.text);
    if (row->process_count > 1 && row->slowest_process_ns) {
        fprintf(out, "  slowest: %s in ", format_duration(row->slowest_process_ns).text);
        put_owned(out, process_title(&row->slowest_process->identity));
    }
    fprintf(out, "%s%s\n", path->key.linked ? "  (linked)" : "", row->warnings ? "  !" : "");
}

static void put_tree(const struct report *report, const struct scope *scope)
{
    struct table table;
    report_table(report, scope, SHAPE_TREE, &table);
    if (table.rows.count) {
        for (size_t i = 0; i < LENGTH(shown); i++)
            put_figure(report->out, column_with_key(shown[i])->title);
        fputs("  TASK\n", report->out);
    } else {
        fputs("  No tasks.\n", report->out);
    }
    VEC_EACH (row, &table.rows)
        put_row(report->out, &table, *row);
    table_free(&table);
}

static int oldest_first(const void *left, const void *right)
{
    const struct open_task *const a = *(const struct open_task *const *)left;
    const struct open_task *const b = *(const struct open_task *const *)right;
    const int order = COMPARE(b->age_ns / b->count, a->age_ns / a->count);
    return order ? order : COMPARE(a, b);
}

static void put_open(FILE *out, const struct reported *reported)
{
    VEC(const struct open_task *) tasks = {0};
    VEC_EACH (task, &reported->snapshot->open)
        if (scope_has_open(&reported->scope, reported->process, task))
            vec_push(&tasks, task);
    vec_sort(&tasks, oldest_first);

    if (tasks.count)
        fputs("\nOpen tasks, oldest first:\n", out);
    for (size_t i = 0; i < MIN(tasks.count, MOST_OPEN_LINES); i++) {
        const struct open_task *const task = tasks.items[i];
        const bool is_bound = reported->snapshot->end_estimated && !task->stopped;
        put_figure(out, format_word("%s%s", is_bound ? ">=" : "",
                                    format_duration(task->age_ns / task->count).text)
                            .text);
        put_owned(out,
                  xprintf("  %s: ", process_thread(reported->process, task->thread)->state.name));
        put_owned(out, path_join(task->path, " > ", false));
        if (path_tag(task->path).text[0])
            fprintf(out, "  (%s)", path_tag(task->path).text);
        if (task->count > 1)
            fprintf(out, "  (mean of %s)", format_count(task->count).text);
        fputc('\n', out);
    }
    if (tasks.count > MOST_OPEN_LINES)
        fprintf(out, "  and %zu more; -f json lists them all\n", tasks.count - MOST_OPEN_LINES);
    vec_free(&tasks);
}

static void put_counters(FILE *out, const struct reported *reported)
{
    const char *heading = "\nCounters:\n";
    VEC_EACH (counter, &reported->snapshot->counters) {
        if (!scope_has_name(&reported->scope, counter->domain, counter->name))
            continue;
        fputs(heading, out);
        heading = "";
        put_figure(out, counter_format(counter).text);
        put_owned(out, xprintf("  %s  [%s]", counter->name, counter->domain));
        fputc('\n', out);
    }
}

static void put_warnings(FILE *out, const struct reported *reported)
{
    notices list = {0};
    notices_collect(&list, reported->process, reported->snapshot);
    if (list.count)
        fputs("\nWarnings:\n", out);
    VEC_EACH (notice, &list) {
        fprintf(out, "  %s (%s): ", warning_code(notice->code), format_count(notice->count).text);
        put_text(out, notice->message);
        fputc('\n', out);
    }
    notices_free(&list);
}

static void put_process(const struct report *report, const struct reported *reported)
{
    FILE *const out = report->out;
    const struct identity *const identity = &reported->process->identity;
    const struct snapshot *const snapshot = reported->snapshot;

    fputc('\n', out);
    put_owned(out, process_title(identity));
    fprintf(out, ": %s, %s%s, %zu thread%s", process_state_name(snapshot->state),
            snapshot->end_estimated ? "at least " : "",
            format_duration((uint64_t)MAX(snapshot->until_ns - identity->begin_ns, 0)).text,
            snapshot->threads.count, plural(snapshot->threads.count));
    if (snapshot->collection != COLLECTION_ON)
        fprintf(out, ", collection %s", collection_name(snapshot->collection));
    if (snapshot->dropped)
        fprintf(out, ", %s dropped", format_count(snapshot->dropped).text);
    fputc('\n', out);

    put_tree(report, &reported->scope);
    put_open(out, reported);
    put_counters(out, reported);
    put_warnings(out, reported);
}

void write_text(struct report *report)
{
    const struct period period = report->window->period;
    fprintf(report->out, "%sitt-top report at %s: wall time, ", report->written ? "\n" : "",
            format_utc(period.to_ns).text);
    if (period.from_ns == WHOLE_LIFE)
        fputs("whole life\n", report->out);
    else
        fprintf(report->out, "last %s\n",
                format_duration((uint64_t)(period.to_ns - period.from_ns)).text);

    struct reported reported;
    size_t count = 0;
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        count++;
    if (count == 0)
        fputs("\nNo instrumented processes.\n", report->out);
    if (count > 1) {
        fprintf(report->out, "\nAll %zu processes\n", count);
        put_tree(report, &report->scope);
    }
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        put_process(report, &reported);
}
