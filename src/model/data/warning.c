#include "model/data/warning.h"

#include <string.h>

#define WARNING_TEXT(name, code, loss, meaning) [WARNING_##name] = {code, loss, meaning},
#define RULE_TEXT(name, code, loss, meaning) {#code, loss, meaning},

/* clang-format off */
static const struct {
    const char *code;
    enum loss_kind loss;
    const char *meaning;
} warnings[WARNINGS] = {
    COLLECTOR_WARNING_LIST(WARNING_TEXT)
    [WARNING_DAMAGED] = {"damaged", LOSS_TASKS,
        "The process's segment is corrupt or was truncated. The figures stop where it could last "
        "be read, and may be incomplete."},
    RULE_LIST(RULE_TEXT)
};
/* clang-format on */

static const struct {
    const char *code;
    enum loss_kind loss;
} problems[PROBLEM_KINDS] = {
    [PROBLEM_UNREADABLE] = {"unreadable", LOSS_TASKS},
    [PROBLEM_OTHER_USERS] = {"other_users", LOSS_OTHER},
    [PROBLEM_NOT_COLLECTED] = {"not_collected", LOSS_TASKS},
    [PROBLEM_NOT_FOLLOWED] = {"not_followed", LOSS_TASKS},
    [PROBLEM_UNFINISHED] = {"unfinished", LOSS_TASKS},
    [PROBLEM_STACKS_REFUSED] = {"stacks_refused", LOSS_STACKS},
    [PROBLEM_STACKS_CUT] = {"stacks_cut", LOSS_STACKS},
    [PROBLEM_STACKS_MISSED] = {"stacks_missed", LOSS_STACKS},
    [PROBLEM_STACKS_REDUCED] = {"stacks_reduced", LOSS_NONE},
    [PROBLEM_SYMBOLS_UNREAD] = {"symbols_unread", LOSS_STACKS},
    [PROBLEM_HOLDERS_REFUSED] = {"holders_refused", LOSS_NONE},
    [PROBLEM_LOST_PROCESSES] = {"lost_processes", LOSS_TASKS},
    [PROBLEM_NEVER_MATCHED] = {"never_matched", LOSS_NONE},
    [PROBLEM_NAMES_MERGED] = {"names_merged", LOSS_TASKS},
    [PROBLEM_VALUES_MERGED] = {"values_merged", LOSS_GROUPS},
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
    return problems[kind].code;
}

enum problem_kind problem_with_code(const char *code)
{
    enum problem_kind kind = 0;
    while (kind < PROBLEM_KINDS && strcmp(problems[kind].code, code) != 0)
        kind++;
    return kind;
}

enum loss_kind loss_of_code(const char *code)
{
    const enum warning warning = warning_with_code(code);
    const enum problem_kind kind = problem_with_code(code);
    if (warning < WARNINGS)
        return warnings[warning].loss;
    return kind < PROBLEM_KINDS ? problems[kind].loss : LOSS_TASKS;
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
