/* The checks behind `itt-top doctor`, which say why a process or a program shows no tasks. */
#pragma once

#include "model/data/update.h"
#include "reader/system/procfs.h"

#define NO_ITT_ADVICE                                                                          \
    "The viewer samples it all the same, as do report and record with --stacks. "              \
    "Add task calls (see 'man ittscope'), or use a build of its libraries that has ITT. A "    \
    "program that loads modules as it runs, such as Python, has ITT only after it has loaded " \
    "such a module"

struct diagnosis {
    enum {
        DIAGNOSIS_FAULT,   /* Something is wrong that the user has to fix. */
        DIAGNOSIS_NOT_YET, /* Nothing shows now, but that can change without a restart. */
        DIAGNOSIS_OK
    } status;
    char *message; /* The caller frees it. */
};

#define DIAGNOSIS(status, ...) ((struct diagnosis){DIAGNOSIS_##status, xprintf(__VA_ARGS__)})

/* `dir` is the directory in which the viewer looks for segments. */
struct diagnosis doctor_examine_process(pid_t pid, const char *dir);
/* Polls these processes once, or all if the list is empty. Returns how many it saw. */
size_t doctor_poll(pids wanted, const char *dir, const struct sink *sink);
/* Diagnoses a process from its first update. */
struct diagnosis doctor_examine_update(const struct update *update);
/* `word` is a path, or a name on PATH. */
struct diagnosis doctor_examine_program(const char *word);
/* Says why a program that ran with the collector made no segment in `dir`. The caller frees it. */
char *doctor_explain_no_segment(char *const *argv, const char *dir);
