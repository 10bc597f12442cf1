#include "model/query/producers.h"

#include "model/query/meanwhile.h"
#include "model/query/wait_place.h"

/* A wait for a handoff is followed through this many stages of a pipeline. */
enum { MAX_STAGES = 4 };

/* With a process, the id is a tid. Without, it is a PID, which stands for its busiest thread. */
struct waker_key {
    const struct process *process;
    int64_t id;
};

static uint64_t busy_ns(const struct thread_time *thread)
{
    return amount_subtract(thread->all_ns, thread->free_ns);
}

static void index_threads(const struct wait_survey *survey, struct map *index)
{
    MAP_EACH (const struct thread_time, each, &survey->threads) {
        if (!each->is_sampled)
            continue;
        const struct waker_key by_tid = {each->process, each->thread->state.tid};
        const struct waker_key by_pid = {NULL, each->process->identity.pid};
        *MAP_GET(const struct thread_time *, index, by_tid) = each;
        const struct thread_time **const busiest =
            MAP_GET(const struct thread_time *, index, by_pid);
        if (!*busiest || busy_ns(each) > busy_ns(*busiest))
            *busiest = each;
    }
}

static bool has_waker(const struct wait *wait)
{
    return wait_is_for_handoff(wait) || (wait->type == WAIT_ON_CHILD && wait->detail);
}

/* A thread that is woken and gets nothing done has only had a signal, or a broadcast for others. */
static bool makes_progress(const struct thread_time *owner)
{
    MAP_EACH (const struct task_time, time, &owner->tasks) {
        if (time->working_ns || ended_in_life(owner->process, time->task).count)
            return true;
        VEC_EACH (each, &time->waits)
            if (!has_waker(&each->wait))
                return true;
    }
    return false;
}

static bool is_handoff_in(const struct stack_sample *sample, const void *task)
{
    return sample->state == SAMPLE_BLOCKED && sample->stack->task == task &&
           has_waker(stack_wait(sample->stack));
}

static bool is_busy(const struct stack_sample *sample, const void *thread)
{
    return sample->state != SAMPLE_BLOCKED ||
           thread_wait_purpose(thread, sample->stack) == PURPOSE_ANSWER;
}

/* A waker that rests at other times holds the task up all the same, as a future's worker does. */
static bool is_busy_meanwhile(const struct wait_place *place, const struct thread_time *waker,
                              uint64_t waited_ns)
{
    if (busy_ns(waker) < waited_ns / 7 * 6)
        return false;
    struct sampled_times times =
        times_of_samples(place->survey->window, place->owner, is_handoff_in, place->time->task);
    const bool is_found = share_of_times(&times, waker, is_busy, waker) > 6.0 / 7;
    vec_free(&times.periods);
    return is_found;
}

/* The busy thread that ends most of a task's waits for a handoff, or null. */
static const struct thread_time *find_producer(const struct wait_place *place,
                                               const struct map *index)
{
    const struct thread_time *producer = NULL;
    uint64_t all_ns = 0, ended_ns = 0, fed_ns = 0, most_ns = 0;
    VEC_EACH (each, &place->time->waits)
        all_ns += has_waker(&each->wait) ? each->ns : 0;
    VEC_EACH (each, &place->time->waits) {
        const struct wait *const wait = &each->wait;
        if (!has_waker(wait))
            continue;
        const bool names_waker = wait->type == WAIT_ON_JOIN || wait->detail;
        if (names_waker ? !recurs(place, wait) : wait->outcome != OUTCOME_WOKEN)
            continue;
        ended_ns += each->ns;
        const struct waker_key key = {wait->detail ? NULL : place->owner->process, wait->id};
        const struct thread_time *const *const waker =
            wait->id ? MAP_FIND(const struct thread_time *, index, key) : NULL;
        /* A process that waits for its parent is a worker that waits for a job. */
        if (!waker || *waker == place->owner ||
            (wait->detail && wait->id == place->owner->process->identity.ppid))
            continue;
        if (!thread_is_saturated(*waker) && !is_busy_meanwhile(place, *waker, all_ns))
            continue;
        fed_ns += each->ns;
        if (each->ns > most_ns) {
            most_ns = each->ns;
            producer = *waker;
        }
    }
    const bool is_fed = fed_ns > ended_ns / 5 * 3 && ended_ns > all_ns / 4;
    return is_fed && makes_progress(place->owner) ? producer : NULL;
}

/* Returns whether any task gained a producer. Its thread may then be saturated in its turn. */
static bool follow_handoffs(struct wait_survey *survey, const struct map *index)
{
    bool has_found = false;
    MAP_EACH (struct thread_time, owner, &survey->threads) {
        MAP_EACH (struct task_time, time, &owner->tasks) {
            if (time->producer || !time->waits.count || time->takes_marked_lock ||
                wait_survey_mark(survey, time->task, owner->thread) == IDLE_MARKED)
                continue;
            time->producer = find_producer(&(struct wait_place){survey, owner, time}, index);
            has_found |= time->producer != NULL;
            VEC_EACH (each, &time->waits) {
                if (time->producer && has_waker(&each->wait) && each->purpose != PURPOSE_ANSWER) {
                    each->purpose = PURPOSE_ANSWER;
                    owner->free_ns -= each->ns;
                }
            }
        }
    }
    return has_found;
}

void producers_find(struct wait_survey *survey)
{
    struct map index = {0};
    index_threads(survey, &index);
    for (int stage = 0; stage < MAX_STAGES; stage++)
        if (!follow_handoffs(survey, &index))
            break;
    map_free(&index);
}
