/* How tasks, threads and processes are named on every screen. */
#pragma once

#include "model/query/row.h"
#include "tui/widgets/pen.h"

/* A badge is the symbol after the name of a row with warnings. A note is a harmless warning. */
enum badge { BADGE_NONE, BADGE_NOTE, BADGE_WARNING };

enum badge label_badge_of(const struct row *row);

/* What follows a row's name in brackets, such as "idle". May be empty. */
struct short_text label_remark(const struct row *row);

/* Draws the name, its badge, and its remark, such as "(overlapped)". */
void label_put_name(struct pen *pen, const struct path *path, enum badge badge, bool is_dim);
/* The same, after as many of its ancestors as fit. */
void label_put_path(struct pen *pen, const struct path *path, bool warned);
/* Draws a task's name with its split hint, or a group's value. */
void label_put_row(struct pen *pen, const struct row *row);
/* The hint after a row's name: " by tenant" if it is split, or " [b: tenant]" if b can split it. */
const char *label_split_hint(const struct row *row, int room);

/* A related bar is linked to the selected one by an ITT id. */
enum bar_emphasis { EMPHASIS_NONE, EMPHASIS_RELATED, EMPHASIS_SELECTED };

/* A bar with the name on it. `start` and `end` are the glyphs of its ends, or null for none. */
void label_put_bar(struct pen *pen, int width, const struct path *path, enum bar_emphasis emphasis,
                   const char *start, const char *end);

/* "07:28:10.120", in local time. */
struct short_text label_of_time_ms(int64_t time_ns);
/* "Dec 26 ", to go before a time of day; empty if that is on the same day as `now_ns`. */
struct short_text label_of_day(int64_t time_ns, int64_t now_ns);
/* The thread's name, with its TID if another thread of the process has the same name. */
const char *label_of_thread(const struct process *process, const struct thread_state *thread);
/* The same for a thread that had this name, and may since have been renamed or forgotten. */
const char *label_of_past_thread(const struct process *process, uint32_t id, const char *name);
/* The process's ITT_TOP_LABEL or MPI or Slurm rank, or else its PID; then its name if wanted. */
const char *label_of_process(const struct process *process, bool with_name);
/* The functions of a sampled stack, innermost first. Empty for null. */
const char *label_of_stack(const struct path *stack);
