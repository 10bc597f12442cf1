/* A slow instance that the collector retained, with its descendants on any thread. */
#pragma once

#include "model/data/metadata.h"
#include "model/data/path.h"
#include "model/data/totals.h"

struct slow_span {
    const struct path *path;
    const char *thread_name; /* from catalog_name, since the thread may be long gone */
    int64_t begin_ns, end_ns;
    uint32_t parent; /* the index of a span plus one, or zero for the instance itself */
    uint32_t thread; /* the id in the process of the thread that began it */
};

struct slow_instance {
    /* Unique in its process. An instance comes again, with the same id, if it gains descendants. */
    uint64_t id;
    const struct path *path;
    const char *thread_name;
    uint32_t thread; /* its id in the process */
    int64_t begin_ns, end_ns;
    union measures measures;
    struct metadata *metadata;   /* or null */
    VEC(struct slow_span) spans; /* parents first */
    uint64_t spans_missing;
    bool spans_uncounted; /* more may be missing than were counted */
};

typedef VEC(struct slow_instance) slow_instances;

static inline uint64_t slow_duration_ns(const struct slow_instance *slow)
{
    return (uint64_t)(slow->end_ns - slow->begin_ns);
}

static inline struct totals slow_totals(const struct slow_instance *slow)
{
    return (struct totals){1, slow_duration_ns(slow), slow->measures};
}

struct slow_instance slow_copy(const struct slow_instance *slow);
void slow_free(struct slow_instance *slow);
size_t slow_bytes(const struct slow_instance *slow);
