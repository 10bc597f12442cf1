#include "reader/sampler/sampler.h"

#include <errno.h>

#include "reader/sampler/thread.h"
#include "segment/ticks.h"

enum {
    /* Rings are sized to share what an ordinary user may lock. Root may take more, up to a limit.
     */
    RING_BUDGET_BYTES = 8 << 20,
    MOST_RING_BYTES = 64 << 20,
    IDLE_NS = 1000 * NS_PER_MS,
    MAPS_AGE_NS = 1000 * NS_PER_MS,
    /* Listing more threads than this takes place only at every few ticks. */
    THREADS_LISTED_A_TICK = 32,
    MOST_TICKS_BETWEEN_LISTS = 16,
    FIRST_STACKS_NS = 250 * NS_PER_MS,
};

struct thread {
    struct sampled_thread sampled;
    int64_t listed_ns, next_try_ns;
};

struct process {
    struct sampled_process sampled;
    struct map threads; /* struct thread, by serial */
    int64_t listed_ns;
    bool is_perf_refused;
};

struct sampler {
    struct sampling sampling;
    struct map processes; /* struct process, by segment */
    slot_users users;
    size_t ring_bytes;
    int64_t started_ns, due_ns;
    struct refusals explained;
    char *refusal;
    problem_list told;
};

struct sampler *sampler_create(struct catalog *catalog)
{
    struct sampler *const sampler = xzalloc(1, sizeof *sampler);
    sampler->sampling.stacks.catalog = catalog;
    sampler->due_ns = INT64_MAX;
    return sampler;
}

static void drop_thread(struct sampler *sampler, struct process *process, struct thread *thread)
{
    sampler->ring_bytes -= thread->sampled.ring.size;
    thread_free(&thread->sampled);
    map_remove(&process->threads, thread);
}

static void stop_process(struct sampler *sampler, struct process *process)
{
    for (struct thread *thread; (thread = map_first(&process->threads));)
        drop_thread(sampler, process, thread);
    process->is_perf_refused = false;
    process->listed_ns = 0;
}

/* Takes the ring of the thread that has slept the longest, if that is long. */
static bool reclaim_ring(struct sampler *sampler)
{
    struct sampled_thread *idlest = NULL;
    int64_t since_ns = sampler->sampling.now_ns - IDLE_NS;
    MAP_EACH (struct process, process, &sampler->processes)
        MAP_EACH (struct thread, thread, &process->threads) {
            struct sampled_thread *const sampled = &thread->sampled;
            if (sampled->ring.page && sampled->asleep_in && sampled->asleep_since_ns < since_ns &&
                !perf_has_news(&sampled->ring)) {
                idlest = sampled;
                since_ns = sampled->asleep_since_ns;
            }
        }
    if (!idlest)
        return false;
    sampler->ring_bytes -= idlest->ring.size;
    perf_close(&idlest->ring);
    thread_restart(idlest);
    return true;
}

static enum perf_outcome open_ring(struct sampler *sampler, struct sampled_thread *thread)
{
    const size_t share =
        amount_subtract(RING_BUDGET_BYTES, sampler->ring_bytes) / (sampler->users.count + 2);
    size_t size = PERF_MOST_BYTES;
    while (size > share && size > PERF_LEAST_BYTES)
        size /= 2;

    errno = ENOMEM;
    const enum perf_outcome outcome =
        sampler->ring_bytes < MOST_RING_BYTES
            ? perf_open(&thread->ring, thread->outer_tid, sampler->sampling.period_ns, size)
            : PERF_NO_MEMORY;
    if (outcome == PERF_OPENED) {
        sampler->ring_bytes += thread->ring.size;
        thread_restart(thread);
    }
    return outcome;
}

/* Where there is not memory for all, a thread that is seen to run takes it from one that sleeps. */
static void seek_ring(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct sampling *const sampling = &sampler->sampling;
    if (process->is_perf_refused || sampling->now_ns < thread->next_try_ns)
        return;
    const bool runs = thread->sampled.doing == DOING_RUNNING;
    enum perf_outcome outcome = open_ring(sampler, &thread->sampled);
    if (outcome == PERF_NO_MEMORY && runs && reclaim_ring(sampler))
        outcome = open_ring(sampler, &thread->sampled);

    const pid_t pid = process->sampled.space.pid;
    if (outcome == PERF_NO_MEMORY && runs) {
        refusal_note(&sampling->refusals.buffers, errno, pid);
        thread->next_try_ns = sampling->now_ns + IDLE_NS;
    } else if (outcome == PERF_REFUSED && errno != ESRCH) {
        /* The kernel also refuses a thread that is in the middle of ending. */
        const int cause = errno;
        process->is_perf_refused = wait_read(pid, thread->sampled.outer_tid).state != WAIT_GONE;
        if (process->is_perf_refused)
            refusal_note(&sampling->refusals.perf, cause, pid);
    }
}

