/*
 * A command that itt-top starts under the collector. Its orphans become our children, so we can
 * tell whether any descendant goes on, even a daemon that has made no ITT call yet.
 */
#pragma once

#include "cli/options.h"
#include "cli/signals.h"

enum launch_output {
    OUTPUT_AS_IS,
    OUTPUT_TO_STDERR, /* because our standard output is the report */
    OUTPUT_TO_LOG,    /* because the terminal is ours; the command also gets its own session */
};

struct launch {
    pid_t pid;      /* zero unless it was started */
    char *log_path; /* or null */
    bool own_session, running;
    bool is_left_running; /* the user does not want to wait for it */
    int wait_status;
    process_list descendants; /* that go on, once it has ended */
    process_list strangers;   /* children that we had before, from whoever ran us with exec */
};

/* Returns zero, or an exit status after a complaint. */
int launch_start(struct launch *launch, const struct options *options, uint64_t claim_id,
                 enum launch_output output, const struct signals *signals);

/* Brings `running`, `wait_status` and `descendants` up to date, without waiting. */
void launch_check(struct launch *launch);
void launch_signal(const struct launch *launch, int signal_number);
int launch_exit_status(const struct launch *launch);
void launch_free(struct launch *launch);
