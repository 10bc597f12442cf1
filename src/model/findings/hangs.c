/*
 * The rules `deadlock` and `stuck`. They take their facts from the warnings of the same names, and
 * add the verdict: a task that only waits for a hung thread is its victim, and gets no finding.
 */
#include "model/findings/rule.h"
#include "model/findings/site.h"
#include "model/query/locks.h"
#include "model/rules/warnings.h"

#define STUCK_ADVICE "Look at its stack. Give a wait a timeout, or a loop a limit."

/* A process that has ended has no holders or stacks, so they come from its last moment alive. */
static const struct snapshot *threads_of(const struct profile *profile)
{
    const struct snapshot *const alive = profile_last_alive(profile);
    return alive ? alive : profile->snapshot;
}

/* The subject that has the thread's present time. It may be null. */
static const struct rule_subject *subject_now(const struct profile *profile,
                                              const struct thread_state *thread)
{
    const struct open_task *const task = thread_current_task(threads_of(profile), thread);
    return task ? profile_task(profile, task->path)
                : profile_outside(profile, process_thread(profile->process, thread->id));
}

/* "writer in store", by its task or else its function. */
static void append_thread(char **text, const struct profile *profile,
                          const struct thread_state *thread)
{
    const struct open_task *const task = thread_current_task(threads_of(profile), thread);
    const struct path *const place = task            ? task->path
                                     : thread->stack ? stack_site(thread->stack).function
                                                     : NULL;
    if (!thread->name[0] ||
        thread_is_unnamed(profile->process, process_thread(profile->process, thread->id)))
        xappendf(text, "thread %d", thread->tid);
    else
        xappendf(text, "%s", thread->name);
    if (place)
        xappendf(text, " in %s", place->title);
}

/* The thread at the end of its chain of holders. Null if the chain runs into a deadlock. */
static const struct thread_state *last_holder(const struct snapshot *snapshot,
                                              const struct thread_state *thread)
{
    enum { MAX_CHAIN = 16 };
    for (int i = 0; i < MAX_CHAIN; i++) {
        const struct thread_state *const holder = thread_mutex_holder(snapshot, thread);
        if (!holder)
            return thread;
        thread = holder;
    }
    return NULL;
}

static void claim_cycle(const struct profile *profile, const struct thread_state *first)
{
    const struct snapshot *const snapshot = threads_of(profile);
    const struct open_task *const task = thread_current_task(snapshot, first);
    char *text = xstrcopy("");
    size_t count = 0;
    for (const struct thread_state *thread = first; !count || thread != first; count++) {
        const struct thread_state *const next = thread_mutex_holder(snapshot, thread);
        xappendf(&text, "%s", !count ? "" : next == first ? " and " : ", ");
        append_thread(&text, profile, thread);
        thread = next;
    }
    claim_add(profile, NULL,
              (struct finding){FINDING_DEADLOCK, .advice = warning_meaning(WARNING_DEADLOCK),
                               .path = task ? task->path->merged : NULL,
                               .thread = process_thread(profile->process, first->id),
                               .evidence.type = EVIDENCE_THREADS},
              "%s %s", text,
              count == 1   ? "is deadlocked: it waits for a mutex that it holds"
              : count == 2 ? "are deadlocked: each waits for a mutex that the other holds"
                           : "are deadlocked: each waits for a mutex that the next holds");
    free(text);
}

void find_deadlock(const struct profile *profile)
{
    thread_rows cycles = deadlock_find_cycles(threads_of(profile));
    VEC_EACH (first, &cycles)
        claim_cycle(profile, *first);
    if (cycles.count)
        VEC_EACH (thread, &threads_of(profile)->threads)
            if (!last_holder(threads_of(profile), thread))
                claims_withdraw(profile, subject_now(profile, thread), AMOUNT_MAX);
    vec_free(&cycles);
}

struct stuck_row {
    const struct open_entry *oldest;
    uint64_t count;  /* of its stuck instances that are no victims */
    uint64_t sum_ns; /* the ages of all its stuck instances */
    bool has_stuck_part;
};

