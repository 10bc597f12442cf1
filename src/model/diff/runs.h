/*
 * The runs that `diff` compares, and whether each hung or was killed. Rows have figures only for
 * the instances that ended, so they cannot show either.
 */
#pragma once

#include "model/query/scope.h"

enum side { SIDE_OLD, SIDE_NEW, SIDES };

/* Open tasks match by their flat paths, since a JSON report gives only their names. */
struct run_task {
    const struct path *flat;
    double age_ns;
    bool is_stuck;
};

struct run_process {
    int32_t pid, ppid;
    enum process_state state;
    double elapsed_ns;
    VEC(struct run_task) open; /* at the end of the run */
};

struct run {
    char *name;        /* of its file */
    double elapsed_ns; /* NAN if unknown */
    double ended_count;
    bool has_deadlock;
    VEC(struct run_process) processes;
};

struct runs {
    VEC(struct run) of[SIDES];
    struct map old_tasks; /* how long each flat path's instances take in the old runs */
};

/* Adds an empty run. The pointer is valid until another run is added to that side. */
struct run *runs_add(struct runs *runs, enum side side, const char *name);
/* Notes what ended in a row of the side's newest run. */
void runs_add_row(struct runs *runs, enum side side, const struct path *path, double count,
                  double max_ns);
/* Call it once all runs are there, before the two below. */
void runs_note_old_open_tasks(struct runs *runs);

/* These give an allocated sentence, or null if nothing is wrong with the run. */
char *runs_describe_kill(const struct runs *runs, const struct run *run);
/* For a new run. Tasks outside the scope may take any time. */
char *runs_describe_hang(const struct runs *runs, const struct run *run, const struct scope *scope);

void runs_free(struct runs *runs);
