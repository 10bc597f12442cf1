/*
 * The viewer's side of standby (see segment/standby.h). One of our threads waits on the segment's
 * futex, and the collector counts tasks while it finds a waiter there. This file also works out for
 * how long the collector was not counting.
 */
#include <errno.h>
#include <signal.h>

#include "reader/decode/segment_state.h"

/* This signal is ignored by default, so catching it changes nothing else. */
#define STOP_SLEEPER_SIGNAL SIGURG

enum { SLEEPER_STACK_BYTES = 256 << 10, SIGNAL_AGAIN_NS = 1000000 };

/* This thread only passes addresses to futex(), so a truncated segment gives EFAULT, not SIGBUS. */
static void *sleep_on_futex(void *argument)
{
    const struct segment *const segment = argument;
    const uint32_t *const futex = &segment->mapping.header->standby.new_viewers;
    while (!segment->standby.should_stop &&
           (syscall(SYS_futex, futex, FUTEX_WAIT, 0, NULL) == 0 || errno == EINTR))
        continue;
    return NULL;
}

static void interrupt_sleep(int signal_number)
{
    (void)signal_number;
}

/* If no thread can be started, the collector stays in standby, and snapshots say so. */
static void start_sleeper(struct segment *segment)
{
    sigaction(STOP_SLEEPER_SIGNAL, &(struct sigaction){.sa_handler = interrupt_sleep}, NULL);

    /* All other signals are for the main thread. The new thread inherits this mask. */
    sigset_t blocked, saved;
    sigfillset(&blocked);
    sigdelset(&blocked, STOP_SLEEPER_SIGNAL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SLEEPER_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    segment->standby.has_sleeper =
        pthread_create(&segment->standby.sleeper, &attributes, sleep_on_futex, segment) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_attr_destroy(&attributes);
}

/*
 * Waking the futex would wake other viewers too, so the sleeper gets a signal. The signal is
 * repeated, because it may arrive just before the sleep begins.
 */
void standby_release(struct segment *segment)
{
    struct standby_reader *const standby = &segment->standby;
    if (!standby->has_sleeper)
        return;
    standby->should_stop = true;
    struct timespec deadline;
    do {
        pthread_kill(standby->sleeper, STOP_SLEEPER_SIGNAL);
        const int64_t ns = clock_read_ns(CLOCK_REALTIME) + SIGNAL_AGAIN_NS;
        deadline = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    } while (pthread_timedjoin_np(standby->sleeper, NULL, &deadline) == ETIMEDOUT);
}

/*
 * After finding no viewer, the collector skips tasks until `asleep_until_ns`. Its first task after
 * that checks again and finds us, so nothing later is missed, even if the process is idle for long.
 * So while our thread waits on the futex, only the time up to `asleep_until_ns` counts as standby.
 */
void standby_describe(struct segment *segment, struct snapshot *snapshot)
{
    struct standby_reader *const standby = &segment->standby;
    const struct seg_standby *const shared = &segment->mapping.header->standby;
    const bool is_enabled = shared->is_enabled;
    const bool has_viewer = is_enabled && seg_standby_has_viewer(shared);
    /* A viewer is "known" once one of the collector's checks has found it. */
    const bool has_known_viewer = has_viewer && seg_standby_has_known_viewer(shared);
    const int64_t stored_ns = seg_load(shared->total_ns),
                  total_ns = CLAMP(stored_ns, -TIME_MAX, TIME_MAX);
    const int64_t awake_until_ns =
        ticks_to_time(segment->monotonic, (uint64_t)seg_load(shared->awake_until_ns));
    const int64_t asleep_until_ns =
        ticks_to_time(segment->monotonic, (uint64_t)seg_load(shared->asleep_until_ns));
    const int64_t until_ns = snapshot->until_ns;

    /* The time in standby so far, as the collector would count it if it checked now. During
     * standby, `total_ns` holds the earlier total less the time at which this standby began. */
    int64_t collector_ns = total_ns;
    if (total_ns < 0)
        collector_ns = MAX(until_ns - ticks_to_time(segment->monotonic, (uint64_t)-total_ns), 0);
    else if (is_enabled && !has_known_viewer)
        collector_ns += MAX(until_ns - awake_until_ns, 0);

    const int64_t from_ns = MAX(standby->until_ns, segment->identity.begin_ns);
    const int64_t max_ns =
        (standby->has_sleeper ? MIN(asleep_until_ns, until_ns) : until_ns) - from_ns;
    standby->reported_ns += MAX(MIN(collector_ns - standby->collector_ns, max_ns), 0);
    standby->collector_ns = collector_ns;
    standby->until_ns = until_ns;
    snapshot->standby_ns = (uint64_t)standby->reported_ns;

    const bool is_awake = total_ns >= 0 ? has_viewer || until_ns < awake_until_ns
                                        : has_viewer && until_ns >= asleep_until_ns;
    if (is_enabled && !is_awake && snapshot->collection == COLLECTION_ON)
        snapshot->collection = COLLECTION_STANDBY;
    if (is_enabled && standby->should_wake_collector && !standby->has_sleeper &&
        snapshot->state == PROCESS_ALIVE)
        start_sleeper(segment);
}
