#include "reader/sampler/blocked.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "segment/files.h"
#include "symbols/code_maps.h"

enum { LINE_BYTES = 256 };
/* A refusal can end, as when a process makes itself dumpable again. */
static const int64_t RETRY_NS = INT64_C(10) * NS_PER_SECOND;

static struct wait state_alone(pid_t pid, pid_t tid, int refusal)
{
    /* A thread that is ending has no memory left, and its files then belong to root. */
    char memory[LINE_BYTES];
    struct task_status status;
    if (!procfs_status(pid, tid, &status) ||
        !seg_read_file(format_word("/proc/%d/task/%d/statm", pid, tid).text, memory,
                       sizeof memory) ||
        *memory == '0')
        return (struct wait){.state = WAIT_GONE};
    return (struct wait){status.state == 'R' ? WAIT_RUNNABLE : WAIT_BLOCKED, refusal, .call = -1};
}

static bool is_refused(const struct wait_access *access)
{
    return access->file_error && timebase_now() < access->retry_ns;
}

/* The line is "running", or "-1 SP PC", or the call, its six arguments, SP and PC. */
struct wait wait_read(pid_t pid, pid_t tid, struct wait_access *access)
{
    char line[LINE_BYTES], *at = line;
    if (is_refused(access))
        return state_alone(pid, tid, access->file_error);
    const int error = thread_files_read(pid, tid, THREAD_FILE_SYSCALL, line, sizeof line);
    if (error) {
        const struct wait wait = state_alone(pid, tid, error);
        if (wait.state != WAIT_GONE && (error == EACCES || error == EPERM || error == ENOENT)) {
            access->file_error = error;
            access->retry_ns = timebase_now() + RETRY_NS;
        }
        return wait;
    }
    if (line[0] == 'r')
        return (struct wait){.state = WAIT_RUNNABLE};

    struct wait wait = {.call = strtol(at, &at, 10)};
    for (size_t i = 0; wait.call >= 0 && i < LENGTH(wait.arguments); i++)
        wait.arguments[i] = strtoull(at, &at, 16);
    wait.sp = strtoull(at, &at, 16);
    wait.pc = strtoull(at, &at, 16);
    wait.state = wait.pc ? WAIT_BLOCKED : WAIT_GONE;
    return wait;
}

struct schedstat schedule_read(pid_t pid, pid_t tid)
{
    char line[LINE_BYTES];
    struct schedstat stat;
    thread_files_read(pid, tid, THREAD_FILE_SCHEDSTAT, line, sizeof line);
    return schedstat_parse(line, &stat) ? stat : (struct schedstat){0};
}

/* clang-format off */
#define CALL(name) {SYS_##name, #name}

/* The calls that commonly block. */
static const struct {
    int number;
    const char *name;
} calls[] = {
    CALL(accept), CALL(accept4), CALL(clock_nanosleep), CALL(clone), CALL(clone3), CALL(close),
    CALL(connect), CALL(copy_file_range), CALL(epoll_pwait), CALL(epoll_pwait2), CALL(execve),
    CALL(fallocate), CALL(fcntl), CALL(fdatasync), CALL(flock), CALL(fsync), CALL(ftruncate),
    CALL(futex), CALL(getdents64), CALL(getrandom), CALL(io_getevents), CALL(io_uring_enter),
    CALL(ioctl), CALL(madvise), CALL(mmap), CALL(mprotect), CALL(mq_timedreceive),
    CALL(mq_timedsend), CALL(msgrcv), CALL(msgsnd), CALL(msync), CALL(munmap), CALL(nanosleep),
    CALL(newfstatat), CALL(openat), CALL(ppoll), CALL(pread64), CALL(preadv), CALL(pselect6),
    CALL(pwrite64), CALL(pwritev), CALL(read), CALL(readv), CALL(recvfrom), CALL(recvmmsg),
    CALL(recvmsg), CALL(restart_syscall), CALL(rt_sigsuspend), CALL(rt_sigtimedwait), CALL(semop),
    CALL(semtimedop), CALL(sendfile), CALL(sendmmsg), CALL(sendmsg), CALL(sendto), CALL(splice),
    CALL(statx), CALL(sync), CALL(syncfs), CALL(unlinkat), CALL(wait4), CALL(waitid), CALL(write),
    CALL(writev),
#ifdef __x86_64__
    CALL(epoll_wait), CALL(open), CALL(pause), CALL(poll), CALL(rename), CALL(select), CALL(unlink),
    CALL(vfork),
#endif
};
/* clang-format on */

static struct word call_name(const struct wait *wait)
{
    if (wait->call < 0)
        return format_word("page fault");
    for (size_t i = 0; i < LENGTH(calls); i++)
        if (calls[i].number == wait->call)
            return format_word("%s", calls[i].name);
    return format_word("call %d", (int)wait->call);
}

/* The bits of glibc's `__kind`, and the value of its lock word while others wait. */
enum { KIND_TYPE = 3, KIND_ROBUST = 16, KIND_INHERITS = 32, KIND_ALL = 0x3f3, CONTENDED = 2 };
enum { FUTEX_LOCK_PI_ON_ANY_CLOCK = 13 };

