#include "model/query/warnings.h"

#include "util/units.h"

enum {
    /* Measuring takes about 30 ns, a tenth of this. */
    TOO_SHORT_NS = 300,
    TOO_SHORT_LEAST_COUNT = 10000,
    MOST_NOTICES_OF_A_KIND = 20,
};

uint32_t warnings_of_tally(const struct tally *tally)
{
    const bool too_short = path_is_work(tally->path) &&
                           tally->life.totals.count >= TOO_SHORT_LEAST_COUNT &&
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

/* More memory helps only if nothing else holds the collector back. That has a warning of its own.
 */
static const char *advice_for(enum warning code, const struct snapshot *snapshot)
{
    const uint64_t *const counts = snapshot->warnings;
    const bool has_other_cause = counts[WARNING_NO_SPACE] || counts[WARNING_RESOURCE_LIMIT] ||
                                 counts[WARNING_MAPPING_REFUSED];
    return code == WARNING_MEMORY_LIMIT && !has_other_cause ? " Raise ITT_TOP_MEMORY." : "";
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
            vec_push(list,
                     (struct notice){code, count, example[code],
                                     xprintf("%s%s%s%s", subject, *subject ? ": " : "",
                                             warning_meaning(code), advice_for(code, snapshot))});
    }
    map_free(&short_rows);
}

void notices_free(notices *list)
{
    VEC_EACH (notice, list)
        free(notice->message);
    vec_free(list);
}
