/*
 * Tells waiting for work from waiting for an answer. The object of a wait often decides: a listener
 * brings work, and a file gives an answer. The rest depends on whether the wait keeps ending, who
 * ends it, and whether it comes in the middle of some work.
 */
#include "model/data/pseudo.h"
#include "model/query/waits.h"
#include "util/text.h"

/* A wait for a handoff is followed through this many stages of a pipeline. */
enum { MAX_STAGES = 4 };

/* Where a wait happened. */
struct wait_place {
    const struct wait_survey *survey;
    const struct thread_time *owner;
    const struct task_time *time;
};

/* The instances of a task that have ever ended. */
static struct totals ended_in_life(const struct process *process, const struct path *task)
{
    const struct path_stats *const stats =
        task ? MAP_FIND(struct path_stats, &process->all_threads->tasks, task) : NULL;
    return stats ? stats->life.totals : (struct totals){0};
}

/* Whether the wait keeps ending. Where the sampler cannot tell, an ended instance shows it. */
static bool recurs(const struct wait_place *place, const struct wait *wait)
{
    return wait->outcome == OUTCOME_WOKEN ||
           (wait->outcome == OUTCOME_UNKNOWN &&
            ended_in_life(place->owner->process, place->time->task).count);
}

/* Whether the task is a step of another that begins and ends, or usually does more than wait. */
static bool is_part_of_work(const struct wait_place *place)
{
    const struct process *const process = place->owner->process;
    const struct path *const task = place->time->task;
    if (!task || strcasestr(task->key.name, "idle"))
        return false;
    const struct totals own = ended_in_life(process, task);
    const struct split split = totals_split(&own);
    return place->time->holds_lock || task->key.link ||
           ended_in_life(process, task->key.parent).count || split.cpu_ns > split.blocked_ns;
}

static bool is_request_source(const struct wait *wait)
{
    return !wait->is_output && (wait->type == WAIT_ON_CLIENT || wait->type == WAIT_ON_LISTENER ||
                                wait->type == WAIT_ON_EVENTS);
}

static bool is_for_queue(const struct wait *wait)
{
    return wait->type == WAIT_ON_CONDITION || (wait->type == WAIT_ON_PIPE && !wait->is_output);
}

/* Whether the thread often waits for requests. If so, it does not sleep to pace itself. */
static bool takes_requests(const struct thread_time *owner, bool counts_queues_in_tasks)
{
    uint64_t ns = 0;
    MAP_EACH (const struct task_time, time, &owner->tasks)
        VEC_EACH (each, &time->waits)
            if (each->wait.outcome == OUTCOME_WOKEN &&
                (is_request_source(&each->wait) ||
                 (is_for_queue(&each->wait) && (counts_queues_in_tasks || !time->task))))
                ns += each->ns;
    return ns > owner->all_ns / 20;
}

/* Outside tasks, the names of its callers are all that tells a retry from a timer. */
static bool is_called_to_retry(const struct path *stack)
{
    for (; stack; stack = stack->key.parent)
        if (strcasestr(stack->key.name, "retry") || strcasestr(stack->key.name, "backoff") ||
            strcasestr(stack->key.name, "back_off"))
            return true;
    return false;
}

/* A thread's first function has its loop, so a sleep there comes between rounds of work. */
static bool is_thread_start(const struct path *function)
{
    const struct path *const caller = function->key.parent;
    return !caller || strcmp(caller->key.name, "start_thread") == 0 ||
           strncmp(caller->key.name, "__libc_start_", strlen("__libc_start_")) == 0;
}

static bool is_called_by_thread_start(const struct path *stack)
{
    while (stack && path_is_facet(stack) && location_is_libc(stack->key.domain))
        stack = stack->key.parent;
    return stack && path_is_facet(stack) && is_thread_start(stack);
}

/* A sleep until a deadline takes what is left of a period, as between frames. */
static bool sleeps_until_deadline(const struct path *stack)
{
    for (; stack && path_is_facet(stack); stack = stack->key.parent)
        if (strstr(stack->key.name, "sleep_until"))
            return true;
    return false;
}

/* A server that sleeps in its handlers may never get to wait for a request, so names must tell. */
static bool is_called_to_serve(const struct path *stack)
{
    for (; stack && !stack->task && !is_thread_start(stack); stack = stack->key.parent) {
        const char *const name = stack->key.name;
        const bool is_loop = strcasestr(name, "requests") || strcasestr(name, "loop") ||
                             strcasestr(name, "wait") || strcasestr(name, "poll") ||
                             strcasestr(name, "thread");
        if ((strcasestr(name, "request") || strcasestr(name, "query")) && !is_loop)
            return true;
    }
    return false;
}

