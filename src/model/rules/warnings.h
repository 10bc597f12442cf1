/*
 * The warnings about a process or a row. They come from two places: the collector counts its own
 * in the snapshot, and the viewer's rules (rule.h) find the rest by querying a window.
 */
#pragma once

#include "model/rules/rule.h"

/* Appends the warnings of a process as of the end of the window. */
void warnings_of_process(process_warnings *list, const struct window *window,
                         const struct process *process);
/* Appends `group_limit` for each row that the table splits by a key with too many values. */
void warnings_of_table(process_warnings *list, const struct table *table);
void process_warnings_free(process_warnings *list);

bool row_has_warning(const struct row *row, enum warning code);
bool row_has_any_warning(const struct row *row);

/* One thread of each cycle in which every thread waits for a mutex that the next one holds. */
thread_rows deadlock_find_cycles(const struct snapshot *snapshot);

/* Whether these instances waited so long for a CPU that the machine is to blame. */
bool totals_are_starved(const struct totals *totals);

/*
 * Describes the row's first stuck instance, as in "open for 4.20s on worker-2, 470 times its p99".
 * Returns null if it has none. The caller frees the text.
 */
char *row_describe_stuck(const struct window *window, const struct scope *scope,
                         const struct table *table, const struct row *row);

/* A task that is open at the end of the window. */
struct open_entry {
    const struct process *process;
    const struct snapshot *snapshot;
    const struct open_task *task;
    const char *metadata; /* its own, or for a hang that of the nearest task around it; or null */
    bool is_hang;         /* it is stuck, or is the innermost task inside a stuck task */
};
typedef VEC(struct open_entry) open_entries;

/* Appends the open tasks in the scope. Of a stuck stack, only the innermost task is listed. */
void open_entries_add(open_entries *entries, const struct scope *scope,
                      const struct process *process, const struct snapshot *snapshot);
