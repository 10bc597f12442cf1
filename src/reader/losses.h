/* Keeps count of what the watcher could not see, and puts it into words as problems. */
#pragma once

#include "model/data/update.h"
#include "segment/failures.h"
#include "util/map.h"

/* How much of one table of failures has been counted. */
struct counted_failures {
    uint64_t processes[SEG_FAILURE_CAUSES];
    uint64_t made; /* of its census */
};

/* What a poll could not get at, and the next will try again. */
struct obstacles {
    size_t forbidden, unopened; /* segments */
    int open_error, dir_error;  /* errno, or zero */
};

struct losses {
    strings unreadable;     /* a message for each of the first files */
    size_t more_unreadable; /* the rest of them */
    struct map uncollected; /* by errno: processes that could make no segment */
    size_t missed;          /* segments that went away before we could open them */
    int open_error;         /* the newest reason why one could not be opened */
    uint64_t made, found;   /* segments that the tables count, and those of them that we opened */
    uint64_t lost;          /* the rest, which no other problem explains */
    bool has_overflowed;    /* a directory had no room to retain segments */
    problem_list problems;  /* as last told */
};

void losses_add_unreadable(struct losses *losses, const char *path, const char *reason);
/* Adds what is new in a table. Returns whether there were new failures. */
bool losses_add_failures(struct losses *losses, const struct seg_failures *failures,
                         struct counted_failures *counted);

/* Sets `lost`. `made` must be from before the last search, so that it has only what was there. */
void losses_count_lost(struct losses *losses, const struct obstacles *obstacles, uint64_t made);

/* Tells the sink of each problem that is new, has changed or is over. */
void losses_tell(struct losses *losses, const struct obstacles *obstacles, const char *dir,
                 const struct sink *sink);
void losses_free(struct losses *losses);

/* The way out when the viewer itself is refused with this errno: "; raise ...", or nothing. */
const char *losses_advice(int error);
