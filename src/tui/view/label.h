/* How tasks, threads and processes are named on every screen. */
#pragma once

#include "model/query/row.h"
#include "tui/widgets/pen.h"

/* A note needs no action, and so its mark is quiet. */
enum sign { SIGN_NONE, SIGN_NOTE, SIGN_WARNING };

/* `warnings` has a bit for each enum warning. */
enum sign label_sign_of(uint32_t warnings);

/* The name, with its sign and its tag. */
void label_put_name(struct pen *pen, const struct path *path, enum sign sign, bool is_idle);
/* The same, after as many of its ancestors as fit. */
void label_put_path(struct pen *pen, const struct path *path, bool warned);
/* A task with a hint of its metadata keys, or a group. */
void label_put_row(struct pen *pen, const struct row *row);
/* What follows a row's name: the key that splits it, or that b can. Allocated. */
char *label_split_hint(const struct row *row, int room);
/* The keys by which it can be split, between commas. Allocated. */
char *label_of_keys(const struct row *row);
/* Whether a lock of this type is one of OpenMP's barriers, at which threads are meant to wait. */
static inline bool label_is_barrier(const char *type)
{
    return strstr(type, "Barrier") != NULL;
}

enum emphasis { EMPHASIS_NONE, EMPHASIS_RELATED, EMPHASIS_SELECTED };

/* A bar with the name on it. `start` and `end` are the glyphs of its ends, or null for none. */
void label_put_bar(struct pen *pen, int width, const struct path *path, enum emphasis emphasis,
                   const char *start, const char *end);

/* "07:28:10.120", in local time. */
struct word label_of_instant(int64_t time_ns);
/* "Dec 26 ", to go before a time of day; empty if that is on the same day as `now_ns`. */
struct word label_of_day(int64_t time_ns, int64_t now_ns);
/* Its name, and its TID if another thread of the process has that name too. Allocated. */
char *label_of_thread(const struct process *process, const struct thread_state *thread);
/* The same for a thread that had this name, and may since have been renamed or forgotten. */
char *label_of_past_thread(const struct process *process, uint32_t id, const char *name);
/* Shorter than process_title: its label or else its PID, and perhaps its name. Allocated. */
char *label_of_process(const struct process *process, bool with_name);
