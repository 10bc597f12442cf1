/*
 * Counts the processes that the watcher could not see, and reports them to a sink as problems. A
 * process may have failed to make a segment, its segment may be unreadable, or the segment may have
 * been removed before we found it.
 */
#pragma once

#include <errno.h>

#include "model/data/update.h"
#include "segment/failures.h"

/* How much of one struct seg_failures has been counted. */
struct counted_failures {
    uint64_t processes[SEG_FAILURE_CAUSES];
    uint64_t made; /* how many segments the table said were made */
};

/* What the present poll could not open. The next poll will try again. */
struct open_failures {
    size_t forbidden, unopened; /* segments of other users, and those that failed otherwise */
    int dir_error;              /* errno, or zero */
};

/* Processes that could make no segment, for one reason. */
struct uncollected_sum {
    uint64_t processes;
    int32_t first_pid;
};

struct losses {
    struct open_failures now;
    strings unreadable;     /* a message for each of the first files that are damaged */
    size_t more_unreadable; /* the rest of them */
    struct uncollected_sum uncollected[EHWPOISON + 1]; /* by errno, of which EHWPOISON is last */
    size_t missed;         /* segments that went away before we could open them */
    int open_error;        /* the newest reason why a segment could not be opened */
    uint64_t made, found;  /* segments that the seg_failures count as made, and those we read */
    uint64_t lost;         /* those made but not found, less those that other problems explain */
    bool ran_out_of_room;  /* a directory had no room to retain segments */
    problem_list problems; /* as last reported to the sink */
};

void losses_add_unreadable(struct losses *losses, const char *dir, const char *name,
                           const char *reason);
/* Adds what `failures` has beyond `counted`, and updates that. Returns whether any failed. */
bool losses_add_failures(struct losses *losses, const struct seg_failures *failures,
                         struct counted_failures *counted);

/*
 * Sets `lost`, and tells the sink of each problem, ours or in `others`, that has changed. `made`
 * must have been read before the last scan, so that it counts only segments that the scan could
 * find.
 */
void losses_report(struct losses *losses, uint64_t made, const char *dir,
                   const problem_list *others, const struct sink *sink);
void losses_free(struct losses *losses);

/* Advice for when the viewer itself fails with this errno: "; raise ...", or "". */
const char *losses_advice(int error);
