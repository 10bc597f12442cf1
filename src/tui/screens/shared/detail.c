#include "tui/screens/shared/detail.h"

#include <math.h>

#include "model/query/activity.h"
#include "model/query/breakdown.h"
#include "model/query/locks.h"
#include "model/rules/warnings.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

struct rect detail_title(struct rect rect, const char *title, const char *subtitle)
{
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_DIM), "%s ", glyphs->rule);
    pen_shorten(&pen, theme(ROLE_BOLD), title, 2);
    if (*subtitle && pen_remaining(&pen) > 12) {
        pen_printf(&pen, theme(ROLE_DIM), " %s ", glyphs->rule);
        pen_shorten(&pen, theme(ROLE_DIM), subtitle, 2);
    }
    pen_put(&pen, 0, " ");
    pen_repeat(&pen, theme(ROLE_DIM), glyphs->rule, rect.width);
    return (struct rect){rect.y + 1, rect.x + 1, rect.height - 1, rect.width - 2};
}

static struct short_text decade_label(int decade)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const int unit = MIN(decade / 3, 3);
    const bool is_micro = unit == 1 && strstr(format_duration(1000).text, "µ");
    return format_short("%.0f%s", pow(10, decade - 3 * unit), is_micro ? "µs" : units[unit]);
}

/* Both axes are logarithmic, so that one outlier shows beside a million ordinary instances. */
static void draw_histogram(struct rect rect, attr_t style, const struct stats *stats)
{
    enum { LABEL_WIDTH = 7 };
    if (rect.width < 8 || rect.height < 2 || !stats->histogram.count)
        return;
    const int first = (int)log10((double)MAX(bucket_ns(stats->histogram.items), 1));
    const int decades =
        MAX((int)log10((double)MAX(bucket_ns(vec_last(&stats->histogram)), 1)) + 1 - first, 2);
    /* A decade gets no more columns than it has buckets, or some columns would always be empty. */
    const int step = MIN(MAX(rect.width / decades, 1), 18);
    const int width = MIN(step * decades, rect.width);

    double *const heights = scratch_alloc((size_t)width, sizeof *heights);
    VEC_EACH (bucket, &stats->histogram) {
        const int x = (int)((log10((double)MAX(bucket_ns(bucket), 1)) - first) * step);
        heights[CLAMP(x, 0, width - 1)] += (double)bucket->count;
    }
    for (int x = 0; x < width; x++)
        heights[x] = log1p(heights[x]);
    draw_chart((struct rect){rect.y, rect.x, rect.height - 1, width}, style, 0, heights, 0);

    struct pen pen = pen_at(rect, rect.height - 1);
    for (int decade = 0; decade < decades; decade += (LABEL_WIDTH + step - 1) / step) {
        const struct short_text label =
            format_short("%s%s", glyphs->thin_bar, decade_label(first + decade).text);
        pen.x = rect.x + decade * step;
        if (display_width(label.text) <= pen_remaining(&pen))
            pen_put(&pen, theme(ROLE_DIM), label.text);
    }
}

static void put_percentiles(struct pen *pen, const struct page *page, const struct row *row)
{
    static const char *const keys[] = {"p50", "p90", "p99", "max", "p999", "min", "count"};
    if (!row->ended.totals.count) {
        pen_put(pen, theme(ROLE_DIM),
                page->table.whole_life ? "none has ended" : "none ended in the window");
        return;
    }
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const struct short_text figure = column_format(column_with_key(keys[i]), &page->table, row);
        if ((int)strlen(keys[i]) + 1 + display_width(figure.text) > pen_remaining(pen))
            break;
        pen_printf(pen, theme(ROLE_DIM), "%s ", keys[i]);
        pen_printf(pen, 0, "%s  ", figure.text);
    }
}

/* Draws the shares of the states, which are also the legend of the bars. Returns the lines used. */
static int put_states(struct rect rect, const struct row *row)
{
    const struct split split = totals_split(&row->total);
    struct pen pen = pen_at(rect, 0);
    if (split.is_known)
        states_put_shares(&pen, split, 0);
    return split.is_known;
}

