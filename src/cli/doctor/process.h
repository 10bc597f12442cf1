/* Says why a running process shows nothing, and what to do about it. */
#pragma once

#include <sys/types.h>

#include "cli/doctor/diagnosis.h"
#include "model/data/update.h"

/* `dir` is where the viewer looks. */
struct diagnosis doctor_examine_process(pid_t pid, const char *dir);

/* Judges a process by its first update. */
struct diagnosis doctor_examine_update(const struct update *update);
