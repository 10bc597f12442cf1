#include "tui/screens/why.h"

#include "tui/screens/detail.h"
#include "tui/screens/functions.h"
#include "tui/screens/outside_row.h"
#include "tui/screens/tasks.h"
#include "tui/screens/why_summary.h"
#include "tui/view/label.h"
#include "tui/view/states.h"
#include "tui/widgets/guides.h"

struct state {
    struct why why;
    struct guides *guides; /* for each of its lines */
    bool is_top_down;
    const struct row *row; /* of the subject; or null */
    struct subject shown;  /* at the last build */
};

static struct why *why_of(const struct page *page)
{
    return &((struct state *)page->state)->why;
}

static enum role role_of(const struct why_line *line)
{
    return line->type == WHY_HEADING     ? ROLE_BOLD
           : line->type == WHY_HOLDER    ? ROLE_WARNING
           : line->type == WHY_REMAINDER ? ROLE_DIM
                                         : ROLE_PLAIN;
}

static void draw_where(const void *context, const void *data, struct pen *pen)
{
    const struct why_line *const line = data;
    const struct state *const state = ((const struct page *)context)->state;
    guides_put(pen, &state->guides[line - state->why.lines.items],
               !line->can_fold   ? NULL
               : line->is_folded ? glyphs->folded
                                 : glyphs->unfolded);
    if (line->type == WHY_FUNCTIONS) {
        functions_put_chain(pen, line->call, line->chain_end, why_of(context)->order);
    } else if (line->type == WHY_TASK) {
        pen_put(pen, theme(ROLE_DIM), line->row->path->key.linked ? glyphs->link : "");
        label_put_name(pen, line->row->path, label_sign_of(line->row->warnings),
                       row_is_outside(line->row));
        pen_put(pen, theme(ROLE_DIM),
                path_is_work(line->row->path) && !row_is_outside(line->row) ? " (task)" : "");
    } else {
        pen_fit(pen, theme(role_of(line)), line->text,
                line->place ? MIN(drawn_width(line->place) + 1, pen_room(pen) / 2) : 0);
        pen_print(pen, theme(ROLE_DIM), " %s", line->place ? line->place : "");
    }
}

/* For searching. */
static char *text_of(const struct why_line *line)
{
    bytes names = {0};
    if (line->type != WHY_FUNCTIONS)
        return xstrcopy(line->row ? line->row->path->title : line->text);
    for (const struct call *call = line->chain_end; call != line->call->parent;
         call = call->parent) {
        vec_append(&names, call->name, strlen(call->name));
        vec_push(&names, ' ');
    }
    vec_push(&names, '\0');
    return names.items;
}

static struct value value_marked(const struct why_line *line, struct word word)
{
    const char *const mark = line->time == WHY_SAMPLED    ? "~"
                             : line->time == WHY_AT_LEAST ? glyphs->at_least
                                                          : "";
    return (struct value){format_word("%s%s", mark, line->time ? word.text : ""),
                          .number = (double)line->ns};
}

static struct value value_share(const struct why *why, const struct why_line *line)
{
    const double percent = 100 * (double)line->ns / (double)MAX(why->whole_ns, 1);
    return value_marked(line, format_word("%.*f%%", percent < 9.95, percent));
}

