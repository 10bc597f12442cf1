/* Codes and texts of warnings, which are about one process, and of problems, which are not. */
#pragma once

#include <stdint.h>

#include "model/data/rule_list.h"
#include "segment/warnings.h"
#include "util/vec.h"

/* The values of enum warning go on past the collector's, with one for each rule. */
#define RULE_INDEX(name, code, loss, meaning) RULE_##name,
#define RULE_WARNING(name, code, loss, meaning) \
    static const enum warning WARNING_##name = FIRST_RULE_WARNING + RULE_##name;
enum { RULE_LIST(RULE_INDEX) RULE_COUNT };
RULE_LIST(RULE_WARNING)
#define WARNINGS (FIRST_RULE_WARNING + RULE_COUNT)

/* The collector marks a path with a mask that has one bit for each of its own warnings. */
static inline bool warning_mask_has(uint32_t mask, enum warning warning)
{
    return warning < COLLECTOR_WARNINGS && mask >> warning & 1;
}

/* What a warning or a problem says is missing from a result. These are bits, to make sets of. */
enum loss_kind {
    LOSS_NONE = 0,           /* nothing: it is advice, or about a harmless mistake */
    LOSS_INSTANCES = 1 << 0, /* an instance each time it occurs, in that window only */
    LOSS_TASKS = 1 << 1,     /* any of the tasks' figures, from then on */
    LOSS_GROUPS = 1 << 2,
    LOSS_STACKS = 1 << 3,
    LOSS_OTHER = 1 << 4, /* something that no listed task's figures depend on, such as counters */
};

/* For the code of a warning or of a problem. One that is unknown counts as LOSS_TASKS. */
enum loss_kind loss_of_code(const char *code);

const char *warning_code(enum warning warning);
/* WARNINGS if there is none of that code. */
enum warning warning_with_code(const char *code);
/* What it means, and what to do. */
const char *warning_meaning(enum warning warning);

/* A note is advice. It does not put the figures in doubt, so screens show it quietly. */
static inline bool warning_is_note(enum warning warning)
{
    return warning == WARNING_TOO_SHORT || warning == WARNING_IGNORED_CALLS;
}

/* A problem is a warning that belongs to no process entry. Reports list them at the top level. */
enum problem_kind {
    PROBLEM_UNREADABLE,    /* a segment or a recording could not be read */
    PROBLEM_OTHER_USERS,   /* segments that only root may read */
    PROBLEM_NOT_COLLECTED, /* a process could not make a segment */
    PROBLEM_NOT_FOLLOWED,  /* child processes outlived the command */
    PROBLEM_UNFINISHED,    /* a recorder was killed, or could not write */
    PROBLEM_STACKS_REFUSED,
    PROBLEM_STACKS_CUT,
    PROBLEM_STACKS_MISSED,   /* some threads or some of their states were not sampled */
    PROBLEM_STACKS_REDUCED,  /* the sampler has backed off, to spare a target or itself */
    PROBLEM_SYMBOLS_UNREAD,  /* a file with names or lines could not be read */
    PROBLEM_HOLDERS_REFUSED, /* the kernel does not show who holds a mutex */
    PROBLEM_LOST_PROCESSES,  /* they came and went, and their segments were never read */
    PROBLEM_NEVER_MATCHED,   /* a condition of --when names no task */
    PROBLEM_NAMES_MERGED,    /* --max-size made rare tasks or locks count as (other) */
    PROBLEM_VALUES_MERGED,   /* the same for values of metadata */
    PROBLEM_KINDS
};

/* The sampler's problems put no task's figures in doubt, so screens show them quietly. */
static inline bool problem_is_note(enum problem_kind kind)
{
    return kind >= PROBLEM_STACKS_REFUSED && kind <= PROBLEM_HOLDERS_REFUSED;
}

struct problem {
    enum problem_kind kind;
    uint64_t count;
    char *message; /* names the thing, the cause and the way out */
};

typedef VEC(struct problem) problem_list;

const char *problem_code(enum problem_kind kind);
/* PROBLEM_KINDS if there is none of that code. */
enum problem_kind problem_with_code(const char *code);

/*
 * Copies a problem into a list, where it replaces one with the same kind and message. A count of
 * zero only removes that one. Returns whether the list has changed.
 */
bool problems_set(problem_list *list, const struct problem *problem);
void problems_free(problem_list *list);
