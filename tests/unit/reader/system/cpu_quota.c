#include "reader/system/cpu_quota.h"

#include <stdio.h>
#include <sys/stat.h>

#include "support/harness.h"

SUITE(cpu_quota);

static void put(const char *folder, const char *name, const char *content)
{
    mkdir(folder, 0700);
    FILE *const file = fopen(text("%s/%s", folder, name), "we");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

Test(cpu_quota, the_tightest_limit_above_a_group_counts)
{
    put("pod", "cpu.max", "50000 100000\n");
    put("pod", "cpu.stat", "usage_usec 9\nnr_periods 40\nnr_throttled 30\n");
    put("pod/app", "cpu.max", "200000 100000\n");
    put("pod/app/leaf", "cpu.max", "max 100000\n");
    const struct cpu_quota quota = cpu_quota_read(".", "0::/pod/app/leaf\n");
    cr_assert(quota.cpus == 0.5 && quota.periods == 40 && quota.throttled == 30);
    cr_assert(cpu_quota_read(".", "0::/other\n").cpus == 0);
    cr_assert(cpu_quota_read(".", "").cpus == 0);
}

Test(cpu_quota, a_container_of_version_1_has_its_own_group_at_the_root)
{
    put("cpu", "cpu.cfs_quota_us", "150000\n");
    put("cpu", "cpu.cfs_period_us", "100000\n");
    cr_assert(cpu_quota_read(".", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n0::/\n").cpus == 1.5);
}
