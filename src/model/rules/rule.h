/* What a rule provides. Each rule is one file in this folder, listed in model/data/rule_list.h. */
#pragma once

#include "model/query/row.h"
#include "model/query/scope.h"

/* A warning about one process. */
struct process_warning {
    enum warning code;
    uint64_t count;
    const struct path *path; /* the row that it is about, or null */
    char *message;
    uint64_t process; /* its id; set only by the judge */
};
typedef VEC(struct process_warning) process_warnings;

/* Either function may be null. */
struct rule {
    /* Appends a warning for each thing that the rule finds wrong with the process. */
    void (*check_process)(process_warnings *list, const struct process *process);
    /* Whether a row of a table should be marked with the rule's warning. */
    bool (*marks_row)(const struct row *row);
};

#define RULE_DECLARATION(name, code, loss, meaning) extern const struct rule code##_rule;
RULE_LIST(RULE_DECLARATION)

/* Of two paths that could illustrate a warning, picks the first by name. `example` may be null. */
static inline const struct path *rule_pick_example(const struct path *example,
                                                   const struct path *other)
{
    return !example || strcmp(other->key.name, example->key.name) < 0 ? other : example;
}
