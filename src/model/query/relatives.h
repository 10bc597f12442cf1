/* Which spans belong together by their ids, on any thread: parents, children and siblings. */
#pragma once

#include "model/query/scope.h"

/* The ITT ids of a tree of linked spans. A zeroed set is empty. */
struct relatives {
    const struct process *process;
    struct map periods; /* struct period, by id: from a span's begin until its id is reused */
};

/* Finds the outermost ancestor that is still in memory, and collects all its descendants. */
void relatives_find(struct relatives *relatives, const struct process *process,
                    const struct span *span);
bool relatives_include(const struct relatives *relatives, const struct process *process,
                       const struct span *span);
void relatives_free(struct relatives *relatives);
