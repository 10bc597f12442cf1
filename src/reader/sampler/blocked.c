#include "reader/sampler/blocked.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>

#include "reader/system/timebase.h"
#include "symbols/code_maps.h"
#include "util/syscalls.h"
#include "util/units.h"

enum { LINE_BYTES = 256 };
/* A refusal can end, as when a process makes itself dumpable again. */
static const int64_t RETRY_NS = INT64_C(10) * NS_PER_SECOND;

pid_t process_access_tid(struct process_access *access, pid_t inner_tid)
{
    return access->in_other_pid_namespace
               ? procfs_outer_tid(&access->outer_tids, access->pid, inner_tid)
               : inner_tid;
}

bool process_access_stat(struct process_access *access, pid_t inner_tid, struct proc_stat *status)
{
    const pid_t tid = inner_tid > 0 ? process_access_tid(access, inner_tid) : 0;
    return tid && procfs_stat(access->pid, tid, status);
}

/* For a thread whose `syscall` file cannot be read. */
static struct thread_wait read_state_only(pid_t pid, pid_t tid, int error)
{
    /* A thread that is ending has no memory left, and its files then belong to root. */
    struct proc_stat status;
    if (!procfs_has_memory(pid, tid) || !procfs_stat(pid, tid, &status))
        return (struct thread_wait){.state = WAIT_GONE};
    return (struct thread_wait){status.state == 'R' ? WAIT_RUNNABLE : WAIT_BLOCKED, error,
                                .call = -1};
}

static bool is_refused(const struct process_access *access)
{
    return access->syscall_error && timebase_now() < access->retry_ns;
}

/* The line is "running", or "-1 SP PC", or the call, its six arguments, SP and PC. */
struct thread_wait blocked_read_wait(struct process_access *access, pid_t tid)
{
    const pid_t pid = access->pid;
    char line[LINE_BYTES], *at = line;
    if (is_refused(access))
        return read_state_only(pid, tid, access->syscall_error);
    const int error = procfs_read_line(pid, tid, "syscall", line, sizeof line);
    if (error) {
        const struct thread_wait wait = read_state_only(pid, tid, error);
        if (wait.state != WAIT_GONE && (error == EACCES || error == EPERM || error == ENOENT)) {
            access->syscall_error = error;
            access->retry_ns = timebase_now() + RETRY_NS;
        }
        return wait;
    }
    if (line[0] == 'r')
        return (struct thread_wait){.state = WAIT_RUNNABLE};

    struct thread_wait wait = {.call = strtol(at, &at, 10)};
    for (size_t i = 0; wait.call >= 0 && i < LENGTH(wait.arguments); i++)
        wait.arguments[i] = strtoull(at, &at, 16);
    wait.sp = strtoull(at, &at, 16);
    wait.pc = strtoull(at, &at, 16);
    wait.state = wait.pc ? WAIT_BLOCKED : WAIT_GONE;
    return wait;
}

bool blocked_is_in_wait(struct process_access *access, pid_t tid, const struct thread_wait *wait)
{
    const struct thread_wait now = blocked_read_wait(access, tid);
    return memcmp(&now, wait, sizeof now) == 0;
}

/* clang-format off */
#define CALL(name) {SYS_##name, #name}

