#include "model/rules/summary.h"

#include "model/query/activity.h"
#include "model/rules/warnings.h"

static bool has_tasks(const struct scope *scope, const struct process *process)
{
    const struct thread *const thread =
        scope->one_thread ? process_thread(process, scope->thread) : process->all_threads;
    return map_count(&thread->tasks) || scope_narrow_open(scope, &process_now(process)->open).count;
}

static void add_process(struct summary *summary, const struct window *window,
                        const struct process *process, const struct snapshot *snapshot)
{
    const bool is_alive = snapshot->state == PROCESS_ALIVE;
    summary->processes++;
    summary->alive += is_alive;
    summary->instrumented += process->identity.is_instrumented;
    summary->paused += is_alive && snapshot->collection != COLLECTION_ON;
    summary->standby += is_alive && snapshot->collection == COLLECTION_STANDBY;
    VEC_EACH (thread, &snapshot->threads)
        summary->threads += !thread->end_ns || !is_alive;
    const double cores = is_alive ? activity_process_cores(window, process) : -1;
    if (cores >= 0)
        summary->cores = MAX(summary->cores, 0) + cores;
    summary->rss_bytes = amount_add(summary->rss_bytes, is_alive ? snapshot->rss_bytes : 0);
    summary->life.from_ns = MIN(summary->life.from_ns, process->identity.begin_ns);
    summary->life.to_ns = MAX(summary->life.to_ns, snapshot->until_ns);
}

struct summary summary_of(const struct window *window, const struct scope *scope,
                          const process_warnings *judged)
{
    struct summary summary = {.cores = -1, .life = {TIME_MAX, 0}};
    VEC_EACH (problem, &window->session->problems)
        ++*(problem_is_note(problem->kind) ? &summary.notes : &summary.warnings);
    process_warnings list = {0};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = scope_snapshot(window, scope, *process);
        if (snapshot) {
            add_process(&summary, window, *process, snapshot);
            summary.with_tasks += has_tasks(scope, *process);
            warnings_of_process(&list, window, *process, judged);
        }
    }
    VEC_EACH (warning, &list)
        ++*(warning_is_note(warning->code) ? &summary.notes : &summary.warnings);
    process_warnings_free(&list);
    if (!summary.processes)
        summary.life = (struct period){window->period.to_ns, window->period.to_ns};

    contributions tasks = contributions_of(window, scope, (struct contribution_options){0});
    VEC_EACH (each, &tasks)
        summary.tasks_per_second += each->ended ? (double)each->ended->totals.count : 0;
    vec_free(&tasks);
    summary.tasks_per_second *= 1e9 / (double)MAX(scope_covered_ns(window, scope), 1);
    return summary;
}
