#include "unit/tui/display.h"

#include <locale.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

#include "tui/input.h"

const int screen_patience_seconds = 0;
struct feed display_feed;
struct settings display_settings = {.window = WINDOW_5_SECONDS};

static struct viewer viewer;
static SCREEN *curses;
static FILE *null_device;

void display_open(struct size size)
{
    cr_assert(setlocale(LC_ALL, "C.UTF-8"));
    setenv("TZ", "UTC", 1);
    tzset();
    null_device = fopen("/dev/null", "r+");
    curses = newterm("xterm-256color", null_device, null_device);
    cr_assert(curses, "no description of xterm-256color");
    theme_start(false, true);
    viewer_start(&viewer, &session, &display_feed,
                 &(struct tui_options){.settings = &display_settings});
    display_resize(size);
}

void display_resize(struct size size)
{
    resize_term(size.lines, size.columns);
    display_refresh();
}

void display_refresh(void)
{
    viewer.view.is_stale = true;
    viewer_draw(&viewer);
}

void display_teardown(void)
{
    if (curses) {
        viewer_free(&viewer);
        endwin();
        delscreen(curses);
        fclose(null_device);
    }
    settings_free(&display_settings);
    fixture_teardown();
}

const char *screen_text(void)
{
    char *cells;
    size_t length;
    FILE *const out = open_memstream(&cells, &length);
    for (int y = 0; y < LINES; y++) {
        for (int x = 0; x < COLS;) {
            cchar_t cell;
            wchar_t characters[CCHARW_MAX + 1];
            attr_t attributes;
            short pair, foreground, background;
            mvin_wch(y, x, &cell);
            getcchar(&cell, characters, &attributes, &pair, NULL);
            pair_content(pair, &foreground, &background);
            const bool marks_selection = y >= FIRST_LIST_LINE && x == 0 && characters[0] == L' ' &&
                                         background == SELECTED_BACKGROUND;
            fprintf(out, "%ls", marks_selection ? L">" : characters);
            x += MAX(wcwidth(characters[0]), 1);
        }
        fputc('\n', out);
    }
    fclose(out);
    keep_until_teardown(cells, free);
    return cells;
}

static int key_named(const char *name)
{
    /* clang-format off */
    static const struct {
        const char *name;
        int key;
    } keys[] = {
        {"Up", SPECIAL(KEY_UP)}, {"Down", SPECIAL(KEY_DOWN)}, {"Left", SPECIAL(KEY_LEFT)},
        {"Right", SPECIAL(KEY_RIGHT)}, {"Home", SPECIAL(KEY_HOME)}, {"End", SPECIAL(KEY_END)},
        {"PageUp", SPECIAL(KEY_PPAGE)}, {"PageDown", SPECIAL(KEY_NPAGE)}, {"Enter", '\r'},
        {"Escape", KEY_ESCAPE}, {"BSpace", '\177'}, {"Space", ' '}, {"C-u", CONTROL('U')}};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(name, keys[i].name) == 0)
            return keys[i].key;
    if (name[0] == 'F' && name[1])
        return SPECIAL(KEY_F((int)strtol(name + 1, NULL, 10)));
    cr_assert(!name[1], "no key is named %s", name);
    return name[0];
}

void press(const char *keys)
{
    char name[16];
    for (int length = 0; sscanf(keys, "%15s%n", name, &length) == 1; keys += length) {
        input_key(&viewer, key_named(name));
        viewer_draw(&viewer);
    }
}

void click(const char *pattern)
{
    const struct spot spot = spot_of(pattern);
    input_mouse(&viewer, &(MEVENT){.x = spot.column, .y = spot.line, .bstate = BUTTON1_PRESSED});
    viewer_draw(&viewer);
}
