/* Encodes changes as variable-length integers, since history is most of the viewer's memory. */
#pragma once

#include "model/data/catalog.h"
#include "model/data/stats.h"

/* Changes that follow one another and belong to one thread. */
struct packed_slice {
    uint32_t thread;
    size_t from, to; /* in `data` */
    /* These two sums let the screen of threads be built without unpacking the changes. */
    uint64_t task_count;
    struct totals busy; /* of its outermost nested tasks */
};

struct packed {
    VEC(struct packed_slice) slices; /* sorted by thread, after packed_seal */
    bytes data;
};

void packed_add(struct packed *packed, uint32_t thread, const struct path *path,
                const struct stats *stats);
/* Sorts the slices by thread, and releases spare capacity. */
void packed_seal(struct packed *packed);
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

bool unpack_change(struct unpacker *unpacker);
/* The same, but much faster, since it skips min, max and the histogram. */
bool unpack_totals(struct unpacker *unpacker);
