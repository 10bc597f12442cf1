#include "reader/sampler/wait_objects.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/wait.h>

#include "reader/sampler/descriptor_waits.h"
#include "reader/sampler/python_samples.h"
#include "reader/sampler/wakeups.h"
#include "symbols/code_maps.h"
#include "util/syscalls.h"

/* Beyond this many, a process's new objects go unnamed, so that they cannot crowd out stacks. */
enum { MAX_OBJECTS = 2048 };
enum { MAX_LIBC_DEPTH = 6, NS_PER_US = 1000, MAX_TIMEOUT_SECONDS = 1000000 };

static bool read_target(const struct sampled_thread *thread, uint64_t address, void *into,
                        size_t size)
{
    return address && process_memory_read(thread->process->access.pid, address, into, size) == size;
}

/* Reads seconds and a fraction, which is in units of `unit_ns`. Negative if there is no time. */
static int64_t read_time_ns(const struct sampled_thread *thread, uint64_t address, int64_t unit_ns)
{
    struct {
        uint64_t seconds, fraction;
    } time;
    return read_target(thread, address, &time, sizeof time) && time.seconds < UINT32_MAX &&
                   time.fraction < NS_PER_SECOND
               ? (int64_t)time.seconds * NS_PER_SECOND + (int64_t)time.fraction * unit_ns
               : -1;
}

static int64_t read_timespec_ns(const struct sampled_thread *thread, uint64_t address)
{
    return read_time_ns(thread, address, 1);
}

static void set_timeout(struct sampled_thread *thread, int64_t timeout_ns)
{
    const bool is_set = timeout_ns >= 0 && timeout_ns / NS_PER_SECOND < MAX_TIMEOUT_SECONDS;
    thread->waits.deadline_ns = is_set ? thread->waits.awake.until_ns + timeout_ns : 0;
}

static void set_futex_deadline(struct sampled_thread *thread, const struct thread_wait *call)
{
    const int64_t time_ns = read_timespec_ns(thread, call->arguments[3]);
    const int operation = (int)call->arguments[1];
    if (time_ns < 0 || (operation & FUTEX_CMD_MASK) == FUTEX_WAIT) {
        set_timeout(thread, time_ns);
        return;
    }
    const clockid_t clock = operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    thread->waits.deadline_ns = timebase_now() + (time_ns - clock_read_ns(clock));
}

struct wait wait_on_thread(struct sampled_process *process, enum wait_type type, pid_t tid)
{
    struct proc_stat status;
    if (!process_access_stat(&process->access, tid, &status))
        return (struct wait){.type = (uint16_t)type};
    char name[LIMIT_METADATA_BYTES + 1];
    const char *const task = tasks_describe_thread(&process->tasks, tid, name);
    const struct sampled_thread *const sampled =
        MAP_FIND(struct sampled_thread, &process->threads, tid);
    const char *const other_name =
        sampled && *sampled->row->python_name ? sampled->row->python_name : status.name;
    return (struct wait){
        catalog_name(process->sampler->paths.catalog, *name ? name : other_name, SIZE_MAX),
        type == WAIT_ON_JOIN ? NULL : task, tid, .type = (uint16_t)type};
}

/* Locks, barriers and conditions all wait on a futex, so only libc's function tells them apart. */
static enum wait_type futex_type(const struct path *stack)
{
    static const struct {
        const char *part;
        enum wait_type type;
    } types[] = {{"lll_lock_wait", WAIT_ON_MUTEX},     {"pthread_mutex_", WAIT_ON_MUTEX},
                 {"pthread_rwlock_", WAIT_ON_RWLOCK},  {"pthread_barrier_", WAIT_ON_BARRIER},
                 {"pthread_cond_", WAIT_ON_CONDITION}, {"__atomic_futex", WAIT_ON_CONDITION}};
    for (int depth = 0; depth < MAX_LIBC_DEPTH && stack != stack->task && path_is_facet(stack);
         depth++) {
        for (size_t i = 0; i < LENGTH(types); i++)
            if (strstr(stack->key.name, types[i].part))
                return types[i].type;
        if (!(stack = stack->key.parent))
            break;
    }
    return WAIT_ON_UNKNOWN;
}