/* `outer_tids` is filled on first use, since that reads a file for each thread. */
static pid_t outer_tid_of(const struct segment *segment, pid_t inner, struct map *outer_tids)
{
    if (!segment->is_foreign)
        return inner;
    pids tids = map_count(outer_tids) ? (pids){0} : procfs_list(segment->lineage.pid);
    VEC_EACH (tid, &tids) {
        const pid_t own = procfs_inner_id(segment->lineage.pid, *tid);
        *MAP_GET(pid_t, outer_tids, own) = *tid;
    }
    vec_free(&tids);
    return *MAP_GET(pid_t, outer_tids, inner);
}

/* A segment is not trusted, and could name a thread of another process. */
static bool is_thread_of(pid_t pid, pid_t tid)
{
    struct task_status status;
    return tid > 0 && procfs_status(pid, tid, &status);
}

static void list_threads(struct sampler *sampler, struct process *process)
{
    struct segment *const segment = process->sampled.segment;
    const int64_t now_ns = sampler->sampling.now_ns;
    struct map outer_tids = {0};
    tasks_list_threads(segment, &sampler->users);
    VEC_EACH (user, &sampler->users) {
        struct thread *const thread = MAP_GET(struct thread, &process->threads, user->serial);
        struct sampled_thread *const sampled = &thread->sampled;
        const bool is_new = !thread->listed_ns;
        thread->listed_ns = now_ns;
        if (is_new) {
            *sampled =
                (struct sampled_thread){&process->sampled, *user,
                                        .outer_tid = outer_tid_of(segment, user->tid, &outer_tids)};
            thread_restart(sampled);
            if (!is_thread_of(segment->lineage.pid, sampled->outer_tid))
                sampled->doing = DOING_ENDED;
        }
        if (is_new && sampled->doing != DOING_ENDED)
            seek_ring(sampler, process, thread);
    }
    map_free(&outer_tids);
}

/* Between updates it leaves out what can wait, which keeps many idle threads cheap. */
static void sample_process(struct sampler *sampler, struct process *process, bool is_for_update)
{
    struct sampling *const sampling = &sampler->sampling;
    const struct lineage *const lineage = segment_lineage(process->sampled.segment);
    const int64_t now_ns = sampling->now_ns = timebase_now();
    sampling->monotonic_shift_ns = now_ns - clock_read_ns(CLOCK_MONOTONIC);
    sampling->refusals.has_hidden_process |= lineage->alive && !lineage->pid;

    const int64_t list_gap_ns =
        sampling->period_ns * (int64_t)MIN(map_count(&process->threads) / THREADS_LISTED_A_TICK,
                                           MOST_TICKS_BETWEEN_LISTS);
    if (is_for_update || now_ns - process->listed_ns > list_gap_ns)
        process->listed_ns = now_ns;
    if (process->listed_ns == now_ns && lineage->alive && lineage->pid) {
        list_threads(sampler, process);
        space_refresh(&process->sampled.space, now_ns, MAPS_AGE_NS);
    }

    for (struct thread *thread = map_first(&process->threads), *next; thread; thread = next) {
        struct sampled_thread *const sampled = &thread->sampled;
        next = map_next(thread);
        if (thread->listed_ns != process->listed_ns) {
            /* The ring of a thread that has ended still holds its last samples. */
            if (sampled->ring.page)
                thread_sample(sampled);
            drop_thread(sampler, process, thread);
        } else if (is_for_update || now_ns >= sampled->next_visit_ns) {
            thread_sample(sampled);
            if (!sampled->ring.page && sampled->doing == DOING_RUNNING)
                seek_ring(sampler, process, thread);
        }
    }
}

void sampler_tick(struct sampler *sampler)
{
    const int64_t period_ns = sampler->sampling.period_ns;
    if (!period_ns)
        return;
    MAP_EACH (struct process, process, &sampler->processes)
        sample_process(sampler, process, false);
    sampler->due_ns = (timebase_now() / period_ns + 1) * period_ns;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    return sampler->due_ns;
}

void sampler_set_rate(struct sampler *sampler, unsigned hz)
{
    const int64_t period_ns = hz ? NS_PER_SECOND / MIN(hz, SAMPLER_MOST_HZ) : 0;
    if (period_ns == sampler->sampling.period_ns)
        return;
    sampler_tick(sampler);
    MAP_EACH (struct process, process, &sampler->processes)
        stop_process(sampler, process);
    sampler->sampling.period_ns = period_ns;
    sampler->started_ns = 0;
    sampler->due_ns = INT64_MAX;
    sampler_tick(sampler);
}

