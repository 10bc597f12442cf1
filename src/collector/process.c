#include "collector/process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/call.h"
#include "collector/calls.h"
#include "collector/file.h"

struct live *live;

/* What a forked child inherits. Written under the setup lock. */
static enum collection collection;
static uint32_t last_epoch;
static pid_t last_publisher;
static bool exiting;
static const struct chunk *_Atomic mappings;

static void publish_collection(void)
{
    const uint32_t epoch = seg_own(live->epoch);
    seg_store(live->counting_epoch, collection == COLLECTION_ON ? epoch : 0);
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
    threads_note_cpu_times();
    clock_publish_rate();
    seg_store(live->header->exit_ticks, ticks_now());
    file_remove();
}

static void start_segment(void)
{
    /* A call that a fork interrupted may have left a node of the parent's here, or found no memory.
     */
    live->ids = NULL;
    live->shared.exhausted = false;
    if (!file_create(last_publisher)) {
        live->failed = true;
        return;
    }
    last_publisher = getpid();
    live->header->warnings[WARNING_BAD_SETTING] = settings.bad_count;
    if (collection == COLLECTION_ON)
        seg_store(live->counting_epoch, last_epoch + 1);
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

void process_warn(enum warning warning)
{
    _Atomic uint64_t *const counts =
        seg_load(live->epoch) ? live->header->warnings : live->early_warnings;
    atomic_fetch_add_explicit(&counts[warning], 1, memory_order_relaxed);
}

void process_drop(enum kind kind, enum warning cause)
{
    process_warn(cause);
    if (kind == KIND_TASK || kind == KIND_OVERLAPPED)
        atomic_fetch_add_explicit(seg_load(live->epoch) ? &live->header->dropped
                                                        : &live->early_dropped,
                                  1, memory_order_relaxed);
}

void process_remember_mapping(const struct chunk *newest)
{
    seg_store(mappings, newest);
}

/* Needs no struct call, so it also works from a signal handler that interrupted one. */
static void set_collection(enum collection wanted)
{
    if (!lock_take(&live->setup_lock))
        return;
    if (collection != COLLECTION_DETACHED)
        collection = wanted;
    publish_collection();
    lock_release(&live->setup_lock);
}

void call_pause(void)
{
    set_collection(COLLECTION_PAUSED);
}

void call_resume(void)
{
    set_collection(COLLECTION_ON);
}

void call_detach(void)
{
    set_collection(COLLECTION_DETACHED);
}

void call_pause_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        call_pause();
}

void call_resume_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        call_resume();
}

/* The wiped page cannot carry these across the fork. */
static bool fork_holds_lock;
static sigset_t signals_before_fork;
static int cancel_state_before_fork;

/* A child forked while the file is being made would hold its lock, and keep a dead parent alive. */
static void before_fork(void)
{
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

    /* If a signal handler forked inside a call, that call goes on writing where the segment was. */
    for (const struct chunk *chunk = mappings; chunk; chunk = chunk->older) {
        void *const blank =
            mmap(chunk->base, chunk->size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
        if (chunk->offset == 0 && blank != MAP_FAILED)
            live->header = blank;
    }
    mappings = NULL;
    errno = saved_errno;

    if (fork_holds_lock) {
        fork_holds_lock = false;
        pthread_setcancelstate(cancel_state_before_fork, NULL);
        pthread_sigmask(SIG_SETMASK, &signals_before_fork, NULL);
    }
}

__attribute__((constructor)) static void process_load(void)
{
    const int saved_errno = errno;
    settings_read();
    collection = settings.paused ? COLLECTION_PAUSED : COLLECTION_ON;
    self_setup();
    threads_setup();

    void *const page =
        mmap(NULL, sizeof *live, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        /* This also catches forks that skip the handlers, such as _Fork and clone. */
        madvise(page, sizeof *live, MADV_WIPEONFORK);
        live = page;
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    }
    errno = saved_errno;
}

/* Calls may still arrive after this, so nothing is unmapped. */
__attribute__((destructor)) static void process_unload(void)
{
    const int saved_errno = errno;
    if (live && lock_take(&live->setup_lock)) {
        exiting = true;
        if (seg_own(live->epoch))
            finish_segment();
        lock_release(&live->setup_lock);
    }
    errno = saved_errno;
}
