/* The parts of a text report that are about rows: the tree, functions and slow instances. */
#include "export/format.h"
#include "export/textout.h"
#include "model/findings/culprit.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "model/rules/why.h"
#include "util/text.h"

enum {
    PERCENT_WIDTH = 7,
    MAX_INDENT = 40,
    MAX_METADATA_WIDTH = 80,
    MAX_FUNCTIONS = 5,
    MAX_CALLERS = 3,
    MAX_SPANS = 20,
};

/* Only the MAX_SPANS longest spans are shown. Returns the duration that a span needs for that. */
static int64_t min_shown_ns(const struct waterfall *waterfall)
{
    VEC(int64_t) durations = {0};
    VEC_EACH (part, &waterfall->parts)
        vec_push(&durations, part->span->end_ns - part->span->begin_ns);
    vec_sort_by(duration, &durations, DESCENDING(*duration));
    const int64_t min_ns = durations.count > MAX_SPANS ? durations.items[MAX_SPANS] + 1 : 0;
    vec_free(&durations);
    return min_ns;
}

/* Writes the waterfall: the descendants of a slow instance, beside their median durations. */
static void put_spans(FILE *out, const struct waterfall *waterfall,
                      const struct slow_instance *slow)
{
    const int64_t min_ns = min_shown_ns(waterfall);
    uint64_t left_out = slow->spans_missing;
    if (waterfall->parts.count)
        fprintf(out, "%9s%9s%9s  PART\n", "AFTER", "TOOK", "USUALLY");
    VEC_EACH (part, &waterfall->parts) {
        const struct slow_span *const span = part->span;
        if (span->end_ns - span->begin_ns < min_ns) {
            left_out = amount_add(left_out, 1);
            continue;
        }
        textout_figure(out, format_duration((uint64_t)MAX(span->begin_ns - slow->begin_ns, 0)));
        textout_figure(out, format_duration((uint64_t)(span->end_ns - span->begin_ns)));
        textout_figure(out, (part->usual_ns ? format_duration(part->usual_ns) : format_short("-")));
        textout_line(out, "%*s%s  on %s", 2 * (int)MIN(part->depth, MAX_SPANS), "",
                     span->path->key.name, span->thread_name);
    }
    if (left_out)
        fprintf(out, "  and %s%s more part%s\n", slow->spans_uncounted ? "at least " : "",
                format_count(left_out).text, plural(left_out));
}

static void put_instance(FILE *out, const struct retained_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    const struct totals totals = slow_totals(slow);
    const struct split split = totals_split(&totals);
    struct waterfall waterfall;
    waterfall_build(&waterfall, instance);

    fputs("\nSlow: ", out);
    textout_print_and_free(out, path_describe(slow->path->merged));
    textout_print(out, " took %s, usually %s, at %s on %s", format_duration(totals.sum_ns).text,
                  format_duration(waterfall.usual_ns).text, format_utc(slow->begin_ns).text,
                  slow->thread_name);
    if (split.is_known)
        fprintf(out, ", mostly %s", split_main_state(split));
    if (slow->metadata)
        textout_print(out, "  %s", metadata_text(slow->metadata));
    fputs("\n  ", out);
    textout_print_and_free(out, culprit_explain(&waterfall, slow));
    fputc('\n', out);
    put_spans(out, &waterfall, slow);
    waterfall_free(&waterfall);
}

static void put_slow(const struct report *report, const struct scope *scope,
                     const struct table *table)
{
    struct slow_index index;
    slow_index_build(&index, report->window, scope, table, report->window->period);
    if (!map_count(&index.by_row))
        fputs("\nNo slow instances were kept.\n", report->out);
    VEC_EACH (row, &table->rows) {
        if (!(*row)->matches || row_is_group(*row))
            continue;
        retained_instances instances = slow_index_list(&index, *row);
        for (size_t i = 0; i < MIN(instances.count, report->slow); i++)
            put_instance(report->out, &instances.items[i]);
        vec_free(&instances);
    }
    slow_index_free(&index);
}

