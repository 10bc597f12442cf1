/*
 * The user's choices that outlast the viewer. cli/settings_file.c loads and saves them. Only those
 * marked as changed are saved, so that one viewer does not undo what another has chosen.
 */
#pragma once

#include "util/map.h"

/* The window's length: fixed, the processes' whole life, or the time since the user pressed r. */
enum window_choice {
    WINDOW_SECOND,
    WINDOW_5_SECONDS,
    WINDOW_MINUTE,
    WINDOW_LIFE,
    WINDOW_RESTARTED
};
enum detail_size { DETAIL_NORMAL, DETAIL_LARGE, DETAIL_HIDDEN };

struct screen_settings {
    char *sort; /* a column's title; null for the screen's own order */
    bool inverted;
    struct map columns; /* bool, by title: shown or hidden. The others show if there is room. */
    bool sort_changed, columns_changed;
};

/* The names of tasks and threads that the user has said only wait for work, or do not. */
struct program_settings {
    struct map idle;    /* bool, by name */
    struct map changed; /* the names that were marked or unmarked */
};

struct settings {
    enum window_choice window; /* never WINDOW_RESTARTED */
    enum detail_size pane;
    bool window_changed, pane_changed;
    struct map screens;  /* struct screen_settings, by the screen's name */
    struct map programs; /* struct program_settings, by the program's name */
};

#define SETTINGS_DEFAULTS ((struct settings){.window = WINDOW_5_SECONDS})

/* These find the settings, or add empty ones. */
struct screen_settings *settings_of_screen(struct settings *settings, const char *name);
struct program_settings *settings_of_program(struct settings *settings, const char *name);
void settings_free(struct settings *settings);
