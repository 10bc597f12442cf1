#include "model/history/coarsen.h"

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
                                      unpacker_of_slice(&process->pool->unpacking, packed, slice)});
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
        pool_add_all(process->pool, slice->changes);
        if (slice == vec_last(&list) || slice[1].thread != slice->thread)
            pool_drain(process->pool, &merged, slice->thread);
    }
    vec_free(&list);

    if (earlier->pooled.data.count || later->pooled.data.count) {
        pool_add_all(process->pool,
                     unpacker_of_all(&process->pool->unpacking, interval_pooled(earlier)));
        pool_add_all(process->pool,
                     unpacker_of_all(&process->pool->unpacking, interval_pooled(later)));
    }
    packed_free(&later->changes);
    later->changes = merged;
    interval_seal(later, process->pool);
}

void coarsen_forget_moment(struct process *process, int64_t time_ns, int64_t next_ns)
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
