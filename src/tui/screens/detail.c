#include "tui/screens/detail.h"

#include <math.h>

#include "model/query/parts.h"
#include "model/query/warnings.h"
#include "tui/screens/outside_row.h"
#include "tui/view/label.h"
#include "tui/view/states.h"

struct rect detail_title(struct rect rect, const char *title, const char *subtitle)
{
    struct pen pen = pen_at(rect, 0);
    pen_print(&pen, theme(ROLE_DIM), "%s ", glyphs->rule);
    pen_fit(&pen, theme(ROLE_BOLD), title, 2);
    if (*subtitle && pen_room(&pen) > 12) {
        pen_print(&pen, theme(ROLE_DIM), " %s ", glyphs->rule);
        pen_fit(&pen, theme(ROLE_DIM), subtitle, 2);
    }
    pen_put(&pen, 0, " ");
    pen_repeat(&pen, theme(ROLE_DIM), glyphs->rule, rect.width);
    return (struct rect){rect.y + 1, rect.x + 1, rect.height - 1, rect.width - 2};
}

static struct word decade_label(int decade)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const int unit = MIN(decade / 3, 3);
    const bool is_micro = unit == 1 && strstr(format_duration(1000).text, "µ");
    return format_word("%.0f%s", pow(10, decade - 3 * unit), is_micro ? "µs" : units[unit]);
}

/* Both axes are logarithmic, so that one outlier shows beside a million of the usual. */
static void draw_histogram(struct rect rect, attr_t style, const struct stats *stats)
{
    enum { LABEL_WIDTH = 7 };
    if (rect.width < 8 || rect.height < 2 || !stats->histogram.count)
        return;
    const int first = (int)log10((double)MAX(bucket_ns(stats->histogram.items), 1));
    const int decades =
        MAX((int)log10((double)MAX(bucket_ns(vec_last(&stats->histogram)), 1)) + 1 - first, 2);
    /* No more columns to a decade than the collector has buckets, or some would always be empty. */
    const int step = MIN(MAX(rect.width / decades, 1), 18);
    const int width = MIN(step * decades, rect.width);

    double *const heights = xzalloc((size_t)width, sizeof *heights);
    double top = 0;
    VEC_EACH (bucket, &stats->histogram) {
        const int x = (int)((log10((double)MAX(bucket_ns(bucket), 1)) - first) * step);
        heights[CLAMP(x, 0, width - 1)] += (double)bucket->count;
    }
    for (int x = 0; x < width; x++)
        top = fmax(top, heights[x] = log1p(heights[x]));
    draw_chart((struct rect){rect.y, rect.x, rect.height - 1, width}, style, 0, heights, top);
    free(heights);

    struct pen pen = pen_at(rect, rect.height - 1);
    for (int decade = 0; decade < decades; decade += (LABEL_WIDTH + step - 1) / step) {
        const struct word label =
            format_word("%s%s", glyphs->tick, decade_label(first + decade).text);
        pen.x = rect.x + decade * step;
        if (drawn_width(label.text) <= pen_room(&pen))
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
        const struct word figure = column_format(column_with_key(keys[i]), &page->table, row);
        if ((int)strlen(keys[i]) + 1 + drawn_width(figure.text) > pen_room(pen))
            break;
        pen_print(pen, theme(ROLE_DIM), "%s ", keys[i]);
        pen_print(pen, 0, "%s  ", figure.text);
    }
}

/* It is also the key to the colours of the bars. Returns the lines that it took. */
static int put_states(struct rect rect, const struct row *row)
{
    const struct split split = totals_split(&row->total);
    struct pen pen = pen_at(rect, 0);
    if (split.is_known)
        states_put_shares(&pen, split, 0);
    return split.is_known;
}

