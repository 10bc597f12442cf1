#include "reader/system/run_queues.h"

#include <stdio.h>

static const int64_t MIN_INTERVAL_NS = 100 * NS_PER_MS, MAX_INTERVAL_NS = 10000 * NS_PER_MS;
static const double MIN_SHARE = 0.03;

static void add_runnable(struct run_queues *queues, pid_t pid, double share)
{
    struct proc_stat process, status;
    if (!procfs_stat(pid, 0, &process))
        return;
    const size_t first = queues->threads.count;
    pids tids = procfs_thread_ids(pid);
    VEC_EACH (tid, &tids)
        if (procfs_stat(pid, *tid, &status) && status.state == 'R')
            vec_push(&queues->threads, (struct runnable_thread){pid, *tid, .cpu = status.cpu});
    vec_free(&tids);
    for (size_t i = first; i < queues->threads.count; i++) {
        struct runnable_thread *const thread = &queues->threads.items[i];
        thread->share = MIN(share / (double)(queues->threads.count - first), 1);
        snprintf(thread->name, sizeof thread->name, "%.15s", process.name);
    }
}

void run_queues_refresh(struct run_queues *queues, int64_t now_ns)
{
    const int64_t elapsed_ns = now_ns - queues->taken_ns;
    if (elapsed_ns < MIN_INTERVAL_NS || !time_budget_allows(&queues->budget, now_ns))
        return;
    const int64_t begun = time_budget_begin();
    struct map before = queues->cpu_ns;
    queues->cpu_ns = (struct map){0};
    queues->threads.count = 0;
    queues->taken_ns = now_ns;

    pids all = procfs_process_ids();
    VEC_EACH (pid, &all) {
        const int64_t cpu_ns = procfs_cpu_ns(*pid);
        if (cpu_ns < 0)
            continue;
        *MAP_GET(int64_t, &queues->cpu_ns, *pid) = cpu_ns;
        const int64_t *const old_ns = MAP_FIND(int64_t, &before, *pid);
        const double share = (double)(cpu_ns - (old_ns ? *old_ns : 0)) / (double)elapsed_ns;
        if (elapsed_ns < MAX_INTERVAL_NS && share >= MIN_SHARE)
            add_runnable(queues, *pid, share);
    }
    vec_free(&all);
    map_free(&before);
    time_budget_end(&queues->budget, begun);
}

void run_queues_free(struct run_queues *queues)
{
    vec_free(&queues->threads);
    map_free(&queues->cpu_ns);
}
