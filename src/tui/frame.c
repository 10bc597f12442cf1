/* What surrounds every screen: the header, the breadcrumb, the tabs and the key bar. */
#include <sys/wait.h>

#include "tui/view.h"

enum { HEADER_LINE, CRUMB_LINE, TAB_LINE, TOP_LINES };

struct button {
    const char *label, *meaning;
    int key;
};

/* clang-format off */
static const struct button usual_buttons[] = {
    {"F1", "Help", KEY_F(1)}, {"F3", "Search", KEY_F(3)}, {"F4", "Filter", KEY_F(4)},
    {"F6", "Sort", KEY_F(6)}, {"Space", "Freeze", ' '}, {"w", "Window", 'w'}, {"s", "Slowest", 's'},
    {"e", "Export", 'e'}, {"[", "Earlier", '['}, {"]", "Later", ']'}, {"d", "Detail", 'd'}, {0}};
static const struct button timeline_buttons[] = {
    {"F1", "Help", KEY_F(1)}, {"+", "In", '+'}, {"-", "Out", '-'}, {"<", "Back", '<'},
    {">", "On", '>'}, {"n", "Next", 'n'}, {"End", "Now", KEY_END}, {"Space", "Freeze", ' '},
    {"F3", "Search", KEY_F(3)}, {"F4", "Filter", KEY_F(4)}, {"e", "Export", 'e'}, {0}};
/* clang-format on */
static const struct button quit_button = {"F10", "Quit", KEY_F(10)};

static struct rect whole_screen(void)
{
    return (struct rect){0, 0, LINES, COLS};
}

static int detail_height(const struct view *view)
{
    const int room = LINES - TOP_LINES - 1;
    const struct screen *const screen = screens[view->place.screen];
    if (!screen->detail || view->detail_size == DETAIL_HIDDEN || room < 12)
        return 0;
    if (view->detail_size == DETAIL_LARGE)
        return room * 3 / 4;
    return screen->detail_height ? screen->detail_height(view, room) : CLAMP(room / 4, 5, 10);
}

void frame_layout(struct view *view)
{
    view->body =
        (struct rect){TOP_LINES, 0, MAX(LINES - TOP_LINES - 1 - detail_height(view), 0), COLS};
}

static struct word describe_window(const struct view *view)
{
    const struct period window = view->window.period;
    if (window.from_ns == WHOLE_LIFE)
        return format_word("whole life");

    const double seconds = (double)(window.to_ns - window.from_ns) / 1e9;
    const struct word length = seconds < 0.95 || seconds > 999
                                   ? format_duration((uint64_t)(window.to_ns - window.from_ns))
                                   : format_word("%.0fs", seconds);
    return format_word(view->window_choice == WINDOW_RESTARTED ? "%s since restart" : "last %s",
                       length.text);
}

static void put_process_state(const struct view *view, struct pen *pen,
                              const struct process *process)
{
    const struct snapshot *const snapshot = view_snapshot(view, process);
    if (!snapshot)
        return;
    const bool is_alive = snapshot->state == PROCESS_ALIVE;
    pen_print(pen, theme(is_alive ? ROLE_DIM : ROLE_WARNING), "  %s ",
              is_alive ? "up" : process_state_name(snapshot->state));
    pen_print(pen, 0, "%s%s", snapshot->end_estimated ? glyphs->at_least : "",
              format_uptime(snapshot->until_ns - process->identity.begin_ns).text);
    if (snapshot->collection != COLLECTION_ON)
        pen_print(pen, theme(ROLE_WARNING), "  %s", collection_name(snapshot->collection));
}

/* Whole or not at all. */
static void put_figure(struct pen *pen, const char *figure, const char *unit)
{
    if (drawn_width(figure) + drawn_width(unit) + 4 > pen_room(pen))
        return;
    pen_print(pen, 0, "  %s", figure);
    pen_print(pen, theme(ROLE_DIM), " %s", unit);
}

static void draw_header(const struct view *view)
{
    const struct summary *const summary = &view->summary;
    const struct process *const process = view_process(view);
    struct pen pen = pen_at(whole_screen(), HEADER_LINE);

    pen_put(&pen, theme(ROLE_ACCENT), " itt-top  ");
    pen_put_right(&pen, 0, format_word(" %s ", describe_window(view).text).text);
    if (COLS >= 100)
        pen_put_right(&pen, theme(ROLE_DIM), " wall time,");
    if (process) {
        char *const title = process_title(&process->identity);
        pen_fit(&pen, theme(ROLE_BOLD), title, pen_room(&pen) / 2);
        free(title);
        put_process_state(view, &pen, process);
    } else {
        pen_print(&pen, theme(ROLE_BOLD), "%zu process%s", summary->processes,
                  summary->processes == 1 ? "" : "es");
        if (summary->processes)
            put_figure(&pen, format_count(summary->alive).text, "alive");
    }
    if (summary->processes) {
        put_figure(&pen, format_count(summary->threads).text,
                   summary->threads == 1 ? "thread" : "threads");
        put_figure(&pen, format_quantity(summary->tasks_per_second).text, "tasks/s");
    }
}