static struct wait on_futex(struct sampled_thread *thread, const struct thread_wait *call)
{
    struct sampled_process *const process = thread->process;
    const struct wait gil = python_gil_wait(thread, call);
    if (gil.type)
        return gil;
    const struct lock_holder holder = blocked_find_holder(&process->access, call);
    const enum wait_type type = holder.tid ? holder.type : futex_type(thread->sleep.calls);
    if (type == WAIT_ON_MUTEX || type == WAIT_ON_RWLOCK)
        return wait_on_thread(process, type, holder.tid);

    set_futex_deadline(thread, call);
    /* libstdc++ does not mark the futex of a future as private to the process, but it is. */
    thread->waits.needs_waker = call->arguments[1] & FUTEX_PRIVATE_FLAG ||
                                (type == WAIT_ON_CONDITION && call->arguments[2] & FUTEX_WAITERS);
    if (type != WAIT_ON_UNKNOWN)
        return (struct wait){.type = (uint16_t)type};
    /* A join has no name in a stripped libc. It waits on a shared futex that holds the tid. */
    const pid_t joined = thread->waits.needs_waker ? 0 : (pid_t)call->arguments[2];
    const struct wait join = wait_on_thread(process, WAIT_ON_JOIN, joined);
    return join.object ? join : (struct wait){.type = WAIT_ON_CONDITION};
}

/* The length is rounded up to three significant bits, so that random delays make few stacks. */
static struct wait on_clock(int64_t length_ns)
{
    enum { TIMER_SLACK_US = 50 };
    int64_t us = MIN(length_ns / NS_PER_US + TIMER_SLACK_US, INT32_MAX / 2), unit = 1;
    while (us / unit >= 8)
        unit *= 2;
    us = (us + unit - 1) / unit * unit;
    return (struct wait){.id = length_ns < 0 ? 0 : (int32_t)us, .type = WAIT_ON_SLEEP};
}

static struct wait on_named_file(const struct sampled_thread *thread, uint64_t address)
{
    char path[PATH_MAX];
    const size_t size =
        process_memory_read(thread->process->access.pid, address, path, sizeof path);
    const size_t length = strnlen(path, size);
    return (struct wait){
        length ? catalog_name(thread->process->sampler->paths.catalog, path, length) : NULL,
        .type = WAIT_ON_FILE};
}

/* An empty set of descriptors is a sleep only if it has a timeout. */
static struct wait with_timeout(struct sampled_thread *thread, struct wait wait, int64_t timeout_ns)
{
    set_timeout(thread, timeout_ns);
    if (wait.type != WAIT_ON_SLEEP)
        return wait;
    return timeout_ns < 0 ? (struct wait){.type = WAIT_ON_EVENTS} : on_clock(timeout_ns);
}

