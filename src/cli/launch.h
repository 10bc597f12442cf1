/* A command that itt-top starts, and the locked file that keeps its descendants' segments for us.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "cli/options.h"

enum launch_output {
    OUTPUT_AS_IS,
    OUTPUT_TO_STDERR, /* because ours is the report */
    OUTPUT_TO_LOG,    /* because the terminal is ours; it also gets a session of its own */
};

struct launch {
    uint64_t id;
    int lock_fd;
    char *lock_path, *log_path;
    pid_t pid;
    bool is_demo, own_session, running;
    int wait_status;
};

/* What itt-top has changed about itself, and the command must not inherit. */
struct inheritance {
    sigset_t signal_mask;
    struct rlimit open_files;
};

/* These return zero, or an exit status after a complaint. */
int launch_prepare(struct launch *launch, const struct options *options);
int launch_start(struct launch *launch, const struct options *options, enum launch_output output,
                 const struct inheritance *inheritance);

/* Notes whether it has ended, without waiting. */
void launch_check(struct launch *launch);
void launch_signal(const struct launch *launch, int signal_number);
int launch_exit_status(const struct launch *launch);

/* Descendants that still live go back to removing their own segments. */
void launch_release(struct launch *launch);
void launch_free(struct launch *launch);
