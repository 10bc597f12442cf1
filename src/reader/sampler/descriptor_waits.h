/* Says what a wait on file descriptors, or for a child, is on. The text is the catalog's. */
#pragma once

#include "reader/sampler/sampler_state.h"

/* A pipe whose other end is in the same process has that process's PID as its id, and no detail. */
struct wait wait_on_descriptor(struct sampled_process *process, int fd, bool is_output);

/* For a set, the wait is on the descriptor that says most about why the thread waits. */
struct wait wait_on_poll(struct sampled_process *process, uint64_t address, uint64_t count);
struct wait wait_on_select(struct sampled_process *process, const uint64_t arguments[3]);
struct wait wait_on_epoll(struct sampled_process *process, int fd);

/* With a `child` of zero or less, any child of the thread. */
struct wait wait_on_child(const struct sampled_thread *thread, pid_t child);
