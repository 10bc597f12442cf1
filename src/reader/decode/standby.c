#include "reader/decode/standby.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "util/alloc.h"

/* Its default is to be ignored, so catching it changes nothing else. */
#define LEAVE_SIGNAL SIGURG

enum { SLEEPER_STACK_BYTES = 256 << 10, SIGNAL_AGAIN_NS = 1000000 };

struct standby {
    const struct seg_standby *shared;
    pthread_t sleeper;
    bool wakes, has_sleeper;
    _Atomic bool is_leaving;

    /* As last read. Times are on the target's clock. */
    bool is_used, has_viewer, has_known_viewer;
    int64_t total_ns, awake_until_ns, asleep_until_ns;

    /* As of the last snapshot: its time, the collector's figure, and ours. */
    int64_t until_ns, theirs_ns, ours_ns;
};

struct standby *standby_create(const struct seg_standby *shared)
{
    struct standby *const standby = xzalloc(1, sizeof *standby);
    standby->shared = shared;
    return standby;
}

/* Only the kernel touches the segment for this thread, so a damaged one just ends the sleep. */
static void *sleep_on_futex(void *argument)
{
    const struct standby *const standby = argument;
    while (!standby->is_leaving &&
           (syscall(SYS_futex, &standby->shared->new_viewers, FUTEX_WAIT, 0, NULL) == 0 ||
            errno == EINTR))
        continue;
    return NULL;
}

static void interrupt_sleep(int signal_number)
{
    (void)signal_number;
}

void standby_wake(struct standby *standby)
{
    standby->wakes = true;
}

static void start_sleeper(struct standby *standby)
{
    sigaction(LEAVE_SIGNAL, &(struct sigaction){.sa_handler = interrupt_sleep}, NULL);

    /* All other signals are for the main thread. */
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, LEAVE_SIGNAL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SLEEPER_STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &blocked);
    standby->has_sleeper =
        pthread_create(&standby->sleeper, &attributes, sleep_on_futex, standby) == 0;
    pthread_attr_destroy(&attributes);
}

/* Waking the futex would take other viewers off it too. A signal may come just before the sleep. */
static void end_sleeper(struct standby *standby)
{
    standby->is_leaving = true;
    struct timespec deadline;
    do {
        pthread_kill(standby->sleeper, LEAVE_SIGNAL);
        const int64_t ns = clock_read_ns(CLOCK_REALTIME) + SIGNAL_AGAIN_NS;
        deadline = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    } while (pthread_timedjoin_np(standby->sleeper, NULL, &deadline) == ETIMEDOUT);
}

void standby_destroy(struct standby *standby)
{
    if (standby->has_sleeper)
        end_sleeper(standby);
    free(standby);
}

void standby_read(struct standby *standby)
{
    const struct seg_standby *const shared = standby->shared;
    standby->is_used = shared->is_used;
    standby->has_viewer = standby->is_used && seg_standby_has_viewer(shared);
    standby->has_known_viewer = standby->has_viewer && seg_standby_has_known_viewer(shared);
    standby->total_ns = MAX(seg_load(shared->total_ns), -TIME_MAX);
    standby->awake_until_ns = seg_load(shared->awake_until_ns);
    standby->asleep_until_ns = seg_load(shared->asleep_until_ns);
}

/* The time in standby up to `until_ns`, as the collector would put it if it checked then. */
static int64_t by_collector(const struct standby *standby, const struct clock_line *monotonic,
                            int64_t until_ns)
{
    if (standby->total_ns < 0)
        return MAX(until_ns - line_time(monotonic, (uint64_t)-standby->total_ns), 0);
    const int64_t left_ns = standby->is_used && !standby->has_known_viewer
                                ? line_time(monotonic, (uint64_t)standby->awake_until_ns)
                                : until_ns;
    return MIN(standby->total_ns, TIME_MAX) + MAX(until_ns - left_ns, 0);
}

/*
 * An idle process never checks, and so cannot know that it is watched. Yet it misses nothing once
 * its last check has expired, since its next task makes a new one. So while we keep it awake, only
 * the time until then is standby.
 */
void standby_describe(struct standby *standby, const struct clock_line *monotonic, int64_t begin_ns,
                      struct snapshot *snapshot)
{
    const int64_t until_ns = snapshot->until_ns, from_ns = MAX(standby->until_ns, begin_ns);
    const int64_t missed_until_ns = line_time(monotonic, (uint64_t)standby->asleep_until_ns);
    const int64_t theirs_ns = by_collector(standby, monotonic, until_ns);
    const int64_t most_ns =
        (standby->has_sleeper ? MIN(missed_until_ns, until_ns) : until_ns) - from_ns;
    standby->ours_ns += MAX(MIN(theirs_ns - standby->theirs_ns, most_ns), 0);
    standby->theirs_ns = theirs_ns;
    standby->until_ns = until_ns;
    snapshot->standby_ns = (uint64_t)standby->ours_ns;

    const bool is_awake =
        standby->total_ns >= 0
            ? standby->has_viewer ||
                  until_ns < line_time(monotonic, (uint64_t)standby->awake_until_ns)
            : standby->has_viewer && until_ns >= missed_until_ns;
    if (standby->is_used && !is_awake && snapshot->collection == COLLECTION_ON)
        snapshot->collection = COLLECTION_STANDBY;
    if (standby->wakes && standby->is_used && !standby->has_sleeper &&
        snapshot->state == PROCESS_ALIVE)
        start_sleeper(standby);
}
