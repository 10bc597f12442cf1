#include "model/diff/runs.h"

#include <math.h>

/*
 * A time is overdue if it exceeds OVERDUE_TIMES the old one plus a margin. The margin keeps a short
 * task that happens to wait for a CPU from counting as hung.
 */
enum { OVERDUE_TIMES = 2, OVERDUE_MARGIN_NS = 500 * NS_PER_MS };

struct old_task {
    double longest_ns; /* ended or open */
    bool has_ended;
    bool is_long_lived; /* like a main loop or an idle wait, so that its age says nothing */
    bool was_left_open; /* it was open when its process died without running exit handlers */
};

static bool is_overdue(double ns, double usual_ns)
{
    return ns > OVERDUE_TIMES * usual_ns + OVERDUE_MARGIN_NS;
}

static struct short_text duration_text(double ns)
{
    return format_duration((uint64_t)fmin(fmax(ns, 0), (double)TIME_MAX));
}

struct run *runs_add(struct runs *runs, enum side side, const char *name)
{
    return vec_push(&runs->of[side], (struct run){xstrcopy(name), .elapsed_ns = NAN});
}

void runs_add_row(struct runs *runs, enum side side, const struct path *path, double count,
                  double max_ns)
{
    if (path_is_facet(path) || count == 0)
        return;
    vec_last(&runs->of[side])->ended_count += count;
    if (side == SIDE_OLD) {
        struct old_task *const old = MAP_GET(struct old_task, &runs->old_tasks, path->flat);
        old->longest_ns = fmax(old->longest_ns, max_ns);
        old->has_ended = true;
    }
}

void runs_note_old_open_tasks(struct runs *runs)
{
    VEC_EACH (run, &runs->of[SIDE_OLD])
        VEC_EACH (process, &run->processes)
            VEC_EACH (task, &process->open) {
                struct old_task *const old = MAP_GET(struct old_task, &runs->old_tasks, task->flat);
                old->is_long_lived |= !old->has_ended || task->age_ns > process->elapsed_ns / 2 ||
                                      is_overdue(task->age_ns, old->longest_ns);
                old->longest_ns = fmax(old->longest_ns, task->age_ns);
                old->was_left_open |= process->state == PROCESS_TERMINATED;
            }
}

/*
 * Whether it is a child of another process of the run, or was replaced by `exec`. Neither usually
 * runs exit handlers, so its end looks like a kill.
 */
static bool is_worker(const struct run *run, const struct run_process *process)
{
    VEC_EACH (other, &run->processes)
        if (other->pid == process->ppid || (other > process && other->pid == process->pid))
            return true;
    return false;
}

static bool old_runs_have_terminated(const struct runs *runs, bool workers)
{
    VEC_EACH (run, &runs->of[SIDE_OLD])
        VEC_EACH (process, &run->processes)
            if (process->state == PROCESS_TERMINATED && is_worker(run, process) == workers)
                return true;
    return false;
}

/* The oldest task left open. For a worker, tasks that old runs also left open are ignored. */
static const struct run_task *
oldest_task_left_open(const struct runs *runs, const struct run_process *process, bool of_worker)
{
    const struct run_task *oldest = NULL;
    VEC_EACH (task, &process->open) {
        const struct old_task *const old = MAP_FIND(struct old_task, &runs->old_tasks, task->flat);
        if (!(of_worker && old && old->was_left_open) && (!oldest || task->age_ns > oldest->age_ns))
            oldest = task;
    }
    return oldest;
}

/*
 * A signal and _exit leave the same trace. So a process counts as killed if it left a task open, or
 * if the old runs show that the program does not usually end in this way.
 */
char *runs_describe_kill(const struct runs *runs, const struct run *run)
{
    const bool is_usual[] = {old_runs_have_terminated(runs, false),
                             old_runs_have_terminated(runs, true)};
    VEC_EACH (process, &run->processes) {
        if (process->state != PROCESS_TERMINATED)
            continue;
        const bool worker = is_worker(run, process);
        const struct run_task *const task = oldest_task_left_open(runs, process, worker);
        if (task)
            return xprintf(
                "Process %d was killed, crashed or called _exit, with %s open for at least %s.",
                process->pid, task->flat->key.name, duration_text(task->age_ns).text);
        if (!is_usual[worker])
            return xprintf("Process %d was killed, crashed or called _exit, unlike any old one.",
                           process->pid);
    }
    return NULL;
}

static char *describe_overdue_task(const struct runs *runs, const struct run_task *task)
{
    const struct old_task *const old = MAP_FIND(struct old_task, &runs->old_tasks, task->flat);
    if (old ? old->is_long_lived || !is_overdue(task->age_ns, old->longest_ns) : !task->is_stuck)
        return NULL;
    return xprintf("It hung with %s open for %s; %s%s.", task->flat->key.name,
                   duration_text(task->age_ns).text,
                   old ? "the longest old instance took " : "its other instances took far less",
                   old ? duration_text(old->longest_ns).text : "");
}

static bool is_running(const struct run *run)
{
    VEC_EACH (process, &run->processes)
        if (process->state == PROCESS_ALIVE)
            return true;
    return false;
}

/* A hang outside any task: the old runs came to an end, and this one goes on with no more done. */
static bool has_stalled(const struct runs *runs, const struct run *run)
{
    double max_ended = 0;
    VEC_EACH (old, &runs->of[SIDE_OLD]) {
        if (is_running(old) || !is_overdue(run->elapsed_ns, old->elapsed_ns))
            return false;
        max_ended = fmax(max_ended, old->ended_count);
    }
    return is_running(run) && run->ended_count <= max_ended;
}

char *runs_describe_hang(const struct runs *runs, const struct run *run, const struct scope *scope)
{
    if (run->has_deadlock)
        return xstrcopy("It hung in a deadlock.");
    VEC_EACH (process, &run->processes)
        VEC_EACH (task, &process->open) {
            char *const message =
                scope_has_path(scope, task->flat) ? describe_overdue_task(runs, task) : NULL;
            if (message)
                return message;
        }
    return has_stalled(runs, run)
               ? xprintf("It was still running after %s, with no more tasks done than an old run "
                         "that ended.",
                         duration_text(run->elapsed_ns).text)
               : NULL;
}

void runs_free(struct runs *runs)
{
    for (enum side side = 0; side < SIDES; side++) {
        VEC_EACH (run, &runs->of[side]) {
            VEC_EACH (process, &run->processes)
                vec_free(&process->open);
            vec_free(&run->processes);
            free(run->name);
        }
        vec_free(&runs->of[side]);
    }
    map_free(&runs->old_tasks);
}
