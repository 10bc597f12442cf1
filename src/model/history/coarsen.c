/* Moving about in a process's history, and making it coarser. */
#include "model/history/pool.h"
#include "model/history/process.h"

static void apply_to_tallies(struct process *process, const struct interval *interval, bool enters)
{
    VEC_EACH (slice, &interval->changes.slices) {
        struct thread *const thread = process_thread(process, slice->thread);
        struct unpacker change = unpacker_of_slice(&interval->changes, slice);
        while (unpack_totals(&change))
            (enters ? totals_add : totals_subtract)(&thread_tally(thread, change.path)->window,
                                                    totals_of(&change.stats));
    }
}

static void apply_to_pooled(struct process *process, const struct interval *interval, bool enters)
{
    struct unpacker change = unpacker_of_all(interval_pooled(interval));
    while (unpack_change(&change))
        (enters ? stats_add : stats_subtract)(MAP_GET(struct stats, &process->pooled, change.path),
                                              &change.stats);
}

void process_clear_window(struct process *process)
{
    MAP_EACH (struct thread, thread, &process->threads)
        MAP_EACH (struct tally, tally, &thread->tallies)
            tally->window = (struct totals){0};
    MAP_EACH (struct stats, stats, &process->pooled)
        stats_free(stats);
    map_free(&process->pooled);
    process->window = (struct window){0};
}

void process_move_window(struct process *process, struct window window)
{
    const struct window old = process->window;
    if (old.from_ns == window.from_ns && old.to_ns == window.to_ns)
        return;

    /* A whole life has exact extremes, which only adding can give. */
    const bool only_adds = window.from_ns == old.from_ns && window.to_ns >= old.to_ns;
    const bool overlaps = window.from_ns < old.to_ns && window.to_ns > old.from_ns;
    const bool starts_over = !only_adds && (window.from_ns == WHOLE_LIFE || !overlaps);
    if (starts_over)
        process_clear_window(process);
    VEC_EACH (interval, &process->history) {
        const bool was_in = !starts_over && window_has(old, interval->snapshot.time_ns);
        const bool is_in = window_has(window, interval->snapshot.time_ns);
        if (was_in != is_in) {
            apply_to_tallies(process, interval, is_in);
            apply_to_pooled(process, interval, is_in);
        }
    }
    process->window = window;
}

/* A slice of changes, with its thread as it is known now. */
struct slice {
    uint32_t thread;
    struct unpacker changes;
};
typedef VEC(struct slice) slices;

static int by_thread(const void *a, const void *b)
{
    return COMPARE(((const struct slice *)a)->thread, ((const struct slice *)b)->thread);
}

static void list_slices(const struct process *process, const struct packed *packed, slices *list)
{
    VEC_EACH (slice, &packed->slices)
        vec_push(list, (struct slice){process_thread(process, slice->thread)->state.id,
                                      unpacker_of_slice(packed, slice)});
}

static void merge_into_later(const struct process *process, const struct interval *earlier,
                             struct interval *later)
{
    slices list = {0};
    list_slices(process, &earlier->changes, &list);
    list_slices(process, &later->changes, &list);
    vec_sort(&list, by_thread);

    struct packed merged = {0};
    VEC_EACH (slice, &list) {
        pool_add_all(slice->changes);
        if (slice == vec_last(&list) || slice[1].thread != slice->thread)
            pool_drain(&merged, slice->thread);
    }
    vec_free(&list);

    if (earlier->pooled.data.count || later->pooled.data.count) {
        pool_add_all(unpacker_of_all(interval_pooled(earlier)));
        pool_add_all(unpacker_of_all(interval_pooled(later)));
    }
    packed_free(&later->changes);
    later->changes = merged;
    interval_seal(later);
}

void process_forget_moment(struct process *process, int64_t time_ns, int64_t next_ns)
{
    const struct snapshot *const snapshot = process_at(process, time_ns);
    if (!snapshot || snapshot->time_ns != time_ns)
        return;

    /* A snapshot is the first member of its interval. */
    const size_t index = (size_t)((const struct interval *)snapshot - process->history.items);
    struct interval *const interval = &process->history.items[index];
    if (interval == vec_last(&process->history) || interval[1].snapshot.time_ns != next_ns) {
        interval->snapshot.time_ns = next_ns;
        return;
    }
    merge_into_later(process, interval, interval + 1);
    interval_free(interval);
    vec_remove(&process->history, index, 1);
}
