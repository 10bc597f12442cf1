#include "collector/sources/itt/runtimes/openmp_imbalance.h"

#include <string.h>

#include "collector/sources/itt/runtimes/runtime_thread.h"

/* The numbers that OpenMP sends, of which the times are in ticks. */
enum { BEGIN, END, WAITED, IS_REDUCTION, NUMBERS };

void imbalance_note(const struct api_call *call, const struct interned_name *key,
                    __itt_metadata_type type, size_t count, const void *data)
{
    if (!data || type != __itt_metadata_u64 || count < NUMBERS ||
        strcmp(key->text, "omp_metadata_imbalance") != 0)
        return;
    struct runtime_thread *const thread = thread_of(call);
    if (!thread)
        return;

    uint64_t numbers[NUMBERS];
    memcpy(numbers, data, sizeof numbers);
    struct imbalance *const pending = &thread->own.imbalance;
    if (!pending->of_region)
        pending->begin = numbers[BEGIN];
    /* The runtime subtracts readings from different CPUs, which can give less than zero. */
    pending->of_barrier = numbers[WAITED] <= INT64_MAX ? numbers[WAITED] : 0;
    pending->of_region = add_saturating(pending->of_region, pending->of_barrier);
    pending->last_begin = numbers[BEGIN];
}

void imbalance_give(const struct api_call *call, const struct interned_name *frame, uint64_t begin,
                    const struct path_node *node)
{
    const struct thread_slot *const slot = call->local->slot;
    struct runtime_thread *const thread = slot && slot->runtimes ? thread_of(call) : NULL;
    if (!thread || !thread->own.imbalance.of_region)
        return;

    struct imbalance *const pending = &thread->own.imbalance;
    uint64_t ticks = 0;
    if (strstr(frame->text, "$omp$barrier@")) {
        ticks = pending->of_barrier;
    } else if (strstr(frame->text, "$omp$parallel")) {
        /* What began before this region belongs to one that had no frame. */
        if (pending->begin >= begin)
            ticks = pending->of_region;
        else if (pending->last_begin >= begin)
            ticks = pending->of_barrier;
        *pending = (struct imbalance){0};
    }
    if (node)
        node_add_measure(node, MEASURE_imbalance_ns, ticks);
}
