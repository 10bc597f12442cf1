#include "reader/sampler/processes.h"

#include <errno.h>

#include "reader/decode/jit.h"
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
};

struct thread {
    struct sampled_thread sampled;
    int64_t listed_ns, next_try_ns;
};

static void drop_thread(struct processes *all, struct process *process, struct thread *thread)
{
    all->ring_bytes -= thread->sampled.ring.size;
    thread_free(&thread->sampled);
    map_remove(&process->threads, thread);
}

void processes_stop(struct processes *all, struct process *process)
{
    for (struct thread *thread; (thread = map_first(&process->threads));)
        drop_thread(all, process, thread);
    process->is_perf_refused = false;
    process->listed_ns = 0;
}

/* Takes the ring of the thread that has slept the longest, if that is long. */
static bool reclaim_ring(struct processes *all)
{
    struct sampled_thread *idlest = NULL;
    int64_t since_ns = all->sampling.now_ns - IDLE_NS;
    MAP_EACH (struct process, process, &all->by_segment)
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
    all->ring_bytes -= idlest->ring.size;
    perf_close(&idlest->ring);
    thread_restart(idlest);
    return true;
}

static enum perf_outcome open_ring(struct processes *all, struct sampled_thread *thread)
{
    const size_t share =
        amount_subtract(RING_BUDGET_BYTES, all->ring_bytes) / (all->users.count + 2);
    size_t size = PERF_MOST_BYTES;
    while (size > share && size > PERF_LEAST_BYTES)
        size /= 2;

    errno = ENOMEM;
    const enum perf_outcome outcome =
        all->ring_bytes < MOST_RING_BYTES
            ? perf_open(&thread->ring, thread->outer_tid, all->sampling.period_ns, size)
            : PERF_NO_MEMORY;
    if (outcome == PERF_OPENED) {
        all->ring_bytes += thread->ring.size;
        thread_restart(thread);
    }
    return outcome;
}

/* Where there is not memory for all, a thread that is seen to run takes it from one that sleeps. */
static void seek_ring(struct processes *all, struct process *process, struct thread *thread)
{
    struct sampling *const sampling = &all->sampling;
    if (process->is_perf_refused || sampling->now_ns < thread->next_try_ns)
        return;
    const bool runs = thread->sampled.doing == DOING_RUNNING;
    enum perf_outcome outcome = open_ring(all, &thread->sampled);
    if (outcome == PERF_NO_MEMORY && runs && reclaim_ring(all))
        outcome = open_ring(all, &thread->sampled);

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

static void list_threads(struct processes *all, struct process *process)
{
    struct segment *const segment = process->sampled.segment;
    const int64_t now_ns = all->sampling.now_ns;
    struct map outer_tids = {0};
    tasks_list_threads(segment, &all->users);
    VEC_EACH (user, &all->users) {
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
            seek_ring(all, process, thread);
    }
    map_free(&outer_tids);
}

/* Code that is unloaded keeps its name until other code takes its place. */
static void take_code(void *generated, const struct jit_code *code)
{
    if (code->name)
        generated_add(generated, code->address, code->size, code->name, code->time_ns);
}

void processes_sample(struct processes *all, struct process *process, bool is_for_update)
{
    struct sampling *const sampling = &all->sampling;
    const struct lineage *const lineage = &process->sampled.segment->lineage;
    const int64_t now_ns = sampling->now_ns = timebase_now();
    sampling->monotonic_shift_ns =
        now_ns - clock_read_ns(CLOCK_MONOTONIC) + all->monotonic_offset_ns;
    sampling->refusals.has_hidden_process |= lineage->alive && !lineage->pid;

    struct generated *const generated = &process->sampled.space.generated;
    if (jit_read(process->sampled.segment, &process->jit_cursor, take_code, generated))
        generated->has_lost = true;

    const int64_t list_gap_ns =
        sampling->period_ns * (int64_t)MIN(map_count(&process->threads) / THREADS_LISTED_A_TICK,
                                           MOST_TICKS_BETWEEN_LISTS);
    if (is_for_update || now_ns - process->listed_ns > list_gap_ns)
        process->listed_ns = now_ns;
    if (process->listed_ns == now_ns && lineage->alive && lineage->pid) {
        list_threads(all, process);
        space_refresh(&process->sampled.space, now_ns, MAPS_AGE_NS);
    }

    for (struct thread *thread = map_first(&process->threads), *next; thread; thread = next) {
        struct sampled_thread *const sampled = &thread->sampled;
        next = map_next(thread);
        if (thread->listed_ns != process->listed_ns) {
            /* The ring of a thread that has ended still holds its last samples. */
            if (sampled->ring.page)
                thread_sample(sampled);
            drop_thread(all, process, thread);
        } else if (is_for_update || now_ns >= sampled->next_visit_ns) {
            thread_sample(sampled);
            if (!sampled->ring.page && sampled->doing == DOING_RUNNING)
                seek_ring(all, process, thread);
        }
    }
}

struct process *processes_get(struct processes *all, struct segment *segment)
{
    struct process *const process = MAP_GET(struct process, &all->by_segment, segment);
    if (process->sampled.segment)
        return process;
    const pid_t pid = segment->lineage.pid;
    const pid_t inner_pid = segment->is_foreign && pid ? procfs_inner_id(pid, pid) : pid;
    process->sampled = (struct sampled_process){&all->sampling, segment,
                                                .space = {.pid = pid, .inner_pid = inner_pid}};
    if (all->sampling.period_ns)
        processes_sample(all, process, true);
    return process;
}

void processes_remove(struct processes *all, struct process *process)
{
    processes_stop(all, process);
    space_free(&process->sampled.space);
    map_free(&process->sampled.sums);
    map_remove(&all->by_segment, process);
}

bool process_awaits_first_stack(const struct process *process)
{
    MAP_EACH (const struct thread, thread, &process->threads)
        if (thread->sampled.ring.page && !thread->sampled.newest &&
            thread->sampled.doing != DOING_ENDED)
            return true;
    return false;
}

void process_add_samples(struct process *process, struct update *update)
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
