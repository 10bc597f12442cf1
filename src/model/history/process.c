#include "model/history/process.h"

#include "model/data/collect.h"
#include "util/units.h"

struct process *process_new(const struct identity *identity, struct pool *pool)
{
    struct process *const process = xzalloc(1, sizeof *process);
    identity_copy(&process->identity, identity);
    process->pool = pool;
    MAP_GET(struct thread, &process->threads, (uint32_t){EXITED_THREADS})->state =
        (struct thread_state){.cpu_ns = -1, .name = "exited threads"};
    return process;
}

void process_free(struct process *process)
{
    MAP_EACH (struct thread, thread, &process->threads) {
        thread_free_tallies(thread);
        thread_free_tracks(thread, NULL);
    }
    map_free(&process->threads);
    if (process->merged)
        thread_free_tallies(process->merged);
    free(process->merged);
    vec_free(&process->with_metadata);
    VEC_EACH (interval, &process->history)
        interval_free(interval);
    vec_free(&process->history);
    kept_free(&process->kept);
    identity_free(&process->identity);
    free(process);
}

/* Every path in the changes of its history has a tally too. */
static void mark_thread(const struct thread *thread, struct catalog *catalog)
{
    catalog_mark_name(catalog, thread->state.waits_in);
    MAP_EACH (const struct tally, tally, &thread->tallies)
        catalog_mark_path(catalog, tally->path);
    MAP_EACH (const struct tally, tally, &thread->facets)
        catalog_mark_path(catalog, tally->path);
    for (int tier = 0; tier < TIERS; tier++)
        VEC_EACH (span, &thread->tracks[tier].spans)
            catalog_mark_path(catalog, span->path);
}

void process_mark(const struct process *process, struct catalog *catalog)
{
    MAP_EACH (const struct thread, thread, &process->threads)
        mark_thread(thread, catalog);
    VEC_EACH (interval, &process->history)
        catalog_mark_snapshot(catalog, &interval->snapshot);
    MAP_EACH (const struct slow_instance, slow, &process->kept.by_id)
        catalog_mark_slow(catalog, slow);
}

struct thread *process_thread(const struct process *process, uint32_t id)
{
    struct thread *const thread = MAP_FIND(struct thread, &process->threads, id);
    return thread && !thread->folded ? thread : process_exited(process);
}

struct stats process_life_of(const struct process *process, const struct path *path)
{
    struct stats all = {0};
    PROCESS_EACH_SUMMAND (thread, process) {
        const struct tally *const tally = MAP_FIND(struct tally, &thread->tallies, path);
        if (tally)
            stats_add(&all, &tally->life);
    }
    return all;
}

thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot)
{
    thread_rows rows = {0};
    VEC_EACH (state, &snapshot->threads)
        if (process_thread(process, state->id)->state.id == state->id)
            vec_push(&rows, state);

    const struct thread *const exited = process_exited(process);
    bool holds_anything = false;
    for (const struct tally *tally = map_first(&exited->tallies); tally && !holds_anything;
         tally = map_next(tally))
        holds_anything = tally->life.totals.count || tally->warnings;
    VEC_EACH (task, &snapshot->open)
        holds_anything |= task->thread == EXITED_THREADS;
    if (holds_anything)
        vec_push(&rows, &exited->state);
    return rows;
}

int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns)
{
    const struct snapshot *const before = process_at(process, from_ns);
    const struct thread_state *const then = before ? snapshot_thread(before, state->id) : NULL;
    return state->cpu_ns < 0 ? -1 : MAX(state->cpu_ns - (then ? MAX(then->cpu_ns, 0) : 0), 0);
}

void process_visit_slices(const struct process *process, const struct interval *interval,
                          const struct thread *thread,
                          void (*visit)(void *context, struct unpacker changes), void *context)
{
    const struct packed *const changes = &interval->changes;
    const uint32_t id = thread->state.id;
    for (size_t i = packed_find_thread(changes, id); i < changes->slices.count; i++) {
        const struct packed_slice *const slice = &changes->slices.items[i];
        if (slice->thread != id && id != EXITED_THREADS)
            return;
        if (process_thread(process, slice->thread) == thread)
            visit(context, unpacker_of_slice(&process->pool->unpacking, changes, slice));
    }
}

size_t process_intervals_until(const struct process *process, int64_t time_ns)
{
    size_t low = 0, high = process->history.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (process->history.items[middle].snapshot.time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct snapshot *process_at(const struct process *process, int64_t time_ns)
{
    const size_t count = process_intervals_until(process, time_ns);
    return count ? &process->history.items[count - 1].snapshot : NULL;
}

char *process_title(const struct identity *identity)
{
    const struct word which =
        identity->folded_count ? format_word("%s exited", format_count(identity->folded_count).text)
                               : format_word("%d", identity->pid);
    const bool labelled = identity->label[0] != '\0';
    return xprintf("%s%s%s%s (%s)", identity->name, labelled ? "[" : "", identity->label,
                   labelled ? "]" : "", which.text);
}
