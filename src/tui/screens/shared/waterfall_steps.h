/*
 * Builds the list of a waterfall chart. Each step is the slow instance or one of its nested or
 * linked spans, with a bar that shows when it ran. Waterfall and Slowest both show this list.
 */
#pragma once

#include "model/findings/culprit.h"
#include "tui/widgets/guides.h"
#include "tui/widgets/list.h"

struct waterfall_step {
    struct tree_guides guides; /* must be first, for guides_connect */
    struct slow_span span;
    const struct process *process;
    uint64_t usual_ns;   /* the median duration of its task; zero if unknown */
    bool is_culprit;     /* it is blamed for the instance being slow */
    struct period whole; /* from the first begin to the last end among all the steps */
};

/* Fills an empty list with items whose data are steps. */
void steps_fill_list(struct list *list, const struct retained_instance *instance,
                     const struct waterfall *waterfall);
/* Returns text such as "219ms, 8 times the usual". */
struct short_text steps_describe_duration(const struct slow_instance *slow,
                                          const struct waterfall *waterfall);
