/*
 * Finds the open tasks that have gone on far longer than their own past instances. The rule `stuck`
 * reports them.
 */
#include "model/history/process.h"

enum {
    /* A task with less history than this, such as a main loop, has nothing to be compared with. */
    STUCK_MIN_HISTORY = 8,
    STUCK_TIMES_P99 = 10,
    STUCK_MIN_NS = 500 * NS_PER_MS,
};

struct past_durations {
    bool known;
    uint64_t p99_ns, max_ns; /* zero with too little history */
};

static struct past_durations history_of(const struct process *process, const struct path *path)
{
    struct stats all = process_path_stats(process, path);
    struct past_durations history = {.known = true};
    if (all.totals.count >= STUCK_MIN_HISTORY)
        history =
            (struct past_durations){true, MAX(stats_percentile_ns(&all, 0.99), 1), all.max_ns};
    stats_free(&all);
    return history;
}

void mark_overdue_tasks(struct process *process)
{
    struct snapshot *const snapshot = &vec_last(&process->history)->snapshot;
    struct map histories = {0};
    VEC_EACH (task, &snapshot->open) {
        task->usual_ns = 0;
        /* Time spent waiting for a CPU does not count. The rule `starved` covers that. */
        const uint64_t own_ns = amount_subtract(task->age_ns, task->measures.ready_ns);
        if (own_ns < STUCK_MIN_NS || task->stopped || path_kind(task->path)->may_be_instant)
            continue;
        const int64_t idle_ns =
            snapshot->until_ns - process_thread(process, task->thread)->last_end_ns;
        if (path_is_work(task->path) && idle_ns < STUCK_MIN_NS)
            continue;

        struct past_durations *const history =
            MAP_GET(struct past_durations, &histories, task->path);
        if (!history->known)
            *history = history_of(process, task->path);
        if (own_ns / STUCK_TIMES_P99 > history->p99_ns && own_ns > history->max_ns)
            task->usual_ns = history->p99_ns;
    }
    map_free(&histories);
}
