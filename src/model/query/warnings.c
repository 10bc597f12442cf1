#include "model/query/warnings.h"

#include "model/query/deadlock.h"
#include "model/query/visit.h"
#include "util/units.h"

enum {
    /* Measuring takes about 30 ns, a tenth of this. */
    TOO_SHORT_NS = 300,
    TOO_SHORT_MIN_COUNT = 10000,
    LONG_WAIT_NS = NS_PER_MS,
    STARVED_MIN_NS = 100 * NS_PER_MS,
    MAX_NOTICES_OF_A_KIND = 20,
};

/* A wait for a lock is mostly over at once, and is marked for the times when it is not. */
static bool is_sometimes_long(const struct stats *stats)
{
    const union measures *const measures = &stats->totals.measures;
    return measures->blocked_ns >= LONG_WAIT_NS ||
           amount_subtract(stats->max_ns, measures->ready_ns) >= LONG_WAIT_NS;
}

uint32_t warnings_of_tally(const struct tally *tally)
{
    const struct totals *const totals = &tally->life.totals;
    const bool too_short =
        totals->count >= TOO_SHORT_MIN_COUNT && path_is_work(tally->path) &&
        amount_subtract(totals->sum_ns, totals->measures.ready_ns) / totals->count < TOO_SHORT_NS &&
        !is_sometimes_long(&tally->life);
    return tally->warnings | (too_short ? 1U << WARNING_TOO_SHORT : 0);
}

bool warnings_is_starved(const struct totals *totals)
{
    const struct split split = totals_split(totals);
    return split.ready_ns >= STARVED_MIN_NS && split.ready_ns >= split.cpu_ns / 3 &&
           split.ready_ns >= totals->sum_ns / 10;
}

char *warnings_describe_stuck(const struct process *process, const struct open_task *task)
{
    return xprintf("open for %s on %s, %s times its p99", format_duration(task->age_ns).text,
                   process_thread(process, task->thread)->state.name,
                   format_count(task->age_ns / task->usual_ns).text);
}

char *warnings_stuck_in_row(const struct window *window, const struct scope *scope,
                            const struct table *table, const struct row *row)
{
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = scope_snapshot(window, scope, *process);
        for (size_t i = 0; snapshot && i < snapshot->open.count; i++) {
            const struct open_task *const task = &snapshot->open.items[i];
            if (task->usual_ns && table_row_path(table, task->path) == row->path &&
                scope_has_thread_id(scope, *process, task->thread))
                return warnings_describe_stuck(*process, task);
        }
    }
    return NULL;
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
        if (listed++ >= MAX_NOTICES_OF_A_KIND) {
            vec_last(list)->count++;
            continue;
        }
        char *const where = path_describe(task->path);
        char *const how = warnings_describe_stuck(process, task);
        vec_push(list, (struct notice){WARNING_STUCK, 1, task->path,
                                       xprintf("%s%s%s%s: %s.", where, task->metadata ? " (" : "",
                                               task->metadata ? metadata_text(task->metadata) : "",
                                               task->metadata ? ")" : "", how)});
        free(where);
        free(how);
    }
}

/* More memory helps only if nothing else holds the collector back, which has its own warning. */
static const char *advice_for(enum warning code, const struct snapshot *snapshot)
{
    const uint64_t *const counts = snapshot->warnings;
    const bool has_other_cause = counts[WARNING_NO_SPACE] || counts[WARNING_RESOURCE_LIMIT] ||
                                 counts[WARNING_MAPPING_REFUSED];
    return code == WARNING_MEMORY_LIMIT && !has_other_cause ? " Raise ITT_TOP_MEMORY." : "";
}

static const char *subject_of(enum warning code, const struct process *process,
                              const struct snapshot *snapshot, const struct path *example)
{
    if (code == WARNING_BAD_SETTING)
        return process->identity.bad_settings;
    if (code == WARNING_IGNORED_CALLS && snapshot->ignored_calls)
        return snapshot->ignored_calls;
    return example ? example->key.name : "";
}

struct marks {
    const struct path *example[WARNINGS]; /* the first by name that has the warning */
    struct map short_rows;
};

