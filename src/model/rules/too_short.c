/* The rule `too_short`: a task is so short that measuring it distorts its time. */
#include "model/rules/rule.h"

enum {
    MIN_MEAN_NS = 300, /* measuring a task takes about 30 ns */
    MIN_COUNT = 10000,
    LONG_WAIT_NS = NS_PER_MS,
};

/* A task around a lock is usually over at once, but it exists to show the times when it is not. */
static bool is_sometimes_long(const struct stats *stats)
{
    const union measures *const measures = &stats->totals.measures;
    return measures->blocked_ns >= LONG_WAIT_NS ||
           amount_subtract(stats->max_ns, measures->ready_ns) >= LONG_WAIT_NS;
}

static bool is_too_short(const struct path_stats *path_stats)
{
    const struct totals *const totals = &path_stats->life.totals;
    const uint64_t running_or_blocked_ns =
        amount_subtract(totals->sum_ns, totals->measures.ready_ns);
    return totals->count >= MIN_COUNT && path_is_ordinary_task(path_stats->path) &&
           running_or_blocked_ns / totals->count < MIN_MEAN_NS &&
           !is_sometimes_long(&path_stats->life);
}

/* Gives one warning, whose count is the number of such task names. */
static void check_process(process_warnings *list, const struct process *process)
{
    const struct path *example = NULL;
    struct map names = {0};
    MAP_EACH (const struct path_stats, path_stats, &process->all_threads->tasks) {
        if (is_too_short(path_stats)) {
            example = rule_pick_example(example, path_stats->path);
            MAP_GET(char, &names, path_stats->path->flat);
        }
    }
    if (example) {
        const char *const name = example->key.name;
        vec_push(list,
                 (struct process_warning){WARNING_TOO_SHORT, map_count(&names), example,
                                          .message = xprintf("%s%s%s", name, *name ? ": " : "",
                                                             warning_meaning(WARNING_TOO_SHORT))});
    }
    map_free(&names);
}

static bool marks_row(const struct row *row)
{
    VEC_EACH (path_stats, &row->path_stats)
        if (is_too_short(*path_stats))
            return true;
    return false;
}

const struct rule too_short_rule = {check_process, marks_row};