static void put_parts(struct pen *pen, const struct page *page, const struct row *row,
                      bool by_process)
{
    parts split =
        parts_of_row(&page->view->window, &page->view->place.scope, &page->table, row, by_process);
    double all_ns = 0;
    VEC_EACH (part, &split)
        all_ns += part->total_ns;

    VEC_EACH (part, &split) {
        char *const name = by_process ? label_of_process(part->process, false)
                                      : label_of_thread(part->process, &part->thread->state);
        const bool fits = drawn_width(name) + 7 <= pen_room(pen) || part == split.items;
        if (fits) {
            pen_fit(pen, theme(ROLE_DIM), name, 5);
            pen_print(pen, 0, " %.0f%%  ", 100 * part->total_ns / all_ns);
        }
        free(name);
        if (!fits) {
            pen_put(pen, theme(ROLE_DIM), glyphs->ellipsis);
            break;
        }
    }
    vec_free(&split);
}

/* Frees the text. Returns the lines that it took. */
static int put_paragraph(struct rect rect, int line, attr_t style, char *text)
{
    const int taken = draw_wrapped(rect, style, text, -line);
    free(text);
    return taken;
}

static void draw_remarks(const struct page *page, struct rect rect, const struct row *row,
                         bool name_was_cut)
{
    char *const stuck =
        warnings_stuck_in_row(&page->view->window, &page->view->place.scope, &page->table, row);
    int line = 0;
    if (stuck)
        line += put_paragraph(rect, line, theme(ROLE_WARNING),
                              xprintf("%s %s", glyphs->warning, stuck));
    else if (row->open_count)
        line +=
            put_paragraph(rect, line, 0,
                          xprintf("%s open, the oldest for %s", format_count(row->open_count).text,
                                  format_duration(row->oldest_open_ns).text));
    free(stuck);
    for (enum warning code = 0; code < WARNINGS; code++)
        if (row->warnings >> code & 1 && code != WARNING_STUCK)
            line += put_paragraph(
                rect, line, theme(warning_is_note(code) ? ROLE_DIM : ROLE_WARNING),
                xprintf("%s %s: ! explains", warning_is_note(code) ? glyphs->note : glyphs->warning,
                        warning_code(code)));
    if (row->process_count > 1 && row->slowest_process_ns) {
        char *const title = label_of_process(row->slowest_process, true);
        line += put_paragraph(rect, line, 0,
                              xprintf("slowest in %s, at %s each", title,
                                      format_duration(row->slowest_process_ns).text));
        free(title);
    }
    if (row->total.measures.imbalance_ns)
        line +=
            put_paragraph(rect, line, 0,
                          xprintf("imbalance: its threads waited %s in all for the slowest of them",
                                  format_duration(row->total.measures.imbalance_ns).text));
    if (name_was_cut)
        line += put_paragraph(rect, line, 0, xstrcopy(row->path->title));
    if (row->metadata && strcmp(row->metadata, row->path->title) != 0) {
        char *const metadata =
            xprintf("slowest, %s: %s", format_duration(row->metadata_ns).text, row->metadata);
        draw_filled((struct rect){rect.y + line, rect.x, rect.height - line, rect.width}, 0,
                    metadata);
        free(metadata);
    }
}

char *detail_subtitle(const struct path *path)
{
    const struct word tag = path_tag(path);
    char *const ancestors = path_join(path->key.parent, glyphs->crumb, true);
    const bool repeats_name = path->key.domain == path->key.name;
    char *const domain =
        repeats_name ? xstrcopy("") : xprintf("%s[%s]", *ancestors ? " " : "", path->key.domain);
    char *const subtitle = xprintf("%s%s%s%s", ancestors, domain,
                                   tag.text[0] && (*ancestors || *domain) ? " " : "", tag.text);
    free(domain);
    free(ancestors);
    return subtitle;
}

static void draw_outside(const struct page *page, struct rect rect, const struct row *row)
{
    rect = detail_title(rect, row->path->title, "");
    const int line = put_states(rect, row);
    put_paragraph(rect, line, 0,
                  xprintf("Threads spent %s in no task, or %.0f%% of one thread's time. y shows in "
                          "which functions.",
                          format_duration(row->total_ns).text,
                          100 * (double)row->total_ns / (double)MAX(page->table.window_ns, 1)));
}

