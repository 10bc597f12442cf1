/* Sends each key or click to what should have it: a prompt, a dialog, the screen, or the viewer. */
#include <wctype.h>

#include "tui/view.h"

#define CONTROL(letter) ((letter)&0x1f)

enum { WHEEL_LINES = 3 };

static bool act_on_screen(struct view *view, enum request request)
{
    const struct screen *const screen = screens[view->place.screen];
    return (screen->act && screen->act(view, request)) ||
           (!screen->draw && list_act(view, request));
}

static void search(struct view *view, int step)
{
    if (!view->search[0])
        view_say(view, xstrcopy("Nothing to search for: / starts a search."));
    else if (!list_search(view, step))
        view_say(view, xprintf("No match for \"%s\".", view->search));
}

static void search_as_typed(struct view *view)
{
    /* From where it began, or what the first letters matched could lead past the nearest match. */
    if (view->search[0] && view->list.items.count) {
        *view_cursor(view) = view->search_origin;
        list_settle(view);
    }
    if (!screens[view->place.screen]->act ||
        !screens[view->place.screen]->act(view, REQUEST_SEARCH))
        list_search(view, 0);
}

static void search_accepted(struct view *view)
{
    if (view->search[0] && view->list.items.count)
        search(view, 0);
}

static void refilter(struct view *view)
{
    view->is_stale = true;
}

static void go_to(struct view *view, enum screen_id screen)
{
    if (screen == SCREEN_OUTPUT && !view_has_screen(view, screen))
        return;
    view->place.screen = screen;
    view->is_stale = true;
}

static void go_beside(struct view *view, unsigned step)
{
    enum screen_id screen = view->place.screen;
    do {
        screen = (screen + step) % SCREENS;
    } while (!view_has_screen(view, screen));
    go_to(view, screen);
}

static void go_back(struct view *view)
{
    if (view_filter(view)[0]) {
        view_filter(view)[0] = '\0';
    } else if (view->trail.count) {
        if (view->place.screen == SCREEN_TIMELINE &&
            vec_last(&view->trail)->screen != SCREEN_TIMELINE)
            view->timeline.end_ns = 0;
        view->place = view->trail.items[--view->trail.count];
    }
    view->is_stale = true;
}

static void toggle(struct view *view, enum screen_id screen)
{
    go_to(view, view->place.screen == screen ? SCREEN_TREE : screen);
}

static void act_globally(struct view *view, enum request request, int key)
{
    static void (*const menus[])(struct view *) = {
        [REQUEST_HELP] = menu_help, [REQUEST_WARNINGS] = menu_warnings,
        [REQUEST_SORT] = menu_sort, [REQUEST_EXPORT] = menu_export,
        [REQUEST_QUIT] = menu_quit, [REQUEST_BACK] = go_back};

    switch (request) {
    case REQUEST_SCREEN:
        go_to(view, (enum screen_id)(key - '0'));
        break;
    case REQUEST_NEXT_SCREEN:
    case REQUEST_PREVIOUS_SCREEN:
        go_beside(view, request == REQUEST_NEXT_SCREEN ? 1 : SCREENS - 1);
        break;
    case REQUEST_THREADS:
    case REQUEST_DOMAINS:
        toggle(view, request == REQUEST_THREADS ? SCREEN_THREADS : SCREEN_DOMAINS);
        break;
    case REQUEST_TREE_OR_FLAT:
        go_to(view, view->place.screen == SCREEN_TREE ? SCREEN_HOT : SCREEN_TREE);
        break;
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        search(view, request == REQUEST_NEXT_MATCH ? 1 : -1);
        break;
    case REQUEST_FILTER:
        view->prompt = (struct prompt){"Filter", view_filter(view), refilter, NULL};
        break;
    case REQUEST_DETAIL:
        view->detail_size = (view->detail_size + 1) % (DETAIL_HIDDEN + 1);
        view->is_stale = true;
        break;
    case REQUEST_REDRAW:
        clearok(curscr, TRUE);
        break;
    default:
        if (request < LENGTH(menus) && menus[request])
            menus[request](view);
    }
}