/* A thread that polls for jobs also sleeps often in one task, but then runs the job in another. */
static bool sleeps_often_in_each_instance(const struct wait_place *place, const struct wait *wait)
{
    const struct path *const task = place->time->task;
    const struct totals ended = ended_in_life(place->owner->process, task);
    const double sleep_ns = 1e3 * wait->id;
    if (sleep_ns <= 0 || !ended.count ||
        (double)ended.sum_ns <= 2.5 * sleep_ns * (double)ended.count)
        return false;
    MAP_EACH (const struct task_time, other, &place->owner->tasks)
        if (other->task && other->task != task && !other->task->key.parent)
            return false;
    return true;
}

/* A periodic thread sleeps between its rounds of work, and a delay comes in the middle of one. */
static bool sleep_is_delay(const struct wait_place *place, const struct observed_wait *seen,
                           bool thread_takes_requests)
{
    const struct task_time *const time = place->time;
    if (thread_takes_requests || is_called_to_retry(seen->stack ? seen->stack : time->task) ||
        is_called_to_serve(seen->stack))
        return true;
    if (sleeps_until_deadline(seen->stack))
        return false;
    const struct totals ended = ended_in_life(place->owner->process, time->task);
    const bool also_works =
        totals_split(&ended).cpu_ns > ended.sum_ns / 20 && time->working_ns > time->all_ns / 50;
    const bool is_pause = !time->holds_lock && time->task && !time->task->key.link &&
                          is_called_by_thread_start(seen->stack);
    return (is_part_of_work(place) && !is_pause) || also_works ||
           sleeps_often_in_each_instance(place, &seen->wait);
}

/* A thread that reads the output of one lasting child is no different from one that listens. */
static bool has_lasting_child(const struct task_time *time)
{
    VEC_EACH (each, &time->waits)
        if (each->wait.type == WAIT_ON_CHILD && each->wait.id)
            return true;
    return false;
}

static bool child_gives_answer(const struct wait_place *place, const struct wait *wait)
{
    /* This is how a script sleeps between its rounds. */
    if (wait->object && strcmp(wait->object, "sleep") == 0 &&
        glob_matches("*sh", place->owner->process->identity.name))
        return false;
    if (!recurs(place, wait))
        return place->time->task && wait->object && !wait->detail;
    return place->time->task || !wait->detail || !has_lasting_child(place->time);
}

static bool is_for_answer(const struct wait_place *place, const struct observed_wait *seen,
                          bool thread_takes_requests)
{
    const struct wait *const wait = &seen->wait;
    if (wait->is_output || wait_is_for_lock(wait) || wait->type == WAIT_ON_FILE)
        return true;
    if (wait->type == WAIT_ON_PEER)
        return recurs(place, wait) ||
               (wait->outcome != OUTCOME_TIMED_OUT && is_part_of_work(place));
    if (wait->type == WAIT_ON_CHILD)
        return child_gives_answer(place, wait);
    return wait->type == WAIT_ON_SLEEP && sleep_is_delay(place, seen, thread_takes_requests);
}

/* What can be told from one thread alone. */
static enum wait_purpose purpose_of(const struct wait_place *place,
                                    const struct observed_wait *seen, bool thread_takes_requests)
{
    const struct wait *const wait = &seen->wait;
    if (is_for_answer(place, seen, thread_takes_requests))
        return PURPOSE_ANSWER;
    if (is_request_source(wait))
        return PURPOSE_WORK;
    if (wait->type == WAIT_ON_UNKNOWN || is_part_of_work(place))
        return PURPOSE_UNCLEAR;
    const bool may_be_answered = wait->type == WAIT_ON_SOCKET || wait->type == WAIT_ON_BARRIER ||
                                 wait->type == WAIT_ON_JOIN ||
                                 (wait_is_for_handoff(wait) && place->owner->may_have_producer);
    return may_be_answered && recurs(place, wait) ? PURPOSE_UNCLEAR : PURPOSE_WORK;
}

static void classify_thread(const struct wait_survey *survey, struct thread_time *owner)
{
    /* A condition inside a task may be a part of the work that a sleep outside it only paces. */
    const bool is_paced_in_tasks = takes_requests(owner, true);
    const bool is_paced_outside = takes_requests(owner, false);
    MAP_EACH (struct task_time, time, &owner->tasks) {
        if (!time->waits.count)
            continue;
        const struct wait_place place = {survey, owner, time};
        const enum idle_mark mark = wait_survey_mark(survey, time->task, owner->thread);
        VEC_EACH (each, &time->waits) {
            each->purpose =
                mark == IDLE_MARKED ? PURPOSE_WORK
                : mark == IDLE_MARKED_NOT
                    ? PURPOSE_ANSWER
                    : purpose_of(&place, each, time->task ? is_paced_in_tasks : is_paced_outside);
            owner->free_ns += each->purpose == PURPOSE_ANSWER ? 0 : each->ns;
        }
    }
    MAP_EACH (const struct task_time, time, &owner->tasks)
        owner->free_ns += time->unseen_ns;
}

