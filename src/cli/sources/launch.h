/*
 * Starts a program with the collector, and tracks it. itt-top becomes a subreaper, so orphans of
 * the program become its children. That is how it knows whether any descendant still runs, even a
 * daemon that has made no ITT call yet.
 */
#pragma once

#include "cli/options.h"
#include "cli/sources/signals.h"
#include "reader/watcher.h"

/* Where the program's standard output and standard error go. */
enum launch_output {
    OUTPUT_AS_IS,
    OUTPUT_TO_STDERR, /* For when standard output carries the report. */
    OUTPUT_TO_LOG,    /* For when the viewer has the terminal. The program also calls setsid. */
};

struct launch {
    const struct options *options;
    struct launcher_file file;
    pid_t pid;      /* Zero unless the program was started. */
    char *log_path; /* Null without OUTPUT_TO_LOG. */
    bool running;
    int wait_status;
    bool is_left_running;     /* The user does not want to wait for the program. */
    bool follows;             /* Descendants are followed after the program has ended. */
    bool is_over;             /* Nothing was left to follow before the newest moment. */
    bool has_unfollowed;      /* Some descendants outlived the program, and were not followed. */
    process_list descendants; /* Those that still run after the program has ended. */
    process_list inherited_children; /* Those of a process that became itt-top through exec. */
};

/* These two return zero, or an exit status after an error message. */
int launch_prepare(struct launch *launch, const struct options *options);
int launch_start(struct launch *launch, enum launch_output output, const sigset_t *signal_mask);
void launch_free(struct launch *launch);

/* Brings `running`, `wait_status` and `descendants` up to date, without waiting. */
void launch_check(struct launch *launch);
/* Also sets `is_over`, and tells the sink of any descendants that will not be followed. */
void launch_follow(struct launch *launch, bool must_stop, const struct sink *sink);
void launch_signal(const struct launch *launch, int signal_number);
/* Ends the demo. For a program, says where its log is and what still runs. */
void launch_leave(struct launch *launch);
/* Given the status of itt-top's own work, returns the status to exit with. */
int launch_exit_status(const struct launch *launch, const struct watcher *watcher, int status);