/*
 * Condition variables, semaphores and much else wait on a futex too. So the call and every field
 * must be what glibc makes them for a locked mutex of its kind.
 */
static pid_t owner_of(const struct __pthread_mutex_s *mutex, const struct wait *wait)
{
    const int kind = mutex->__kind, type = kind & KIND_TYPE;
    const int operation = (int)wait->arguments[1] & FUTEX_CMD_MASK;
    const bool is_recursive = type == PTHREAD_MUTEX_RECURSIVE_NP;
    const bool word_has_owner = kind & (KIND_ROBUST | KIND_INHERITS);

    const bool call_fits =
        kind & KIND_INHERITS ? operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_ON_ANY_CLOCK
                             : (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
                                   (uint32_t)wait->arguments[2] ==
                                       (word_has_owner ? (uint32_t)mutex->__lock : CONTENDED);
    const bool word_fits = word_has_owner ? (mutex->__lock & FUTEX_TID_MASK) == mutex->__owner
                                          : mutex->__lock == CONTENDED;
    const bool count_fits = is_recursive ? mutex->__count > 0 : mutex->__count == word_has_owner;
    const bool rest_fits = !(kind & ~KIND_ALL) && mutex->__nusers > 0 &&
                           (type == PTHREAD_MUTEX_ADAPTIVE_NP || !mutex->__spins) &&
                           (kind & KIND_ROBUST || (!mutex->__list.__prev && !mutex->__list.__next));
    return call_fits && word_fits && count_fits && rest_fits ? mutex->__owner : 0;
}

/* Returns zero if the process has no such thread. */
static pid_t find_outer_tid(const struct segment *segment, pid_t inner_tid)
{
    if (!segment->is_foreign)
        return inner_tid;
    VEC_EACH (slot, &segment->slots)
        if (slot->outer_tid > 0 && slot->state.tid == inner_tid)
            return slot->outer_tid;

    pid_t found = 0;
    pids tids = procfs_list(segment->lineage.pid);
    VEC_EACH (tid, &tids)
        if (!found && procfs_inner_id(segment->lineage.pid, *tid) == inner_tid)
            found = *tid;
    vec_free(&tids);
    return found;
}

struct mutex_holder waits_holder(const struct segment *segment, const struct wait *wait,
                                 struct wait_access *access)
{
    struct __pthread_mutex_s mutex;
    if (wait->call != SYS_futex || wait->arguments[0] % _Alignof(pthread_mutex_t))
        return (struct mutex_holder){0};
    const size_t size = maps_copy(segment->lineage.pid, wait->arguments[0], &mutex, sizeof mutex);
    if (!size && (errno == EPERM || errno == ENOSYS))
        access->memory_error = errno;

    struct mutex_holder holder = {.tid = size == sizeof mutex ? owner_of(&mutex, wait) : 0};
    const pid_t outer_tid = holder.tid > 0 ? find_outer_tid(segment, holder.tid) : 0;
    return outer_tid && procfs_status(segment->lineage.pid, outer_tid, &holder.status)
               ? holder
               : (struct mutex_holder){0};
}

struct mutex_waiter {
    struct thread_state *thread;
    pid_t outer_tid;
    struct wait wait;
    uint64_t turns;
};

static bool still_waits(pid_t pid, const struct mutex_waiter *waiter, struct wait_access *access)
{
    const struct wait wait = wait_read(pid, waiter->outer_tid, access);
    return memcmp(&wait, &waiter->wait, sizeof wait) == 0 &&
           schedule_read(pid, waiter->outer_tid).turns == waiter->turns;
}

void waits_fill(struct segment *segment, struct snapshot *snapshot, struct wait_access *access)
{
    const pid_t pid = segment->lineage.pid;
    VEC(struct mutex_waiter) waiters = {0};
    VEC_EACH (slot, &segment->slots) {
        const char state = slot->state.kernel_state;
        const struct thread_state *const listed = snapshot_thread(snapshot, slot->row);
        if (!listed || !state || state == 'R' || slot->outer_tid <= 0 || is_refused(access))
            continue;
        const struct wait wait = wait_read(pid, slot->outer_tid, access);
        if (wait.state != WAIT_BLOCKED || wait.refusal || (wait.call < 0 && state != 'D'))
            continue;
        struct thread_state *const thread =
            snapshot->threads.items + (listed - snapshot->threads.items);
        thread->waits_in = catalog_name(segment->catalog, call_name(&wait).text, SIZE_MAX);
        if (waits_holder(segment, &wait, access).tid)
            vec_push(&waiters, (struct mutex_waiter){thread, slot->outer_tid, wait,
                                                     schedule_read(pid, slot->outer_tid).turns});
    }

    /*
     * Threads that take turns could seem to wait in a circle, if each were seen at another time. So
     * holders count only if they were read while all of these threads stayed blocked.
     */
    VEC_EACH (waiter, &waiters)
        waiter->thread->holder_tid = waits_holder(segment, &waiter->wait, access).tid;
    VEC_EACH (waiter, &waiters)
        if (!still_waits(pid, waiter, access))
            waiter->thread->holder_tid = 0;
    vec_free(&waiters);
}
