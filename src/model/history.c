/* Moving about in a process's history, and making it coarser. */
#include "model/process.h"

typedef void stats_operation(struct stats *stats, const struct stats *other);

static void apply_to_window(struct process *process, const struct interval *interval,
                            stats_operation *operation)
{
    struct unpacker change = {.interval = interval};
    struct thread *thread = NULL;
    while (interval_unpack(&change)) {
        if (!thread || thread->state.id != change.thread)
            thread = process_thread(process, change.thread);
        struct cell *const cell = thread_cell(thread, change.path);
        stats_prefetch(&cell_ahead(cell)->window);
        operation(&cell->window, &change.stats);
    }
    stats_free(&change.stats);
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
    if (starts_over) {
        MAP_EACH (struct thread, thread, &process->threads)
            MAP_EACH (struct cell, cell, &thread->cells)
                stats_clear(&cell->window);
    }
    VEC_EACH (interval, &process->history) {
        const bool was_in = !starts_over && window_has(old, interval->snapshot.time_ns);
        const bool is_in = window_has(window, interval->snapshot.time_ns);
        if (was_in != is_in)
            apply_to_window(process, interval, is_in ? stats_add : stats_subtract);
    }
    process->window = window;
}

/* Where a packed change is, with its thread as it is known now. */
struct place {
    uint64_t key;
    const struct interval *interval;
    size_t at;
};
typedef VEC(struct place) places;

static int by_key(const void *a, const void *b)
{
    return COMPARE(((const struct place *)a)->key, ((const struct place *)b)->key);
}

static void list_places(const struct process *process, const struct interval *interval,
                        places *list)
{
    struct unpacker change = {.interval = interval, .totals_only = true};
    const struct thread *thread = NULL;
    for (size_t at = 0; interval_unpack(&change); at = change.at) {
        if (!thread || thread->state.id != change.thread)
            thread = process_thread(process, change.thread);
        vec_push(list,
                 (struct place){(uint64_t)thread->state.id << 32 | change.path->id, interval, at});
    }
}

static void merge_into_later(const struct process *process, const struct interval *earlier,
                             struct interval *later)
{
    places list = {0};
    list_places(process, earlier, &list);
    list_places(process, later, &list);
    vec_sort(&list, by_key);

    struct interval merged = {0};
    struct unpacker change = {0};
    struct stats sum = {0};
    VEC_EACH (place, &list) {
        change.interval = place->interval;
        change.at = place->at;
        interval_unpack(&change);
        stats_add(&sum, &change.stats);
        if (place == vec_last(&list) || place[1].key != place->key) {
            interval_pack(&merged, (uint32_t)(place->key >> 32), change.path, &sum);
            stats_clear(&sum);
        }
    }
    vec_free(&later->changes);
    later->changes = merged.changes;
    interval_seal(later);
    stats_free(&sum);
    stats_free(&change.stats);
    vec_free(&list);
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