static void put_thread_or_process_shares(struct pen *pen, const struct page *page,
                                         const struct row *row, bool by_process)
{
    parts split = parts_of_row(&page->view->window, &page->view->location.scope, &page->table, row,
                               by_process);
    double all_ns = 0;
    VEC_EACH (part, &split)
        all_ns += part->total_ns;

    VEC_EACH (part, &split) {
        const char *const name = by_process ? label_of_process(part->process, false)
                                            : label_of_thread(part->process, &part->thread->state);
        if (part != split.items && display_width(name) + 7 > pen_remaining(pen)) {
            pen_put(pen, theme(ROLE_DIM), glyphs->ellipsis);
            break;
        }
        pen_shorten(pen, theme(ROLE_DIM), name, 5);
        pen_printf(pen, 0, " %.0f%%  ", 100 * part->total_ns / all_ns);
    }
    vec_free(&split);
}

static void draw_notes(const struct page *page, struct rect rect, const struct row *row,
                       bool name_was_cut)
{
    if (row->open_count)
        draw_paragraph(&rect, 0, "%s open, the oldest for %s", format_count(row->open_count).text,
                       format_duration(row->oldest_open_ns).text);
    for (enum warning code = 0; code < WARNINGS; code++)
        if (row_has_warning(row, code))
            draw_paragraph(
                &rect, theme(warning_is_note(code) ? ROLE_DIM : ROLE_WARNING), "%s %s: ! explains",
                warning_is_note(code) ? glyphs->note : glyphs->warning, warning_code(code));
    const struct baseline *const baseline = view_baseline(page->view);
    const double old_ns = baseline ? baseline_judge(baseline, &page->table, row).old_mean_ns : NAN;
    if (!isnan(old_ns))
        draw_paragraph(&rect, 0, "its mean in the baseline was %s",
                       format_duration((uint64_t)old_ns).text);
    if (row->process_count > 1 && row->slowest_process_ns)
        draw_paragraph(&rect, 0, "slowest in %s, at %s each",
                       label_of_process(row->slowest_process, true),
                       format_duration(row->slowest_process_ns).text);
    if (row->total.measures.imbalance_ns)
        draw_paragraph(&rect, 0, "imbalance: its threads waited %s in all for the slowest of them",
                       format_duration(row->total.measures.imbalance_ns).text);
    if (name_was_cut)
        draw_paragraph(&rect, 0, "%s", row->path->title);
    if (row->metadata && strcmp(row->metadata, row->path->title) != 0) {
        const char *const metadata = scratch_printf(
            "slowest, %s: %s", format_duration(row->metadata_ns).text, row->metadata);
        draw_hard_wrapped(rect, 0, metadata);
    }
}

const char *detail_subtitle(const struct path *path)
{
    const struct short_text remark = path_remark(path);
    const char *const ancestors = scratch_own(path_join(path->key.parent, glyphs->separator, true));
    const bool repeats_name = path->key.domain == path->key.name;
    const char *const domain =
        repeats_name ? "" : scratch_printf("%s[%s]", *ancestors ? " " : "", path->key.domain);
    return scratch_printf("%s%s%s%s", ancestors, domain,
                          remark.text[0] && (*ancestors || *domain) ? " " : "", remark.text);
}

static void draw_outside(const struct page *page, struct rect rect, const struct row *row)
{
    rect = detail_title(rect, row->path->title, "");
    rect = rect_below(rect, put_states(rect, row));
    draw_paragraph(&rect, 0, "Threads spent %s in no task, or %.0f%% of one thread's time.%s",
                   format_duration(row->total_ns).text,
                   100 * (double)row->total_ns / (double)MAX(page->table.window_ns, 1),
                   page->view->location.screen == SCREEN_WHY ? "" : " y shows in which functions.");
}

