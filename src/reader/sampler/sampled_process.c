#include "reader/sampler/sampled_process.h"

#include <errno.h>

#include "reader/decode/jit.h"
#include "reader/sampler/samples.h"
#include "segment/ticks.h"

enum {
    /* Rings are sized to share what an ordinary user may lock. Root may take more, up to a limit.
     */
    RING_BUDGET_BYTES = 8 << 20,
    MAX_RING_BYTES = 64 << 20,
    IDLE_NS = 1000 * NS_PER_MS,
    MAPS_AGE_NS = 1000 * NS_PER_MS,
    /* Listing more threads than this takes place only at every few ticks. */
    THREADS_LISTED_A_TICK = 32,
    MAX_TICKS_BETWEEN_LISTS = 16,
};

struct followed_thread {
    struct sampled_thread sampled;
    int64_t listed_ns, next_try_ns;
};

static void drop_thread(struct followed_processes *all, struct followed_process *process,
                        struct followed_thread *thread)
{
    all->ring_bytes -= thread->sampled.ring.size;
    thread_free(&thread->sampled);
    map_remove(&process->threads, thread);
}

void processes_stop(struct followed_processes *all, struct followed_process *process)
{
    for (struct followed_thread *thread; (thread = map_first(&process->threads));)
        drop_thread(all, process, thread);
    process->is_perf_refused = false;
    process->listed_ns = 0;
}

static void close_ring(struct followed_processes *all, struct sampled_thread *thread)
{
    all->ring_bytes -= thread->ring.size;
    perf_close(&thread->ring);
    thread_restart(thread);
}

/* Takes the ring of the thread that has slept the longest, if that is long. */
static bool reclaim_ring(struct followed_processes *all)
{
    struct sampled_thread *idlest = NULL;
    int64_t since_ns = all->sampling.now_ns - IDLE_NS;
    MAP_EACH (struct followed_process, process, &all->by_segment)
        MAP_EACH (struct followed_thread, thread, &process->threads) {
            struct sampled_thread *const sampled = &thread->sampled;
            if (sampled->ring.page && sampled->sleep.calls && sampled->sleep.seen_ns < since_ns &&
                !perf_has_news(&sampled->ring)) {
                idlest = sampled;
                since_ns = sampled->sleep.seen_ns;
            }
        }
    if (!idlest)
        return false;
    close_ring(all, idlest);
    return true;
}

static enum perf_outcome open_ring(struct followed_processes *all, struct sampled_thread *thread)
{
    const size_t share =
        amount_subtract(RING_BUDGET_BYTES, all->ring_bytes) / (all->users.count + 2);
    size_t size = PERF_MAX_BYTES;
    while (size > share && size > PERF_MIN_BYTES)
        size /= 2;

    const struct perf_options options = {thread->outer_tid, all->sampling.period_ns, size,
                                         .with_switches = !thread->switches.is_high,
                                         .with_first_sample = thread->first_sample_ns != 0};
    errno = ENOMEM;
    const enum perf_outcome outcome =
        all->ring_bytes < MAX_RING_BYTES ? perf_open(&thread->ring, options) : PERF_NO_MEMORY;
    if (outcome == PERF_OPENED) {
        all->ring_bytes += thread->ring.size;
        all->sampling.switching_threads += !options.with_switches;
        thread_restart(thread);
    }
    return outcome;
}

