/* The viewer's state, and what a screen is. To add a screen, write its file and list it in view.c.
 */
#pragma once

#include "model/query/parts.h"
#include "model/query/stragglers.h"
#include "model/query/timeline.h"
#include "model/query/trend.h"
#include "model/query/warnings.h"
#include "tui/keys.h"
#include "tui/list.h"
#include "tui/tui.h"

enum screen_id {
    SCREEN_PROCESSES,
    SCREEN_TREE,
    SCREEN_THREADS,
    SCREEN_DOMAINS,
    SCREEN_HOT,
    SCREEN_TIMELINE,
    SCREEN_FLAME,
    SCREEN_OPEN,
    SCREEN_COUNTERS,
    SCREEN_OUTPUT,
    SCREENS
};

struct screen {
    const char *name;
    const char *nothing; /* what to say when it has no rows */
    bool filters_lines;  /* it has a filter of its own, on its lines rather than on tasks */

    /* Fills the view's table and list from the session. Called whenever either may have changed. */
    void (*build)(struct view *view);
    /* Tried before the list's and the global requests; may be null. Returns whether it took it. */
    bool (*act)(struct view *view, enum request request);
    /* Describes the selection; may be null. */
    void (*detail)(struct view *view, struct rect rect);

    /* For a screen that is not a list; otherwise null. */
    void (*draw)(struct view *view, struct rect rect);
    void (*click)(struct view *view, int line, int x);

    /* How many of the lines the detail pane should have; null for the usual share. */
    int (*detail_height)(const struct view *view, int room);
};

extern const struct screen *const screens[SCREENS];
extern const struct screen processes_screen, tree_screen, threads_screen, domains_screen,
    hot_screen, timeline_screen, flame_screen, open_screen, counters_screen, output_screen;

enum { TYPED_BYTES = 256 };

/* A line that is being typed. */
struct prompt {
    const char *label; /* null if there is none */
    char *text;        /* TYPED_BYTES of it */
    void (*changed)(struct view *view);
    void (*accepted)(struct view *view);
};

struct entry {
    char *term, *text; /* without a term, it is a heading */
};

/* A box over the screen: a menu if it has `chosen`, otherwise text to read. */
struct dialog {
    const char *title; /* null if there is none */
    VEC(struct entry) entries;
    void (*chosen)(struct view *view, size_t index);
    int selected, top;
    struct rect inside;
};

enum window_choice { WINDOW_SECOND, WINDOW_SHORT, WINDOW_MINUTE, WINDOW_LIFE, WINDOW_RESTARTED };
enum detail_size { DETAIL_USUAL, DETAIL_LARGE, DETAIL_HIDDEN };

/* Where the user is. Narrowing pushes one, and Esc pops it. */
struct place {
    struct scope scope;
    enum screen_id screen;
};

struct timeline_state {
    struct timeline layout;
    int64_t cell_ns; /* zero until it is first shown */
    int64_t end_ns;  /* zero while it follows the window */
    int cursor_x, cursor_row, top;
    struct span sought; /* to put the cursor on, at the next build */
};

/* Paths are numbered in order of first use, so this says which there were at a moment. */
struct census {
    int64_t time_ns;
    uint32_t paths;
};

struct view {
    struct session *session;
    struct feed *feed;
    struct place place;
    VEC(struct place) trail;

    struct window window;
    enum window_choice window_choice;
    int64_t restart_ns;
    int64_t held_ns; /* the moment shown; zero to follow the newest */
    bool had_ended, has_moved;
    VEC(struct census) censuses; /* one for each moment that brought new paths */

    char search[TYPED_BYTES], task_filter[TYPED_BYTES];
    struct cursor cursors[SCREENS], search_origin;
    struct map folded; /* by path */
    const struct path *flame_root;
    struct timeline_state timeline;
    enum detail_size detail_size;

    struct prompt prompt;
    struct dialog dialog;
    char *message; /* shown until the next key */
    struct save_request saving;
    char save_path[TYPED_BYTES];
    bool quitting;
    struct tui_exit exit;

    /* Built from the session. */
    bool is_stale;
    struct table table;
    struct list list;
    double *trends; /* `trend_length` values for each row of the table */
    int trend_length;
    struct summary {
        size_t processes, alive, threads, warnings;
        double tasks_per_second;
    } summary;
    struct rect body;
};

