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
    struct launcher_file file; /* While it is locked, processes leave their segments for us. */
    pid_t pid;                 /* Zero unless the program was started. */
    pid_t tracer;              /* A process of ours that may trace the program, or zero. */
    char *log_path;            /* Null without OUTPUT_TO_LOG. */
    bool running;
    int wait_status;
    bool is_left_running;     /* The user does not want to wait for the program. */
    bool follows_descendants; /* Watching goes on after the program has ended. */
    bool is_finished;         /* The program has ended, and no descendant is left to follow. */
    bool has_unfollowed;      /* Some descendants outlived the program, and were not followed. */
    process_list descendants; /* Those that still run after the program has ended. */
    process_list inherited_children; /* Children from before itt-top's own exec. */
};

/* These two return zero, or an exit status after an error message. */
int launch_prepare(struct launch *launch, const struct options *options, pid_t tracer);
int launch_start(struct launch *launch, enum launch_output output, const sigset_t *signal_mask);
void launch_free(struct launch *launch);

/* Brings `running`, `wait_status` and `descendants` up to date, without waiting. */
void launch_check(struct launch *launch);
/* Calls launch_check, sets `is_finished`, and tells the sink of unfollowed descendants. */
void launch_check_finished(struct launch *launch, bool must_stop, const struct sink *sink);
void launch_signal(const struct launch *launch, int signal_number);
/* Stops the demo. For any other program, prints where its log is and what still runs. */
void launch_end_watching(struct launch *launch);
/* Given the status of itt-top's own work, returns the status to exit with. */
int launch_exit_status(const struct launch *launch, const struct watcher *watcher, int status);
