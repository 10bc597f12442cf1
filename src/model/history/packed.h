/* Changes in few bytes, since history is most of the viewer's memory. */
#pragma once

#include "model/data/catalog.h"
#include "model/data/stats.h"

/* Changes that follow one another and belong to one thread. */
struct packed_slice {
    uint32_t thread;
    size_t from, to; /* in `data` */
    /* These spare a list of threads the unpacking. */
    uint64_t task_count;
    struct totals busy; /* of its outermost work */
};

struct packed {
    VEC(struct packed_slice) slices; /* by thread, once it is sealed */
    bytes data;
};

void packed_add(struct packed *packed, uint32_t thread, const struct path *path,
                const struct stats *stats);
/* Sorts the slices, and gives back the room that adding set aside. */
void packed_seal(struct packed *packed);
/* The index of the first slice of this thread or a higher one. It must be sealed. */
size_t packed_find_thread(const struct packed *packed, uint32_t thread);
size_t packed_bytes(const struct packed *packed);
void packed_free(struct packed *packed);

/* What unpacking needs: the paths that ids stand for, and room for one histogram. */
struct unpacking {
    const struct catalog *catalog;
    struct bucket buckets[BUCKETS];
};

/* Walks over changes, which must stay as they are meanwhile. */
struct unpacker {
    struct unpacking *unpacking;
    const char *at, *end;
    const struct path *path;
    struct stats stats; /* its histogram is in `unpacking`, so the next change overwrites it */
};

static inline struct unpacker unpacker_of_slice(struct unpacking *unpacking,
                                                const struct packed *packed,
                                                const struct packed_slice *slice)
{
    return (struct unpacker){unpacking, packed->data.items + slice->from,
                             .end = packed->data.items + slice->to};
}

static inline struct unpacker unpacker_of_all(struct unpacking *unpacking,
                                              const struct packed *packed)
{
    return packed->data.count ? unpacker_of_slice(unpacking, packed,
                                                  &(struct packed_slice){.to = packed->data.count})
                              : (struct unpacker){0};
}

bool unpack_change(struct unpacker *unpacker);
/* Leaves out min, max and the histogram, which is much quicker. */
bool unpack_totals(struct unpacker *unpacker);
