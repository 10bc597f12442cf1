/* What a user should know before trusting a number, and tasks that look stuck. */
#pragma once

#include "model/query/row.h"
#include "model/query/scope.h"

struct notice {
    enum warning code;
    uint64_t count;
    const struct path *path; /* a row that it is about, or null */
    char *message;
};
typedef VEC(struct notice) notices;

/* A tally's row warnings, a bit for each. */
uint32_t warnings_of_tally(const struct tally *tally);

/* "open for 4.20s on worker-2, 470 times its p99". Allocated. */
char *warnings_describe_stuck(const struct process *process, const struct open_task *task);

/* The same for the first stuck instance of a row; null if it has none. */
char *warnings_stuck_in_row(const struct window *window, const struct scope *scope,
                            const struct table *table, const struct row *row);

/* Whether so much of a set's time was spent waiting for a CPU that the machine is to blame. */
bool warnings_is_starved(const struct totals *totals);

/* Adds a process's warnings as of the end of the window. `starved` is about the window alone. */
void notices_of_process(notices *list, const struct window *window, const struct process *process);
/* Adds `group_limit` for each row that a table splits by a key with too many values. */
void notices_of_table(notices *list, const struct table *table);

void notices_free(notices *list);
