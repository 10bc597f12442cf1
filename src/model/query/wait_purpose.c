/*
 * Tells waiting for work from waiting for an answer. The object of a wait often decides: a listener
 * brings work, and a file gives an answer. The rest depends on whether the wait keeps ending, who
 * ends it, and whether it comes in the middle of some work.
 */
#include "model/data/pseudo.h"
#include "model/query/locks.h"
#include "model/query/producers.h"
#include "model/query/wait_place.h"
#include "util/text.h"

enum { MIN_ROUNDS = 10 };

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
                                wait->type == WAIT_ON_EVENTS || wait->type == WAIT_ON_FIFO);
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

/* A thread's first function has its loop, so a sleep there comes between rounds of work. */
static bool is_thread_start(const struct path *function)
{
    const struct path *const caller = function->key.parent;
    return !caller || strcmp(caller->key.name, "start_thread") == 0 ||
           text_starts_with(caller->key.name, "__libc_start_");
}

/* The function that called libc; or the task, or null, if the stack has no such function. */
static const struct path *caller_of_libc(const struct path *stack)
{
    while (stack && path_is_facet(stack) && location_is_libc(stack->key.domain))
        stack = stack->key.parent;
    return stack;
}

static bool is_called_by_thread_start(const struct path *stack)
{
    const struct path *const caller = caller_of_libc(stack);
    return caller && path_is_facet(caller) && is_thread_start(caller);
}

/* A sleep until a deadline takes what is left of a period, as between frames. */
static bool sleeps_until_deadline(const struct path *stack)
{
    for (; stack && path_is_facet(stack); stack = stack->key.parent)
        if (strstr(stack->key.name, "sleep_until"))
            return true;
    return false;
}

static bool name_has(const struct path *path, const char *word)
{
    return strcasestr(path->key.name, word) != NULL;
}

static bool is_named_as_retry(const struct path *path)
{
    for (; path && !(path_is_facet(path) && is_thread_start(path)); path = path->key.parent)
        if (name_has(path, "retry") || name_has(path, "backoff") || name_has(path, "back_off"))
            return true;
    return false;
}

/* Whether the function that sleeps was called, however indirectly, by the handler of a request. */
static bool is_beneath_handler(const struct path *stack)
{
    const struct path *path = caller_of_libc(stack);
    while (path && (path = path->key.parent) && !is_thread_start(path)) {
        const bool is_loop = name_has(path, "requests") || name_has(path, "loop") ||
                             name_has(path, "wait") || name_has(path, "poll") ||
                             name_has(path, "thread");
        if (!is_loop && (name_has(path, "request") || name_has(path, "query")))
            return true;
    }
    return false;
}

/*
 * In samples, a thread that is always delayed looks just like a timer, since it never gets to wait
 * for work. Only names can tell them apart. A program with marks would have marked its requests.
 */
static bool is_named_as_delay(const struct wait_place *place, const struct path *stack)
{
    return is_named_as_retry(stack ? stack : place->time->task) ||
           (!map_count(&place->owner->process->all_threads->tasks) && is_beneath_handler(stack));
}

/* A thread that polls for jobs sleeps in one task, and then runs the job in another. */
static bool has_other_task(const struct wait_place *place)
{
    const struct path *const task = place->time->task;
    MAP_EACH (const struct task_time, other, &place->owner->tasks)
        if (other->task && other->task != task && other->task->key.parent == task->key.parent)
            return true;
    return false;
}

static bool sleeps_often_in_each_instance(const struct wait_place *place, const struct wait *wait)
{
    const struct totals ended = ended_in_life(place->owner->process, place->time->task);
    const double sleep_ns = 1e3 * wait->id;
    return sleep_ns > 0 && ended.count &&
           (double)ended.sum_ns > 2.5 * sleep_ns * (double)ended.count;
}

static double spread_ns(const struct process *process, const struct path *task)
{
    const struct stats *const life = process_path_stats(process, task);
    return life->totals.count < MIN_ROUNDS
               ? 0
               : (double)stats_percentile_ns(life, 0.9) - (double)stats_percentile_ns(life, 0.1);
}

/* A step that takes what is left of a period varies far more than the round that it completes. */
static bool fills_period(const struct wait_place *place)
{
    const struct process *const process = place->owner->process;
    const struct path *const task = place->time->task;
    if (!task)
        return false;
    const struct totals rounds = ended_in_life(process, task->key.parent);
    return rounds.count >= MIN_ROUNDS && ended_in_life(process, task).count <= rounds.count + 1 &&
           spread_ns(process, task) > 2 * spread_ns(process, task->key.parent) +
                                          PERCENTILE_ERROR * totals_mean_ns(&rounds);
}

/* A periodic thread sleeps between its rounds of work, and a delay comes in the middle of one. */
static bool sleep_is_delay(const struct wait_place *place, const struct observed_wait *seen,
                           bool thread_takes_requests)
{
    const struct task_time *const time = place->time;
    const bool may_poll = time->task && has_other_task(place);
    if (thread_takes_requests || (!may_poll && is_named_as_delay(place, seen->stack)))
        return true;
    if (sleeps_until_deadline(seen->stack) || fills_period(place))
        return false;
    const struct totals ended = ended_in_life(place->owner->process, time->task);
    const bool computes_too =
        totals_split(&ended).cpu_ns > ended.sum_ns / 20 && time->working_ns > time->all_ns / 50;
    const bool is_pause = !time->holds_lock && time->task && !time->task->key.link &&
                          is_called_by_thread_start(seen->stack);
    return (is_part_of_work(place) && !is_pause) || computes_too ||
           (!may_poll && sleeps_often_in_each_instance(place, &seen->wait));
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
    if (wait->type == WAIT_ON_CONDITION)
        return place->time->takes_marked_lock;
    if (wait->type == WAIT_ON_FIFO)
        return recurs(place, wait) && is_marked_as_job(place);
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
    const bool serves_in_tasks = takes_requests(owner, true);
    const bool serves_outside = takes_requests(owner, false);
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
                    : purpose_of(&place, each, time->task ? serves_in_tasks : serves_outside);
            owner->free_ns += each->purpose == PURPOSE_ANSWER ? 0 : each->ns;
            owner->blocked_ns += each->ns;
        }
    }
    MAP_EACH (const struct task_time, time, &owner->tasks)
        owner->free_ns += time->unseen_ns;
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

/* A marked lock may be made of anything, such as a semaphore. */
static void find_marked_waiters(struct wait_survey *survey)
{
    struct map waiters = {0}; /* the time that each task waited */
    lock_list locks = locks_in_scope(survey->window, &(struct scope){0});
    VEC_EACH (lock, &locks)
        VEC_EACH (waiter, &lock->waiters)
            if (waiter->task && lock->holders.count && !lock_type_is_barrier(lock->type))
                *MAP_GET(uint64_t, &waiters, waiter->task->merged) += waiter->ns;
    locks_free(&locks);
    MAP_EACH (const struct thread_time, owner, &survey->threads) {
        MAP_EACH (struct task_time, time, &owner->tasks) {
            const uint64_t *const ns =
                time->task ? MAP_FIND(uint64_t, &waiters, time->task->merged) : NULL;
            time->takes_marked_lock = ns && *ns > time->all_ns / 10;
        }
    }
    map_free(&waiters);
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
    if (survey->window->session->catalog.has_kind[KIND_LOCK_WAIT])
        find_marked_waiters(survey);
    MAP_EACH (struct thread_time, owner, &survey->threads)
        classify_thread(survey, owner);
    producers_find(survey);
    MAP_EACH (struct thread_time, owner, &survey->threads)
        summarize_thread(owner);
}
