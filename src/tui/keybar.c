#include "tui/keybar.h"

#include "tui/view/time_control.h"

static const char *const default_buttons[] = {
    "F1 Help",       "F Findings", "y Why",     "b Split",  "S Slow",     "L Locks",    "F4 Filter",
    "Space Freeze",  "F3 Search",  "F6 Sort",   "w Window", "B Baseline", "F2 Columns", "i Idle",
    "s On timeline", "e Export",   "[ Earlier", "] Later",  "d Detail",   "p Trend",    NULL};

static int key_of(const char *button)
{
    static const struct {
        const char *name;
        int key;
    } named[] = {{"Esc", KEY_ESCAPE}, {"Enter", '\r'}, {"Space", ' '}, {"End", SPECIAL(KEY_END)}};
    for (size_t i = 0; i < LENGTH(named); i++)
        if (strncmp(button, named[i].name, strlen(named[i].name)) == 0)
            return named[i].key;
    return button[0] == 'F' && button[1] != ' ' ? SPECIAL(KEY_F((int)strtol(button + 1, NULL, 10)))
                                                : button[0];
}

static int width_of(const char *button)
{
    return (int)strlen(button) + 1;
}

/* Returns the buttons that fit, followed by Quit and a null pointer. */
static const char **shown_buttons(const struct page *page)
{
    static const char quit[] = "F10 Quit";
    const char *const *const wanted =
        page->screen->buttons[0] ? page->screen->buttons : default_buttons;
    const char **const shown = scratch_alloc(MAX_BUTTONS + 2, sizeof *shown);
    size_t i = 0;
    for (int room = COLS - width_of(quit); wanted[i] && (room -= width_of(wanted[i])) >= 0; i++)
        shown[i] = wanted[i];
    shown[i] = quit;
    return shown;
}

/* A long message grows upwards, over the page. */
static void draw_message(const char *message)
{
    enum { MAX_LINES = 3 };
    const int needed = draw_wrapped((struct rect){.width = COLS - 1}, 0, message, 0);
    const int lines = CLAMP(needed, 1, MAX_LINES);
    for (int y = LINES - lines; y < LINES; y++) {
        struct pen pen = pen_at_line(y);
        pen_fill(&pen, theme(ROLE_ALERT));
    }
    draw_wrapped((struct rect){LINES - lines, 1, lines, COLS - 1}, theme(ROLE_ALERT), message, 0);
}

void keybar_draw(const struct page *page)
{
    const struct view *const view = page->view;
    struct pen pen = pen_at_line(LINES - 1);
    if (view->prompt.label) {
        prompt_draw(&view->prompt, &pen);
    } else if (view->message) {
        draw_message(view->message);
    } else {
        for (const char **button = shown_buttons(page); *button; button++) {
            const char *const meaning = strchr(*button, ' ') + 1;
            const bool resumes = strcmp(meaning, "Freeze") == 0 && time_is_frozen(view);
            pen_printf(&pen, theme(ROLE_BOLD), " %.*s", (int)strcspn(*button, " "), *button);
            pen_printf(&pen, theme(ROLE_SELECTED), "%s ", resumes ? "Resume" : meaning);
        }
        pen_fill(&pen, theme(ROLE_SELECTED));
    }
}

int keybar_key_at(const struct page *page, int x)
{
    if (page->view->message || page->view->prompt.label)
        return 0;
    for (const char **button = shown_buttons(page); *button; button++)
        if ((x -= width_of(*button)) < 0)
            return key_of(*button);
    return 0;
}
