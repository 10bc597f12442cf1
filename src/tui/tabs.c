#include "tui/tabs.h"

#include "tui/status.h"

/* These are applied in order until the tabs fit. An empty name leaves only the hotkey. */
static const struct {
    enum screen_id screen;
    const char *name;
} short_names[] = {{SCREEN_PROCESSES, "Procs"},
                   {SCREEN_OUTPUT, "Out"},
                   {SCREEN_TIMELINE, "Time"},
                   {SCREEN_OVERVIEW, ""},
                   {SCREEN_LOCKS, ""},
                   {SCREEN_COUNTERS, ""},
                   {SCREEN_DOMAINS, ""},
                   {SCREEN_OUTPUT, ""},
                   {SCREEN_OPEN, ""},
                   {SCREEN_FLAME, ""},
                   {SCREEN_PROCESSES, ""},
                   {SCREEN_TIMELINE, ""},
                   {SCREEN_HOT, ""},
                   {SCREEN_THREADS, ""},
                   {SCREEN_TREE, ""}};

/* To fit, tabs drop their padding, then the space after the hotkey, then their long names. */
struct tab_style {
    bool is_padded, is_spaced;
    size_t shortened; /* how many of `short_names` apply. The current screen keeps its name. */
};

static struct short_text tab_text(const struct viewer *viewer, enum screen_id screen,
                                  struct tab_style style)
{
    const struct screen_type *const shown = viewer->pages[screen].screen;
    const char *name = shown->name;
    for (size_t i = 0; i < style.shortened && screen != viewer->view.location.screen; i++)
        if (short_names[i].screen == screen)
            name = short_names[i].name;
    if (!style.is_spaced && shown->hotkey == name[0])
        return format_short(" %s", name);
    return format_short(" %c%s%s%s", shown->hotkey ? shown->hotkey : ' ',
                        style.is_spaced ? " " : "", name, style.is_padded ? " " : "");
}

static struct tab_style tab_style(const struct viewer *viewer)
{
    for (struct tab_style style = {true, true, 0};;) {
        int width = 0;
        for (enum screen_id screen = 0; screen < SCREENS; screen++)
            if (viewer_has_tab(viewer, screen))
                width += (int)strlen(tab_text(viewer, screen, style).text);
        if (width <= COLS || style.shortened == LENGTH(short_names))
            return style;
        style = (struct tab_style){false, style.is_padded, style.shortened + !style.is_spaced};
    }
}

void tabs_draw(const struct viewer *viewer)
{
    const struct tab_style style = tab_style(viewer);
    struct pen pen = pen_at_line(TAB_LINE);
    for (enum screen_id screen = 0; screen < SCREENS; screen++) {
        if (!viewer_has_tab(viewer, screen))
            continue;
        const struct short_text text = tab_text(viewer, screen, style);
        const attr_t highlight = screen == viewer->view.location.screen ? theme(ROLE_SELECTED) : 0;
        pen.highlight = style.is_padded ? highlight : 0;
        pen_put(&pen, 0, " ");
        pen.highlight = highlight;
        pen_printf(&pen, theme(ROLE_DIM), "%c", text.text[1]);
        pen_put(&pen, 0, text.text + 2);
    }
}

enum screen_id tabs_screen_at(const struct viewer *viewer, int x)
{
    const struct tab_style style = tab_style(viewer);
    enum screen_id screen = 0;
    for (; screen < SCREENS; screen++)
        if (viewer_has_tab(viewer, screen) &&
            (x -= display_width(tab_text(viewer, screen, style).text)) < 0)
            break;
    return screen;
}
