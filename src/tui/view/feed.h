/* What the viewer needs from whoever fills its session: stepping, seeking, sampling, saving. */
#pragma once

#include "model/data/overview.h"
#include "model/query/table.h"

struct save_format {
    const char *name, *extension, *help;
};

struct save_request {
    size_t format; /* an index of the feed's formats */
    const char *path;
    struct scope scope;
    const struct column *sort;
    const char *by;     /* the metadata key that splits rows; or null */
    bool whole_history; /* otherwise `period` */
    struct period period;
};

/* The caller keeps the fields current, in each of the functions. */
struct feed {
    void (*step)(struct feed *feed);                  /* adds the next moment to the session */
    void (*seek)(struct feed *feed, int64_t time_ns); /* null unless this is a replay */
    void (*sample)(struct feed *feed); /* starts sampling stacks; null for a replay */
    /* Returns null, or an allocated problem. */
    char *(*save)(struct feed *feed, const struct save_request *request);
    VEC(struct save_format) formats;

    int64_t delay_ns;                /* until the next step; negative if there is none */
    int64_t start_ns;                /* if not zero, the window starts out restarted from here */
    int64_t first_ns, last_ns;       /* of a replay */
    const struct overview *overview; /* of a replay; otherwise null */
    const char *dir;                 /* where processes are looked for */

    bool is_sampling; /* stacks */

    const char *log_path; /* of a launched command; otherwise null */
    bool command_runs, ask_before_quit;
    int command_status; /* as from wait, once it has ended */
};
