/* Draws sampled functions: a chain of calls on one line, or a whole stack in the detail pane. */
#pragma once

#include "model/data/pseudo.h"
#include "model/query/calls.h"
#include "tui/widgets/pen.h"

/* Draws the calls from `first` down to `last` of a call tree. If they do not all fit, the innermost
 * are kept. Callers that belong to the standard library are left out. */
void call_chain_put(struct pen *pen, const struct call *first, const struct call *last,
                    enum call_order order);
/* The names of those calls, for searches and filters to match. */
const char *call_chain_names(const struct call *first, const struct call *last);
/* A location to show after a name. It leaves out a file that the name has, as Python's do. */
const char *call_chain_location(const char *name, const char *location);

/* The heaviest stack that passes through a call, innermost first, with its title line. */
void call_chain_draw_stack(struct rect rect, const struct call *call, enum call_order order);