/* clang-format off */
static struct wait on_call(struct sampled_thread *thread, const struct thread_wait *call)
{
    struct sampled_process *const process = thread->process;
    const uint64_t *const arguments = call->arguments;
    const int fd = (int)arguments[0];
    switch (call->call) {
    case SYS_futex:
        return on_futex(thread, call);
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_accept: case SYS_accept4:
    case SYS_fsync: case SYS_fdatasync: case SYS_sync_file_range: case SYS_syncfs: case SYS_flock:
    case SYS_fcntl: case SYS_fallocate: case SYS_ftruncate: case SYS_getdents64:
        return wait_on_descriptor(process, fd, false);
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_sendfile: case SYS_connect:
        return wait_on_descriptor(process, fd, true);
    case SYS_openat: case SYS_newfstatat: case SYS_statx: case SYS_unlinkat: case SYS_renameat2:
        return on_named_file(thread, arguments[1]);
    case SYS_msync: case SYS_sync:
        return (struct wait){.type = WAIT_ON_FILE};
    case SYS_nanosleep:
        return on_clock(read_timespec_ns(thread, arguments[0]));
    case SYS_clock_nanosleep:
        return on_clock(arguments[1] & TIMER_ABSTIME ? -1 : read_timespec_ns(thread, arguments[2]));
    case SYS_wait4:
        return wait_on_child(thread, (pid_t)arguments[0]);
    case SYS_waitid:
        return wait_on_child(thread, arguments[0] == P_PID ? (pid_t)arguments[1] : 0);
    case SYS_ppoll:
        return with_timeout(thread, wait_on_poll(process, arguments[0], (uint32_t)arguments[1]),
                            read_timespec_ns(thread, arguments[2]));
    case SYS_pselect6:
        return with_timeout(thread, wait_on_select(process, arguments),
                            read_timespec_ns(thread, arguments[4]));
    case SYS_epoll_pwait2:
        return with_timeout(thread, wait_on_epoll(process, fd),
                            read_timespec_ns(thread, arguments[3]));
#ifdef __x86_64__
    case SYS_open: case SYS_rename: case SYS_unlink:
        return on_named_file(thread, arguments[0]);
    case SYS_poll:
        return with_timeout(thread, wait_on_poll(process, arguments[0], (uint32_t)arguments[1]),
                            (int)arguments[2] * NS_PER_MS);
    case SYS_select:
        return with_timeout(thread, wait_on_select(process, arguments),
                            read_time_ns(thread, arguments[4], NS_PER_US));
    case SYS_pause:
        return (struct wait){.type = WAIT_ON_EVENTS};
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return with_timeout(thread, wait_on_epoll(process, fd), (int)arguments[3] * NS_PER_MS);
    case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait: case SYS_msgrcv: case SYS_mq_timedreceive:
    case SYS_restart_syscall:
        return (struct wait){.type = WAIT_ON_EVENTS};
    default:
        return (struct wait){0};
    }
}
/* clang-format on */

static void limit_objects(struct process_waits *known, struct wait *wait)
{
    const uintptr_t key[] = {(uintptr_t)wait->object, (uintptr_t)wait->id};
    if (map_count(&known->objects) < MAX_OBJECTS) {
        MAP_GET(bool, &known->objects, key);
    } else if (!MAP_FIND(bool, &known->objects, key)) {
        wait->id = 0;
        if (!wait_is_for_lock(wait))
            wait->object = wait->detail = NULL;
    }
}

static bool can_change(const struct wait *wait)
{
    return wait_is_for_lock(wait) || wait->type == WAIT_ON_CHILD || wait->type == WAIT_ON_UNKNOWN ||
           (!wait->object && wait->type >= WAIT_ON_PEER && wait->type <= WAIT_ON_SOCKET);
}

void wait_objects_add_to_sleep(struct sampled_thread *thread, const struct thread_wait *call)
{
    struct sampled_process *const process = thread->process;
    struct sampled_sleep *const sleep = &thread->sleep;
    struct wait wait = sleep->stack ? *stack_wait(sleep->stack) : (struct wait){0};
    if (can_change(&wait)) {
        thread->waits.deadline_ns = 0;
        thread->waits.needs_waker = false;
        wait = on_call(thread, call);
        if (wait.type == WAIT_ON_PIPE && !wait.detail)
            thread->waits.needs_waker = wait.id != 0;
    }
    wakeups_add_history(thread, sleep->calls, &wait);
    limit_objects(&process->waits, &wait);
    sleep->stack = stack_paths_add_wait(&process->sampler->paths, sleep->calls, wait);
}

void wait_objects_fill_snapshot(struct sampled_process *process, struct snapshot *snapshot)
{
    struct map has_task = {0};
    VEC_EACH (task, &snapshot->open)
        MAP_GET(bool, &has_task, task->thread);
    VEC_EACH (state, &snapshot->threads) {
        if (!state->waits_in || !MAP_FIND(bool, &has_task, state->id))
            continue;
        /* Without a stack, all futexes look alike. */
        if (strcmp(state->waits_in, "futex") == 0) {
            state->wait_type = WAIT_ON_CONDITION;
            continue;
        }
        struct sampled_thread thread = {process,
                                        .tid = process_access_tid(&process->access, state->tid)};
        const struct thread_wait call = blocked_read_wait(&process->access, thread.tid);
        if (call.state == WAIT_BLOCKED && call.call != SYS_futex)
            state->wait_type = on_call(&thread, &call).type;
    }
    map_free(&has_task);
}
