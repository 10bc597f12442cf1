#include "model/data/warning.h"

#include <string.h>

#define WARNING_TEXT(name, code, meaning) [WARNING_##name] = {code, meaning},

/* clang-format off */
static const struct {
    const char *code, *meaning;
} warnings[WARNINGS] = {
    COLLECTOR_WARNING_LIST(WARNING_TEXT)
    [WARNING_DAMAGED] = {"damaged",
        "The process's segment is corrupt or was truncated. The figures stop where it could last "
        "be read, and may be incomplete."},
    [WARNING_STUCK] = {"stuck",
        "A task has been open far longer than it usually takes, and nothing inside it is ending."},
    [WARNING_TOO_SHORT] = {"too_short",
        "A task is so short that measuring it is a large part of its time. Instrument the loop "
        "around it."},
    [WARNING_STARVED] = {"starved",
        "Tasks could have run but had no CPU, so the machine makes them slow, not their code. "
        "Look for other busy processes, a CPU quota, or more busy threads than cores."},
    [WARNING_DEADLOCK] = {"deadlock",
        "Threads wait in a circle, each for a mutex that the next one holds. Take the mutexes in "
        "one order everywhere."},
    [WARNING_GROUP_LIMIT] = {"group_limit",
        "The key has more than 256 values on this row, or its values never repeat, or groups have "
        "used their quarter of ITT_TOP_MEMORY. The rest count under (other)."},
};
/* clang-format on */

static const char *const problem_codes[PROBLEM_KINDS] = {
    [PROBLEM_UNREADABLE] = "unreadable",         [PROBLEM_OTHER_USERS] = "other_users",
    [PROBLEM_NOT_COLLECTED] = "not_collected",   [PROBLEM_NOT_FOLLOWED] = "not_followed",
    [PROBLEM_UNFINISHED] = "unfinished",         [PROBLEM_STACKS_REFUSED] = "stacks_refused",
    [PROBLEM_STACKS_CUT] = "stacks_cut",         [PROBLEM_STACKS_MISSED] = "stacks_missed",
    [PROBLEM_SYMBOLS_UNREAD] = "symbols_unread", [PROBLEM_HOLDERS_REFUSED] = "holders_refused",
    [PROBLEM_LOST_PROCESSES] = "lost_processes", [PROBLEM_NEVER_MATCHED] = "never_matched",
};

const char *warning_code(enum warning warning)
{
    return warnings[warning].code;
}

const char *warning_meaning(enum warning warning)
{
    return warnings[warning].meaning;
}

enum warning warning_with_code(const char *code)
{
    enum warning warning = 0;
    while (warning < WARNINGS && strcmp(warnings[warning].code, code) != 0)
        warning++;
    return warning;
}

const char *problem_code(enum problem_kind kind)
{
    return problem_codes[kind];
}

enum problem_kind problem_with_code(const char *code)
{
    enum problem_kind kind = 0;
    while (kind < PROBLEM_KINDS && strcmp(problem_codes[kind], code) != 0)
        kind++;
    return kind;
}

bool problems_set(problem_list *list, const struct problem *problem)
{
    VEC_EACH (known, list) {
        if (known->kind != problem->kind || strcmp(known->message, problem->message) != 0)
            continue;
        const bool differs = known->count != problem->count;
        known->count = problem->count;
        if (!known->count) {
            free(known->message);
            vec_remove(list, (size_t)(known - list->items), 1);
        }
        return differs;
    }
    if (problem->count)
        vec_push(list, *problem)->message = xstrcopy(problem->message);
    return problem->count != 0;
}

void problems_free(problem_list *list)
{
    VEC_EACH (problem, list)
        free(problem->message);
    vec_free(list);
}