/* A long value is drawn whole beneath the title. Returns the rectangle that is left. */
static struct rect draw_group_title(struct rect rect, const struct row *row)
{
    const struct path *const path = row->path;
    const char *const subtitle = scratch_printf("%s by %s", path->task->title, path->key.domain);
    if (!row->label && display_width(path->title) <= rect.width / 2)
        return detail_title(rect, path->title, subtitle);
    rect = detail_title(rect, subtitle, "");
    return rect_below(rect, draw_hard_wrapped(rect, 0, path->title));
}

void detail_of_row(const struct page *page, struct rect rect, const void *selected)
{
    const struct row *const row = selected;
    if (row_is_outside(row)) {
        draw_outside(page, rect, row);
        return;
    }
    const struct path *const path = row->path;
    const bool name_was_cut = !row_is_group(row) && display_width(path->title) > rect.width - 4;
    rect = row_is_group(row) ? draw_group_title(rect, row)
                             : detail_title(rect, path->title, detail_subtitle(path));

    const int chart_width = MIN(rect.width / 3, 56);
    const struct rect chart = {rect.y, rect.x, MIN(rect.height, 16), chart_width};
    if (!row->ended.totals.count || row_has_histogram(row))
        draw_histogram(chart, theme_name_bar(path->key.name), &row->ended);
    rect.x += chart_width + 2;
    rect.width -= chart_width + 2;

    struct pen pen = pen_at(rect, 0);
    put_percentiles(&pen, page, row);
    pen = pen_at(rect, 1);
    put_thread_or_process_shares(&pen, page, row, page->view->summary.processes > 1);
    rect = rect_below(rect, 2);
    /* In a small pane, the notes matter more than the states. */
    const int taken = rect.height > 2 ? put_states(rect, row) : 0;
    draw_notes(page, rect_below(rect, taken), row, name_was_cut);
}

struct short_text detail_age(const struct snapshot *snapshot, const struct open_task *task)
{
    return format_short("%s%s", snapshot->end_estimated && !task->stopped ? glyphs->at_least : "",
                        format_duration(task->age_ns / task->count).text);
}

void detail_of_stack(const struct view *view, struct rect rect, const struct process *process,
                     uint32_t thread)
{
    const struct snapshot *const snapshot = process_at(process, view->window.period.to_ns);
    int depth = 0;
    VEC_EACH (task, &snapshot->open)
        depth += task->thread == thread && path_kind(task->path)->nests;

    /* If the stack is too tall, its outermost tasks are left out. */
    int line = MIN(rect.height - depth, 0);
    const int hidden = -line;
    VEC_EACH (task, &snapshot->open) {
        if (task->thread != thread || path_kind(task->path)->may_be_instant || line >= rect.height)
            continue;
        struct pen pen = pen_at(rect, line++);
        struct pen age = pen_reserve(&pen, 8);
        pen_put_right(&age, 0, detail_age(snapshot, task).text);
        pen_repeat(&pen, 0, " ", 2 + 2 * CLAMP((int)task->path->depth - hidden, 0, rect.height));
        const bool is_stuck = open_task_is_stuck(&view->waits, task);
        label_put_name(&pen, task->path, is_stuck ? BADGE_WARNING : BADGE_NONE, false);
        if (is_stuck)
            pen_printf(&pen, theme(ROLE_WARNING), " its p99 is %s",
                       format_duration(task->usual_ns).text);
        if (task->metadata) {
            pen_put(&pen, 0, "  ");
            pen_elide(&pen, 0, metadata_text(task->metadata), 0);
        }
    }

    const struct thread_state *const state = snapshot_thread(snapshot, thread);
    if (line == 0) {
        const char *const stack = state ? label_of_stack(state->stack) : "";
        draw_paragraph(&rect, theme(ROLE_DIM), "No open task.%s",
                       *stack ? " Its last sample:" : "");
        draw_paragraph(&rect, 0, "%s", stack);
    }
    char *const object = state ? thread_describe_wait(state) : NULL;
    if (object && line > 0 && line < rect.height) {
        struct pen pen = pen_at(rect, line);
        pen_printf(&pen, theme(ROLE_DIM), "It waits in %s on ", state->waits_in);
        pen_elide(&pen, theme(ROLE_WARNING), object, 0);
    }
    free(object);
}
