/* The lines of the Why screen: where a row's time went, by task and then by function. */
#pragma once

#include "model/query/calls.h"
#include "tui/view/page.h"
#include "tui/widgets/guides.h"

struct why_line {
    struct guides guides; /* first, as guides.h requires */
    uint64_t key;
    bool can_fold, is_folded;

    /* It shows a task, or a chain of functions that have nearly all their time in common, or text.
     */
    const struct row *row;
    const struct call *call, *chain_end;
    char *text;
    enum role role;    /* of the text */
    const char *place; /* after the text; or null */

    bool has_time, is_estimate;
    uint64_t ns;
    struct split split;
};

struct why {
    enum call_order order;
    struct map folds; /* bool, by a line's key: the user has folded or unfolded it */

    struct call_tree calls;
    VEC(struct why_line) lines;
    uint64_t whole_ns; /* of which the lines are shares */
};

/* These add lines from the page's table. */
void why_add_row(struct why *why, const struct page *page, const struct row *row);
/* The table's outermost tasks, and the page's time outside any task. */
void why_add_all(struct why *why, const struct page *page);
void why_add_stack_now(struct why *why, const struct snapshot *snapshot,
                       const struct thread_state *thread);
/* Frees the lines and the calls. */
void why_clear(struct why *why);
