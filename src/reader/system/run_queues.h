/* Lists the threads of the whole machine that run or wait for a CPU, in its busy processes. */
#pragma once

#include "reader/system/procfs.h"
#include "reader/system/time_budget.h"

struct runnable_thread {
    pid_t pid, tid;
    int cpu;
    double share;  /* of a CPU: its process's recent use, divided among such threads */
    char name[16]; /* its process's */
};

/* All zeros is empty. */
struct run_queues {
    VEC(struct runnable_thread) threads;
    struct map cpu_ns; /* int64_t, of each process by its PID */
    int64_t taken_ns;
    struct time_budget budget;
};

/* Reads them again, if that is due and the budget allows. The first reading lists nothing. */
void run_queues_refresh(struct run_queues *queues, int64_t now_ns);
void run_queues_free(struct run_queues *queues);
