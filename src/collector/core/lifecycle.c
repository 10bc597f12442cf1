/* The life cycle of collection in a process: starting its segment, pausing, forking and exiting. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/base/segment_file.h"
#include "collector/core/api.h"
#include "collector/core/async_table.h"
#include "collector/core/thread_slot.h"

/* What a forked child inherits. Written under the setup lock. */
static _Atomic enum collection collection;
static uint32_t last_epoch;
static uint64_t last_segment_id;
static bool exiting;
static _Atomic bool in_standby;
_Atomic bool process_has_been_in_standby;

static void publish_collection(void)
{
    const uint32_t epoch = seg_load_relaxed(collector_state->epoch);
    collector_state->unpaused_epoch = collection == COLLECTION_ON ? epoch : 0;
    collector_update_counting();
    if (epoch)
        seg_store(collector_state->header->collection, collection);
}

static void finish_segment(void)
{
    /* The exit is timed first, so that the threads' usage covers their open tasks to the end. */
    const uint64_t exit_ticks = ticks_now();
    slots_store_cpu_times();
    clock_publish_rate();
    seg_store(collector_state->header->exit_cpu_ns, clock_read_ns(CLOCK_PROCESS_CPUTIME_ID));
    seg_store(collector_state->header->exit_ticks, exit_ticks);
    segment_file_remove();
}

/*
 * Yama lets a process be inspected only by its ancestors, unless it allows others. A child does not
 * inherit that. Without Yama the call fails, and is not needed.
 */
static void allow_ptrace(void)
{
    if (settings.allows_ptrace)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
}

static void start_segment(void)
{
    /* This also covers a child that was forked without the handlers. */
    allow_ptrace();

    /*
     * If a signal handler forked in the middle of a call, the rest of that call ran in the child.
     * It may have cached one of the parent's nodes, or marked the missing segment as full.
     */
    collector_state->ids = NULL;
    for (int i = 0; i < VALUE_SET_HEADS; i++)
        collector_state->value_sets[i] = NULL;
    collector_state->slow = NULL;
    collector_state->open_lists = NULL;
    collector_state->shared.exhausted = false;
    collector_state->causes_raised = 0;
    collector_state->has_unseen_begins = async_table_was_used;
    if (!segment_file_create(in_standby)) {
        collector_state->failed = true;
        return;
    }
    last_segment_id = collector_state->id;
    collector_state->header->warnings[WARNING_BAD_SETTING] = settings.bad_count;
    collector_state->unpaused_epoch = collection == COLLECTION_ON ? last_epoch + 1 : 0;
    collector_update_counting();
    /* Release: a thread that sees the epoch (acquire in process_open) sees the whole segment. */
    seg_store(collector_state->epoch, ++last_epoch);
    publish_collection();
    collector_state->header->dropped += atomic_exchange(&collector_state->early_dropped_tasks, 0);
    for (int i = 0; i < COLLECTOR_WARNINGS; i++)
        collector_state->header->warnings[i] +=
            atomic_exchange(&collector_state->early_warnings[i], 0);
    jit_log_publish();
    if (exiting)
        finish_segment();
}

bool process_open(void)
{
    if (!collector_state)
        return false;
    if (!seg_load(collector_state->epoch) && !collector_state->failed &&
        lock_take(&collector_state->setup_lock)) {
        if (!seg_load_relaxed(collector_state->epoch) && !collector_state->failed)
            start_segment();
        lock_release(&collector_state->setup_lock);
    }
    return seg_load(collector_state->epoch) != 0;
}

static void choose_standby(bool is_asked_for)
{
    if (!collector_state || !lock_take(&collector_state->setup_lock))
        return;
    if (!settings.standby && !settings.launcher) {
        in_standby = is_asked_for && (in_standby || !last_epoch);
        if (!in_standby)
            standby_stop(&collector_state->standby);
        collector_update_counting();
    }
    lock_release(&collector_state->setup_lock);
}

void process_join(bool asks_for_standby)
{
    choose_standby(asks_for_standby);
    if (in_standby)
        process_has_been_in_standby = true;
    struct api_call call;
    if (call_enter(&call)) {
        process_open();
        call_leave(&call);
    }
}

bool process_is_detached(void)
{
    return seg_load_relaxed(collection) == COLLECTION_DETACHED;
}

void process_set_collection(enum collection wanted)
{
    if (!lock_take(&collector_state->setup_lock))
        return;
    if (collection != COLLECTION_DETACHED)
        collection = wanted;
    publish_collection();
    lock_release(&collector_state->setup_lock);
}

/* These are outside collector_state, because a fork zeroes that in the child. */
static bool fork_holds_lock;
static struct collector_lock lock_at_fork;

/*
 * A fork waits while the file is being made. The child would otherwise inherit the file's lock, and
 * viewers would take the parent to be alive for as long as the child is.
 */
static void before_fork(void)
{
    /* This refreshes the check for viewers, whose answer the child inherits. */
    (void)collector_is_counting();
    if (!lock_take(&collector_state->setup_lock))
        return;
    fork_holds_lock = true;
    lock_at_fork = collector_state->setup_lock;
}

static void after_fork_in_parent(void)
{
    if (fork_holds_lock) {
        fork_holds_lock = false;
        lock_release(&collector_state->setup_lock);
    }
}

static void after_fork_in_child(void)
{
    const int saved_errno = errno;
    memset(collector_state, 0, sizeof *collector_state);
    run_queue_close_all();
    memory_blank_inherited(last_segment_id);
    allow_ptrace();
    errno = saved_errno;

    if (fork_holds_lock) {
        fork_holds_lock = false;
        pthread_setcancelstate(lock_at_fork.saved_cancel_state, NULL);
        pthread_sigmask(SIG_SETMASK, &lock_at_fork.saved_signals, NULL);
    }
}

__attribute__((constructor)) static void load(void)
{
    const int saved_errno = errno;
    settings_read();
    failures_use_launcher();
    usage_setup();
    local_setup();
    slots_setup();
    collection = settings.paused ? COLLECTION_PAUSED : COLLECTION_ON;
    /* A launcher is a viewer that is there from the start. */
    in_standby = settings.standby && !settings.launcher;

    void *const page = mmap(NULL, sizeof *collector_state, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        /* This also catches forks that skip the handlers, such as _Fork and clone. */
        madvise(page, sizeof *collector_state, MADV_WIPEONFORK);
        collector_state = page;
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    } else {
        failures_report(errno);
    }
    errno = saved_errno;
}

/* Marks the segment as ended. Calls may still arrive afterwards, so nothing is unmapped. */
__attribute__((destructor)) static void unload(void)
{
    const int saved_errno = errno;
    if (collector_state && lock_take(&collector_state->setup_lock)) {
        exiting = true;
        if (seg_load_relaxed(collector_state->epoch))
            finish_segment();
        lock_release(&collector_state->setup_lock);
    }
    errno = saved_errno;
}
