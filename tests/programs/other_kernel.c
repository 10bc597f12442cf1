/* Preloaded, it makes the kernel seem to behave as OTHER_KERNEL says. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool is_kernel(const char *name)
{
    const char *const wanted = getenv("OTHER_KERNEL");
    return wanted && strcmp(wanted, name) == 0;
}

/* "gvisor" counts no context switches. */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    const int result = (int)syscall(SYS_getrusage, who, usage);
    if (is_kernel("gvisor"))
        usage->ru_nvcsw = usage->ru_nivcsw = 0;
    return result;
}

/* "suspends" is suspended for each sleep of a second: the monotonic clock misses that time. */
static _Atomic time_t suspended_seconds;

int usleep(useconds_t useconds)
{
    const struct timespec length = {useconds / 1000000, useconds % 1000000 * 1000L};
    const int result = nanosleep(&length, NULL);
    if (is_kernel("suspends"))
        suspended_seconds += length.tv_sec;
    return result;
}

/* "resumed" was suspended for an hour, at some time before the program started. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_MONOTONIC)
        tp->tv_sec -= suspended_seconds;
    if (clock_id == CLOCK_BOOTTIME && is_kernel("resumed"))
        tp->tv_sec += 3600;
    return result;
}