/* With a process, the id is a tid. Without, it is a PID, which stands for its busiest thread. */
struct waker_key {
    const struct process *process;
    int64_t id;
};

static void index_saturated_threads(const struct wait_survey *survey, struct map *index)
{
    MAP_EACH (const struct thread_time, each, &survey->threads) {
        if (!thread_is_saturated(each))
            continue;
        const struct waker_key by_tid = {each->process, each->thread->state.tid};
        const struct waker_key by_pid = {NULL, each->process->identity.pid};
        *MAP_GET(const struct thread_time *, index, by_tid) = each;
        const struct thread_time **const busiest =
            MAP_GET(const struct thread_time *, index, by_pid);
        if (!*busiest || each->all_ns > (*busiest)->all_ns)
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

/* The saturated thread that ends most of a task's waits for a handoff, or null. */
static const struct thread_time *find_producer(const struct wait_place *place,
                                               const struct map *index)
{
    const struct thread_time *producer = NULL;
    uint64_t all_ns = 0, ended_ns = 0, fed_ns = 0, most_ns = 0;
    VEC_EACH (each, &place->time->waits) {
        const struct wait *const wait = &each->wait;
        if (!has_waker(wait))
            continue;
        all_ns += each->ns;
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
static bool follow_handoffs(struct wait_survey *survey)
{
    struct map index = {0};
    bool has_found = false;
    index_saturated_threads(survey, &index);
    MAP_EACH (struct thread_time, owner, &survey->threads) {
        MAP_EACH (struct task_time, time, &owner->tasks) {
            if (time->producer || !time->waits.count ||
                wait_survey_mark(survey, time->task, owner->thread) == IDLE_MARKED)
                continue;
            time->producer = find_producer(&(struct wait_place){survey, owner, time}, &index);
            has_found |= time->producer != NULL;
            VEC_EACH (each, &time->waits) {
                if (time->producer && has_waker(&each->wait) && each->purpose != PURPOSE_ANSWER) {
                    each->purpose = PURPOSE_ANSWER;
                    owner->free_ns -= each->ns;
                }
            }
        }
    }
    map_free(&index);
    return has_found;
}

static void find_lock_holders(struct wait_survey *survey)
{
    struct map titles = {0};
    MAP_EACH (const struct thread_time, owner, &survey->threads)
        MAP_EACH (const struct task_time, time, &owner->tasks)
            VEC_EACH (each, &time->waits)
                if (wait_has_holder(&each->wait) && each->wait.detail)
                    *(uint64_t *)map_get(&titles, each->wait.detail, strlen(each->wait.detail),
                                         sizeof each->ns) += each->ns;
    if (!map_count(&titles))
        return;
    MAP_EACH (const struct thread_time, owner, &survey->threads) {
        MAP_EACH (struct task_time, time, &owner->tasks) {
            const char *const title = time->task && time->waits.count ? time->task->title : "";
            const uint64_t *const waited_ns = map_find(&titles, title, strlen(title));
            time->holds_lock = waited_ns && *waited_ns > time->all_ns / 10;
        }
    }
    map_free(&titles);
}

static void summarize_thread(struct thread_time *owner)
{
    uint64_t most_ns = 0;
    MAP_EACH (const struct task_time, time, &owner->tasks) {
        const uint64_t ns = amount_subtract(time->all_ns, task_time_waits_ns(time, PURPOSE_WORK));
        if (!owner->main_time || ns > most_ns) {
            owner->main_time = time;
            most_ns = ns;
        }
        if (!owner->upstream && task_time_waits_ns(time, PURPOSE_ANSWER) > owner->all_ns / 7)
            owner->upstream = time->producer;
    }
}

void wait_survey_classify(struct wait_survey *survey)
{
    find_lock_holders(survey);
    MAP_EACH (struct thread_time, owner, &survey->threads)
        classify_thread(survey, owner);
    for (int stage = 0; stage < MAX_STAGES; stage++)
        if (!follow_handoffs(survey))
            break;
    MAP_EACH (struct thread_time, owner, &survey->threads)
        summarize_thread(owner);
}
