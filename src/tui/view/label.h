/* How tasks, threads and processes are named on every screen. */
#pragma once

#include "model/history/process.h"
#include "tui/widgets/pen.h"

/* A note needs no action, and so its mark is quiet. */
enum sign { SIGN_NONE, SIGN_NOTE, SIGN_WARNING };

/* `warnings` has a bit for each enum warning. */
enum sign label_sign_of(uint32_t warnings);

/* The name, with its sign and its tag. */
void label_put_name(struct pen *pen, const struct path *path, enum sign sign, bool is_idle);
/* The same, after as many of its ancestors as fit. */
void label_put_path(struct pen *pen, const struct path *path, bool warned);
/* A bar with the name on it. `start` and `end` are the glyphs of its ends, or null for none. */
void label_put_bar(struct pen *pen, int width, const struct path *path, bool is_selected,
                   const char *start, const char *end);

/* Its name, and its TID if another thread of the process has that name too. Allocated. */
char *label_of_thread(const struct process *process, const struct thread_state *thread);
/* Shorter than process_title: its label or else its PID, and perhaps its name. Allocated. */
char *label_of_process(const struct process *process, bool with_name);
