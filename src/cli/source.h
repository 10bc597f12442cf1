/* Where updates come from: live processes, a launched command, or recordings. */
#pragma once

#include "cli/launch.h"
#include "reader/watcher.h"
#include "store/player.h"

struct source {
    const struct options *options;
    struct sink sink; /* may be changed between steps */
    bool is_replay, is_launch;
    struct watcher watcher;
    struct player player;
    struct launch launch;
    struct inheritance inheritance;

    int64_t first_ns, newest_ns; /* moments */
    int64_t due_ns;              /* of the next regular poll */
    bool interrupted;            /* by a signal that was not passed to a command */
    bool saw_end;                /* the command had ended before the newest moment */
    size_t problems_told;
};

/* Checks the source, and takes over the signals. Returns zero, or an exit status after a complaint.
 */
int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget);

/* Takes the first moment, and starts the command if there is one. Returns as above. */
int source_start(struct source *source, struct sink sink, enum launch_output output);

/* Takes one moment now. */
void source_step(struct source *source);

/* Takes the next moment, when it is due but no later than `until_ns`. False if there is no more. */
bool source_advance(struct source *source, int64_t until_ns);

/* Takes moments up to a time, or to the end. */
void source_run_until(struct source *source, int64_t until_ns);

/* Whether --skip, or the recording itself, says where to start; and that time. */
bool source_is_ranged(const struct source *source);
int64_t source_start_of_range(const struct source *source);

/* Whether there can be nothing more to see. */
bool source_has_ended(const struct source *source);

/* Says on standard error which files could not be read, if it has not yet. */
void source_tell_problems(struct source *source);

/*
 * Waits for a command that still runs, unless told to leave it, and frees everything. Given how the
 * caller's own work went, returns itt-top's exit status.
 */
int source_close(struct source *source, int status, bool leave_running);
