/* The user's marks of tasks and threads that only wait for work. They are kept for each program. */
#pragma once

#include "tui/view/view.h"

#define IDLE_MARKS_HINT "i marks a task in Tree or Hot, or a thread in Threads."

/* Gives the view's scope the marks of the programs that it covers. */
void idle_marks_update(struct view *view);

/* Marks a name as the opposite of `is_idle`, or takes back the mark that it has. */
void idle_marks_toggle(struct view *view, const char *name, bool is_idle);