static bool has_stuck_task(const struct snapshot *snapshot, const struct thread_state *thread)
{
    const open_tasks tasks = open_tasks_of_thread(&snapshot->open, thread->id);
    VEC_EACH (task, &tasks)
        if (task->usual_ns && path_is_ordinary_task(task->path))
            return true;
    return false;
}

/* The thread of a nested task; otherwise null. */
static const struct thread_state *thread_of(const struct profile *profile,
                                            const struct open_entry *entry)
{
    const struct open_task *const task = entry->task;
    const struct snapshot *const alive = threads_of(profile);
    return path_is_ordinary_task(task->path)
               ? snapshot_thread(task->begin_ns <= alive->time_ns ? alive : entry->snapshot,
                                 task->thread)
               : NULL;
}

static bool is_victim(const struct profile *profile, const struct open_entry *entry)
{
    const struct thread_state *const thread = thread_of(profile, entry);
    if (!thread || !thread_mutex_holder(threads_of(profile), thread))
        return false;
    const struct thread_state *const holder = last_holder(threads_of(profile), thread);
    return !holder || has_stuck_task(entry->snapshot, holder);
}

/* A thread's state at one moment can mislead, as when a fatal signal has just woken it. */
static bool mostly_runs(const struct open_task *task, const struct thread_state *thread)
{
    const struct totals totals = open_task_totals(task);
    const struct split split = totals_split(&totals);
    return split.is_known ? split.cpu_ns > split.blocked_ns : thread->kernel_state == 'R';
}

/* The thread's longest wait in the task, as the survey saw it; or null. */
static const struct observed_wait *main_wait(const struct thread_time *owner,
                                             const struct path *task)
{
    const struct task_time *const time = MAP_FIND(struct task_time, &owner->tasks, task);
    const struct observed_wait *longest = NULL;
    if (time)
        VEC_EACH (each, &time->waits)
            longest = !longest || each->ns > longest->ns ? each : longest;
    return longest;
}

/* Whether some thread runs this task by turns with another. */
static bool find_alternation(const struct process *process, const struct path *task)
{
    MAP_EACH (const struct thread, thread, &process->threads) {
        if (!MAP_FIND(struct path_stats, &thread->tasks, task))
            continue;
        MAP_EACH (const struct path_stats, other, &thread->tasks)
            if (other->path != task && other->path->key.parent == task->key.parent &&
                path_is_ordinary_task(other->path))
                return true;
    }
    return false;
}

/* Every worker of a large pool may ask, so `known` keeps the answer for each task. */
static bool alternates(const struct process *process, const struct path *task, struct map *known)
{
    if (!MAP_FIND(bool, known, task))
        *MAP_GET(bool, known, task) = find_alternation(process, task);
    return *MAP_GET(bool, known, task);
}

/*
 * A wait for work also lasts far longer than usual when the work stops. But a hang makes its own
 * row look idle too, so this asks for more: that jobs run in other tasks, or that the thread waits
 * for a client, or in a place where it has waited before.
 */
static bool waits_for_work(const struct profile *profile, const struct open_entry *entry,
                           struct map *alternating)
{
    const struct open_task *const task = entry->task;
    const struct thread_state *const state = thread_of(profile, entry);
    const struct thread *const thread = process_thread(profile->process, task->thread);
    const enum idle_mark mark = wait_survey_mark(profile->waits, task->path, thread);
    if (mark != IDLE_UNMARKED || !state || mostly_runs(task, state))
        return mark == IDLE_MARKED;

    const struct thread_time *const owner = wait_survey_thread(profile->waits, thread);
    const struct observed_wait *const seen = owner ? main_wait(owner, task->path) : NULL;
    if (seen)
        return seen->purpose == PURPOSE_WORK &&
               (seen->wait.outcome != OUTCOME_UNKNOWN || seen->wait.type == WAIT_ON_CLIENT ||
                seen->wait.type == WAIT_ON_LISTENER ||
                alternates(profile->process, task->path, alternating));
    const struct split usual =
        totals_split(&process_path_stats(profile->process, task->path)->totals);
    return !task->path->merged->key.parent && usual.blocked_ns > usual.cpu_ns &&
           alternates(profile->process, task->path, alternating);
}

