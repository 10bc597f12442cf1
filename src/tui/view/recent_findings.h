/*
 * The findings that the screens show. They are judged about once a second, and kept steady for the
 * reader: a finding stays for a moment after the judge drops it, and passes another only when
 * clearly more time is at stake.
 */
#pragma once

#include "model/findings/judge.h"

struct recent_finding {
    struct finding finding; /* without `process`, `thread` and `cause`, which would not last */
    uint64_t process;       /* its id */
    bool has_thread;
    uint32_t thread;
    int64_t seen_ns; /* the end of the last window in which the judge found it */
    int widest;      /* of its messages so far, in columns */
};

struct recent_findings {
    VEC(struct recent_finding) list;
    process_warnings warnings; /* that the judge last raised; their paths do not last */
    struct catalog_user catalog_user;
    struct period period; /* that was last judged; all zeros asks for a fresh start */
    struct scope scope;
};

/* The struct must not move in between. */
void recent_findings_start(struct recent_findings *recent, struct catalog *catalog);
void recent_findings_free(struct recent_findings *recent, struct catalog *catalog);

/* `is_moving` says that later windows will follow, so that this one need not be judged. */
void recent_findings_update(struct recent_findings *recent, const struct wait_survey *waits,
                            const struct scope *scope, bool is_moving);
/* Drops the findings at the next update, after the user has changed the window or a mark. */
void recent_findings_expire(struct recent_findings *recent);

/* How long before the last judged window it was last found. Zero if it still holds. */
static inline int64_t recent_finding_age_ns(const struct recent_findings *recent,
                                            const struct recent_finding *each)
{
    return recent->period.to_ns - each->seen_ns;
}
