#include "model/history/sample_store.h"

/* Samples may arrive a little out of order. One that is further out counts only in the sums. */
enum { MAX_ENTRIES_LATE = 64 };

static void insert(stack_samples *list, size_t at, struct stack_sample sample)
{
    vec_push(list, sample);
    memmove(list->items + at + 1, list->items + at, (list->count - 1 - at) * sizeof sample);
    list->items[at] = sample;
}

static void add_in_order(stack_samples *list, const struct stack_sample *sample)
{
    const size_t at = vec_partition_point(each, list, each->time_ns < sample->time_ns);
    if (list->count - at > MAX_ENTRIES_LATE ||
        (at < list->count && list->items[at].time_ns <= sample_last_ns(sample)))
        return;

    if (at && sample_last_ns(&list->items[at - 1]) >= sample->time_ns) {
        const struct stack_sample rest =
            sample_clip(list->items[at - 1], sample->time_ns, INT64_MAX);
        if (rest.time_ns <= sample_last_ns(sample))
            return;
        list->items[at - 1].count -= rest.count;
        insert(list, at, rest);
    }
    if (!at || at < list->count || !sample_extend(vec_last(list), sample))
        insert(list, at, *sample);
}

void sample_store_add(struct sample_store *store, const stack_samples *samples)
{
    stack_samples sorted = {0};
    vec_append(&sorted, samples->items, samples->count);
    vec_sort_by(sample, &sorted, sample->time_ns);
    VEC_EACH (sample, &sorted) {
        stack_samples *const list = MAP_GET(stack_samples, &store->by_thread, sample->thread);
        store->count -= list->count;
        add_in_order(list, sample);
        store->count += list->count;
    }
    vec_free(&sorted);
}

void sample_store_free(struct sample_store *store)
{
    MAP_EACH (stack_samples, list, &store->by_thread)
        vec_free(list);
    map_free(&store->by_thread);
    store->count = 0;
}

stack_samples sample_store_find(const struct sample_store *store, uint32_t thread, int64_t begin_ns,
                                int64_t end_ns, int margin)
{
    const stack_samples *const list = MAP_FIND(stack_samples, &store->by_thread, thread);
    if (!list)
        return (stack_samples){0};
    const size_t first = vec_partition_point(
        each, list, sample_last_ns(each) + (int64_t)margin * each->period_ns < begin_ns);
    const size_t end =
        vec_partition_point(each, list, each->time_ns - (int64_t)margin * each->period_ns < end_ns);
    return first < end ? (stack_samples){list->items + first, end - first, 0} : (stack_samples){0};
}
