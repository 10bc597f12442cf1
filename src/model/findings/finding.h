/* A finding: one sentence that names a cause of slowness, with its evidence and what to try. */
#pragma once

#include "model/history/process.h"

/* What the `ns` of a code's findings is, which decides how they are merged and ranked. */
enum finding_stake {
    STAKE_URGENT,     /* nothing: a hang or growing memory comes before all lost time */
    STAKE_SELF_TIME,  /* a part of the task's self time, so that of nested tasks adds up */
    STAKE_TOTAL_TIME, /* it includes nested tasks, so a child's finding repeats its parent's */
};

/*
 * X(NAME, code in reports, its enum finding_stake). The rule of a code is the function find_CODE.
 * Where two findings have the same cause, the one whose code comes first here is kept.
 */
#define FINDING_LIST(X)                          \
    X(DEADLOCK, deadlock, STAKE_URGENT)          \
    X(STUCK, stuck, STAKE_URGENT)                \
    X(MEMORY, memory, STAKE_URGENT)              \
    X(GIL, gil, STAKE_SELF_TIME)                 \
    X(GC, gc, STAKE_SELF_TIME)                   \
    X(CHANGED, changed, STAKE_TOTAL_TIME)        \
    X(GROUP, group, STAKE_TOTAL_TIME)            \
    X(LOCK, lock, STAKE_SELF_TIME)               \
    X(TAIL, tail, STAKE_TOTAL_TIME)              \
    X(STARVED, starved, STAKE_SELF_TIME)         \
    X(QUEUE, queue, STAKE_SELF_TIME)             \
    X(IMBALANCE, imbalance, STAKE_TOTAL_TIME)    \
    X(HANDOFF, handoff, STAKE_SELF_TIME)         \
    X(REPEATED, repeated, STAKE_TOTAL_TIME)      \
    X(FILE, file, STAKE_SELF_TIME)               \
    X(NETWORK, network, STAKE_SELF_TIME)         \
    X(CHILD, child, STAKE_SELF_TIME)             \
    X(SLEEP, sleep, STAKE_SELF_TIME)             \
    X(PAGE_FAULTS, page_faults, STAKE_SELF_TIME) \
    X(HOT_CODE, hot_code, STAKE_SELF_TIME)

#define FINDING_ENUM(name, code, stake) FINDING_##name,
enum finding_code { FINDING_LIST(FINDING_ENUM) FINDING_CODES };

const char *finding_code_name(enum finding_code code);
enum finding_stake finding_stake(enum finding_code code);

/* Where the user can check a finding. Each is about the finding's process, task and thread. */
enum evidence_type {
    EVIDENCE_WHY,       /* the functions of the task; outside any task, those of the thread */
    EVIDENCE_WATERFALL, /* the slow instance `slow_id` */
    EVIDENCE_TIMELINE,  /* at `time_ns`; or if that is zero, at the end of the window */
    EVIDENCE_GROUPS,    /* the task, split by `key` */
    EVIDENCE_LOCKS,
    EVIDENCE_OPEN,
    EVIDENCE_THREADS,
    EVIDENCE_PROCESSES,
};

struct evidence {
    enum evidence_type type;
    uint64_t slow_id;
    int64_t time_ns;
    const char *key; /* from catalog_name */
};

/* It points into the session, so it is good until the next moment. */
struct finding {
    enum finding_code code;
    char *message;      /* holds the target's text, so it needs escaping; has no full stop */
    const char *advice; /* what one could try, in full sentences; a constant */

    const struct process *process;
    const struct path *path;     /* the task's row in a tree; null outside any task */
    const struct thread *thread; /* set if it is about a thread or a pool, and not a whole row */
    uint64_t ns;                 /* the time at stake; zero if there is none */
    uint64_t rank_ns;            /* what the judge ranked it by */
    double share;                /* of the time of its task or thread */
    struct evidence evidence;

    /*
     * The function, file, peer or holder that is blamed; or null. Findings of one program with the
     * same cause become one. The text is the session's, or a constant.
     */
    const char *cause;
    uint64_t key; /* stays the same from one window to the next */
};

typedef VEC(struct finding) finding_list;

void findings_free(finding_list *findings);
