/* Which spans belong together by their ids, on any thread: parents, children and siblings. */
#pragma once

#include "model/query/scope.h"

/* The ids of a span's family. All zeros is nobody's. */
struct relatives {
    const struct process *process;
    struct map periods; /* struct period, by id: when the span with that id was open */
};

/* Goes up to the outermost ancestor that is held, and takes all beneath it. */
void relatives_find(struct relatives *relatives, const struct process *process,
                    const struct span *span);
bool relatives_include(const struct relatives *relatives, const struct process *process,
                       const struct span *span);
void relatives_free(struct relatives *relatives);
