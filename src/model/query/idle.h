/*
 * Finds the tasks and threads that only wait for work, so that they can stay out of the way. The
 * user's marks in the scope overrule what the survey of waits says.
 */
#pragma once

#include "model/query/table.h"
#include "model/query/waits.h"

/* For the options of a table. */
struct idle_rule idle_rule_of(const struct wait_survey *survey);

/* The set of the scope's stacks, outside any task, that mostly wait for work. Free the map. */
struct map idle_stacks_of(const struct wait_survey *survey, const struct scope *scope);

/* Whether all that the thread does, in tasks and outside them, is wait for work. Needs stacks. */
bool thread_is_idle(const struct wait_survey *survey, const struct thread *thread);

/* The same for its time outside any task. */
bool thread_is_idle_outside_tasks(const struct wait_survey *survey, const struct thread *thread);
