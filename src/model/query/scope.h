/* Which processes, threads and rows a table or a timeline is about. */
#pragma once

#include "model/history/window.h"

/* Shell patterns. A leading "!" excludes; with none of the other sort, everything else is in. */
typedef VEC(const char *) globs;

struct filter {
    globs domains, threads, tasks;
};

/* All zeros is everything. */
struct scope {
    uint64_t process; /* its id */
    bool one_thread;
    uint32_t thread;
    const char *domain;          /* from catalog_name */
    const char *text;            /* part of a name, a domain or metadata, in either case */
    const struct filter *filter; /* from the command line */
};

bool scope_has_process(const struct scope *scope, const struct process *process);
/* The process's state at the end of the window; null if it is not in the scope, or came later. */
const struct snapshot *scope_snapshot(const struct window *window, const struct scope *scope,
                                      const struct process *process);
bool scope_has_all_threads(const struct scope *scope);
bool scope_has_thread(const struct scope *scope, const struct thread_state *thread);
/* For a thread that may since have lost its row. */
bool scope_has_thread_id(const struct scope *scope, const struct process *process, uint32_t id);
bool scope_has_name(const struct scope *scope, const char *domain, const char *name);
bool scope_has_path(const struct scope *scope, const struct path *path);
/* Whether the scope's text is in this metadata, and the path is in the scope but for that text. */
bool scope_has_metadata(const struct scope *scope, const struct path *path, const char *metadata);
/* Never an event, which may be an instant. */
bool scope_has_open(const struct scope *scope, const struct process *process,
                    const struct open_task *task);

/* What one thread adds to one path's row. */
struct contribution {
    const struct process *process;
    const struct thread *thread;
    const struct path *path;
    /* One of these is set. */
    const struct tally *tally;
    const struct open_task *open;     /* at the end of the window */
    const struct open_task *was_open; /* at its start, so its age then is not the window's */
    struct totals totals;             /* the tally's for the window, or the open task's so far */
};

/* Visits every contribution of the scope's threads, whatever their paths. */
void scope_visit(const struct window *window, const struct scope *scope,
                 void (*visit)(void *context, const struct contribution *contribution),
                 void *context);

/* Visits what the same threads ended in the window, in full. A path may come many times. */
typedef void ended_visitor(void *context, const struct path *path, const struct stats *stats);
void scope_visit_ended(const struct window *window, const struct scope *scope, ended_visitor *visit,
                       void *context);

/* The same two, for facets in place of tasks. */
void scope_visit_facets(const struct window *window, const struct scope *scope,
                        void (*visit)(void *context, const struct contribution *contribution),
                        void *context);
void scope_visit_ended_facets(const struct window *window, const struct scope *scope,
                              ended_visitor *visit, void *context);

/* The time that a contribution adds to its row's total; negative for `was_open`. */
double contribution_ns(const struct contribution *contribution);

/* How long the window is, less the time in which all of the scope's processes were in standby. */
int64_t scope_covered_ns(const struct window *window, const struct scope *scope);
/* The stretch of time that the window covers: for a whole life, that of the scope's processes. */
struct period scope_times(const struct window *window, const struct scope *scope);