typedef VEC(const struct column *) column_list;

/* Leaves out each optional column that no row has a value for. */
static column_list choose_columns(const struct table *table)
{
    static const char *const keys[] = {"total",  "total%",   "self",   "count",    "mean",
                                       "p50",    "p99",      "max",    "open",     "cpu%",
                                       "ready%", "blocked%", "faults", "imbalance"};
    column_list chosen = {0};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const struct column *const column = column_with_key(keys[i]);
        bool is_wanted = !column->is_known || strcmp(keys[i], "self") == 0;
        VEC_EACH (row, &table->rows)
            is_wanted |= column_has_value(column, *row);
        if (is_wanted)
            vec_push(&chosen, column);
    }
    return chosen;
}

static int width_of(const struct column *column)
{
    return column->is_known && column->unit != UNIT_NS
               ? PERCENT_WIDTH
               : MAX(TEXTOUT_FIGURE_WIDTH, (int)strlen(column->title) + 1);
}

static void put_name(FILE *out, const struct row *row)
{
    const struct path *const path = row->path;
    if (row_is_group(row)) {
        textout_print(out, "%s=%s", path->key.domain, row_title(row));
        return;
    }
    textout_print(out, "%s", path->key.name);
    if (!path_kind(path)->named_by_domain &&
        (!row->parent || row->parent->path->key.domain != path->key.domain))
        textout_print(out, "  [%s]", path->key.domain);
    textout_remark(out, path_remark(path).text);
    textout_remark(out, row->is_idle ? "idle" : "");
    if (row->process_count > 1 && row->slowest_process_ns) {
        fprintf(out, "  slowest: %s in ", format_duration(row->slowest_process_ns).text);
        textout_print_and_free(out, process_title(&row->slowest_process->identity));
    }
    fprintf(out, "%s%s", path->key.linked ? "  (linked)" : "",
            row_has_any_warning(row) ? "  !" : "");
}

static void put_metadata(FILE *out, const struct row *row)
{
    if (row->metadata && !row_is_group(row)) {
        char *const printable = text_printable(row->metadata);
        fprintf(out, "  slowest %s: ", format_duration(row->metadata_ns).text);
        textout_print_and_free(out, text_elide(printable, MAX_METADATA_WIDTH, "..."));
        free(printable);
    }
    for (size_t i = 0; !row->split_by && i < row->keys.count; i++)
        textout_print(out, "%s%s%s", i ? ", " : "  (--by ", row->keys.items[i],
                      i + 1 == row->keys.count ? ")" : "");
}

static void put_rows(FILE *out, const column_list *shown, const struct table *table)
{
    size_t left_out = 0;
    VEC_EACH (row, &table->rows) {
        if (path_is_runaway((*row)->path)) {
            left_out++;
            continue;
        }
        VEC_EACH (column, shown)
            textout_aligned(out, width_of(*column), column_format(*column, table, *row).text);
        fprintf(out, "  %*s", 2 * (int)MIN((*row)->path->depth, MAX_INDENT), "");
        put_name(out, *row);
        put_metadata(out, *row);
        fputc('\n', out);
    }
    if (left_out)
        fprintf(
            out,
            "  and %zu row%s of tasks inside themselves, over %d deep; -f json lists them all\n",
            left_out, plural(left_out), PATH_RUNAWAY_DEPTH);
}

