/*
 * The Why screen shows whether a row or a thread ran or waited, and in which tasks and functions.
 * The lines and their order come from model/rules/why.c.
 */
#include "model/query/activity.h"
#include "model/rules/warnings.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/call_chain.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/subject.h"
#include "tui/screens/shared/task_list.h"
#include "tui/screens/why/why_summary.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"
#include "tui/widgets/guides.h"

struct why_page {
    struct why why;
    struct tree_guides *guides; /* for each of its lines */
    bool is_top_down;
    const struct row *row; /* of the subject; or null */
    struct subject shown;  /* at the last build */
};

static struct why *why_of(const struct page *page)
{
    return &((struct why_page *)page->state)->why;
}

static enum color_role role_of(const struct why_line *line)
{
    return line->type == WHY_HEADING     ? ROLE_BOLD
           : line->type == WHY_HOLDER    ? ROLE_WARNING
           : line->type == WHY_REMAINDER ? ROLE_DIM
                                         : ROLE_PLAIN;
}

static void draw_where(const void *context, const void *data, struct pen *pen)
{
    const struct why_line *const line = data;
    const struct why_page *const state = ((const struct page *)context)->state;
    guides_put(pen, &state->guides[line - state->why.lines.items],
               !line->can_fold   ? NULL
               : line->is_folded ? glyphs->folded
                                 : glyphs->unfolded);
    if (line->type == WHY_FUNCTIONS) {
        call_chain_put(pen, line->call, line->chain_end, why_of(context)->order);
    } else if (line->type == WHY_TASK) {
        pen_put(pen, theme(ROLE_DIM), line->row->path->key.linked ? glyphs->link : "");
        label_put_name(pen, line->row->path, label_badge_of(line->row), row_is_outside(line->row));
        pen_put(pen, theme(ROLE_DIM),
                path_is_work(line->row->path) && !row_is_outside(line->row) ? " (task)" : "");
    } else {
        pen_shorten(pen, theme(role_of(line)), line->text,
                    line->place ? MIN(display_width(line->place) + 1, pen_remaining(pen) / 2) : 0);
        pen_printf(pen, theme(ROLE_DIM), " %s", line->place ? line->place : "");
    }
}

/* The text that searches and filters match. */
static const char *text_of(const struct why_line *line)
{
    const char *names = "";
    if (line->type != WHY_FUNCTIONS)
        return line->row ? line->row->path->title : line->text;
    for (const struct call *call = line->chain_end; call != line->call->parent; call = call->parent)
        names = scratch_printf("%s%s ", names, call->name);
    return names;
}

static struct field_value value_marked(const struct why_line *line, struct short_text word)
{
    const char *const mark = line->time == WHY_SAMPLED    ? "~"
                             : line->time == WHY_AT_LEAST ? glyphs->at_least
                                                          : "";
    return (struct field_value){format_short("%s%s", mark, line->time ? word.text : ""),
                                .number = (double)line->ns};
}

static struct field_value value_share(const struct why *why, const struct why_line *line)
{
    const double percent = 100 * (double)line->ns / (double)MAX(why->whole_ns, 1);
    return value_marked(line, format_short("%.*f%%", percent < 9.95, percent));
}

static struct field_value value_state(const struct why_line *line)
{
    return (struct field_value){why_describe_state(line->split),
                                .style = theme(states_role(line->split))};
}

FIELD_GETTER(get_where, struct why_line, line, value_text(text_of(line), 0))
FIELD_GETTER(get_share, struct why_line, line, value_share(why_of(context), line))
FIELD_GETTER(get_time, struct why_line, line, value_marked(line, format_duration(line->ns)))
FIELD_GETTER(get_state, struct why_line, line, value_state(line))

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct why_line *const line = data;
    const double whole_ns = (double)MAX(why_of(context)->whole_ns, 1);
    if (line->split.is_known)
        states_put_bar(pen, line->split, whole_ns);
    else
        pen_bar(pen, theme(ROLE_DIM), (double)line->ns / whole_ns, pen_remaining(pen));
}

static void add_fields(struct page *page)
{
    int state_width = (int)strlen("running");
    VEC_EACH (line, &why_of(page)->lines)
        state_width = MAX(state_width, display_width(why_describe_state(line->split).text));
    /* Each starts with its title, help, minimum width, rank, is_text and stretches. */
    const struct field fields[] = {
        {"SHARE", "Its share of the total; ~ marks an estimate from sampled stacks", 5, 1,
         .get = get_share},
        {"", "", CLAMP(COLS / 10, 8, 20), 4, true, .draw = draw_bar},
        {"STATE", "Running, ready or blocked; with its share of the line if the others matter",
         state_width, 2, true, .get = get_state},
        {"TIME", "Its time in the window", 7, 5, .get = get_time},
        {"WHERE", "A task, or a function with its callers and its file and line",
         MAX(COLS * 3 / 4 + 7 - state_width, 20), 0, true, true, get_where, .draw = draw_where},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields));
}