/* "; it waits in fetch_reply on 10.0.0.7:5432", or as much of that as is known. */
static void append_state(char **text, const struct profile *profile, const struct open_task *task,
                         const struct thread_state *thread)
{
    const struct thread_state *const holder = thread_mutex_holder(threads_of(profile), thread);
    const struct site site = thread->stack ? stack_site(thread->stack) : (struct site){0};
    if (holder) {
        xappendf(text, "; it waits for a mutex held by ");
        append_thread(text, profile, holder);
    } else if (site.function) {
        const bool is_running = mostly_runs(task, thread);
        char *const object = is_running ? NULL : wait_describe(stack_wait(thread->stack));
        xappendf(text, "; it %s in %s", is_running ? "runs" : "waits", site.function->title);
        if (site.callee && !is_running)
            xappendf(text, ", calling %s", site.callee->title);
        if (object)
            xappendf(text, " on %s", object);
        if (function_line(site.function))
            xappendf(text, " at %s", function_line(site.function));
        free(object);
    } else if (thread->waits_in) {
        xappendf(text, "; it waits in %s", thread->waits_in);
    }
}

static void claim_stuck(const struct profile *profile, const struct rule_subject *subject,
                        const struct stuck_row *row)
{
    const struct open_task *const task = row->oldest->task;
    const struct thread_state *const thread = thread_of(profile, row->oldest);
    const struct thread_state *const holder =
        thread ? thread_mutex_holder(threads_of(profile), thread) : NULL;
    char *text = xstrcopy(subject->name);
    if (row->oldest->metadata)
        xappendf(&text, " (%s)", row->oldest->metadata);
    xappendf(&text, " %s stuck for %s",
             profile->snapshot->state == PROCESS_ALIVE ? "has been" : "was",
             format_duration(task->age_ns).text);
    if (thread && thread->name[0])
        xappendf(&text, " on %s", thread->name);
    if (row->count > 1)
        xappendf(&text, ", with %s more", format_count(row->count - 1).text);
    if (task->usual_ns)
        xappendf(&text, ", though its p99 is %s", format_duration(task->usual_ns).text);
    if (thread)
        append_state(&text, profile, task, thread);
    claim_add(
        profile, NULL,
        (struct finding){FINDING_STUCK, .advice = STUCK_ADVICE, .path = subject->row->path,
                         .thread = thread ? process_thread(profile->process, thread->id) : NULL,
                         .evidence.type = EVIDENCE_OPEN},
        "%s", text)
        ->culprit = holder ? subject_now(profile, holder) : NULL;
    free(text);
}

void find_stuck(const struct profile *profile)
{
    open_entries entries = {0};
    struct map rows = {0}; /* struct stuck_row, by merged path */
    struct map alternating = {0};
    open_entries_add(&entries, &profile->scope, profile->process, profile->snapshot);
    VEC_EACH (entry, &entries) {
        if (!entry->is_hang || waits_for_work(profile, entry, &alternating))
            continue;
        const struct path *const path = entry->task->path->merged;
        for (const struct path *outer = path->key.parent; outer; outer = outer->key.parent)
            MAP_GET(struct stuck_row, &rows, outer)->has_stuck_part = true;
        struct stuck_row *const row = MAP_GET(struct stuck_row, &rows, path);
        row->sum_ns = amount_add(row->sum_ns, entry->task->age_ns);
        if (is_victim(profile, entry))
            continue;
        if (!row->count++ || entry->task->age_ns > row->oldest->task->age_ns)
            row->oldest = entry;
    }
    MAP_EACH (const struct stuck_row, row, &rows) {
        const struct rule_subject *const subject =
            profile_task(profile, *(const struct path *const *)map_key(row));
        claims_withdraw(profile, subject, row->sum_ns);
        if (subject && row->count && !row->has_stuck_part)
            claim_stuck(profile, subject, row);
    }
    map_free(&alternating);
    map_free(&rows);
    vec_free(&entries);
}
