/*
 * The view is the state that all screens share: the current screen and scope, the window of time,
 * the search and the filter, and any prompt, dialog or message. Screens navigate through it.
 */
#pragma once

#include "model/data/collect.h"
#include "model/diff/baseline.h"
#include "model/query/slowest.h"
#include "model/rules/summary.h"
#include "tui/view/feed.h"
#include "tui/view/recent_findings.h"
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
    SCREEN_FINDINGS,
    SCREEN_WHY,
    SCREEN_SLOWEST,
    SCREEN_WATERFALL,
    /* These are never the location's screen, but stand in for one that has nothing to show. */
    SCREEN_FUNCTIONS,
    SCREEN_WELCOME,
    SCREENS
};

/* The row, thread or instance that Why, Slowest or Waterfall shows. It holds ids and pinned paths,
 * so it stays valid when the session changes. */
struct subject {
    const struct path *path; /* of a row; null for a whole thread */
    enum shape shape;        /* of the table that has the row */
    bool is_current_stack;   /* the subject is what `thread` is doing now */
    uint32_t thread;
    uint64_t process;  /* the id of the process of the thread, or of the instance */
    uint64_t instance; /* the id of a slow instance */
    struct span span;  /* if it has a path, Why is about this instance alone; it has no metadata */
};

/* Whether two subjects are the same row, or the same instance of it. */
static inline bool subject_is_same(const struct subject *a, const struct subject *b)
{
    return a->path == b->path && a->is_current_stack == b->is_current_stack &&
           a->instance == b->instance && a->span.begin_ns == b->span.begin_ns;
}

/* The current screen and scope. Narrowing pushes the location on a stack, and Esc pops it. */
struct view_location {
    struct scope scope;
    enum screen_id screen;
    struct subject subject;
};

/* What the next screen should select. It is cleared once that screen has been built. */
struct pending_selection {
    const struct path *path; /* of a row */
    struct span span;        /* an instance, if its path is set */
};

/* How many paths had been made by a moment. Paths are numbered in order of first use, so this tells
 * which of them a frozen display should not show yet. */
struct path_count {
    int64_t time_ns;
    uint64_t paths;
};

/* How often a problem with sampled stacks has occurred, and when its count last grew. */
struct stack_loss {
    uint64_t count;
    int64_t last_ns;
};

/* The metadata key that the user has chosen, with b, to split a row into groups. */
struct split_choice {
    const char *key;         /* null for none */
    VEC(const char *) tried; /* the keys used since the row was last ungrouped */
};

struct view {
    struct session *session;
    struct feed *feed; /* where the updates come from: live processes or recordings */
    struct view_location location;
    VEC(struct view_location) back_stack;
    struct pending_selection to_select;

    struct window window;
    enum window_choice window_choice;
    int64_t restart_ns;      /* where the window begins, with WINDOW_RESTARTED */
    int64_t frozen_ns;       /* the moment shown; zero to follow the newest */
    int64_t timeline_end_ns; /* the frozen timeline's right edge; zero while it follows */
    char typed_time[PROMPT_BYTES];
    bool has_ended; /* every process in the scope had ended by the moment shown */
    VEC(struct path_count) path_counts; /* one for each moment that brought new paths */
    struct map stack_losses;            /* struct stack_loss, by the message of its problem */

    struct tui_options options;
    char search[PROMPT_BYTES], task_filter[PROMPT_BYTES];
    struct map splits;            /* struct split_choice, by the path of a row */
    const char *newest_split_key; /* for exporting; or null */
    struct map idle_marks;        /* bool, by name; see idle_marks.h */
    struct baseline *baseline;    /* what the CHANGE column compares with; or null */
    enum detail_size detail_size;
    bool shows_p99_trend; /* otherwise trends show totals */

    struct prompt prompt;
    struct dialog dialog;
    char *message;     /* shown until the next key */
    bool key_repeated; /* the key that caused the last message was pressed again */

    bool is_stale; /* the screen must be built again before it is used */
    struct summary summary;
    struct wait_survey waits;        /* of the window */
    struct recent_findings findings; /* up to date only on a screen that shows them */
};

/* The view must not move afterwards, since the session refers to its window. */
void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct tui_options *options);
void view_free(struct view *view);

/* These change the scope and the screen, and view_go_back undoes them. */
void view_narrow(struct view *view, struct scope scope, enum screen_id screen);
void view_narrow_to_thread(struct view *view, const struct process *process, uint32_t thread,
                           enum screen_id screen);
/* Shows an instance on the timeline, beside all the other threads of its process. */
void view_show_span(struct view *view, const struct process *process, struct span span);
/* Asks the Tree screen to select the row in which a task has the most time. */
void view_select_heaviest(struct view *view, const struct path *task);
/* Opens Why, Slowest or Waterfall. */
void view_open_subject(struct view *view, enum screen_id screen, struct subject subject);
void view_go_back(struct view *view);

/* At each moment the catalog frees the paths that no process uses. A screen must pin any path that
 * it keeps from one moment to the next. */
void view_pin_path(const struct view *view, const struct path *path);

/* Splits the row of this path into groups by a metadata key, or with null no longer. */
void view_split_row(struct view *view, const struct path *path, const char *key);

/* The baseline, if there is one that the present scope can be compared with; or null. */
const struct baseline *view_baseline(const struct view *view);

/* The message replaces the key bar until the next key. Null clears it. */
void view_message(struct view *view, const char *message);

/* The subject for one instance. Its `origin` must be the id of its thread. */
struct subject view_subject_of_span(const struct view *view, const struct process *process,
                                    struct span span);
/* The path of the tree's row that a task counts in. */
const struct path *view_row_path(const struct view *view, const struct path *path);
/* The one process in the scope, or null. */
const struct process *view_process(const struct view *view);
/* The process's state at the moment shown, or null if it is outside the scope. */
const struct snapshot *view_snapshot(const struct view *view, const struct process *process);
