/*
 * Starts a program with the collector, and tracks it. itt-top becomes a subreaper, so orphans of
 * the program become its children. That is how it knows whether any descendant still runs, even a
 * daemon that has made no ITT call yet.
 */
#pragma once

#include "cli/event_loop.h"
#include "cli/options.h"

/* Where the program's standard output and standard error go. */
enum launch_output {
    OUTPUT_AS_IS,
    OUTPUT_TO_STDERR, /* For when standard output carries the report. */
    OUTPUT_TO_LOG,    /* For when the viewer has the terminal. The program also calls setsid. */
};

struct launch {
    pid_t pid;      /* Zero unless the program was started. */
    char *log_path; /* Null without OUTPUT_TO_LOG. */
    bool own_session, running;
    bool is_left_running; /* The user does not want to wait for the program. */
    int wait_status;
    process_list descendants;        /* Those that still run after the program has ended. */
    process_list inherited_children; /* Those of a process that became itt-top through exec. */
};

/* Returns zero, or an exit status after an error message. */
int launch_start(struct launch *launch, const struct options *options, uint64_t launcher_id,
                 enum launch_output output, const sigset_t *signal_mask);

/* Brings `running`, `wait_status` and `descendants` up to date, without waiting. */
void launch_check(struct launch *launch);
void launch_signal(const struct launch *launch, int signal_number);
int launch_exit_status(const struct launch *launch);
void launch_free(struct launch *launch);
