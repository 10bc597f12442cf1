#include "collector/sources/itt/runtimes/openmp_imbalance.h"

#include <string.h>

#include "collector/sources/itt/runtimes/runtime_thread.h"

/* The numbers that OpenMP sends, of which the times are in ticks. */
enum { BEGIN, END, WAITED, IS_REDUCTION, NUMBERS };

void imbalance_note(const struct tag_request *request)
{
    struct api_call call;
    if (request->type != SCALAR_U64 || request->count < NUMBERS ||
        strcmp(request->key->text, "omp_metadata_imbalance") != 0 || !call_enter(&call))
        return;
    struct runtime_thread *const thread = runtime_thread_of(&call);
    if (thread) {
        const uint64_t *const numbers = request->numbers;
        struct pending_imbalance *const pending = &thread->own.imbalance;
        if (!pending->of_region)
            pending->begin = numbers[BEGIN];
        /* The runtime subtracts readings from different CPUs, which can give less than zero. */
        pending->of_barrier = numbers[WAITED] <= INT64_MAX ? numbers[WAITED] : 0;
        pending->of_region = add_saturating(pending->of_region, pending->of_barrier);
        pending->last_begin = numbers[BEGIN];
    }
    call_leave(&call);
}

static uint64_t take(struct pending_imbalance *pending, const char *frame, uint64_t begin)
{
    if (strstr(frame, "$omp$barrier@"))
        return pending->of_barrier;
    if (!strstr(frame, "$omp$parallel"))
        return 0;
    const struct pending_imbalance all = *pending;
    *pending = (struct pending_imbalance){0};
    /* Barriers from before this region began belong to a region that had no frame. */
    return all.begin >= begin ? all.of_region : all.last_begin >= begin ? all.of_barrier : 0;
}

uint64_t imbalance_take(const struct interned_name *frame, uint64_t begin)
{
    struct api_call call;
    if (!call_enter(&call))
        return 0;
    const struct thread_slot *const slot = call_slot(&call);
    struct runtime_thread *const thread = slot && slot->runtimes ? runtime_thread_of(&call) : NULL;
    const bool has_any = thread && thread->own.imbalance.of_region;
    const uint64_t ticks = has_any ? take(&thread->own.imbalance, frame->text, begin) : 0;
    call_leave(&call);
    return ticks;
}