static void edit(char *text, int key, bool is_special)
{
    size_t length = strlen(text);
    if (is_special ? key == KEY_BACKSPACE : key == '\177' || key == '\b') {
        length = text_cut(text, length, amount_subtract(length, 1));
    } else if (!is_special && key == CONTROL('U')) {
        length = 0;
    } else if (!is_special && iswprint((wint_t)key) && length + MB_CUR_MAX < TYPED_BYTES) {
        const int added = wctomb(text + length, key);
        length += (size_t)MAX(added, 0);
    }
    text[length] = '\0';
}

static void type_into_prompt(struct view *view, int key, bool is_special)
{
    const struct prompt prompt = view->prompt;
    const enum request request = is_special || key < ' ' ? request_for(key) : REQUEST_NONE;

    if (request == REQUEST_ENTER) {
        view->prompt.label = NULL;
        if (prompt.accepted)
            prompt.accepted(view);
        return;
    }
    /* As in htop, these work without leaving the prompt. */
    if (request == REQUEST_SEARCH || request == REQUEST_UP || request == REQUEST_DOWN) {
        if (!act_on_screen(view, request == REQUEST_SEARCH ? REQUEST_NEXT_MATCH : request))
            list_search(view, 1);
        return;
    }
    if (!is_special && key == KEY_ESCAPE) {
        view->prompt.label = NULL;
        prompt.text[0] = '\0';
    }
    edit(prompt.text, key, is_special);
    if (prompt.changed)
        prompt.changed(view);
}

void input_key(struct view *view, int key, bool is_special)
{
    const enum request request = is_special || key < 0x80 ? request_for(key) : REQUEST_NONE;
    view_say(view, NULL);
    view_refresh(view);
    view->has_moved = true;

    if (view->prompt.label) {
        type_into_prompt(view, key, is_special);
    } else if (view->dialog.title) {
        /* In a menu, an entry's first letter chooses it. */
        for (size_t i = 0; view->dialog.chosen && !is_special && i < view->dialog.entries.count;
             i++) {
            if (view->dialog.entries.items[i].term[0] == key && request != REQUEST_UP &&
                request != REQUEST_DOWN) {
                view->dialog.selected = (int)i;
                dialog_act(view, REQUEST_ENTER);
                return;
            }
        }
        dialog_act(view, request);
    } else if (request == REQUEST_SEARCH) {
        view->search[0] = '\0';
        list_select(view, view->list.selected);
        view->search_origin = *view_cursor(view);
        view->prompt = (struct prompt){"Search", view->search, search_as_typed, search_accepted};
    } else if (request != REQUEST_NONE && !act_on_screen(view, request) &&
               !time_act(view, request)) {
        act_globally(view, request, key);
    }
}

static void click(struct view *view, int y, int x)
{
    const struct screen *const screen = screens[view->place.screen];
    const struct rect inside = view->dialog.inside;
    const int line = y - view->body.y;
    bool is_special = false;
    const bool hides_buttons = y == LINES - 1 && (view->message || view->prompt.label);
    const int key = hides_buttons ? 0 : frame_key_at(view, y, x, &is_special);
    view_say(view, NULL);

    if (view->dialog.title) {
        const bool is_inside = y >= inside.y && y < inside.y + inside.height && x >= inside.x &&
                               x < inside.x + inside.width;
        view->dialog.selected = is_inside ? y - inside.y + view->dialog.top : 0;
        dialog_act(view, is_inside ? REQUEST_ENTER : REQUEST_BACK);
    } else if (key) {
        view->prompt.label = NULL;
        input_key(view, key, is_special);
    } else if (line >= 0 && line < view->body.height) {
        if (screen->click)
            screen->click(view, line, x);
        else if (list_click(view, line, x))
            act_on_screen(view, REQUEST_ENTER);
    }
}

void input_mouse(struct view *view, const MEVENT *event)
{
    view_refresh(view);
    view->has_moved = true;
    if (event->bstate & BUTTON1_PRESSED)
        click(view, event->y, event->x);
    for (int i = 0; i < WHEEL_LINES && event->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED); i++)
        input_key(view, event->bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN, true);
}