static void put_time_state(const struct view *view, struct pen *pen)
{
    const struct feed *const feed = view->feed;
    const int64_t shown_ns = view->window.period.to_ns;
    const int64_t behind_ns = session_newest(view->session) - shown_ns;

    if (feed->seek) {
        pen_put_right(pen, 0,
                      format_word(" %s / %s ", format_uptime(shown_ns - feed->first_ns).text,
                                  format_uptime(feed->last_ns - feed->first_ns).text)
                          .text);
        pen_put_right(pen, theme(view->held_ns ? ROLE_ALERT : ROLE_SELECTED),
                      view->held_ns        ? " PAUSED "
                      : feed->delay_ns < 0 ? " END "
                                           : " PLAYING ");
    } else if (view->held_ns) {
        pen_put_right(pen, 0,
                      format_word(" %s, %s ago ", format_time_of_day(shown_ns).text,
                                  behind_ns ? format_duration((uint64_t)behind_ns).text : "0s")
                          .text);
        pen_put_right(pen, theme(ROLE_ALERT), " FROZEN ");
    }
    if (feed->log_path && !feed->command_runs) {
        const int status = feed->command_status;
        pen_put_right(pen, theme(status ? ROLE_WARNING : ROLE_DIM),
                      (WIFSIGNALED(status)
                           ? format_word(" command killed by signal %d ", WTERMSIG(status))
                           : format_word(" command exited with %d ", WEXITSTATUS(status)))
                          .text);
    }
}

static void put_crumb(struct pen *pen, const char *text)
{
    pen_put(pen, theme(ROLE_DIM), glyphs->crumb);
    pen_fit(pen, theme(ROLE_ACCENT), text, pen_room(pen) / 3);
}

static void draw_crumbs(struct view *view)
{
    const struct scope *const scope = &view->place.scope;
    const struct process *const process = view_process(view);
    const bool has_several = view->session->processes.count > 1;
    const size_t warnings = view->summary.warnings;
    struct pen pen = pen_at(whole_screen(), CRUMB_LINE);

    if (warnings)
        pen_put_right(
            &pen, theme(ROLE_WARNING),
            format_word(" %s %zu warning%s ", glyphs->warning, warnings, plural(warnings)).text);
    put_time_state(view, &pen);
    pen_put(&pen, theme(ROLE_DIM), has_several ? " all processes" : " all threads");
    if (has_several && process) {
        char *const title = process_title(&process->identity);
        put_crumb(&pen, title);
        free(title);
    }
    if (scope->one_thread && process)
        put_crumb(&pen, process_thread(process, scope->thread)->state.name);
    if (scope->domain)
        put_crumb(&pen, scope->domain);
    if (view_filter(view)[0])
        pen_print(&pen, theme(ROLE_WARNING), "  filter: %s", view_filter(view));
}

/* Tabs give up their padding, their inner space, and then letters, until they all fit. */
struct tab_style {
    bool is_padded, is_spaced;
    int letters; /* at most, except in the current screen's name */
};

static struct word tab_text(const struct view *view, enum screen_id screen, struct tab_style style)
{
    const char *const name = screens[screen]->name;
    const int letters = screen == view->place.screen ? INT16_MAX : style.letters;
    const bool abbreviates = screen == SCREEN_PROCESSES && !style.is_spaced;
    return format_word(" %d%s%.*s%s", screen, style.is_spaced ? " " : "", letters,
                       abbreviates ? "Procs" : name, style.is_padded ? " " : "");
}

static struct tab_style tab_style(const struct view *view)
{
    for (struct tab_style style = {true, true, (int)strlen("Processes")};;) {
        int width = 0;
        for (enum screen_id screen = 0; screen < SCREENS; screen++)
            if (view_has_screen(view, screen))
                width += (int)strlen(tab_text(view, screen, style).text);
        if (width <= COLS || style.letters == 0)
            return style;
        style = (struct tab_style){false, style.is_padded, style.letters - !style.is_spaced};
    }
}

static void draw_tabs(const struct view *view)
{
    const struct tab_style style = tab_style(view);
    struct pen pen = pen_at(whole_screen(), TAB_LINE);
    for (enum screen_id screen = 0; screen < SCREENS; screen++) {
        if (!view_has_screen(view, screen))
            continue;
        const struct word text = tab_text(view, screen, style);
        const attr_t cover = screen == view->place.screen ? theme(ROLE_SELECTED) : 0;
        pen.cover = style.is_padded ? cover : 0;
        pen_put(&pen, 0, " ");
        pen.cover = cover;
        pen_print(&pen, theme(ROLE_DIM), "%c", text.text[1]);
        pen_put(&pen, 0, text.text + 2);
    }
}