static const struct {
    int number;
    const char *name;
} blocking_calls[] = {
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

static struct short_text call_name(const struct thread_wait *wait)
{
    if (wait->call < 0)
        return format_short("page fault");
    for (size_t i = 0; i < LENGTH(blocking_calls); i++)
        if (blocking_calls[i].number == wait->call)
            return format_short("%s", blocking_calls[i].name);
    return format_short("call %d", (int)wait->call);
}

/* The bits of glibc's `__kind`, and the value of its lock word while others wait. */
enum { KIND_TYPE = 3, KIND_ROBUST = 16, KIND_INHERITS = 32, KIND_ALL = 0x3f3, CONTENDED = 2 };
enum { FUTEX_OP_LOCK_PI2 = 13 };

/*
 * Returns the owner of the mutex, or zero if this is no mutex. Condition variables, semaphores and
 * much else wait on a futex too, so the call and every field must be what glibc makes them for a
 * locked mutex of its kind.
 */
static pid_t mutex_owner(const struct __pthread_mutex_s *mutex, const struct thread_wait *wait)
{
    const int kind = mutex->__kind, type = kind & KIND_TYPE;
    const int operation = (int)wait->arguments[1] & FUTEX_CMD_MASK;
    const bool is_recursive = type == PTHREAD_MUTEX_RECURSIVE_NP;
    const bool word_has_owner = kind & (KIND_ROBUST | KIND_INHERITS);

    const bool call_fits = kind & KIND_INHERITS
                               ? operation == FUTEX_LOCK_PI || operation == FUTEX_OP_LOCK_PI2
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

static bool read_lock(struct process_access *access, uint64_t address, void *lock, size_t size)
{
    if (address % _Alignof(pthread_mutex_t))
        return false;
    const size_t done = process_memory_read(access->pid, address, lock, size);
    if (!done && (errno == EPERM || errno == ENOSYS))
        access->memory_error = errno;
    return done == size;
}

/*
 * The same for one of glibc's read-write locks, which records a writer but no readers. The futex is
 * one of three fields, which its alignment and the value that is expected tell apart.
 */
static pid_t rwlock_writer(struct process_access *access, const struct thread_wait *wait)
{
    enum { WRITE_PHASE_AND_LOCKED = 3, READERS_WAITING = 4, FUTEX_IS_USED = 2, MAX_FLAGS = 2 };
    struct __pthread_rwlock_arch_t lock;
    const uint32_t expected = (uint32_t)wait->arguments[2];
    const size_t offset = wait->arguments[0] % _Alignof(pthread_rwlock_t)
                              ? offsetof(__typeof__(lock), __writers_futex)
                          : expected & READERS_WAITING
                              ? offsetof(__typeof__(lock), __readers)
                              : offsetof(__typeof__(lock), __wrphase_futex);
    if (!(expected & FUTEX_IS_USED) ||
        !read_lock(access, wait->arguments[0] - offset, &lock, sizeof lock))
        return 0;
    const bool fits = (lock.__readers & WRITE_PHASE_AND_LOCKED) == WRITE_PHASE_AND_LOCKED &&
                      (lock.__wrphase_futex & ~(unsigned)FUTEX_IS_USED) == 1 &&
                      (lock.__writers_futex & ~(unsigned)FUTEX_IS_USED) == 1 && !lock.__pad3 &&
                      !lock.__pad4 && lock.__flags <= MAX_FLAGS;
    return fits ? lock.__cur_writer : 0;
}

struct lock_holder blocked_find_holder(struct process_access *access,
                                       const struct thread_wait *wait)
{
    struct __pthread_mutex_s mutex;
    if (wait->call != SYS_futex)
        return (struct lock_holder){0};
    const pid_t owner =
        read_lock(access, wait->arguments[0], &mutex, sizeof mutex) ? mutex_owner(&mutex, wait) : 0;
    return owner ? (struct lock_holder){owner, WAIT_ON_MUTEX}
                 : (struct lock_holder){rwlock_writer(access, wait), WAIT_ON_RWLOCK};
}

static pid_t find_living_holder(struct process_access *access, const struct thread_wait *wait)
{
    struct proc_stat status;
    const pid_t holder = blocked_find_holder(access, wait).tid;
    return process_access_stat(access, holder, &status) ? holder : 0;
}

struct mutex_waiter {
    struct thread_state *thread;
    pid_t tid; /* in our PID namespace */
    struct thread_wait wait;
    uint64_t timeslices; /* as in its schedstat; it grows if the thread runs */
};

void blocked_fill_snapshot(struct process_access *access, struct snapshot *snapshot,
                           struct catalog *catalog)
{
    VEC(struct mutex_waiter) waiters = {0};
    VEC_EACH (thread, &snapshot->threads) {
        const char state = thread->kernel_state;
        if (!state || state == 'R' || is_refused(access))
            continue;
        const pid_t tid = process_access_tid(access, thread->tid);
        const struct thread_wait *const known =
            MAP_FIND(struct thread_wait, &access->read_waits, tid);
        const struct thread_wait wait = known ? *known : blocked_read_wait(access, tid);
        if (wait.state != WAIT_BLOCKED || wait.error || (wait.call < 0 && state != 'D'))
            continue;
        thread->waits_in = catalog_name(catalog, call_name(&wait).text, SIZE_MAX);
        if (blocked_find_holder(access, &wait).tid)
            vec_push(&waiters,
                     (struct mutex_waiter){thread, tid, wait,
                                           procfs_schedstat(access->pid, tid).timeslices});
    }

    /*
     * Threads that take turns could seem to be deadlocked, if each were seen at a different time.
     * So a holder counts only if its waiter stayed blocked while all the holders were read.
     */
    VEC_EACH (waiter, &waiters)
        waiter->thread->holder_tid = find_living_holder(access, &waiter->wait);
    VEC_EACH (waiter, &waiters)
        if (!blocked_is_in_wait(access, waiter->tid, &waiter->wait) ||
            procfs_schedstat(access->pid, waiter->tid).timeslices != waiter->timeslices)
            waiter->thread->holder_tid = 0;
    vec_free(&waiters);
}
