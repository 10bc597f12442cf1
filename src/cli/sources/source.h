/*
 * A source is where updates come from: running processes, a launched program, or recordings. It
 * takes a moment (one update for each process) when its timer in the event loop is due, and passes
 * the moment to a sink. Each kind of source has a table of operations.
 */
#pragma once

#include "cli/sources/launch.h"
#include "store/read/player.h"

struct source;

/*
 * How far before a chosen time the viewer loads a recording in full detail. This covers the usual
 * window, and the spans before a trigger.
 */
#define SOURCE_VIEWER_LEAD_NS (8000 * NS_PER_MS)

/* Here and below, an int result is zero, or an exit status after an error message. */
struct source_operations {
    int (*open)(struct source *source);
    /* Runs after the first moment. May be null. */
    int (*start)(struct source *source, enum launch_output output);
    void (*step)(struct source *source, const struct sink *sink);
    /* When to take the next moment, or zero if a further one would be no nearer to `until_ns`. */
    int64_t (*due_ns)(const struct source *source, int64_t until_ns);
    /* How long the newest moment stays on screen. */
    int64_t (*delay_ns)(const struct source *source);
    bool (*has_ended)(const struct source *source);
    /* Returns whether it handled the signal. An unhandled signal stops the source. May be null. */
    bool (*take_signal)(struct source *source, const struct caught_signal *caught);
    /* Frees the state. Given the status of the caller's work, returns itt-top's exit status. */
    int (*close)(struct source *source, int status);
};

extern const struct source_operations live_source, launched_source, recorded_source;

struct source {
    const struct source_operations *operations;
    void *state; /* Private to the operations. */
    const struct options *options;
    struct catalog *catalog;
    size_t span_budget;       /* The most spans to take in one moment. */
    int64_t poll_interval_ns; /* If not zero, this overrides --delay for running processes. */
    struct sink sink;

    struct event_loop loop;
    struct loop_handler signal_handler, timer;

    int64_t first_ns, newest_ns; /* The times of the first and the newest moment. */
    unsigned long steps;
    bool is_on_screen; /* The viewer has the terminal, and a stop signal ends the viewer. */
    int stop_signal;   /* The signal that asked itt-top to stop, or zero. */
    problem_list problems, printed;

    /* The operations keep the rest current. A time is zero if it is not known in advance. */
    struct player *player;       /* Null unless the source is recordings. */
    struct launch *command;      /* Null unless the source is a launched program. */
    int64_t next_ns;             /* The time of the next moment. */
    int64_t begin_ns;            /* When the first process began. */
    int64_t baseline_ns;         /* The moment that reports start from. */
    int64_t at_ns, at_moment_ns; /* --at plus --skip, and the last moment up to that time. */
    int64_t default_duration_ns; /* Zero for a single poll, and negative to run to the end. */
    size_t alive_count;          /* Of processes. */
};

/* The source must stay at this address, and must be closed even if opening fails. */
int source_open(struct source *source, const struct options *options, struct catalog *catalog,
                size_t span_budget);
/* Takes the first moment, and starts the program if there is one to launch. */
int source_start(struct source *source, struct sink sink, enum launch_output output);
/* Waits for a launched program, unless the user leaves it running. Returns the exit status. */
int source_close(struct source *source, int status);

/* Takes one moment now. */
void source_step(struct source *source);
/* Makes the timer due now, if it is set. */
void source_hurry(struct source *source);
/* Runs the event loop until this time, and then takes a moment. */
void source_step_at(struct source *source, int64_t due_ns);
/* Takes the next moment, when it is due but no later than `until_ns`. False if there is none. */
bool source_advance(struct source *source, int64_t until_ns);
void source_run_until(struct source *source, int64_t until_ns);
bool source_has_ended(const struct source *source);

/* The range is the part of a source that --at, --skip, --duration and a baseline select. */
bool range_has_start(const struct source *source);
int64_t range_start_ns(const struct source *source);
/* Takes the moments before the range. It is an error if no moment is left. */
int range_skip(struct source *source);
/* The end of a range that starts at the newest moment. A negative duration has no end. */
int64_t range_end_ns(const struct source *source, int64_t duration_ns);

/* Keeps a problem, and passes it to the sink. */
void source_tell_problem(struct source *source, const struct problem *problem);
/* Writes to standard error the problems that have not been written yet. */
void source_print_problems(struct source *source);
