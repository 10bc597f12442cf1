/* Says why a process or a program shows nothing, and what to do about it. Text is allocated. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct diagnosis {
    char *message;
    bool is_well;
    bool may_come; /* if left alone, it may yet show tasks */
};

/* `dir` is where the viewer looks. */
struct diagnosis doctor_examine(pid_t pid, const char *dir);

/* For a command that ran under the collector, and made no segment. */
char *doctor_explain_silence(const char *command, const char *dir);

/* The file that a shell would run for this word, or null. */
char *doctor_find_program(const char *word);

/* The program, or the first library that it links, that holds an ITT static part; or null. */
char *doctor_find_itt(const char *program);
bool doctor_file_has_itt(const char *path);