static int button_width(const struct button *button)
{
    return (int)(strlen(button->label) + strlen(button->meaning)) + 2;
}

/* The button after `button`, which ends at `x`; the first after null; null after the last. */
static const struct button *next_button(const struct view *view, const struct button *button, int x)
{
    if (button == &quit_button)
        return NULL;
    button = button                                  ? button + 1
             : view->place.screen == SCREEN_TIMELINE ? timeline_buttons
                                                     : usual_buttons;
    return button->label && x + button_width(button) + button_width(&quit_button) <= COLS
               ? button
               : &quit_button;
}

static void draw_bottom(const struct view *view)
{
    struct pen pen = pen_at(whole_screen(), LINES - 1);
    if (view->prompt.label) {
        pen_print(&pen, theme(ROLE_SELECTED), " %s: ", view->prompt.label);
        pen_put(&pen, 0, " ");
        pen_fit(&pen, 0, view->prompt.text, 1);
        pen_put(&pen, A_REVERSE, " ");
    } else if (view->message) {
        pen_put(&pen, theme(ROLE_ALERT), " ");
        pen_fit(&pen, theme(ROLE_ALERT), view->message, 0);
        pen_fill(&pen, theme(ROLE_ALERT));
    } else {
        for (const struct button *button = NULL; (button = next_button(view, button, pen.x));) {
            pen_print(&pen, theme(ROLE_BOLD), " %s", button->label);
            pen_print(&pen, theme(ROLE_SELECTED), "%s ",
                      button->key == ' ' && time_is_held(view) ? "Resume" : button->meaning);
        }
        pen_fill(&pen, theme(ROLE_SELECTED));
    }
}

int frame_key_at(const struct view *view, int y, int x, bool *is_special)
{
    const struct tab_style style = tab_style(view);
    int end = 0;
    for (enum screen_id screen = 0; y == TAB_LINE && screen < SCREENS; screen++)
        if (view_has_screen(view, screen) &&
            x < (end += drawn_width(tab_text(view, screen, style).text)))
            return '0' + (int)screen;
    for (const struct button *button = NULL;
         y == LINES - 1 && (button = next_button(view, button, end));) {
        *is_special = button->key >= KEY_MIN;
        if (x < (end += button_width(button)))
            return button->key;
    }
    return y == CRUMB_LINE ? (x > COLS / 2 ? '!' : KEY_ESCAPE) : 0;
}

static void draw_welcome(const struct view *view, struct rect rect)
{
    static const char *const ways[][2] = {
        {"itt-top -- ./program", "start a program, and watch it"},
        {"itt-top exec -- ./program", "start it elsewhere, and it shows here"},
        {"itt-top --demo", "watch the demo"},
        {"itt-top doctor PID", "ask why a process does not show"}};
    const struct feed *const feed = view->feed;
    struct pen pen = pen_at(rect, 1);

    if (feed->seek)
        pen_put(&pen, theme(ROLE_BOLD),
                "  No instrumented process had started at this point of the recording.");
    else if (feed->log_path)
        pen_put(&pen, theme(ROLE_BOLD),
                feed->command_runs
                    ? "  The command has made no ITT call yet. 9 shows its output."
                    : "  The command ended without an ITT call. 9 shows its output.");
    else
        pen_print(&pen, theme(ROLE_BOLD), "  No instrumented process yet. Still looking in %s.",
                  feed->dir);
    for (int i = 0; !feed->seek && !feed->log_path && i < (int)LENGTH(ways); i++) {
        pen = pen_at(rect, 3 + i);
        pen_print(&pen, theme(ROLE_ACCENT), "    %-28s", ways[i][0]);
        pen_put(&pen, 0, ways[i][1]);
    }
    rect = (struct rect){rect.y + 8, 2, rect.height - 8, rect.width - 4};
    int line = 0;
    VEC_EACH (problem, &view->session->problems)
        line += draw_wrapped(rect, theme(ROLE_WARNING), problem->message, -line);
}

void frame_draw(struct view *view)
{
    const struct screen *const screen = screens[view->place.screen];
    const struct rect body = view->body;

    attrset(A_NORMAL);
    erase();
    draw_header(view);
    draw_crumbs(view);
    draw_tabs(view);
    if (!view->session->processes.count && view->place.screen != SCREEN_OUTPUT) {
        draw_welcome(view, body);
    } else {
        (screen->draw ? screen->draw : list_draw)(view, body);
        if (detail_height(view))
            screen->detail(view, (struct rect){body.y + body.height, 0, detail_height(view), COLS});
    }
    draw_bottom(view);
    if (view->dialog.title)
        dialog_draw(view);
    refresh();
}
