#include "model/query/producers.h"

#include <math.h>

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

static bool rests(const struct stack_sample *sample, const void *thread)
{
    return sample->state == SAMPLE_BLOCKED &&
           thread_wait_purpose(thread, sample->stack) != PURPOSE_ANSWER;
}

static bool rests_without_sleep(const struct stack_sample *sample, const void *thread)
{
    return rests(sample, thread) && stack_wait(sample->stack)->type != WAIT_ON_SLEEP;
}

/*
 * Whether the waker hardly ever rests during the task's waits, given that it is busy for `ns` in
 * all. This counts its rests, since only blocked threads are sampled at the very same times.
 */
static bool is_busy_meanwhile(const struct wait_place *place, const struct thread_time *waker,
                              sample_filter *is_rest, uint64_t ns)
{
    struct sampled_times times =
        times_of_samples(place->survey->window, place->owner, is_handoff_in, place->time->task);
    const double by_chance = 1 - (double)ns / (double)MAX(waker->all_ns, 1);
    const double error = sqrt(by_chance * (1 - by_chance) / (double)MAX(times.periods.count, 1));
    const double share = share_of_times(&times, waker, is_rest, waker);
    vec_free(&times.periods);
    return times.ns && share < MIN(by_chance / 3, by_chance - 2.5 * error);
}

static bool is_sleep(const struct wait *wait)
{
    return wait->type == WAIT_ON_SLEEP;
}

static bool is_woken_by_thread(const struct wait *wait)
{
    return has_waker(wait) && wait->outcome == OUTCOME_WOKEN;
}

/* The two ends of a socket pair look alike, so only the marks tell which one calls. */
static bool calls_through_socket(const struct wait_place *place, const struct wait *wait)
{
    return wait->type == WAIT_ON_PIPE && wait->object &&
           strcmp(wait->object, WAIT_OBJECT_SOCKET) == 0 && is_marked_as_job(place);
}

/* If the thread waits for its work elsewhere, a task that both works and waits makes calls. */
static bool makes_calls(const struct wait_place *place)
{
    const struct process *const process = place->owner->process;
    uint64_t resting_ns = 0;
    if (!also_works(process, place->time->task))
        return false;
    MAP_EACH (const struct task_time, other, &place->owner->tasks)
        if (!also_works(process, other->task))
            resting_ns += task_time_waits_ns(other, PURPOSE_WORK);
    return resting_ns > place->owner->all_ns / 10;
}

/* A thread that waits far longer for the other is its caller, and so does not hold it up. */
static bool waits_longer_for(const struct thread_time *thread, const struct thread_time *producer,
                             uint64_t ns)
{
    MAP_EACH (const struct task_time, time, &thread->tasks)
        if (time->producer == producer && task_time_waits_ns(time, PURPOSE_ANSWER) > 2 * ns)
            return true;
    return false;
}

/* A load generator that sleeps between its requests is not what keeps a server waiting. */
static bool is_pausing_client(const struct wait_place *place, const struct thread_time *waker)
{
    const struct path *const task = place->time->task;
    return waker->may_be_driver && task && !task->key.parent &&
           !also_works(place->owner->process, task) && waker->sleep_ns > busy_ns(waker) / 2;
}

/* How often the thread's largest task has ended, or the task around it that does so least. */
static uint64_t count_rounds(const struct thread_time *thread)
{
    const struct task_time *largest = NULL;
    MAP_EACH (const struct task_time, time, &thread->tasks)
        largest = time->task && (!largest || time->all_ns > largest->all_ns) ? time : largest;
    uint64_t rounds = 0;
    for (const struct path *task = largest ? largest->task : NULL; task; task = task->key.parent)
        rounds = ended_in_life(thread->process, task).count > 1
                     ? ended_in_life(thread->process, task).count
                     : rounds;
    return rounds;
}

/* A busy thread that hands a nearly idle one a job only now and then is not working on those. */
static bool is_seldom_fed(const struct thread_time *owner, const struct thread_time *waker)
{
    if (thread_is_main(owner->process, owner->thread) || !thread_hardly_works(owner))
        return false;
    const uint64_t rounds = count_rounds(owner);
    return rounds && rounds < count_rounds(waker) / 3;
}

/* A waker that rests at other times holds the task up all the same, as a future's worker does. */
static bool holds_up(const struct wait_place *place, const struct wait *wait,
                     const struct thread_time *waker, uint64_t waited_ns)
{
    const struct path *const task = place->time->task;
    const uint64_t needed_ns = waited_ns / 7 * 6;
    if (thread_is_saturated(waker) ||
        (busy_ns(waker) >= needed_ns && is_busy_meanwhile(place, waker, rests, busy_ns(waker))))
        return true;
    const uint64_t serving_ns = MIN(busy_ns(waker) + waker->sleep_ns, waker->all_ns);
    const bool is_call =
        (waker->woken_ns > waker->all_ns / 10 && makes_calls(place)) ||
        ((waker->woken_ns || (task && task->key.parent)) && calls_through_socket(place, wait));
    return is_call && serving_ns >= needed_ns &&
           (serving_ns > waker->all_ns / 7 * 6 ||
            is_busy_meanwhile(place, waker, rests_without_sleep, serving_ns));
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
        if (is_pausing_client(place, *waker) || !holds_up(place, wait, *waker, all_ns) ||
            waits_longer_for(*waker, place->owner, all_ns))
            continue;
        fed_ns += each->ns;
        if (each->ns > most_ns) {
            most_ns = each->ns;
            producer = *waker;
        }
    }
    const bool is_fed = fed_ns > ended_ns / 5 * 3 && ended_ns > all_ns / 8;
    return is_fed && producer && makes_progress(place->owner) &&
                   !is_seldom_fed(place->owner, producer)
               ? producer
               : NULL;
}

static void set_answers(struct thread_time *owner, struct task_time *time, wait_filter *selects)
{
    VEC_EACH (each, &time->waits) {
        if (selects(&each->wait) && each->purpose != PURPOSE_ANSWER) {
            each->purpose = PURPOSE_ANSWER;
            owner->free_ns -= each->ns;
        }
    }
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
            if (!time->producer)
                continue;
            has_found = true;
            set_answers(owner, time, has_waker);
            /* What a thread does for its caller is no rest, though it may be a sleep. */
            struct thread_time *const producer =
                MAP_FIND(struct thread_time, &survey->threads, time->producer->thread);
            if (busy_ns(producer) < task_time_waits_ns(time, PURPOSE_ANSWER) / 2)
                MAP_EACH (struct task_time, part, &producer->tasks)
                    set_answers(producer, part, is_sleep);
        }
    }
    return has_found;
}

void producers_find(struct wait_survey *survey)
{
    struct map index = {0};
    index_threads(survey, &index);
    MAP_EACH (struct thread_time, each, &survey->threads) {
        each->sleep_ns = thread_waits_ns(each, is_sleep);
        each->woken_ns = thread_waits_ns(each, is_woken_by_thread);
    }
    for (int stage = 0; stage < MAX_STAGES; stage++)
        if (!follow_handoffs(survey, &index))
            break;
    map_free(&index);
}
