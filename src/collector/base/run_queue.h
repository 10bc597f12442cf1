/*
 * Reads how long a thread has waited on a run queue, which only its schedstat file in /proc says.
 *
 * Opening a file takes the lowest free descriptor, which another thread of the program may count on
 * getting. So in a process with several threads, each thread opens its file once and keeps it at a
 * high number. The program may close that descriptor at any time, so it is checked before each use.
 * A process with one thread has no such race, and keeps the file open only if it reads it often.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One thread's access to its file. */
struct run_queue {
    struct schedstat_file *file; /* or null */
    unsigned brief_opens;        /* how often the file was opened for one reading */
    bool is_closed;
};

/*
 * These two are for the calling thread. Both return its total wait so far in nanoseconds, or
 * SEG_READY_UNKNOWN if the file cannot be read.
 */
uint64_t run_queue_open(struct run_queue *queue);
uint64_t run_queue_wait_ns(struct run_queue *queue);

/* For another thread of this process, when the process is exiting. */
uint64_t run_queue_wait_ns_of(int tid);

/* For a thread that is exiting or gone. Later readings are unknown. */
void run_queue_close(struct run_queue *queue);

/* For a forked child, which has inherited the files of its parent's threads. */
void run_queue_close_all(void);
