/* Says whether a program would show anything, or why a command that has run did not. */
#pragma once

#include "cli/doctor/diagnosis.h"

/* `word` is a path, or a name on PATH. */
struct diagnosis doctor_examine_program(const char *word);

/* For a command that ran under the collector, and made no segment in `dir`. Allocated. */
char *doctor_explain_silence(char *const *argv, const char *dir);
