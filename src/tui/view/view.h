/* What all screens share: where the user is, which time is shown, and the way to other screens. */
#pragma once

#include "model/data/collect.h"
#include "model/query/slowest.h"
#include "model/query/summary.h"
#include "tui/view/feed.h"
#include "tui/view/splits.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/prompt.h"

/* In the order of their tabs. */
enum screen_id {
    SCREEN_OVERVIEW,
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
    SCREEN_LOCKS,
    SCREEN_WHY,
    SCREEN_SLOWEST,
    SCREEN_WATERFALL,
    SCREENS
};

enum window_choice { WINDOW_SECOND, WINDOW_SHORT, WINDOW_MINUTE, WINDOW_LIFE, WINDOW_RESTARTED };
enum detail_size { DETAIL_USUAL, DETAIL_LARGE, DETAIL_HIDDEN };

/* What Why, Slowest and Waterfall are about. It stays good from moment to moment. */
struct subject {
    const struct path *path; /* of a row; null for a whole thread */
    enum shape shape;        /* of the table that has the row */
    bool is_now;             /* it is what this thread is in now: */
    uint32_t thread;
    uint64_t process;  /* of that thread, or of the instance */
    uint64_t instance; /* the id of a slow instance */
};

/* Where the user is. Narrowing pushes one, and Esc pops it. */
struct place {
    struct scope scope;
    enum screen_id screen;
    struct subject subject;
};

/* What one screen asks the next to select. It lasts until that screen has been built. */
struct focus {
    const struct path *path; /* of a row */
    struct span span;        /* an instance, if its path is set */
};

/* Paths are numbered in order of first use, so their count tells which existed at a moment. */
struct census {
    int64_t time_ns;
    uint64_t paths;
};

/* How often stacks were lost or cut in one way, and when that was last seen to happen. */
struct loss {
    uint64_t count;
    int64_t last_ns;
};

struct view {
    struct session *session;
    struct feed *feed;
    struct place place;
    VEC(struct place) trail;
    struct focus focus;

    struct window window;
    enum window_choice window_choice;
    int64_t restart_ns;
    int64_t held_ns;         /* the moment shown; zero to follow the newest */
    int64_t timeline_end_ns; /* where the timeline is held; zero while it follows the window */
    char typed_time[TYPED_BYTES];
    bool has_ended;              /* all the processes of the scope had, by the moment shown */
    VEC(struct census) censuses; /* one for each moment that brought new paths */
    struct map losses;           /* struct loss, by the message of its problem */

    const struct column *first_sort; /* from the command line; or null */
    char search[TYPED_BYTES], task_filter[TYPED_BYTES];
    struct splits splits;
    enum detail_size detail_size;
    bool trends_p99; /* otherwise trends show totals */

    struct prompt prompt;
    struct dialog dialog;
    char *message;    /* shown until the next key */
    bool key_repeats; /* this key is the one that brought up the last message, pressed again */

    bool is_stale; /* the screen must be built again before it is used */
    struct summary summary;
};

/* It must stay at this address. */
void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct filter *filter, const struct column *sort);
void view_free(struct view *view);

/* Changes the screen, and keeps the scope. */
void view_go_to(struct view *view, enum screen_id screen);
/* These can be undone with view_go_back. */
void view_narrow(struct view *view, struct scope scope, enum screen_id screen);
void view_narrow_to_thread(struct view *view, const struct process *process, uint32_t thread,
                           enum screen_id screen);
/* On the timeline, with every thread of its process, to show what the others did meanwhile. */
void view_show_instance(struct view *view, const struct instance *instance);
/* Opens a screen about a subject. Why starts sampling stacks. */
void view_ask(struct view *view, enum screen_id screen, struct subject subject);
void view_go_back(struct view *view);

/* Starts sampling stacks, unless that is on already or cannot be done. */
void view_sample(struct view *view);

/* The catalog frees paths that no process uses. One that the user has chosen must stay. */
void view_keep_path(const struct view *view, const struct path *path);

/* Takes the message. Null clears it. */
void view_say(struct view *view, char *message);

/* The one process in the scope, or null. */
const struct process *view_process(const struct view *view);
/* Its state at the moment shown, if it is in the scope; otherwise null. */
const struct snapshot *view_snapshot(const struct view *view, const struct process *process);
