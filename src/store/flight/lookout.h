/* Watches updates for the conditions of `record --when`. */
#pragma once

#include "model/history/window.h"
#include "store/flight/condition.h"

struct firing {
    size_t condition; /* its index */
    int64_t time_ns;
    uint64_t count; /* zero for news of an instance that fired while it was open */
    int32_t pid;
    const struct path *path; /* or null */
    uint64_t duration_ns;
    const char *message;
};

/* Set the first four, and then open it. It must stay at this address. */
struct lookout {
    const condition_list *conditions;
    struct session *session; /* the updates' paths are from its catalog */
    void (*fire)(void *context, const struct firing *firing);
    void *context;

    bool watches_warnings;
    struct window window;
    struct map limits;    /* for each path, the conditions that limit it */
    struct map overdue;   /* open tasks that have fired */
    struct map uncounted; /* for each process, condition and name */
    bool *has_matched;    /* for each condition, whether any task had its name */
    struct map warnings;  /* those that held at the last look */
    int64_t first_ns, newest_ns, looked_ns;
};

void lookout_open(struct lookout *lookout);
void lookout_close(struct lookout *lookout);

/* Forgets what it only remembers of paths to save time. */
void lookout_release_paths(struct lookout *lookout);

void lookout_take_update(struct lookout *lookout, const struct update *update);
void lookout_take_moment(struct lookout *lookout, int64_t time_ns);
/* Warnings are not looked for at every moment, so this is due after the last. */
void lookout_take_last_look(struct lookout *lookout);
