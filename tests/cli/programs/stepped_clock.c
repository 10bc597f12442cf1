/* For LD_PRELOAD: sets the wall clock ahead by STEP_SECONDS while a file named "step" exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int (*const real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    const int result = real(clock_id, tp);
    const char *const step = getenv("STEP_SECONDS");
    if (clock_id == CLOCK_REALTIME && step && access("step", F_OK) == 0)
        tp->tv_sec += strtol(step, NULL, 10);
    return result;
}
