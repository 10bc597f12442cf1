/* The rule `deadlock`: threads form a cycle, each waiting for a mutex that the next holds. */
#include "model/query/locks.h"
#include "model/rules/warnings.h"

static char *describe_cycle(const struct snapshot *snapshot, const struct thread_state *first)
{
    char *text = xstrcopy("");
    const struct thread_state *thread = first;
    do {
        xappendf(&text, "%s (%d), in %s, %swaits for ", thread->name, thread->tid,
                 thread_task_title(snapshot, thread), thread == first ? "" : "which ");
        thread = thread_mutex_holder(snapshot, thread);
    } while (thread != first);
    xappendf(&text, "%s (%d). %s", first->name, first->tid, warning_meaning(WARNING_DEADLOCK));
    return text;
}

/* Walks from each thread to its holder, and so on. A walk that meets itself has found a cycle. */
thread_rows deadlock_find_cycles(const struct snapshot *snapshot)
{
    thread_rows cycles = {0};
    const struct thread_state *const threads = snapshot->threads.items;
    size_t *const reached_by = xzalloc(snapshot->threads.count, sizeof *reached_by);
    for (size_t walk = 1; walk <= snapshot->threads.count; walk++) {
        const struct thread_state *thread = &threads[walk - 1];
        for (; thread && !reached_by[thread - threads];
             thread = thread_mutex_holder(snapshot, thread))
            reached_by[thread - threads] = walk;
        if (thread && reached_by[thread - threads] == walk)
            vec_push(&cycles, thread);
    }
    free(reached_by);
    return cycles;
}

static void check_process(process_warnings *list, const struct rule_input *input)
{
    thread_rows cycles = deadlock_find_cycles(input->snapshot);
    VEC_EACH (first, &cycles)
        vec_push(list, (struct process_warning){WARNING_DEADLOCK, 1, NULL,
                                                describe_cycle(input->snapshot, *first)});
    vec_free(&cycles);
}

const struct rule deadlock_rule = {.check_process = check_process};
