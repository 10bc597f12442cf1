#include "model/query/warnings.h"

#include "util/units.h"

enum {
    /* A task with less history than this, such as a main loop, has nothing to be compared with. */
    STUCK_LEAST_HISTORY = 8,
    STUCK_TIMES_P99 = 10,
    STUCK_LEAST_NS = 500 * NS_PER_MS,
    /* Measuring takes about 30 ns, a tenth of this. */
    TOO_SHORT_NS = 300,
    TOO_SHORT_LEAST_COUNT = 10000,
    MOST_NOTICES_OF_A_KIND = 20,
};

static const struct {
    const char *code, *meaning;
} warnings[WARNINGS] = {
    [WARNING_UNMATCHED_END] = {"unmatched_end", "An end had no open task to close, and was "
                                                "ignored. Look for an end without a begin, or for "
                                                "a domain that was switched on inside a task."},
    [WARNING_OUT_OF_ORDER_END] =
        {"out_of_order_end",
         "A task ended while a newer one of another domain was open, so self times around it are "
         "approximate. Use overlapped tasks for work that interleaves."},
    [WARNING_DOMAIN_MISMATCH] = {"domain_mismatch", "An end named a domain with no open task, and "
                                                    "closed the newest task instead. Pass the same "
                                                    "domain to begin and end."},
    [WARNING_DUPLICATE_ID] =
        {"duplicate_id",
         "An overlapped task began with an id that was already open; such tasks end oldest first. "
         "Give each instance its own id."},
    [WARNING_MISSING_ID] =
        {"missing_id",
         "An overlapped task began with a null id, and was dropped. Make one with __itt_id_make."},
    [WARNING_BAD_CLOCK] = {"bad_clock", "A task ended before it began, or its clock has no "
                                        "frequency; it counts with a duration of "
                                        "zero. Check the timestamps and the clock callback."},
    [WARNING_BAD_SETTING] =
        {"bad_setting",
         "A variable had a value that the collector does not accept, so its default is in use."},
    [WARNING_INTERRUPTED] =
        {"interrupted",
         "A call came from a signal handler or an allocator while its thread was inside the "
         "collector, and was dropped."},
    [WARNING_MEMORY_LIMIT] =
        {"memory_limit",
         "The collector ran out of room: new paths count under (other), percentiles may miss "
         "instances, and new threads may be dropped. Raise ITT_TOP_MEMORY, or make room in "
         "ITT_TOP_DIR."},
    [WARNING_NAME_LIMIT] =
        {"name_limit",
         "There are more than 65,536 distinct names; the rest count under (other). Put what varies "
         "in metadata."},
    [WARNING_DOMAIN_LIMIT] = {"domain_limit",
                              "There are more than 4,096 domains; the rest count under (other)."},
    [WARNING_NAME_LENGTH] = {"name_length", "A name was longer than 4,096 bytes, and was cut."},
    [WARNING_DEPTH_LIMIT] =
        {"depth_limit",
         "Tasks nested more than 1,024 deep were dropped. Unless that is recursion, an end is "
         "missing."},
    [WARNING_THREAD_LIMIT] =
        {"thread_limit",
         "More than 4,096 threads were alive at once; the tasks of the rest were dropped."},
    [WARNING_OVERLAPPED_LIMIT] =
        {"overlapped_limit",
         "More than 65,536 overlapped tasks were open at once; new ones were dropped. Look for ids "
         "that never end."},
    [WARNING_COUNTER_LIMIT] = {"counter_limit",
                               "There are more than 4,096 counters; the rest are not shown."},
    [WARNING_DAMAGED] =
        {"damaged",
         "The process's segment is corrupt or was truncated. The figures stop where it could last "
         "be read, and may be incomplete."},
    [WARNING_STUCK] =
        {"stuck",
         "A task has been open far longer than it usually takes, and nothing inside it is ending."},
    [WARNING_TOO_SHORT] =
        {"too_short",
         "A task is so short that measuring it is a large part of its time. Instrument the loop "
         "around it."},
};

const char *warning_code(enum warning warning)
{
    return warnings[warning].code;
}

const char *warning_meaning(enum warning warning)
{
    return warnings[warning].meaning;
}

enum warning warning_with_code(const char *code)
{
    enum warning warning = 0;
    while (warning < WARNINGS && strcmp(warnings[warning].code, code) != 0)
        warning++;
    return warning;
}