/* Writes a last row, for the time that threads spent outside any task. */
static void put_outside_row(const struct report *report, const struct scope *scope,
                            const column_list *shown, const struct table *table)
{
    const struct outside outside = outside_of(report->window, scope);
    const double total_ns = (double)outside.total_ns;
    const char *const mark = outside.is_estimate ? "~" : "";
    if (!outside.total_ns)
        return;
    VEC_EACH (column, shown) {
        const char *const key = (*column)->key;
        struct short_text figure = format_short("-");
        if (strcmp(key, "total") == 0 || strcmp(key, "self") == 0)
            figure = format_short("%s%s", mark, format_duration(outside.total_ns).text);
        else if (strcmp(key, "total%") == 0)
            figure =
                format_short("%s%.1f", mark, 100 * total_ns / (double)MAX(table->window_ns, 1));
        else if (strcmp(key, "cpu%") == 0 && outside.knows_cpu)
            figure = format_short("%.0f", 100 * (double)outside.cpu_ns / total_ns);
        textout_aligned(report->out, width_of(*column), figure.text);
    }
    fputs("  " OUTSIDE_TITLE "\n", report->out);
}

/*
 * Follows the chain of callers with the most time, and writes its first MAX_CALLERS. A made-up
 * frame, which has no source file, is written however far up the chain it is.
 */
static void put_callers(FILE *out, const struct call *call)
{
    int depth = 0;
    for (const struct call *caller = call->first_child; caller;
         caller = caller->first_child, depth++)
        if (depth < MAX_CALLERS || !caller->place[0])
            textout_print(out, " %s %s", depth <= MAX_CALLERS ? "<" : "< ... <", caller->name);
}

/* Writes the functions that took most of a task's time. A null path means outside any task. */
static void put_functions(FILE *out, const struct call_tree *calls, const struct path *path)
{
    const struct call *const root = call_tree_root(calls, path);
    if (!root)
        return;
    fputs("  ", out);
    textout_print_and_free(out, path ? path_describe(path) : xstrcopy(OUTSIDE_TITLE));
    fputc('\n', out);
    const struct call *call = root->first_child;
    for (int i = 0; call && i < MAX_FUNCTIONS && call->total.sum_ns >= root->total.sum_ns / 100;
         i++, call = call->next_sibling) {
        textout_figure(out, format_short("~%s", format_duration(call->total.sum_ns).text));
        fprintf(out, " %3.0f%% %-12s  ",
                100 * (double)call->total.sum_ns / (double)root->total.sum_ns,
                why_describe_state(totals_split(&call->total)).text);
        char *const wait = call_describe_wait(call);
        textout_print(out, "%s%s%s", call->name, *wait ? " " : "", wait);
        free(wait);
        put_callers(out, call);
        char *const location = call_describe_location(call);
        textout_remark(out, location);
        free(location);
        fputc('\n', out);
    }
}

static void put_stacks(const struct report *report, const struct scope *scope,
                       const struct table *table)
{
    struct call_tree calls;
    call_tree_build(&calls, report->window, scope, table, CALLS_BOTTOM_UP);
    fputs(map_count(&calls.roots) ? "\nSampled functions, under the innermost task:\n"
                                  : "\nNo stacks were sampled.\n",
          report->out);
    VEC_EACH (row, &table->rows)
        put_functions(report->out, &calls, (*row)->path);
    put_functions(report->out, &calls, NULL);
    call_tree_free(&calls);
}

void write_text_tasks(const struct report *report, const struct scope *scope,
                      process_warnings *warnings)
{
    struct table table;
    report_table(report, scope, SHAPE_TREE, &table);
    column_list shown = choose_columns(&table);
    if (table.rows.count) {
        VEC_EACH (column, &shown)
            textout_aligned(report->out, width_of(*column), (*column)->title);
        fputs("  TASK\n", report->out);
        put_rows(report->out, &shown, &table);
        put_outside_row(report, scope, &shown, &table);
    } else {
        fputs("  No tasks.\n", report->out);
    }
    if (report->wants_stacks)
        put_stacks(report, scope, &table);
    if (report->slow && scope->process)
        put_slow(report, scope, &table);
    if (warnings)
        warnings_of_table(warnings, &table);
    vec_free(&shown);
    table_free(&table);
}
