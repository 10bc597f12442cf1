#include "model/query/idle.h"

/* Time that is ready, or in sleeps that were not seen, says nothing either way and is left out. */
struct idle_evidence {
    uint64_t all_ns, idle_ns, busy_ns;
};

static void add_evidence(struct idle_evidence *sum, const struct task_time *time)
{
    sum->all_ns += amount_subtract(time->all_ns, time->ready_ns + time->unseen_ns);
    sum->idle_ns += task_time_waits_ns(time, PURPOSE_WORK);
    sum->busy_ns += time->working_ns + task_time_waits_ns(time, PURPOSE_ANSWER) +
                    task_time_waits_ns(time, PURPOSE_UNCLEAR);
}

static bool shows_idle(const struct idle_evidence *evidence)
{
    return evidence->idle_ns > evidence->all_ns / 5 * 3 &&
           evidence->busy_ns <= evidence->all_ns / 10;
}

/* The evidence of each row's self time, by the row's path. */
static struct map gather_evidence(const struct wait_survey *survey, const struct table *table,
                                  const struct scope *scope)
{
    struct map by_row = {0};
    const struct processes processes = scope_processes(survey->window->session, scope);
    VEC_EACH (process, &processes) {
        SCOPE_EACH_THREAD (thread, scope, *process) {
            const struct thread_time *const owner = wait_survey_thread(survey, thread);
            if (!owner)
                continue;
            MAP_EACH (const struct task_time, time, &owner->tasks) {
                const struct path *const path =
                    time->task ? table_row_path(table, time->task) : NULL;
                add_evidence(MAP_GET(struct idle_evidence, &by_row, path), time);
            }
        }
    }
    return by_row;
}

/* A few samples could miss the running time of a task, but the collector cannot. */
static bool self_is_idle(const struct row *row, const struct map *evidence)
{
    const struct idle_evidence *const own = MAP_FIND(struct idle_evidence, evidence, row->path);
    const struct split split = totals_split(&row->self);
    return own && shows_idle(own) && split.cpu_ns <= split.blocked_ns;
}

/* What the rows beneath a row add to it. */
struct subtree {
    uint64_t idle_ns;
    bool has_work;
};

static void mark_stuck_rows(const struct wait_survey *survey, struct table *table,
                            const struct scope *scope)
{
    const struct processes processes = scope_processes(survey->window->session, scope);
    VEC_EACH (process, &processes) {
        const struct snapshot *const snapshot = scope_snapshot(survey->window, scope, *process);
        for (size_t i = 0; snapshot && i < snapshot->open.count; i++) {
            const struct open_task *const task = &snapshot->open.items[i];
            if (!open_task_is_stuck(survey, task) ||
                !scope_has_thread_id(scope, *process, task->thread))
                continue;
            const struct path *const path = table_row_path(table, task->path);
            struct row *const row = MAP_FIND(struct row, &table->by_path, path);
            if (row)
                row->has_stuck_instance = true;
        }
    }
}

static void mark_rows(const void *context, struct table *table, const struct scope *scope)
{
    const struct wait_survey *const survey = context;
    mark_stuck_rows(survey, table, scope);
    if (table->shape == SHAPE_DOMAINS)
        return;
    struct map evidence = gather_evidence(survey, table, scope), subtrees = {0};
    VEC(struct row *) rows = {0};
    MAP_EACH (struct row, row, &table->by_path)
        vec_push(&rows, row);
    vec_sort_by(row, &rows, DESCENDING((*row)->path->depth));

    VEC_EACH (each, &rows) {
        struct row *const row = *each;
        if (row_is_group(row))
            continue;
        struct subtree own = *MAP_GET(struct subtree, &subtrees, row);
        own.idle_ns += self_is_idle(row, &evidence) ? row->self_ns : 0;
        const enum idle_mark mark = wait_survey_mark(survey, row->path, NULL);
        row->is_idle = mark == IDLE_UNMARKED ? !own.has_work && own.idle_ns > row->total_ns / 10 * 9
                                             : mark == IDLE_MARKED;
        struct subtree *const outer = MAP_GET(struct subtree, &subtrees, row->parent);
        outer->idle_ns += row->is_idle ? row->total_ns : 0;
        outer->has_work |= !row->is_idle && row->total_ns;
    }
    VEC_EACH (row, &rows)
        if (row_is_group(*row) && (*row)->parent)
            (*row)->is_idle = (*row)->parent->is_idle;
    vec_free(&rows);
    map_free(&subtrees);
    map_free(&evidence);
}

struct idle_rule idle_rule_of(const struct wait_survey *survey)
{
    return (struct idle_rule){mark_rows, survey};
}

static void weigh_waits(struct map *balances, const struct task_time *time)
{
    VEC_EACH (each, &time->waits)
        *MAP_GET(double, balances, each->stack) +=
            each->purpose == PURPOSE_WORK ? (double)each->ns : -(double)each->ns;
}

struct map idle_stacks_of(const struct wait_survey *survey, const struct scope *scope)
{
    struct map balances = {0}, stacks = {0};
    MAP_EACH (const struct thread_time, owner, &survey->threads) {
        const struct task_time *const time = thread_time_in(owner, NULL);
        if (time && scope_has_process(scope, owner->process) &&
            scope_has_thread(scope, &owner->thread->state))
            weigh_waits(&balances, time);
    }
    MAP_EACH (const double, balance, &balances)
        if (*balance > 0)
            map_get(&stacks, map_key(balance), sizeof(const struct path *), 1);
    map_free(&balances);
    return stacks;
}

static bool is_idle(const struct wait_survey *survey, const struct thread *thread, bool with_tasks)
{
    const struct thread_time *const owner = wait_survey_thread(survey, thread);
    if (!owner || !owner->is_sampled)
        return false;
    struct idle_evidence evidence = {0};
    MAP_EACH (const struct task_time, time, &owner->tasks) {
        if (time->task && !with_tasks)
            continue;
        if (wait_survey_mark(survey, time->task, thread) == IDLE_MARKED) {
            evidence.all_ns += time->all_ns;
            evidence.idle_ns += time->all_ns;
        } else {
            add_evidence(&evidence, time);
        }
    }
    return shows_idle(&evidence);
}

bool thread_is_idle(const struct wait_survey *survey, const struct thread *thread)
{
    return is_idle(survey, thread, true);
}

bool thread_is_idle_outside_tasks(const struct wait_survey *survey, const struct thread *thread)
{
    return is_idle(survey, thread, false);
}