struct history {
    bool known;
    uint64_t p99_ns, max_ns; /* zero with too little history */
};

static struct history history_of(const struct process *process, const struct path *path)
{
    struct stats all = process_life_of(process, path);
    struct history history = {.known = true};
    if (all.count >= STUCK_LEAST_HISTORY)
        history = (struct history){true, MAX(stats_percentile_ns(&all, 0.99), 1), all.max_ns};
    stats_free(&all);
    return history;
}

void warnings_find_stuck(const struct process *process, struct snapshot *snapshot)
{
    struct map histories = {0};
    VEC_EACH (task, &snapshot->open) {
        task->usual_ns = 0;
        if (task->age_ns < STUCK_LEAST_NS || task->stopped || task->path->key.kind == KIND_EVENT)
            continue;
        const int64_t idle_ns =
            snapshot->until_ns - process_thread(process, task->thread)->last_end_ns;
        if (path_is_work(task->path) && idle_ns < STUCK_LEAST_NS)
            continue;

        struct history *const history = MAP_GET(struct history, &histories, task->path);
        if (!history->known)
            *history = history_of(process, task->path);
        if (task->age_ns / STUCK_TIMES_P99 > history->p99_ns && task->age_ns > history->max_ns)
            task->usual_ns = history->p99_ns;
    }
    map_free(&histories);
}

uint32_t warnings_of_tally(const struct tally *tally)
{
    const bool too_short = path_is_work(tally->path) &&
                           tally->life.count >= TOO_SHORT_LEAST_COUNT &&
                           stats_mean_ns(&tally->life) < TOO_SHORT_NS;
    return tally->warnings | (too_short ? 1U << WARNING_TOO_SHORT : 0);
}

char *warnings_describe_stuck(const struct process *process, const struct open_task *task)
{
    return xprintf("open for %s on %s, %s times its p99", format_duration(task->age_ns).text,
                   process_thread(process, task->thread)->state.name,
                   format_count(task->age_ns / task->usual_ns).text);
}

static void add_stuck(notices *list, const struct process *process, const struct snapshot *snapshot)
{
    size_t listed = 0;
    VEC_EACH (task, &snapshot->open) {
        /* Of the tasks that are stuck in one another, the innermost says most. */
        const bool holds_another = task < vec_last(&snapshot->open) && task[1].usual_ns &&
                                   task[1].thread == task->thread &&
                                   task[1].path->key.parent == task->path;
        if (!task->usual_ns || holds_another)
            continue;
        if (listed++ >= MOST_NOTICES_OF_A_KIND) {
            vec_last(list)->count++;
            continue;
        }
        char *const where = path_join(task->path, " > ", false);
        char *const how = warnings_describe_stuck(process, task);
        vec_push(list,
                 (struct notice){WARNING_STUCK, 1, task->path, xprintf("%s: %s.", where, how)});
        free(where);
        free(how);
    }
}

void notices_collect(notices *list, const struct process *process, const struct snapshot *snapshot)
{
    const struct path *example[WARNINGS] = {0};
    struct map short_rows = {0};

    add_stuck(list, process, snapshot);
    MAP_EACH (const struct thread, thread, &process->threads) {
        MAP_EACH (const struct tally, tally, &thread->tallies) {
            const uint32_t marks = warnings_of_tally(tally);
            for (int code = 0; marks >> code && code < WARNINGS; code++)
                if (marks >> code & 1 &&
                    (!example[code] || strcmp(tally->path->key.name, example[code]->key.name) < 0))
                    example[code] = tally->path;
            if (marks >> WARNING_TOO_SHORT & 1)
                MAP_GET(char, &short_rows, tally->path->flat);
        }
    }
    for (enum warning code = 0; code < WARNINGS; code++) {
        const uint64_t count =
            code == WARNING_TOO_SHORT ? map_count(&short_rows) : snapshot->warnings[code];
        const char *const subject = code == WARNING_BAD_SETTING ? process->identity.bad_settings
                                    : example[code]             ? example[code]->key.name
                                                                : "";
        if (count)
            vec_push(list, (struct notice){code, count, example[code],
                                           xprintf("%s%s%s", subject, *subject ? ": " : "",
                                                   warning_meaning(code))});
    }
    map_free(&short_rows);
}

void notices_free(notices *list)
{
    VEC_EACH (notice, list)
        free(notice->message);
    vec_free(list);
}
