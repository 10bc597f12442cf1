/*
 * A source is where updates come from: running processes, a launched program, or recordings. It
 * takes a moment (one update for each process) when that is due, and passes the moment to a sink.
 * source_wait is the one place where itt-top waits for time, signals and input.
 */
#pragma once

#include "cli/sources/launch.h"
#include "cli/sources/live.h"
#include "store/read/player.h"

/*
 * How far before a chosen time a recording is loaded in full detail. This covers the viewer's usual
 * window, the spans before a trigger, and the history that a finding needs.
 */
#define SOURCE_LEAD_NS (8000 * NS_PER_MS)

struct source {
    const struct options *options;
    struct sink sink;
    struct player *player;  /* Null unless the source is recordings. */
    struct live *live;      /* Null for recordings. */
    struct launch *command; /* Null unless the source is a launched program. */

    int signal_fd;
    sigset_t inherited_mask;     /* The mask to restore in a launched program. */
    int64_t due_ns;              /* When source_wait takes the next moment, or zero for never. */
    int64_t poll_interval_ns;    /* If not zero, this overrides --delay for running processes. */
    int64_t first_ns, newest_ns; /* The times of the first and the newest moment. */
    unsigned long steps;         /* How many moments have been taken. */
    bool is_on_screen; /* The viewer has the terminal, and a stop signal ends the viewer. */
    int stop_signal;   /* The signal that asked itt-top to stop, or zero. */
    problem_list problems;
    struct map printed_counts; /* The uint64_t count that each message was last printed with. */

    /* These times are zero if they are not known in advance. */
    int64_t next_ns;             /* The time of the next moment. */
    int64_t begin_ns;            /* When the first process began. */
    int64_t baseline_ns;         /* A recording's reports count only what follows this moment. */
    int64_t at_ns, at_moment_ns; /* --at plus --skip, and the last moment up to that time. */
    size_t alive_count;          /* Of processes, at the newest moment. */
};

/* Here and below, an int result is zero, or an exit status after an error message. */

/* `span_budget` is the most spans to take in a poll. Close the source even if opening fails. */
int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget);
/* Takes the first moment, and starts the program if there is one to launch. */
int source_start(struct source *source, struct sink sink, enum launch_output output);
/* Waits for a launched program, unless the user leaves it running. Returns the exit status. */
int source_close(struct source *source, int status);

/* Takes one moment now. */
void source_step(struct source *source);
/* Waits for one event, and handles it. Returns whether `input_fd`, which may be -1, is readable. */
bool source_wait(struct source *source, int input_fd);
/* How long the newest moment stays on screen. */
int64_t source_delay_ns(const struct source *source);
/* Takes the next moment, when it is due but no later than `until_ns`. False if there is none. */
bool source_advance(struct source *source, int64_t until_ns);
void source_run_until(struct source *source, int64_t until_ns);
bool source_has_ended(const struct source *source);

/* The range is the part of a source that --at, --skip, --duration and `baseline_ns` select. */
bool range_has_start(const struct source *source);
int64_t range_start_ns(const struct source *source);
/* Takes the moments before the range. It is an error if no moment is left. */
int range_skip_to_start(struct source *source);
/* The end of a range that starts at the newest moment. A negative duration has no end. */
int64_t range_end_ns(const struct source *source, int64_t duration_ns);

/* Keeps a problem, and passes it to the sink. Frees the message, which is null for none. */
void source_tell_problem(struct source *source, enum problem_kind kind, char *message);
/* Writes to standard error the problems that have not been written yet. */
void source_print_problems(struct source *source);
