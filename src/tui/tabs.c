#include "tui/tabs.h"

#include "tui/screens/screens.h"
#include "tui/status.h"

const struct screen_type *const screens[SCREENS] = {
    [SCREEN_OVERVIEW] = &overview_screen, [SCREEN_PROCESSES] = &processes_screen,
    [SCREEN_TREE] = &tree_screen,         [SCREEN_THREADS] = &threads_screen,
    [SCREEN_DOMAINS] = &domains_screen,   [SCREEN_HOT] = &hot_screen,
    [SCREEN_TIMELINE] = &timeline_screen, [SCREEN_FLAME] = &flame_screen,
    [SCREEN_OPEN] = &open_screen,         [SCREEN_COUNTERS] = &counters_screen,
    [SCREEN_OUTPUT] = &output_screen,     [SCREEN_LOCKS] = &locks_screen,
    [SCREEN_FINDINGS] = &findings_screen, [SCREEN_WHY] = &why_screen,
    [SCREEN_SLOWEST] = &slowest_screen,   [SCREEN_WATERFALL] = &waterfall_screen,
    [SCREEN_WELCOME] = &welcome_screen,   [SCREEN_FUNCTIONS] = &functions_screen,
};

/* Tabs shrink in `shortening_order`: to a short name if there is one, and then to the hotkey. */
static const char *const short_names[SCREENS] = {
    [SCREEN_PROCESSES] = "Procs", [SCREEN_OUTPUT] = "Out", [SCREEN_TIMELINE] = "Time"};
static const enum screen_id shortening_order[] = {
    SCREEN_PROCESSES, SCREEN_OUTPUT,   SCREEN_TIMELINE, SCREEN_OVERVIEW,
    SCREEN_LOCKS,     SCREEN_FINDINGS, SCREEN_COUNTERS, SCREEN_DOMAINS,
    SCREEN_OUTPUT,    SCREEN_OPEN,     SCREEN_FLAME,    SCREEN_PROCESSES,
    SCREEN_TIMELINE,  SCREEN_HOT,      SCREEN_THREADS,  SCREEN_TREE};

static bool has_tab(const struct view *view, enum screen_id screen)
{
    if (screen == view->location.screen)
        return true;
    if (screen == SCREEN_PROCESSES)
        return view->session->processes.count > 1;
    if (screen == SCREEN_OVERVIEW)
        return view->feed->overview != NULL;
    if (screen == SCREEN_LOCKS)
        return view->session->catalog.has_kind[KIND_LOCK_WAIT] ||
               view->session->catalog.has_kind[KIND_LOCK_HOLD];
    return screen == SCREEN_OUTPUT ? view->feed->log_path != NULL : screens[screen]->hotkey != 0;
}

/* To fit, tabs drop their padding, then the space after the hotkey, then their long names. */
struct tab_style {
    bool is_padded, is_spaced;
    size_t shortened; /* steps of `shortening_order`. The current screen keeps its name. */
};

static struct short_text tab_text(const struct view *view, enum screen_id screen,
                                  struct tab_style style)
{
    const struct screen_type *const shown = screens[screen];
    const char *name = shown->name;
    for (size_t i = 0; i < style.shortened && screen != view->location.screen; i++)
        if (shortening_order[i] == screen)
            name = name == shown->name && short_names[screen] ? short_names[screen] : "";
    if (!style.is_spaced && shown->hotkey == name[0])
        return format_short(" %s", name);
    return format_short(" %c%s%s%s", shown->hotkey ? shown->hotkey : ' ',
                        style.is_spaced ? " " : "", name, style.is_padded ? " " : "");
}

static struct tab_style tab_style(const struct view *view)
{
    for (struct tab_style style = {true, true, 0};;) {
        int width = 0;
        for (enum screen_id screen = 0; screen < SCREENS; screen++)
            if (has_tab(view, screen))
                width += (int)strlen(tab_text(view, screen, style).text);
        if (width <= COLS || style.shortened == LENGTH(shortening_order))
            return style;
        style = (struct tab_style){false, style.is_padded, style.shortened + !style.is_spaced};
    }
}

void tabs_draw(const struct view *view)
{
    const struct tab_style style = tab_style(view);
    struct pen pen = pen_at_line(TAB_LINE);
    for (enum screen_id screen = 0; screen < SCREENS; screen++) {
        if (!has_tab(view, screen))
            continue;
        const struct short_text text = tab_text(view, screen, style);
        const attr_t highlight = screen == view->location.screen ? theme(ROLE_SELECTED) : 0;
        pen.highlight = style.is_padded ? highlight : 0;
        pen_put(&pen, 0, " ");
        pen.highlight = highlight;
        pen_printf(&pen, theme(ROLE_DIM), "%c", text.text[1]);
        pen_put(&pen, 0, text.text + 2);
    }
}

enum screen_id tabs_screen_at(const struct view *view, int x)
{
    const struct tab_style style = tab_style(view);
    enum screen_id screen = 0;
    for (; screen < SCREENS; screen++)
        if (has_tab(view, screen) && (x -= display_width(tab_text(view, screen, style).text)) < 0)
            break;
    return screen;
}

enum screen_id tabs_screen_of_key(const struct view *view, int hotkey)
{
    /* Processes has no tab while there is only one process, but its hotkey still works. */
    for (enum screen_id screen = 0; screen < SCREENS; screen++)
        if (screens[screen]->hotkey == hotkey &&
            (screen == SCREEN_PROCESSES || has_tab(view, screen)))
            return screen;
    return view->location.screen;
}

enum screen_id tabs_next_screen(const struct view *view, unsigned step)
{
    enum screen_id screen = (view->location.screen + step) % SCREENS;
    while (!has_tab(view, screen))
        screen = (screen + step) % SCREENS;
    return screen;
}
