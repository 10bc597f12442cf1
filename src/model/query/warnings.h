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

const char *warning_code(enum warning warning);
/* WARNINGS if there is none of that code. */
enum warning warning_with_code(const char *code);
/* What it means, and what to do. */
const char *warning_meaning(enum warning warning);

/* Sets usual_ns in the open tasks that are far beyond their own history. */
void warnings_find_stuck(const struct process *process, struct snapshot *snapshot);

/* A tally's row warnings, a bit for each. */
uint32_t warnings_of_tally(const struct tally *tally);

/* "open for 4.20s on worker-2, 470 times its p99". Allocated. */
char *warnings_describe_stuck(const struct process *process, const struct open_task *task);

void notices_collect(notices *list, const struct process *process, const struct snapshot *snapshot);
void notices_free(notices *list);
