/* Follows the threads of sampled processes as they come and go, and shares out perf's rings. */
#pragma once

#include "reader/sampler/sampled_thread.h"

struct followed_process {
    struct sampled_process sampled;
    struct map threads; /* by serial */
    int64_t listed_ns;
    uint32_t newest_serial; /* of the threads that have been listed */
    uint64_t jit_cursor;
    bool is_perf_refused;
};

struct followed_processes {
    struct sampling sampling;
    struct map by_segment; /* struct followed_process */
    slot_users users;      /* scratch */
    size_t ring_bytes;
    int64_t monotonic_offset_ns; /* of our time namespace, which perf's times do not have */
};

/* Adds it if it is new, and then begins to sample it if sampling is on. */
struct followed_process *processes_get(struct followed_processes *all, struct segment *segment);
void processes_remove(struct followed_processes *all, struct followed_process *process);

/* Unless it is for an update this leaves out what can wait, which keeps many idle threads cheap. */
void processes_sample(struct followed_processes *all, struct followed_process *process,
                      bool is_for_update);
/* Lets go of its threads, but keeps their samples for the next update. */
void processes_stop(struct followed_processes *all, struct followed_process *process);

void process_mark_samples(const struct followed_process *process, struct catalog *catalog);
/* Whether one of its threads can have a stack soon, and has had none. */
bool process_awaits_first_stack(const struct followed_process *process);
/* Moves its samples into the update, and sets each thread's stack. */
void process_add_samples(struct followed_process *process, struct update *update);
