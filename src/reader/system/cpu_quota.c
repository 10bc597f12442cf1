#include "reader/system/cpu_quota.h"

#include <string.h>

#include "segment/files.h"
#include "util/alloc.h"

enum { FILE_BYTES = 1024 };

/* The text is empty if there is no such file. */
static void read_file(const char *folder, const char *name, char text[FILE_BYTES])
{
    char *const path = xprintf("%s/%s", folder, name);
    if (!seg_read_file(path, text, FILE_BYTES))
        *text = '\0';
    free(path);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *const found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* Version 2 has "50000 100000" or "max 100000" in one file. Version 1 has two files, and -1. */
static struct cpu_quota quota_of_group(const char *folder, bool is_version_1)
{
    char text[FILE_BYTES], *rest;
    read_file(folder, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", text);
    const double quota_us = strtod(text, &rest);
    if (quota_us <= 0)
        return (struct cpu_quota){0};
    if (is_version_1)
        read_file(folder, "cpu.cfs_period_us", rest = text);
    const double period_us = strtod(rest, NULL);
    read_file(folder, "cpu.stat", text);
    return (struct cpu_quota){period_us > 0 ? quota_us / period_us : 0,
                              number_after(text, "nr_periods "),
                              number_after(text, "nr_throttled ")};
}

/* A line is "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2. */
static const char *version_1_line(const char *membership)
{
    static const char *const forms[] = {":cpu:/", ":cpu,", ",cpu:/", ",cpu,"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < LENGTH(forms); i++)
        found = strstr(membership, forms[i]);
    return found;
}

struct cpu_quota cpu_quota_read(const char *root, const char *membership)
{
    struct cpu_quota tightest = {0};
    const char *const old = version_1_line(membership);
    const char *const line = old ? old : strstr(membership, "0::/");
    const char *const group = line ? strchr(line, '/') : NULL;
    if (!group)
        return tightest;

    const size_t length = strcspn(group, "\n");
    char *const folder = xprintf("%s%s%.*s", root, old ? "/cpu" : "", (int)length, group);
    const char *const top = folder + strlen(folder) - length;
    for (char *end = folder + strlen(folder); end && end >= top; end = strrchr(folder, '/')) {
        *end = '\0';
        const struct cpu_quota quota = quota_of_group(folder, old != NULL);
        if (quota.cpus > 0 && (tightest.cpus == 0 || quota.cpus < tightest.cpus))
            tightest = quota;
    }
    free(folder);
    return tightest;
}
