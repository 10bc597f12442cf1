/*
 * The rule `stuck`: a task has been open far longer than it usually takes. One that only waits for
 * a hung thread is its victim, and gets a warning but no finding.
 */
#include "model/findings/hung_thread.h"
#include "model/findings/site.h"

struct stuck_row {
    const struct open_entry *oldest;
    uint64_t count;  /* of its stuck instances that are no victims */
    uint64_t sum_ns; /* the ages of all its stuck instances */
    bool has_stuck_part;
};

static bool has_stuck_task(const struct profile *profile, const struct thread_state *thread)
{
    const open_tasks tasks = open_tasks_of_thread(&profile->snapshot->open, thread->id);
    VEC_EACH (task, &tasks)
        if (path_is_ordinary_task(task->path) && open_task_is_stuck(profile->waits, task))
            return true;
    return false;
}

/* The thread of a nested task; otherwise null. */
static const struct thread_state *thread_of(const struct profile *profile,
                                            const struct open_entry *entry)
{
    const struct open_task *const task = entry->task;
    const struct snapshot *const alive = profile_last_threads(profile);
    return path_is_ordinary_task(task->path)
               ? snapshot_thread(task->begin_ns <= alive->time_ns ? alive : entry->snapshot,
                                 task->thread)
               : NULL;
}

static bool is_victim(const struct profile *profile, const struct open_entry *entry)
{
    const struct thread_state *const thread = thread_of(profile, entry);
    if (!thread || !thread_mutex_holder(profile_last_threads(profile), thread))
        return false;
    const struct thread_state *const holder =
        thread_last_holder(profile_last_threads(profile), thread);
    return !holder || has_stuck_task(profile, holder);
}

/* "; it waits in fetch_reply on 10.0.0.7:5432", or as much of that as is known. */
static void append_state(char **text, const struct profile *profile, const struct open_task *task,
                         const struct thread_state *thread)
{
    const struct thread_state *const holder =
        thread_mutex_holder(profile_last_threads(profile), thread);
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

/* `count` includes this instance. */
static struct claim *claim_stuck(const struct profile *profile, const struct open_entry *entry,
                                 uint64_t count)
{
    const struct open_task *const task = entry->task;
    const struct thread_state *const thread = thread_of(profile, entry);
    const struct thread_state *const holder =
        thread ? thread_mutex_holder(profile_last_threads(profile), thread) : NULL;
    char *text = xstrcopy(task->path->title);
    if (entry->metadata)
        xappendf(&text, " (%s)", entry->metadata);
    xappendf(&text, " %s stuck for %s",
             profile->snapshot->state == PROCESS_ALIVE ? "has been" : "had been",
             format_duration(task->age_ns).text);
    if (thread && thread->name[0])
        xappendf(&text, " on %s", thread->name);
    if (count > 1)
        xappendf(&text, ", with %s more", format_count(count - 1).text);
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
    free(text);
    return claim;
}

/* Only so many instances get a warning of their own, and the last one counts the rest. */
static void warn_of(const struct profile *profile, const struct open_entry *entry, size_t index)
{
    enum { MAX_LISTED = 20 };
    struct claim *const claim =
        index < MAX_LISTED ? claim_stuck(profile, entry, 1) : vec_last(profile->claims);
    claim->is_only_warning = true;
    claim->warning_count++;
}

void find_stuck(const struct profile *profile)
{
    open_entries entries = {0};
    struct map rows = {0}; /* struct stuck_row, by merged path */
    size_t hangs = 0;
    open_entries_add(&entries, profile->waits, &profile->scope, profile->process);
    VEC_EACH (entry, &entries) {
        if (!entry->is_hang)
            continue;
        warn_of(profile, entry, hangs++);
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
        claims_note_hang(profile, profile_task(profile, *(const struct path *const *)map_key(row)),
                         row->sum_ns);
        if (row->count && !row->has_stuck_part)
            claim_stuck(profile, row->oldest, row->count);
    }
    map_free(&rows);
    vec_free(&entries);
}
