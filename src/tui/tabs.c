#include "tui/tabs.h"

#include "tui/status.h"

/* Tabs give up their padding, their inner space, and then letters, until they all fit. */
struct tab_style {
    bool is_padded, is_spaced;
    int letters; /* at most, except in the current screen's name */
};

static struct word tab_text(const struct viewer *viewer, enum screen_id screen,
                            struct tab_style style)
{
    const struct screen *const shown = viewer->pages[screen].screen;
    const int letters = screen == viewer->view.place.screen ? INT16_MAX : style.letters;
    const bool abbreviates = screen == SCREEN_PROCESSES && !style.is_spaced;
    if (!style.is_spaced && shown->digit == shown->name[0])
        return format_word(" %.*s", MAX(letters, 1), shown->name);
    return format_word(" %c%s%.*s%s", shown->digit ? shown->digit : ' ', style.is_spaced ? " " : "",
                       letters, abbreviates ? "Procs" : shown->name, style.is_padded ? " " : "");
}

static struct tab_style tab_style(const struct viewer *viewer)
{
    for (struct tab_style style = {true, true, (int)strlen("Processes")};;) {
        int width = 0;
        for (enum screen_id screen = 0; screen < SCREENS; screen++)
            if (viewer_has_tab(viewer, screen))
                width += (int)strlen(tab_text(viewer, screen, style).text);
        if (width <= COLS || style.letters == 0)
            return style;
        style = (struct tab_style){false, style.is_padded, style.letters - !style.is_spaced};
    }
}

void tabs_draw(const struct viewer *viewer)
{
    const struct tab_style style = tab_style(viewer);
    struct pen pen = pen_at_line(TAB_LINE);
    for (enum screen_id screen = 0; screen < SCREENS; screen++) {
        if (!viewer_has_tab(viewer, screen))
            continue;
        const struct word text = tab_text(viewer, screen, style);
        const attr_t cover = screen == viewer->view.place.screen ? theme(ROLE_SELECTED) : 0;
        pen.cover = style.is_padded ? cover : 0;
        pen_put(&pen, 0, " ");
        pen.cover = cover;
        pen_print(&pen, theme(ROLE_DIM), "%c", text.text[1]);
        pen_put(&pen, 0, text.text + 2);
    }
}

enum screen_id tabs_screen_at(const struct viewer *viewer, int x)
{
    const struct tab_style style = tab_style(viewer);
    enum screen_id screen = 0;
    for (; screen < SCREENS; screen++)
        if (viewer_has_tab(viewer, screen) &&
            (x -= drawn_width(tab_text(viewer, screen, style).text)) < 0)
            break;
    return screen;
}