static void build(struct page *page)
{
    struct why_page *const state = page->state;
    struct why *const why = &state->why;
    const struct view *const view = page->view;
    const struct subject *const subject = &view->location.subject;
    if (subject->path != state->shown.path || subject->is_now != state->shown.is_now)
        page->list.cursor = (struct list_cursor){0};
    state->shown = *subject;

    state->row = subject_build_table(page);
    if (!subject->path || subject->path == &outside_path)
        tasks_build_outside_row(page);
    if (subject->path == &outside_path)
        state->row = &page->outside;
    why->order = state->is_top_down ? CALLS_TOP_DOWN : CALLS_BOTTOM_UP;
    why->window = &view->window;
    why->scope = &view->location.scope;
    why->table = &page->table;
    why_start(why);

    const struct process *const process = subject->is_now ? view_process(view) : NULL;
    const struct snapshot *const snapshot = process ? view_snapshot(view, process) : NULL;
    if (snapshot && snapshot_thread(snapshot, subject->thread))
        why_add_stack_now(why, snapshot, snapshot_thread(snapshot, subject->thread),
                          glyphs->separator);
    if (state->row)
        why_add_row(why, state->row);
    else if (!subject->path)
        why_add_thread(why, &page->outside);

    page->list.storage = state->guides = xzalloc(why->lines.count + 1, sizeof *state->guides);
    for (size_t i = 0; i < why->lines.count; i++)
        state->guides[i].depth = why->lines.items[i].depth;
    guides_connect(state->guides, why->lines.count, sizeof *state->guides);
    add_fields(page);
    VEC_EACH (line, &why->lines)
        vec_push(&page->list.items, (struct list_item){{line->key}, .data = line});
    list_filter_and_sort(&page->list, NULL);
}

static void release(struct page *page)
{
    why_clear(why_of(page));
}

static void close_state(struct page *page)
{
    map_free(&why_of(page)->folds);
}

static void draw(struct page *page, struct rect rect)
{
    const struct why_page *const state = page->state;
    const int lines = why_summary_draw(page, &state->why, state->row, rect);
    page_draw_list(page, rect_below(rect, lines));
}

static bool subject(const struct page *page, struct subject *subject)
{
    const struct why_line *const line = list_selected(&page->list);
    return tasks_subject_of(
        page, line && line->row ? line->row : ((struct why_page *)page->state)->row, subject);
}

static bool handle(struct page *page, int request)
{
    struct why_page *const state = page->state;
    const struct why_line *const line = list_selected(&page->list);
    struct subject task;
    if (request == REQUEST_TREE_OR_FLAT) {
        state->is_top_down = !state->is_top_down;
    } else if (request == REQUEST_SHOW_SPAN && state->row) {
        tasks_show_slowest(page, line && line->row ? line->row : state->row);
    } else if (line && line->row && request == REQUEST_ENTER) {
        tasks_subject_of(page, line->row, &task);
        view_open_subject(page->view, SCREEN_WHY, task);
    } else if (line &&
               (request == REQUEST_ENTER || request == REQUEST_LEFT || request == REQUEST_RIGHT)) {
        *MAP_GET(bool, &state->why.folds, line->key) =
            request == REQUEST_ENTER ? !line->is_folded : request == REQUEST_LEFT;
        list_follow_selection(&page->list);
    } else {
        return false;
    }
    page->view->is_stale = true;
    return true;
}

static void detail(struct page *page, struct rect rect)
{
    const struct why_page *const state = page->state;
    const struct why_line *const line = list_selected(&page->list);
    const struct row *const row = line && line->row ? line->row : state->row;
    const struct view *const view = page->view;
    if (line && line->call)
        call_chain_draw_stack(rect, line->call, state->why.order);
    else if (row)
        detail_of_row(page, rect, row);
    else if (view->location.subject.is_now && view_process(view) &&
             view_snapshot(view, view_process(view)))
        detail_of_stack(view, detail_title(rect, "open tasks", ""), view_process(view),
                        view->location.subject.thread);
}

/* clang-format off */
static const struct key_binding keys[] = {
    {REQUEST_ENTER, "Enter", "Ask why about the selected task; fold or unfold a function", "", 0},
    {REQUEST_LEFT, "Left Right", "Fold and unfold", "", 0},
    {REQUEST_TREE_OR_FLAT, "F5 t", "List functions top-down, or bottom-up", "", 0},
    TASKS_SLOWEST_KEY,
    {0}};
static const struct key_button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"Esc", "Back", KEY_ESCAPE}, {"t", "Top-down/up", 't'},
    {"S", "Slow", 'S'}, {"L", "Locks", 'L'}, {"w", "Window", 'w'}, {"Space", "Freeze", ' '},
    {"F3", "Search", '/'}, {"F4", "Filter", '\\'}, {"d", "Detail", 'd'}, {"e", "Export", 'e'}, {0}};
/* clang-format on */

const struct screen_type why_screen = {
    .name = "Why",
    .empty_text = "No task or function has time here in this window.",
    .filters_lines = true,
    .state_size = sizeof(struct why_page),
    .build = build,
    .release = release,
    .close = close_state,
    .handle = handle,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .keys = keys,
    .buttons = buttons,
};
