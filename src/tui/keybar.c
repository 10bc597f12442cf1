#include "tui/keybar.h"

#include "tui/view/time_control.h"

/* clang-format off */
static const struct key_button default_buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"y", "Why", 'y'}, {"b", "Split", 'b'}, {"S", "Slow", 'S'},
    {"L", "Locks", 'L'}, {"F3", "Search", '/'}, {"F4", "Filter", '\\'}, {"Space", "Freeze", ' '},
    {"F6", "Sort", SPECIAL(KEY_F(6))}, {"w", "Window", 'w'}, {"s", "On timeline", 's'},
    {"e", "Export", 'e'}, {"[", "Earlier", '['}, {"]", "Later", ']'}, {"d", "Detail", 'd'},
    {"p", "Trend", 'p'}, {0}};
/* clang-format on */
static const struct key_button quit_button = {"F10", "Quit", SPECIAL(KEY_F(10))};

static int button_width(const struct key_button *button)
{
    return (int)(strlen(button->label) + strlen(button->meaning)) + 2;
}

/* Iterates over the buttons that fit, starting and ending with null. `x` is the column at which
 * `button` ends. Quit is always last. */
static const struct key_button *next_button(const struct page *page,
                                            const struct key_button *button, int x)
{
    if (button == &quit_button)
        return NULL;
    button = button ? button + 1 : page->screen->buttons ? page->screen->buttons : default_buttons;
    return button->label && x + button_width(button) + button_width(&quit_button) <= COLS
               ? button
               : &quit_button;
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
        for (const struct key_button *button = NULL; (button = next_button(page, button, pen.x));) {
            pen_printf(&pen, theme(ROLE_BOLD), " %s", button->label);
            pen_printf(&pen, theme(ROLE_SELECTED), "%s ",
                       strcmp(button->meaning, "Freeze") == 0 && time_is_frozen(view)
                           ? "Resume"
                           : button->meaning);
        }
        pen_fill(&pen, theme(ROLE_SELECTED));
    }
}

int keybar_key_at(const struct page *page, int x)
{
    int end = 0;
    if (page->view->message || page->view->prompt.label)
        return 0;
    for (const struct key_button *button = NULL; (button = next_button(page, button, end));)
        if (x < (end += button_width(button)))
            return button->key;
    return 0;
}
