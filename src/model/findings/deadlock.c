/* The rule `deadlock`: threads form a cycle, each waiting for a lock that the next holds. */
#include "model/findings/hung_thread.h"

enum { MAX_NAMED = 6 };

static void claim_cycle(const struct profile *profile, const struct thread_state *first)
{
    const struct snapshot *const snapshot = profile_last_threads(profile);
    const struct open_task *const task = thread_current_task(snapshot, first);
    char *text = xstrcopy("");
    size_t count = 0;
    for (const struct thread_state *thread = first; !count || thread != first; count++) {
        const struct thread_state *const next = thread_mutex_holder(snapshot, thread);
        if (count < MAX_NAMED) {
            xappendf(&text, "%s", !count ? "" : next == first ? " and " : ", ");
            thread_append_name(&text, profile, thread);
        }
        thread = next;
    }
    if (count > MAX_NAMED)
        xappendf(&text, " and %zu more", count - MAX_NAMED);
    claim_add(profile, NULL,
              (struct finding){FINDING_DEADLOCK, .advice = warning_meaning(WARNING_DEADLOCK),
                               .path = task ? task->path->merged : NULL,
                               .thread = process_thread(profile->process, first->id),
                               .evidence.type = EVIDENCE_THREADS},
              "%s %s", text,
              count == 1   ? "is deadlocked: it waits for a lock that it holds"
              : count == 2 ? "are deadlocked: each waits for a lock that the other holds"
                           : "are deadlocked: each waits for a lock that the next holds")
        ->warning_count = 1;
    free(text);
}

void find_deadlock(const struct profile *profile)
{
    thread_rows cycles = deadlock_find_cycles(profile_last_threads(profile));
    VEC_EACH (first, &cycles)
        claim_cycle(profile, *first);
    if (cycles.count)
        VEC_EACH (thread, &profile_last_threads(profile)->threads)
            if (!thread_last_holder(profile_last_threads(profile), thread))
                claims_note_hang(profile, thread_present_subject(profile, thread), AMOUNT_MAX);
    vec_free(&cycles);
}
