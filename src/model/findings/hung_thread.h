/* What the rules `deadlock` and `stuck` share: where a thread is at the end of the window. */
#pragma once

#include "model/findings/rule.h"
#include "model/query/hangs.h"
#include "model/query/locks.h"

/* The snapshot that has the threads' holders and stacks. */
const struct snapshot *profile_last_threads(const struct profile *profile);

/* The subject that has the thread's present time. It may be null. */
const struct rule_subject *thread_present_subject(const struct profile *profile,
                                                  const struct thread_state *thread);

/* Appends "writer in store", by its task or else its function. */
void thread_append_name(char **text, const struct profile *profile,
                        const struct thread_state *thread);
