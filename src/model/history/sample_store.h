/* The timed samples that the viewer holds of one process. They may outlive their threads. */
#pragma once

#include "model/data/update.h"
#include "util/map.h"

/* Samples this many periods from a time show that its thread was being sampled then. */
enum { SAMPLE_MARGIN_PERIODS = 2 };

struct sample_store {
    struct map by_thread; /* stack_samples, in order of time and without overlap */
    size_t count;         /* of entries */
};

void sample_store_add(struct sample_store *store, const stack_samples *samples);
void sample_store_free(struct sample_store *store);

/*
 * A view of a thread's entries that reach into a time, or come within `margin` periods of it. The
 * first and the last may hold samples from outside it, which sample_clip removes.
 */
stack_samples sample_store_find(const struct sample_store *store, uint32_t thread, int64_t begin_ns,
                                int64_t end_ns, int margin);