static struct value value_state(const struct why_line *line)
{
    return (struct value){why_describe_state(line->split),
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
        pen_bar(pen, theme(ROLE_DIM), (double)line->ns / whole_ns, pen_room(pen));
}

static void add_fields(struct page *page)
{
    int state_width = (int)strlen("running");
    VEC_EACH (line, &why_of(page)->lines)
        state_width = MAX(state_width, drawn_width(why_describe_state(line->split).text));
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
    struct state *const state = page->state;
    struct why *const why = &state->why;
    const struct view *const view = page->view;
    const struct subject *const subject = &view->place.subject;
    if (subject->path != state->shown.path || subject->is_now != state->shown.is_now)
        page->list.cursor = (struct cursor){0};
    state->shown = *subject;

    state->row = tasks_build_subject(page);
    if (!subject->path || subject->path == &outside_path)
        outside_row_build(page);
    if (subject->path == &outside_path)
        state->row = &page->outside;
    why->order = state->is_top_down ? CALLS_TOP_DOWN : CALLS_BOTTOM_UP;
    why->window = &view->window;
    why->scope = &view->place.scope;
    why->table = &page->table;
    why_start(why);

    const struct process *const process = subject->is_now ? view_process(view) : NULL;
    const struct snapshot *const snapshot = process ? view_snapshot(view, process) : NULL;
    if (snapshot && snapshot_thread(snapshot, subject->thread))
        why_add_stack_now(why, snapshot, snapshot_thread(snapshot, subject->thread), glyphs->crumb);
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
        vec_push(&page->list.items, (struct item){{line->key}, .data = line});
    list_arrange(&page->list, NULL);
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
    const struct state *const state = page->state;
    const int lines = why_summary_draw(page, &state->why, state->row, rect);
    page_draw_list(page, (struct rect){rect.y + lines, rect.x, rect.height - lines, rect.width});
}

static bool subject(const struct page *page, struct subject *subject)
{
    const struct why_line *const line = list_selected(&page->list);
    return tasks_subject_of(
        page, line && line->row ? line->row : ((struct state *)page->state)->row, subject);
}

static bool act(struct page *page, int request)
{
    struct state *const state = page->state;
    const struct why_line *const line = list_selected(&page->list);
    struct subject task;
    if (request == REQUEST_TREE_OR_FLAT) {
        state->is_top_down = !state->is_top_down;
    } else if (request == REQUEST_SLOWEST && state->row) {
        tasks_show_slowest(page, line && line->row ? line->row : state->row);
    } else if (line && line->row && request == REQUEST_ENTER) {
        tasks_subject_of(page, line->row, &task);
        view_ask(page->view, SCREEN_WHY, task);
    } else if (line &&
               (request == REQUEST_ENTER || request == REQUEST_LEFT || request == REQUEST_RIGHT)) {
        *MAP_GET(bool, &state->why.folds, line->key) =
            request == REQUEST_ENTER ? !line->is_folded : request == REQUEST_LEFT;
        list_keep_selection(&page->list);
    } else {
        return false;
    }
    page->view->is_stale = true;
    return true;
}

static void detail(struct page *page, struct rect rect)
{
    const struct state *const state = page->state;
    const struct why_line *const line = list_selected(&page->list);
    const struct row *const row = line && line->row ? line->row : state->row;
    const struct view *const view = page->view;
    if (line && line->call)
        functions_draw_stack(rect, line->call, state->why.order);
    else if (row)
        detail_of_row(page, rect, row);
    else if (view->place.subject.is_now && view_process(view) &&
             view_snapshot(view, view_process(view)))
        detail_of_stack(view, detail_title(rect, "open tasks", ""), view_process(view),
                        view->place.subject.thread);
}

/* clang-format off */
static const struct binding keys[] = {
    {REQUEST_ENTER, "Enter", "Ask why about the selected task; fold or unfold a function", "", 0},
    {REQUEST_LEFT, "Left Right", "Fold and unfold", "", 0},
    {REQUEST_TREE_OR_FLAT, "F5 t", "List functions top-down, or bottom-up", "", 0},
    TASKS_SLOWEST_KEY,
    {0}};
static const struct button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"Esc", "Back", KEY_ESCAPE}, {"t", "Top-down/up", 't'},
    {"S", "Slow", 'S'}, {"L", "Locks", 'L'}, {"w", "Window", 'w'}, {"Space", "Freeze", ' '},
    {"F3", "Search", '/'}, {"F4", "Filter", '\\'}, {"d", "Detail", 'd'}, {"e", "Export", 'e'}, {0}};
/* clang-format on */

const struct screen why_screen = {
    .name = "Why",
    .nothing = "No task or function has time here in this window.",
    .filters_lines = true,
    .state_size = sizeof(struct state),
    .build = build,
    .release = release,
    .close = close_state,
    .act = act,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .keys = keys,
    .buttons = buttons,
};
