#include "collector/core/process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/base/clock.h"
#include "collector/base/failures.h"
#include "collector/base/file.h"
#include "collector/base/live.h"
#include "collector/base/lock.h"
#include "collector/base/memory.h"
#include "collector/base/run_queue.h"
#include "collector/base/settings.h"
#include "collector/core/flights.h"
#include "collector/core/slot.h"

/* What a forked child inherits. Written under the setup lock. */
static _Atomic enum collection collection;
static uint32_t last_epoch;
static uint64_t last_segment_id;
static bool exiting;
static _Atomic bool stands_by;

static void publish_collection(void)
{
    const uint32_t epoch = seg_own(live->epoch);
    live->allowed_epoch = collection == COLLECTION_ON ? epoch : 0;
    live_publish_counting();
    if (epoch)
        seg_store(live->header->collection, collection);
}

static void move_early_counts(void)
{
    struct seg_header *const header = live->header;
    header->dropped += atomic_exchange(&live->early_dropped, 0);
    for (int i = 0; i < COLLECTOR_WARNINGS; i++)
        header->warnings[i] += atomic_exchange(&live->early_warnings[i], 0);
}

static void finish_segment(void)
{
    slots_store_cpu_times();
    clock_publish_rate();
    seg_store(live->header->exit_cpu_ns, clock_read_ns(CLOCK_PROCESS_CPUTIME_ID));
    seg_store(live->header->exit_ticks, ticks_now());
    file_remove();
}

static void start_segment(void)
{
    /*
     * If a signal handler forked in the middle of a call, the rest of that call ran in the child.
     * It may have cached one of the parent's nodes, or marked the missing segment as full.
     */
    live->ids = NULL;
    live->values = NULL;
    live->slow = NULL;
    live->open_lists = NULL;
    live->shared.exhausted = false;
    live->causes_raised = 0;
    live->has_skipped_flights = flights_were_used();
    if (!file_create(stands_by)) {
        live->failed = true;
        return;
    }
    last_segment_id = live->id;
    live->header->warnings[WARNING_BAD_SETTING] = settings.bad_count;
    live->allowed_epoch = collection == COLLECTION_ON ? last_epoch + 1 : 0;
    live_publish_counting();
    /* Release: a thread that sees the epoch (acquire in process_open) sees the whole segment. */
    seg_store(live->epoch, ++last_epoch);
    publish_collection();
    move_early_counts();
    if (exiting)
        finish_segment();
}

bool process_open(void)
{
    if (!live)
        return false;
    if (!seg_load(live->epoch) && !live->failed && lock_take(&live->setup_lock)) {
        if (!seg_own(live->epoch) && !live->failed)
            start_segment();
        lock_release(&live->setup_lock);
    }
    return seg_load(live->epoch) != 0;
}

bool process_choose_standby(bool is_asked_for)
{
    if (!live || !lock_take(&live->setup_lock))
        return stands_by;
    if (!settings.standby && !settings.launcher) {
        stands_by = is_asked_for && (stands_by || !last_epoch);
        if (!stands_by) {
            standby_stop(&live->standby);
            live_publish_counting();
        }
    }
    lock_release(&live->setup_lock);
    return stands_by;
}

bool process_is_detached(void)
{
    return seg_own(collection) == COLLECTION_DETACHED;
}

void process_set_collection(enum collection wanted)
{
    if (!lock_take(&live->setup_lock))
        return;
    if (collection != COLLECTION_DETACHED)
        collection = wanted;
    publish_collection();
    lock_release(&live->setup_lock);
}

/* These are outside `live`, because a fork zeroes that in the child. */
static bool fork_holds_lock;
static sigset_t signals_before_fork;
static int cancel_state_before_fork;

/*
 * A fork waits while the file is being made. The child would otherwise inherit the file's lock, and
 * viewers would take the parent to be alive for as long as the child is.
 */
static void before_fork(void)
{
    /* The child goes by the last look. */
    (void)live_is_counting();
    if (!lock_take(&live->setup_lock))
        return;
    fork_holds_lock = true;
    signals_before_fork = live->setup_lock.saved_signals;
    cancel_state_before_fork = live->setup_lock.saved_cancel_state;
}

static void after_fork_in_parent(void)
{
    if (fork_holds_lock) {
        fork_holds_lock = false;
        lock_release(&live->setup_lock);
    }
}

static void after_fork_in_child(void)
{
    const int saved_errno = errno;
    memset(live, 0, sizeof *live);
    run_queue_close_all();
    memory_blank_inherited(last_segment_id);
    errno = saved_errno;

    if (fork_holds_lock) {
        fork_holds_lock = false;
        pthread_setcancelstate(cancel_state_before_fork, NULL);
        pthread_sigmask(SIG_SETMASK, &signals_before_fork, NULL);
    }
}

void process_setup(void)
{
    collection = settings.paused ? COLLECTION_PAUSED : COLLECTION_ON;
    /* A launcher is a viewer that is there from the start. */
    stands_by = settings.standby && !settings.launcher;

    void *const page =
        mmap(NULL, sizeof *live, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        /* This also catches forks that skip the handlers, such as _Fork and clone. */
        madvise(page, sizeof *live, MADV_WIPEONFORK);
        live = page;
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    } else {
        failures_report(errno);
    }
}

void process_finish(void)
{
    if (live && lock_take(&live->setup_lock)) {
        exiting = true;
        if (seg_own(live->epoch))
            finish_segment();
        lock_release(&live->setup_lock);
    }
}
