/* What `doctor` has to say about a process, a program or the set-up. */
#pragma once

#include <stdbool.h>

#define NO_ITT_ADVICE                                                                          \
    "Add task calls (see 'man 3 ittnotify'), or use a build of its libraries that has ITT. A " \
    "program that loads modules as it runs, such as Python, has ITT only after it has loaded " \
    "such a module"

struct diagnosis {
    char *message; /* allocated */
    bool is_well;
    bool may_come; /* if left alone, it may yet show tasks */
};

static inline struct diagnosis diagnosis_well(char *message)
{
    return (struct diagnosis){message, .is_well = true, .may_come = true};
}

/* Nothing shows now, but that can change without a restart. */
static inline struct diagnosis diagnosis_not_yet(char *message)
{
    return (struct diagnosis){message, .may_come = true};
}

static inline struct diagnosis diagnosis_fault(char *message)
{
    return (struct diagnosis){.message = message};
}
