#include "collector/base/viewer_check.h"

#include <errno.h>

enum { CHECK_EVERY_NS = 20000000, COARSE_CLOCK_STEP_NS = 10000000, CHILD_AWAKE_NS = 2000000000 };

/* When a check last found a viewer, on the coarse clock. A forked child inherits it. */
static _Atomic int64_t watched_ns;

void standby_start(struct viewer_check *standby, struct seg_standby *shared)
{
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC), until_ns = watched_ns + CHILD_AWAKE_NS;
    const bool is_awake = watched_ns && now_ns < until_ns;
    standby->is_asleep = !is_awake;
    standby->next_check_ns = is_awake ? until_ns : 0;
    shared->awake_until_ns = standby->next_check_ns;
    shared->total_ns = is_awake ? 0 : -now_ns;
    shared->has_woken = is_awake;
    shared->is_enabled = true;
    standby->shared = shared;
}

/*
 * Updates the segment's total time in standby, which is negative while asleep. No task began
 * between the expiry of the last check and this check. That time counts as watched only if one
 * viewer stayed for all of it.
 */
static void account_time(struct seg_standby *shared, bool viewer_stayed, bool is_watched)
{
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    int64_t old_ns = shared->total_ns, total_ns = old_ns;
    const int64_t until_ns = shared->awake_until_ns;
    if (total_ns >= 0 && !viewer_stayed)
        total_ns -= until_ns < now_ns ? until_ns : now_ns;
    if (total_ns < 0 && is_watched)
        total_ns += now_ns;

    if (is_watched) {
        shared->has_woken = true;
        shared->awake_until_ns = now_ns + CHECK_EVERY_NS;
    } else {
        shared->asleep_until_ns = now_ns + CHECK_EVERY_NS + COARSE_CLOCK_STEP_NS;
    }
    /* If this fails, another thread has just stored the same. */
    atomic_compare_exchange_strong(&shared->total_ns, &old_ns, total_ns);
}

void standby_stop(struct viewer_check *standby)
{
    struct seg_standby *const shared = atomic_exchange(&standby->shared, NULL);
    if (shared) {
        account_time(shared, true, true);
        shared->is_enabled = false;
    }
}

/* Each thread checks for itself when the last answer has expired, so none acts on a stale one. */
void standby_check_viewers(struct viewer_check *standby, int64_t coarse_ns)
{
    struct seg_standby *const shared = standby->shared;
    if (!shared)
        return;

    const int saved_errno = errno;
    const bool viewer_stayed = seg_standby_has_known_viewer(shared);
    /* Another thread may have moved the new viewers since the line above. */
    const bool is_watched = seg_standby_move(&shared->new_viewers, &shared->known_viewers) ||
                            viewer_stayed || seg_standby_has_known_viewer(shared);
    errno = saved_errno;

    account_time(shared, viewer_stayed, is_watched);
    watched_ns = is_watched ? coarse_ns : 0;
    standby->is_asleep = !is_watched;
    standby->next_check_ns = coarse_ns + CHECK_EVERY_NS;
}