/* Where there is not memory for all, a thread that is seen to run takes it from one that sleeps. */
static void seek_ring(struct followed_processes *all, struct followed_process *process,
                      struct followed_thread *thread)
{
    struct sampling *const sampling = &all->sampling;
    if (process->is_perf_refused || sampling->now_ns < thread->next_try_ns)
        return;
    const bool runs = thread->sampled.tracker.state == RUN_ON_CPU;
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
        process->is_perf_refused =
            wait_read(pid, thread->sampled.outer_tid, &process->sampled.access).state != WAIT_GONE;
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

static void list_threads(struct followed_processes *all, struct followed_process *process)
{
    struct segment *const segment = process->sampled.segment;
    struct sampling *const sampling = &all->sampling;
    const bool is_first_list = !process->listed_ns;
    const uint32_t ended = tasks_list_threads(segment, &all->users, &process->newest_serial);
    sampling->missed_threads += is_first_list ? 0 : ended;

    struct map outer_tids = {0};
    VEC_EACH (user, &all->users) {
        struct followed_thread *const thread =
            MAP_GET(struct followed_thread, &process->threads, user->serial);
        struct sampled_thread *const sampled = &thread->sampled;
        const bool is_new = !thread->listed_ns;
        thread->listed_ns = sampling->now_ns;
        if (!is_new)
            continue;
        *sampled = (struct sampled_thread){
            &process->sampled, *user, .outer_tid = outer_tid_of(segment, user->tid, &outer_tids)};
        if (!is_thread_of(segment->lineage.pid, sampled->outer_tid)) {
            sampled->tracker.state = RUN_ENDED;
            continue;
        }
        thread_start(sampled, is_first_list || !sampling->is_for_update);
        seek_ring(all, process, thread);
    }
    map_free(&outer_tids);
}

/*
 * One thread may run code that another has mapped. So each record of a mapping is taken after the
 * earlier records of all threads, and before the later ones.
 */
static void take_mappings(struct followed_process *process, int64_t monotonic_ns)
{
    for (;;) {
        struct sampled_thread *first = NULL;
        int64_t first_ns = monotonic_ns;
        MAP_EACH (struct followed_thread, thread, &process->threads) {
            const int64_t mapped_ns = perf_next_mapping_ns(&thread->sampled.ring);
            if (mapped_ns < first_ns && thread->sampled.tracker.state != RUN_ENDED) {
                first = &thread->sampled;
                first_ns = mapped_ns;
            }
        }
        if (!first)
            return;
        MAP_EACH (struct followed_thread, thread, &process->threads)
            thread_read_ring(&thread->sampled, first_ns - 1);
        thread_read_ring(first, first_ns);
    }
}

static void visit(struct followed_processes *all, struct followed_process *process,
                  struct followed_thread *thread)
{
    struct sampled_thread *const sampled = &thread->sampled;
    thread_sample(sampled);
    const bool has_ended = sampled->tracker.state == RUN_ENDED;
    const bool needs_other_ring =
        sampled->ring.page && !has_ended && sampled->ring.has_switches == sampled->switches.is_high;
    if (needs_other_ring || has_ended)
        close_ring(all, sampled);
    if (needs_other_ring || (!sampled->ring.page && sampled->tracker.state == RUN_ON_CPU))
        seek_ring(all, process, thread);
}

/* Code that is unloaded keeps its name until other code takes its place. */
static void take_code(void *generated, const struct jit_code *code)
{
    if (code->name)
        generated_add(generated, code->address, code->size, code->name, code->time_ns);
}

void processes_sample(struct followed_processes *all, struct followed_process *process,
                      bool is_for_update)
{
    struct sampling *const sampling = &all->sampling;
    const struct lineage *const lineage = &process->sampled.segment->lineage;
    const int64_t now_ns = sampling->now_ns = timebase_now();
    sampling->is_for_update = is_for_update;
    sampling->monotonic_shift_ns =
        now_ns - clock_read_ns(CLOCK_MONOTONIC) + all->monotonic_offset_ns;
    sampling->refusals.has_hidden_process |= lineage->alive && !lineage->pid;

    struct generated *const generated = &process->sampled.space.generated;
    if (jit_read(process->sampled.segment, &process->jit_cursor, take_code, generated))
        generated->has_lost = true;

    const int64_t list_gap_ns =
        sampling->period_ns *
        (int64_t)MIN(map_count(&process->threads) / THREADS_LISTED_A_TICK, MAX_TICKS_BETWEEN_LISTS);
    const bool is_reachable = lineage->alive && lineage->pid;
    if (is_for_update || now_ns - process->listed_ns > list_gap_ns) {
        if (is_reachable && !process->listed_ns)
            space_refresh(&process->sampled.space, now_ns, 0);
        if (is_reachable)
            list_threads(all, process);
        sampling->missed_threads += !lineage->alive && !process->listed_ns;
        process->listed_ns = now_ns;
    }

    take_mappings(process, now_ns - sampling->monotonic_shift_ns);
    for (struct followed_thread *thread = map_first(&process->threads), *next; thread;
         thread = next) {
        next = map_next(thread);
        if (thread->listed_ns != process->listed_ns)
            drop_thread(all, process, thread);
        else if (is_for_update || now_ns >= thread->sampled.next_visit_ns)
            visit(all, process, thread);
    }
    /* This comes last, since the samples in the rings were taken with the older mappings. */
    if (is_reachable)
        space_refresh(&process->sampled.space, now_ns, MAPS_AGE_NS);
}

struct followed_process *processes_get(struct followed_processes *all, struct segment *segment)
{
    struct followed_process *const process =
        MAP_GET(struct followed_process, &all->by_segment, segment);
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

void processes_remove(struct followed_processes *all, struct followed_process *process)
{
    processes_stop(all, process);
    space_free(&process->sampled.space);
    map_free(&process->sampled.sums);
    map_remove(&all->by_segment, process);
}

void process_mark_samples(const struct followed_process *process, struct catalog *catalog)
{
    MAP_EACH (const struct followed_thread, thread, &process->threads)
        samples_mark(&thread->sampled, catalog);
    MAP_EACH (const struct totals, totals, &process->sampled.sums)
        catalog_mark_path(catalog, ((const struct sample_key *)map_key(totals))->stack);
}

bool process_awaits_first_stack(const struct followed_process *process)
{
    MAP_EACH (const struct followed_thread, thread, &process->threads)
        if (thread->sampled.ring.page && !thread->sampled.newest &&
            thread->sampled.tracker.state != RUN_ENDED)
            return true;
    return false;
}

void process_add_samples(struct followed_process *process, struct update *update)
{
    MAP_EACH (struct followed_thread, thread, &process->threads)
        samples_settle(&thread->sampled);
    VEC_EACH (state, &update->snapshot.threads) {
        const struct followed_thread *const thread =
            MAP_FIND(struct followed_thread, &process->threads, state->id);
        if (thread && thread->sampled.tracker.state != RUN_ENDED)
            state->stack = thread->sampled.newest;
    }
    MAP_EACH (const struct totals, totals, &process->sampled.sums) {
        const struct sample_key *const key = map_key(totals);
        const uint32_t id = (uint32_t)key->thread;
        update_add_change(update, snapshot_thread(&update->snapshot, id) ? id : EXITED_THREADS,
                          key->stack, &(struct stats){.totals = *totals, .min_ns = NO_MIN});
    }
    map_free(&process->sampled.sums);
}