/* view.c */
void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct tui_options *options);
void view_free(struct view *view);
/* Builds what is on screen, if it is stale. */
void view_refresh(struct view *view);
bool view_has_screen(const struct view *view, enum screen_id screen);
void view_narrow(struct view *view, struct scope scope, enum screen_id screen);
void view_narrow_to_thread(struct view *view, const struct process *process, uint32_t thread,
                           enum screen_id screen);
void view_say(struct view *view, char *message);
char *view_filter(struct view *view);

/* The scope of the screen, with its filter. */
struct scope view_scope(const struct view *view);
/* The one process in the scope, or null. */
const struct process *view_process(const struct view *view);
/* Its label, or else its PID; then perhaps its name. For where a title is too long. Allocated. */
char *view_process_tag(const struct process *process, bool with_name);
/* Its state at the moment shown, if it is in the scope; otherwise null. */
const struct snapshot *view_snapshot(const struct view *view, const struct process *process);

static inline struct cursor *view_cursor(struct view *view)
{
    return &view->cursors[view->place.screen];
}

/* time.c */
void time_set_window(struct view *view);
/* Whether the path was first seen after the moment shown. */
bool time_is_before(const struct view *view, const struct path *path);
/* Whether Space would let time go on, rather than stop it. */
bool time_is_held(const struct view *view);
bool time_act(struct view *view, enum request request);
void time_step_feed(struct view *view);

/* input.c */
void input_key(struct view *view, int key, bool is_special);
void input_mouse(struct view *view, const MEVENT *event);

/* frame.c: all that surrounds a screen. */
void frame_layout(struct view *view);
void frame_draw(struct view *view);
/* What a click on the tabs or the key bar stands for, or zero. */
int frame_key_at(const struct view *view, int y, int x, bool *is_special);

/* dialog.c */
void dialog_open(struct view *view, const char *title,
                 void (*chosen)(struct view *view, size_t index));
/* Takes the text. */
void dialog_add(struct view *view, const char *term, char *text);
void dialog_close(struct view *view);
void dialog_draw(struct view *view);
void dialog_act(struct view *view, enum request request);

/* menus.c */
void menu_help(struct view *view);
void menu_warnings(struct view *view);
void menu_sort(struct view *view);
void menu_export(struct view *view);
void menu_quit(struct view *view);

/* tasks.c: what the screens that list rows of a table share. */
void tasks_build(struct view *view, enum shape shape, const char *title);
const struct row *tasks_selected(const struct view *view);
void tasks_select(struct view *view, enum screen_id screen, const struct path *path);
bool tasks_act(struct view *view, enum request request);
void tasks_show_slowest(struct view *view, const struct row *row);
/* The name, after as many of its ancestors as fit. */
void tasks_put_path(struct pen *pen, const struct path *path, bool warned);
/* The name, with its tag and warning mark. */
void tasks_put_name(struct pen *pen, const struct path *path, bool warned, bool is_idle);

/* detail.c */
struct rect detail_title(struct rect rect, const char *title, const char *subtitle);
/* A path's ancestors, domain and tag. Allocated. */
char *detail_subtitle(const struct path *path);
void detail_of_row(struct view *view, struct rect rect, const struct row *row);
void detail_of_selected_row(struct view *view, struct rect rect);
void detail_of_stack(const struct view *view, struct rect rect, const struct process *process,
                     uint32_t thread);
struct word detail_age(const struct snapshot *snapshot, const struct open_task *task);

/* timeline.c */
void timeline_show(struct view *view, const struct instance *instance);
/* timeline_draw.c */
enum { TIMELINE_RULER_LINES = 1 };
int timeline_gutter(const struct view *view);
/* The row that is drawn on a line beneath the ruler, or the nearest above. */
int timeline_row_at(const struct view *view, int line);
struct pixel timeline_cursor_pixel(const struct view *view);
void timeline_draw(struct view *view, struct rect rect);
void timeline_detail(struct view *view, struct rect rect);
/* A bar with a name on it, which the flame graph uses too. */
void draw_named_bar(struct pen *pen, int width, const struct path *path, bool is_selected,
                    const char *start, const char *end);