void sampler_add(struct sampler *sampler, struct segment *segment)
{
    struct process *const process = MAP_GET(struct process, &sampler->processes, segment);
    if (process->sampled.segment)
        return;
    const pid_t pid = segment->lineage.pid;
    const pid_t inner_pid = segment->is_foreign && pid ? procfs_inner_id(pid, pid) : pid;
    process->sampled = (struct sampled_process){&sampler->sampling, segment,
                                                .space = {.pid = pid, .inner_pid = inner_pid}};
    if (sampler->sampling.period_ns)
        sample_process(sampler, process, true);
}

static void drop_process(struct sampler *sampler, struct process *process)
{
    stop_process(sampler, process);
    space_free(&process->sampled.space);
    map_free(&process->sampled.sums);
    map_remove(&sampler->processes, process);
}

void sampler_remove(struct sampler *sampler, struct segment *segment)
{
    struct process *const process = MAP_FIND(struct process, &sampler->processes, segment);
    if (process)
        drop_process(sampler, process);
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    for (struct process *process; (process = map_first(&sampler->processes));)
        drop_process(sampler, process);
    vec_free(&sampler->users);
    free(sampler->refusal);
    problems_free(&sampler->told);
    free(sampler);
}

static bool awaits_first_stack(const struct process *process)
{
    MAP_EACH (const struct thread, thread, &process->threads)
        if (thread->sampled.ring.page && !thread->sampled.newest &&
            thread->sampled.doing != DOING_ENDED)
            return true;
    return false;
}

/* A report that takes one look has only this update, so running threads get a moment to show. */
static void await_first_stacks(struct sampler *sampler, struct process *process)
{
    while (awaits_first_stack(process) &&
           sampler->sampling.now_ns - sampler->started_ns < FIRST_STACKS_NS) {
        nanosleep(&(struct timespec){.tv_nsec = 2 * NS_PER_MS}, NULL);
        sampler_tick(sampler);
    }
}

static void add_samples(struct process *process, struct update *update)
{
    MAP_EACH (struct thread, thread, &process->threads)
        thread_settle(&thread->sampled);
    VEC_EACH (state, &update->snapshot.threads) {
        const struct thread *const thread = MAP_FIND(struct thread, &process->threads, state->id);
        if (thread && thread->sampled.doing != DOING_ENDED)
            state->stack = thread->sampled.newest;
    }
    MAP_EACH (const struct totals, totals, &process->sampled.sums) {
        const struct sum_key *const key = map_key(totals);
        const uint32_t id = (uint32_t)key->thread;
        update_add_change(update, snapshot_thread(&update->snapshot, id) ? id : EXITED_THREADS,
                          key->stack, &(struct stats){.totals = *totals, .min_ns = NO_MIN});
    }
    map_free(&process->sampled.sums);
}

static void tell(struct sampler *sampler, const struct sink *sink, enum problem_kind kind,
                 uint64_t count, const char *message)
{
    struct problem problem = {kind, count, xstrcopy(message)};
    if (problems_set(&sampler->told, &problem))
        sink_tell_problem(sink, &problem);
    free(problem.message);
}

static void tell_problems(struct sampler *sampler, const struct process *process,
                          const struct sink *sink)
{
    const struct sampling *const sampling = &sampler->sampling;
    if (memcmp(&sampler->explained, &sampling->refusals, sizeof sampler->explained) != 0) {
        if (sampler->refusal)
            tell(sampler, sink, PROBLEM_STACKS_REFUSED, 0, sampler->refusal);
        free(sampler->refusal);
        sampler->explained = sampling->refusals;
        sampler->refusal = refusals_explain(&sampling->refusals);
        tell(sampler, sink, PROBLEM_STACKS_REFUSED, 1, sampler->refusal);
    }
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->stacks.too_deep,
         "Some stacks were too deep to take whole. Their inner functions are under " STACK_CUT
         ", and their time counts in full.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->stacks.too_many,
         "There are more distinct stacks than itt-top keeps, so new ones end in " STACK_TOO_MANY
         ". Sample fewer processes, or for a shorter time.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->overflows,
         "Some samples were lost because itt-top was late to take them, so stacks cover less time "
         "than passed. Give --stacks a lower rate, or itt-top more CPU.");
    if (process->sampled.space.generated.is_full)
        tell(sampler, sink, PROBLEM_STACKS_CUT, 1,
             "A process has more names of generated code than itt-top keeps. Its newest code shows "
             "as " STACK_GENERATED ", or by the name of what was there before.");
}

void sampler_decorate(struct sampler *sampler, struct segment *segment, struct update *update,
                      const struct sink *sink)
{
    if (segment->lineage.alive && segment->lineage.pid)
        waits_fill(segment, &update->snapshot);

    sampler_add(sampler, segment);
    struct process *const process = MAP_FIND(struct process, &sampler->processes, segment);
    if (sampler->sampling.period_ns) {
        sample_process(sampler, process, true);
        sampler->started_ns = sampler->started_ns ? sampler->started_ns : sampler->sampling.now_ns;
        await_first_stacks(sampler, process);
    }
    add_samples(process, update);
    tell_problems(sampler, process, sink);
}