/* A long value comes whole, on the pane's full width. Returns the rectangle that is left. */
static struct rect draw_group_title(struct rect rect, const struct row *row)
{
    const struct path *const path = row->path;
    char *const subtitle = xprintf("%s by %s", path->task->title, path->key.domain);
    const bool is_long = row->label || drawn_width(path->title) > rect.width / 2;
    rect = is_long ? detail_title(rect, subtitle, "") : detail_title(rect, path->title, subtitle);
    free(subtitle);

    const int lines =
        is_long ? MIN((drawn_width(path->title) - 1) / MAX(rect.width, 1) + 1, rect.height) : 0;
    draw_filled((struct rect){rect.y, rect.x, lines, rect.width}, 0, path->title);
    return (struct rect){rect.y + lines, rect.x, rect.height - lines, rect.width};
}

void detail_of_row(const struct page *page, struct rect rect, const struct row *row)
{
    if (row_is_outside(row)) {
        draw_outside(page, rect, row);
        return;
    }
    const struct path *const path = row->path;
    char *const subtitle = detail_subtitle(path);
    const bool name_was_cut = !row_is_group(row) && drawn_width(path->title) > rect.width - 4;
    rect =
        row_is_group(row) ? draw_group_title(rect, row) : detail_title(rect, path->title, subtitle);
    free(subtitle);

    const int chart_width = MIN(rect.width / 3, 56);
    const struct rect chart = {rect.y, rect.x, MIN(rect.height, 16), chart_width};
    if (!row->ended.totals.count || row_has_histogram(row))
        draw_histogram(chart, theme_name_shape(path->key.name), &row->ended);
    rect.x += chart_width + 2;
    rect.width -= chart_width + 2;

    struct pen pen = pen_at(rect, 0);
    put_percentiles(&pen, page, row);
    pen = pen_at(rect, 1);
    put_parts(&pen, page, row, page->view->summary.processes > 1);
    rect.y += 2, rect.height -= 2;
    /* In a small pane, the remarks say more. */
    const int taken = rect.height > 2 ? put_states(rect, row) : 0;
    draw_remarks(page, (struct rect){rect.y + taken, rect.x, rect.height - taken, rect.width}, row,
                 name_was_cut);
}

struct word detail_age(const struct snapshot *snapshot, const struct open_task *task)
{
    return format_word("%s%s", snapshot->end_estimated && !task->stopped ? glyphs->at_least : "",
                       format_duration(task->age_ns / task->count).text);
}

void detail_of_stack(const struct view *view, struct rect rect, const struct process *process,
                     uint32_t thread)
{
    const struct snapshot *const snapshot = process_at(process, view->window.period.to_ns);
    int depth = 0, line = 0;
    VEC_EACH (task, &snapshot->open)
        depth += task->thread == thread && path_kind(task->path)->nests;

    /* If the stack is too tall, its innermost tasks say most. */
    line = MIN(rect.height - depth, 0);
    const int hidden = -line;
    VEC_EACH (task, &snapshot->open) {
        if (task->thread != thread || path_kind(task->path)->may_be_instant || line >= rect.height)
            continue;
        struct pen pen = pen_at(rect, line++);
        struct pen age = pen_take(&pen, 8);
        pen_put_right(&age, 0, detail_age(snapshot, task).text);
        pen_repeat(&pen, 0, " ", 2 + 2 * CLAMP((int)task->path->depth - hidden, 0, rect.height));
        label_put_name(&pen, task->path, task->usual_ns ? SIGN_WARNING : SIGN_NONE, false);
        if (task->usual_ns)
            pen_print(&pen, theme(ROLE_WARNING), " its p99 is %s",
                      format_duration(task->usual_ns).text);
        if (task->metadata) {
            pen_put(&pen, 0, "  ");
            pen_elide(&pen, 0, metadata_text(task->metadata), 0);
        }
    }
    if (line == 0) {
        struct pen pen = pen_at(rect, 0);
        pen_put(&pen, theme(ROLE_DIM), "No open task.");
    }
}
