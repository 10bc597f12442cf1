/*
 * Where updates come from. A source takes moments from the event loop's timer, and passes them to a
 * sink. Live processes, a launched command and recordings each have a table of operations.
 */
#pragma once

#include "cli/loop.h"
#include "cli/sources/launch.h"
#include "model/data/overview.h"

struct source;

/* The viewer's usual window, and the spans before a trigger, both fit in this. */
#define SOURCE_VIEWER_LEAD_NS (8000 * NS_PER_MS)

/* Those that return an int give zero, or an exit status after a complaint. */
struct source_operations {
    int (*open)(struct source *source);
    /* Called after the first moment. May be null. */
    int (*start)(struct source *source, enum launch_output output);
    void (*step)(struct source *source, const struct sink *sink);
    /* When to take the next moment on the way to `until_ns`; zero if that leads no nearer. */
    int64_t (*due_ns)(const struct source *source, int64_t until_ns);
    /* How long the newest moment stays on screen. */
    int64_t (*delay_ns)(const struct source *source);
    bool (*has_ended)(const struct source *source);
    /* Samples stacks from now on, so many times a second; zero stops. Null if it cannot. */
    void (*sample)(struct source *source, unsigned hz);
    /*
     * Starts again from nothing, by a quick way to a time, with all detail from `lead_ns` before
     * it. Null unless the moments are all known beforehand, as is the next.
     */
    void (*rewind)(struct source *source, int64_t time_ns, int64_t lead_ns);
    /* Gives `overview` its series. */
    void (*survey)(struct source *source);
    /* Returns whether the signal is dealt with. Otherwise, or if this is null, it interrupts. */
    bool (*take_signal)(struct source *source, const struct caught_signal *caught);
    /* Frees the state. Given how the caller's work went, returns itt-top's exit status. */
    int (*close)(struct source *source, int status);
};

struct source {
    const struct source_operations *operations;
    void *state; /* the operations' own */
    const struct options *options;
    struct catalog *catalog;
    size_t span_budget; /* for one moment */
    int64_t look_ns;    /* if not zero, the time between moments of running processes */
    struct sink sink;   /* may be changed between steps */

    struct loop loop; /* others may add waiters */
    struct signals signals;
    struct waiter signal_waiter;
    struct waiter timer; /* takes a moment */

    int64_t first_ns, newest_ns; /* moments */
    unsigned long steps;
    bool is_on_screen; /* so standard error is not ours, and any signal to stop interrupts */
    int interruption;  /* the signal that has asked us to stop, or zero */
    problem_list problems, printed;

    /* The operations keep these current. Times are zero where they are not known beforehand. */
    int64_t next_ns, last_ns;        /* moments */
    int64_t begin_ns;                /* of the first process */
    int64_t baseline_ns;             /* the moment that reports start from */
    int64_t at_ns;                   /* the time that --at names */
    int64_t at_moment_ns;            /* the last moment up to that, with any --skip */
    const struct overview *overview; /* of recordings; or null */
    int64_t usual_length_ns; /* of a report with no --duration; negative to run to the end */
    size_t alive;            /* processes */
    struct launch *command;  /* or null */
};

/*
 * Checks the source, and takes over the signals. Returns zero, or an exit status after a complaint.
 * The source must stay at this address, and be closed either way.
 */
int source_open(struct source *source, const struct source_operations *operations,
                const struct options *options, struct catalog *catalog, size_t span_budget);

/* Takes the first moment, and starts the command if there is one. Returns as above. */
int source_start(struct source *source, struct sink sink, enum launch_output output);

/* Takes one moment now. */
void source_step(struct source *source);
/* Brings the next moment forward to now, if one is awaited. */
void source_hurry(struct source *source);
/* Runs the loop until this time, and then takes a moment. */
void source_step_at(struct source *source, int64_t due_ns);

/* Takes the next moment, when it is due but no later than `until_ns`. False if there is no more. */
bool source_advance(struct source *source, int64_t until_ns);
/* Takes moments up to a time, or to the end. */
void source_run_until(struct source *source, int64_t until_ns);

/* Whether there can be nothing more to see. */
bool source_has_ended(const struct source *source);

/* For the operations: keeps a problem, and passes it to the sink. */
void source_tell_problem(struct source *source, const struct problem *problem);
/* Writes to standard error the problems that it has not written yet. */
void source_print_problems(struct source *source);

/* Waits for a command that is to be waited for. Returns itt-top's exit status. */
int source_close(struct source *source, int status);
