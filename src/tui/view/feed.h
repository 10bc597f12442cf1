/*
 * What the viewer and its caller, cli/cmd_watch.c, exchange. The caller provides a feed, which is
 * the source of the session's data: live processes or a recording. Through the feed the viewer
 * steps, seeks, adds processes and exports, and so depends on neither reader nor store.
 */
#pragma once

#include "model/data/busy_process.h"
#include "model/data/overview.h"
#include "model/query/table.h"
#include "tui/view/settings.h"

struct save_format {
    const char *name, *extension, *help;
};

struct save_request {
    size_t format; /* an index of the feed's formats */
    const char *path;
    struct scope scope;
    const struct column *sort;
    const char *by;     /* the metadata key that splits rows; or null */
    bool whole_history; /* save all that the session holds, and ignore `period` */
    struct period period;
};

/* The caller updates the data members whenever it runs one of the functions. */
struct feed {
    void (*step)(struct feed *feed);                  /* adds the next moment to the session */
    void (*seek)(struct feed *feed, int64_t time_ns); /* null unless this is a replay */
    /* Brings `busiest` up to date. Null unless every live process is watched and sampled. */
    void (*list_busiest)(struct feed *feed);
    /* Adds one of those to the session. Returns null, or an allocated error. */
    char *(*watch)(struct feed *feed, int32_t pid);
    /* Starts to sample running threads by stopping them. Only for when `can_interrupt` is set. */
    void (*interrupt)(struct feed *feed);
    /* Exports to a file. Returns null, or an allocated error message. */
    char *(*save)(struct feed *feed, const struct save_request *request);
    VEC(struct save_format) formats;

    int64_t delay_ns;                /* until the next step; negative if there is none */
    int64_t start_ns;                /* if not zero, the first window begins at this time */
    int64_t first_ns, last_ns;       /* of a replay */
    const struct overview *overview; /* of a replay; otherwise null */
    const char *dir;                 /* where processes are looked for */

    bool is_sampling;              /* stacks are being sampled */
    bool can_interrupt;            /* perf was refused, and `interrupt` has not been called */
    const char *perf_remedy;       /* the shortest way to allow perf, such as a command */
    const busy_processes *busiest; /* the user's processes, the busiest first */

    const char *log_path; /* of a launched command; otherwise null */
    bool command_runs, ask_before_quit;
    int command_status; /* as from wait, once it has ended */
};

struct tui_options {
    struct settings *settings; /* the viewer starts from them, and notes the user's changes there */
    const char *first_message; /* shown until the first key; or null */
    bool ascii, color;
    bool no_mouse; /* leave the mouse to the terminal, for selecting text */
    const struct filter *filter;
    const struct column *sort;
    const char *by;      /* the metadata key that splits every row at first; or null */
    bool skips_overview; /* the user gave a start time, so Overview is not shown first */
};

/* How the viewer ended. */
struct tui_exit {
    int signal_number; /* that ended the viewer, or that the user chose for the command; or zero */
    bool is_user_choice; /* the user chose, in the quit dialog, what happens to the command */
};
