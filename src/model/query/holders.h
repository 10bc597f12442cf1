/* Who waits for whom: the holders of mutexes, as the stack sampler saw them. */
#pragma once

#include "model/query/row.h"
#include "model/query/scope.h"

/* The thread that holds the mutex which this thread waits for. Null if unknown or not listed. */
const struct thread_state *thread_mutex_holder(const struct snapshot *snapshot,
                                               const struct thread_state *thread);

/* The innermost nested task that a thread has open, or null. */
const struct open_task *thread_current_task(const struct snapshot *snapshot,
                                            const struct thread_state *thread);

/* The title of that task, or words such as "no task". */
const char *thread_task_title(const struct snapshot *snapshot, const struct thread_state *thread);

/* "held by janitor (42), in compact". Allocated; null if the thread waits for no known holder. */
char *thread_describe_holder(const struct snapshot *snapshot, const struct thread_state *thread);

/*
 * The same text for the holder that a row's threads most often waited for during the window.
 * A null `row_path` is the time outside any task.
 */
char *row_describe_holder(const struct window *window, const struct scope *scope,
                          const struct table *table, const struct path *row_path);
