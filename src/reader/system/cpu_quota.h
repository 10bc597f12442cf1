/* Reads the limit that cgroups, of either version, put on a process's CPU time. */
#pragma once

#include <stdint.h>

struct cpu_quota {
    double cpus;                 /* zero if there is no limit */
    uint64_t periods, throttled; /* how many have passed, and in how many the limit was reached */
};

/* The tightest limit. `membership` is the text of /proc/PID/cgroup, and `root` /sys/fs/cgroup. */
struct cpu_quota cpu_quota_read(const char *root, const char *membership);
