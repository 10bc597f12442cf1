/* What a user should know before trusting a number, and tasks that look stuck. */
#pragma once

#include "model/history/process.h"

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

void notices_collect(notices *list, const struct process *process, const struct snapshot *snapshot);
void notices_free(notices *list);
