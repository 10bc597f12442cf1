/* Which processes, threads and rows a table or a timeline is about. */
#pragma once

#include "model/history/window.h"

/* Shell patterns. A leading "!" excludes. If all patterns exclude, everything else is included. */
typedef VEC(const char *) globs;

struct filter {
    globs domains, threads, tasks;
    globs idle; /* the tasks that only wait for work, or with "!" do not; the last match wins */
};

/* A zeroed scope selects everything. */
struct scope {
    uint64_t process; /* its id */
    bool one_thread;
    uint32_t thread;
    const char *domain;           /* from catalog_name */
    const char *text;             /* part of a name, a domain or metadata; or a pattern of names */
    const struct filter *filter;  /* from the command line */
    const struct map *idle_marks; /* bool, by the text of a name; overrules `filter->idle` */
};

/* A part of the session's list. */
struct processes {
    struct process *const *items;
    size_t count;
};

bool scope_equals(const struct scope *a, const struct scope *b);
struct processes scope_processes(const struct session *session, const struct scope *scope);
bool scope_has_process(const struct scope *scope, const struct process *process);
/* The process's state at the end of the window; null if it is not in the scope, or came later. */
const struct snapshot *scope_snapshot(const struct window *window, const struct scope *scope,
                                      const struct process *process);
bool scope_has_all_threads(const struct scope *scope);
bool scope_has_thread(const struct scope *scope, const struct thread_state *thread);
/* The scope's next thread of a process, or with a null `after` the first. Null at the end. */
struct thread *scope_next_thread(const struct scope *scope, const struct process *process,
                                 const struct thread *after);
#define SCOPE_EACH_THREAD(each, scope, process)                                  \
    for (struct thread * (each) = scope_next_thread(scope, process, NULL); each; \
         (each) = scope_next_thread(scope, process, each))
/* The same by id, for a thread that may no longer be listed. */
bool scope_has_thread_id(const struct scope *scope, const struct process *process, uint32_t id);
bool scope_has_all_names(const struct scope *scope);
bool scope_has_name(const struct scope *scope, const char *domain, const char *name);
bool scope_has_path(const struct scope *scope, const struct path *path);
/* Whether the scope's text is in this metadata, and the path is in the scope but for that text. */
bool scope_has_metadata(const struct scope *scope, const struct path *path, const char *metadata);
/* Whether the scope selects an open task. Events never count as open. */
bool scope_has_open(const struct scope *scope, const struct process *process,
                    const struct open_task *task);

/* A view of the part of a snapshot's list in which the scope's threads have their tasks. */
open_tasks scope_narrow_open(const struct scope *scope, const open_tasks *tasks);
/* The tasks of the scope that one of its processes has open at the end of the window, in order. */
typedef VEC(const struct open_task *) open_task_list;
open_task_list scope_list_open(const struct window *window, const struct scope *scope,
                               const struct process *process);

/* How long the window is, less the time in which all of the scope's processes were in standby. */
int64_t scope_covered_ns(const struct window *window, const struct scope *scope);
/* The times that the window covers. For a whole life, those of the scope's processes. */
struct period scope_times(const struct window *window, const struct scope *scope);
