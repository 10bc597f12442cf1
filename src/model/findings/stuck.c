/*
 * The rule `stuck`: a task has been open far longer than it usually takes. One that only waits for
 * a hung thread is its victim, and gets a warning but no finding.
 */
#include "model/findings/hung_thread.h"
#include "model/findings/site.h"

/* The stuck instances of one row. */
struct stuck_row {
    const struct open_entry *oldest; /* of those that are no victims, if there are any */
    uint64_t count, sum_ns;
    bool are_victims, has_stuck_part;
};

static bool has_stuck_task(const struct profile *profile, const struct thread_state *thread)
{
    const open_tasks tasks = open_tasks_of_thread(&profile->snapshot->open, thread->id);
    VEC_EACH (task, &tasks)
        if (open_task_is_stuck(profile->waits, task) && path_is_ordinary_task(task->path))
            return true;
    return false;
}

/* The thread of a nested task; otherwise null. */
static const struct thread_state *thread_of(const struct profile *profile,
                                            const struct open_entry *entry)
{
    const struct open_task *const task = entry->task;
    const struct snapshot *const alive = profile_threads(profile);
    return path_is_ordinary_task(task->path)
               ? snapshot_thread(task->begin_ns <= alive->time_ns ? alive : entry->snapshot,
                                 task->thread)
               : NULL;
}

static bool is_victim(const struct profile *profile, const struct open_entry *entry)
{
    const struct thread_state *const thread = thread_of(profile, entry);
    if (!thread || !thread_mutex_holder(profile_threads(profile), thread))
        return false;
    const struct thread_state *const holder = thread_last_holder(profile_threads(profile), thread);
    return !holder || has_stuck_task(profile, holder);
}

/* "; it waits in fetch_reply on 10.0.0.7:5432", or as much of that as is known. */
static void append_state(char **text, const struct profile *profile, const struct open_task *task,
                         const struct thread_state *thread)
{
    const struct thread_state *const holder = thread_mutex_holder(profile_threads(profile), thread);
    const struct site site = thread->stack ? stack_site(thread->stack) : (struct site){0};
    if (holder) {
        xappendf(text, "; it waits for a lock held by ");
        thread_append_name(text, profile, holder);
    } else if (site.function) {
        const bool is_running = open_task_mostly_runs(task, thread);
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

static void claim_stuck(const struct profile *profile, const struct stuck_row *row)
{
    const struct open_task *const task = row->oldest->task;
    const struct thread_state *const thread = thread_of(profile, row->oldest);
    const struct thread_state *const holder =
        thread ? thread_mutex_holder(profile_threads(profile), thread) : NULL;
    char *text = xstrcopy(task->path->title);
    if (row->oldest->metadata)
        xappendf(&text, " (%s)", row->oldest->metadata);
    xappendf(&text, " %s stuck for %s",
             profile->snapshot->state == PROCESS_ALIVE ? "has been" : "had been",
             format_duration(task->age_ns).text);
    if (thread && thread->name[0])
        xappendf(&text, " on %s", thread->name);
    if (row->count > 1)
        xappendf(&text, ", with %s more", format_count(row->count - 1).text);
    if (task->usual_ns)
        xappendf(&text, ", though its p99 is %s", format_duration(task->usual_ns).text);
    if (thread)
        append_state(&text, profile, task, thread);
    struct claim *const claim = claim_add(
        profile, NULL,
        (struct finding){FINDING_STUCK, .advice = warning_meaning(WARNING_STUCK),
                         .path = task->path->merged,
                         .thread = thread ? process_thread(profile->process, thread->id) : NULL,
                         .evidence.type = EVIDENCE_OPEN},
        "%s", text);
    claim->culprit = holder ? thread_present_subject(profile, holder) : NULL;
    claim->warning_count = row->count;
    claim->is_only_warning = row->are_victims || row->has_stuck_part;
    free(text);
}

static void add_instance(struct stuck_row *row, const struct open_entry *entry, bool is_victim)
{
    const int order = row->count ? COMPARE(row->are_victims, is_victim) : 1;
    if (order > 0 || (order == 0 && entry->task->age_ns > row->oldest->task->age_ns)) {
        row->oldest = entry;
        row->are_victims = is_victim;
    }
    row->count++;
    row->sum_ns = amount_add(row->sum_ns, entry->task->age_ns);
}

void find_stuck(const struct profile *profile)
{
    open_entries entries = {0};
    struct map rows = {0}; /* struct stuck_row, by merged path */
    open_entries_add(&entries, profile->waits, &profile->scope, profile->process);
    VEC_EACH (entry, &entries) {
        if (!entry->is_hang)
            continue;
        const struct path *const path = entry->task->path->merged;
        for (const struct path *outer = path->key.parent; outer; outer = outer->key.parent)
            MAP_GET(struct stuck_row, &rows, outer)->has_stuck_part = true;
        add_instance(MAP_GET(struct stuck_row, &rows, path), entry, is_victim(profile, entry));
    }
    MAP_EACH (const struct stuck_row, row, &rows) {
        claims_withdraw(profile, profile_task(profile, *(const struct path *const *)map_key(row)),
                        row->sum_ns);
        if (row->count)
            claim_stuck(profile, row);
    }
    map_free(&rows);
    vec_free(&entries);
}
