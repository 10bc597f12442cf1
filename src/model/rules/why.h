/*
 * Builds the lines of the Why screen: the tasks and sampled functions in which a row or a thread
 * spent its time, ranked by size, with small ones gathered or folded.
 */
#pragma once

#include "model/query/calls.h"
#include "model/query/waits.h"
#include "util/units.h"

enum why_line_type {
    WHY_TASK,      /* `row` */
    WHY_FUNCTIONS, /* a chain of calls, `call` to `chain_end`, with nearly the same time */
    /* The others are `text`. */
    WHY_PLAIN,
    WHY_HEADING,
    WHY_HOLDER,    /* of a mutex that was waited for */
    WHY_REMAINDER, /* time that is of little interest, or of which little is known */
};

/* How the time of a line is known. */
enum why_time { WHY_NO_TIME, WHY_MEASURED, WHY_SAMPLED, WHY_AT_LEAST };

struct why_line {
    enum why_line_type type;
    unsigned depth;
    uint64_t key; /* stays the same from one build to the next */
    bool can_fold, is_folded;
    bool is_idle; /* it comes after the lines that show work, whatever its size */

    const struct row *row;
    const struct call *call, *chain_end;
    char *text;
    const char *place; /* a source location to show after the text; or null */

    enum why_time time;
    uint64_t ns;
    struct split split;
};

typedef VEC(struct why_line) why_lines;

struct why {
    /* The caller sets these. */
    const struct window *window;
    const struct scope *scope;
    const struct table *table;
    enum call_order order;
    struct map folds; /* bool, by a line's key: the user has folded or unfolded it */

    struct call_tree calls;
    why_lines lines;    /* parents first, and the largest siblings first */
    uint64_t whole_ns;  /* of which the lines are shares */
    bool unfolds_idle;  /* there is little else to show */
    struct split split; /* of the row or the thread that was asked about */
};

/* Gathers the sampled stacks. The functions below then add lines. */
void why_start(struct why *why);
/* The row is one of the table, or the time outside any task. */
void why_add_row(struct why *why, const struct row *row);
/* For a scope that has no tasks, in place of why_start: its functions, and last its idle waits. */
void why_list_functions(struct why *why, const struct row *outside,
                        const struct wait_survey *waits);
/* In place of why_start and why_add_row: only these samples, of some instances of a task. */
void why_add_samples(struct why *why, const struct sample_sums *sums, const struct path *task);
/* For a scope of one thread: its outermost tasks, and its time outside any task. */
void why_add_thread(struct why *why, const struct row *outside);
/* `separator` goes between the names of the tasks that the thread is in. */
void why_add_stack_now(struct why *why, const struct snapshot *snapshot,
                       const struct thread_state *thread, const char *separator);
/* Frees the lines and the calls. */
void why_clear(struct why *why);

/* "blocked"; or "54% blocked" if the other states matter too. Empty if the split is not known. */
struct short_text why_describe_state(struct split split);
