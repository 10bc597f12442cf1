/*
 * Where there are no tasks, the sampled functions take the place of Tree, top-down, and of Hot,
 * bottom-up. The lines are those that Why gives for the time outside any task.
 */
#include "model/query/activity.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/call_chain.h"
#include "tui/screens/shared/task_list.h"
#include "tui/screens/shared/why_list.h"
#include "tui/view/state_bar.h"

#define MARKS_HINT "Sampled, with no tasks. Marks (man ittscope) add exact counts and latencies."

static struct field_value value_percent(const struct page *page, uint64_t ns)
{
    const double percent = 100 * (double)ns / (double)MAX(page->table.window_ns, 1);
    return value_number(percent, format_short("~%.*f", percent < 99.95, percent));
}

FIELD_GETTER(get_total, struct why_line, line, value_percent(context, line->ns))
FIELD_GETTER(get_cpu, struct why_line, line, value_percent(context, line->split.cpu_ns))
FIELD_GETTER(get_ready, struct why_line, line, value_percent(context, line->split.ready_ns))
FIELD_GETTER(get_name, struct why_line, line, value_text(why_list_text(line), 0))

static void draw_name(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const struct why_line *const line = data;
    why_list_put_guides(page, line, pen);
    if (line->text)
        pen_put(pen, theme(ROLE_DIM), line->text);
    else
        call_chain_put(pen, line->call, line->chain_end, why_of(page)->order);
}

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const struct why_line *const line = data;
    const double top_ns =
        MAX((double)why_of(page)->lines.items[0].ns, (double)page->table.window_ns);
    if (!line->is_idle)
        states_put_bar(pen, line->split, theme(ROLE_DIM), MIN((double)line->ns, top_ns), top_ns);
}

static void build(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"TOTAL%", "Wall time in it and its callees, as a share of one thread's time", 6, 1,
         .get = get_total},
        {"", "", CLAMP(COLS / 12, 4, 16), 3, true, .draw = draw_bar},
        {"CPU%", "The part of that on a CPU", 5, 2, .get = get_cpu},
        {"READY%", "The part of that waiting for a CPU", 6, 4, .get = get_ready},
        {"FUNCTION", "A chain of calls, with its file and line", COLS * 3 / 4 - 2, 0, true, true,
         get_name, .draw = draw_name},
    };
    const struct view *const view = page->view;
    struct why *const why = why_of(page);
    table_build(&page->table, &view->window, &view->location.scope, &(struct table_options){0});
    page->outside = outside_as_row(&view->window, &view->location.scope);
    *why = (struct why){&view->window, &view->location.scope, &page->table,
                        view->location.screen == SCREEN_HOT ? CALLS_BOTTOM_UP : CALLS_TOP_DOWN,
                        .folds = page->folds};
    why_list_functions(why, &page->outside, &page->view->waits);

    vec_append(&page->list.fields, fields, LENGTH(fields));
    why_list_fill(page);
}

static void release(struct page *page)
{
    why_clear(why_of(page));
}

static struct subject subject(const struct page *page, const void *line)
{
    (void)line;
    return tasks_subject(page, &page->outside);
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct why_line *const line = selected;
    if (line->call)
        why_list_draw_stack(page, rect, line);
}

/* The list already shows much of each stack, so a small terminal gets no detail pane. */
static int detail_height(const struct page *page, int room)
{
    enum { MIN_ROOM = 24 };
    (void)page;
    return room < MIN_ROOM ? 0 : page_default_detail_height(room);
}

static void draw(struct page *page, struct rect rect)
{
    enum { MIN_LINES_FOR_HINT = 10 };
    struct rect below = {rect.y, 1, rect.height, rect.width - 1};
    if (rect.height >= MIN_LINES_FOR_HINT)
        draw_paragraph(&below, theme(ROLE_DIM), "%s",
                       page->view->summary.instrumented ? page_explain_no_tasks(page, MARKS_HINT)
                                                        : MARKS_HINT);
    preview_draw_list(page, rect_below(rect, below.y - rect.y),
                      (struct preview_focus){.row = &page->outside});
}

const struct screen_type functions_screen = {
    .name = "Functions",
    .empty_text = "No stack has been sampled in this window.",
    .filters_lines = true,
    .has_finding_strip = true,
    .state_size = sizeof(struct why),
    .build = build,
    .release = release,
    .handle = why_list_fold,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = detail_height,
    .keys = {{REQUEST_LEFT, "Left Right Enter", .help = "Fold and unfold"}},
    .buttons = {"F1 Help", "F Findings", "y Why", "t Top-down/up", "F3 Search", "F4 Filter",
                "Space Freeze", "w Window", "d Detail", "e Export"},
};