static void find_marks(struct marks *marks, const struct thread *thread)
{
    MAP_EACH (const struct tally, tally, &thread->tallies) {
        const uint32_t codes = warnings_of_tally(tally);
        for (int code = 0; code < WARNINGS && codes >> code; code++) {
            const struct path **const example = &marks->example[code];
            if (codes >> code & 1 &&
                (!*example || strcmp(tally->path->key.name, (*example)->key.name) < 0))
                *example = tally->path;
        }
        if (codes >> WARNING_TOO_SHORT & 1)
            MAP_GET(char, &marks->short_rows, tally->path->flat);
    }
}

static void add_marks(notices *list, const struct process *process, const struct snapshot *snapshot)
{
    struct marks marks = {0};
    const struct path *const *const example = marks.example;
    add_stuck(list, process, snapshot);
    if (process->merged)
        find_marks(&marks, process->merged);
    else
        MAP_EACH (const struct thread, thread, &process->threads)
            find_marks(&marks, thread);
    for (enum warning code = 0; code < WARNINGS; code++) {
        const uint64_t count =
            code == WARNING_TOO_SHORT ? map_count(&marks.short_rows) : snapshot->warnings[code];
        const char *const subject = subject_of(code, process, snapshot, example[code]);
        if (count)
            vec_push(list,
                     (struct notice){code, count, example[code],
                                     xprintf("%s%s%s%s", subject, *subject ? ": " : "",
                                             warning_meaning(code), advice_for(code, snapshot))});
    }
    map_free(&marks.short_rows);
}

static void add_to_path(void *context, const struct contribution *contribution)
{
    if (contribution->totals.measures.measured_ns)
        balance_add(MAP_GET(struct balance, context, contribution->path->own),
                    &contribution->totals, contribution->was_open);
}

/* Names the task that waited longest. That is an outermost one, unless those mostly sleep. */
static void add_starved(notices *list, const struct window *window, const struct process *process)
{
    struct map by_path = {0};
    const struct path *worst = NULL;
    struct totals of_worst = {0};
    visit_contributions(window, &(struct scope){.process = process->identity.id}, VISIT_MERGED,
                        add_to_path, &by_path);
    MAP_EACH (const struct balance, balance, &by_path) {
        const struct totals gain = balance_gain(balance);
        if (warnings_is_starved(&gain) && gain.measures.ready_ns > of_worst.measures.ready_ns) {
            worst = *(const struct path *const *)map_key(balance);
            of_worst = gain;
        }
    }
    map_free(&by_path);
    const uint64_t ready_ns = totals_split(&of_worst).ready_ns;
    if (worst)
        vec_push(list, (struct notice){WARNING_STARVED, 1, worst,
                                       xprintf("%s waited %s for a CPU, %.0f%% of its time. %s",
                                               worst->key.name, format_duration(ready_ns).text,
                                               100 * (double)ready_ns / (double)of_worst.sum_ns,
                                               warning_meaning(WARNING_STARVED))});
}

static void add_deadlocks(notices *list, const struct snapshot *snapshot)
{
    strings circles = deadlock_describe_circles(snapshot);
    VEC_EACH (circle, &circles)
        vec_push(list,
                 (struct notice){WARNING_DEADLOCK, 1, NULL,
                                 xprintf("%s %s", *circle, warning_meaning(WARNING_DEADLOCK))});
    strings_free(&circles);
}

void notices_of_process(notices *list, const struct window *window, const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, window->period.to_ns);
    add_deadlocks(list, snapshot);
    add_starved(list, window, process);
    add_marks(list, process, snapshot);
}

void notices_of_table(notices *list, const struct table *table)
{
    VEC_EACH (row, &table->rows)
        if ((*row)->warnings >> WARNING_GROUP_LIMIT & 1)
            vec_push(list, (struct notice){WARNING_GROUP_LIMIT, 1, (*row)->path,
                                           xprintf("%s by %s: %s", (*row)->path->key.name,
                                                   (*row)->split_by,
                                                   warning_meaning(WARNING_GROUP_LIMIT))});
}

void notices_free(notices *list)
{
    VEC_EACH (notice, list)
        free(notice->message);
    vec_free(list);
}
