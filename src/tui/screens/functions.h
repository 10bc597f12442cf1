/* How sampled functions are drawn: a chain of them on one line, and a whole stack in a pane. */
#pragma once

#include "model/data/pseudo.h"
#include "model/query/calls.h"
#include "tui/widgets/pen.h"

/* From `first` down to `last` in a call tree, with as many as fit of the innermost. It leaves out
 * the callers that are the standard library's. */
void functions_put_chain(struct pen *pen, const struct call *first, const struct call *last,
                         enum call_order order);
/* The heaviest stack that passes through a call, innermost first, with its title line. */
void functions_draw_stack(struct rect rect, const struct call *call, enum call_order order);
