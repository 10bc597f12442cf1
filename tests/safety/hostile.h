/* Runs tests/programs/hostile, and compares the report with the target's own count of tasks. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#include "support/report.h"

/* `wrapper` goes before the target on its command line. Returns the first process. */
static inline json_t *run_hostile(const char *wrapper, const char *scenario)
{
    const struct result result =
        run("itt-top report -f json -o report -- %s hostile %s", wrapper, scenario);
    cr_assert(result.status == 0 && !*result.err, "status %d: %s", result.status, result.err);
    json_t *const process = element(parse(run_ok("cat report")), "processes", 0);
    assert_is(accounted_for(process), strtol(result.out, NULL, 10));
    return process;
}

/* What the only segment has really allocated, in KiB. */
static inline long segment_kib(void)
{
    return strtol(run_ok("du -k $ITT_TOP_DIR/*.seg"), NULL, 10);
}

static inline long private_kib(pid_t pid)
{
    return strtol(run_ok("awk '/RssAnon/ {print $2}' /proc/%d/status", pid), NULL, 10);
}

/* Runs a scenario three times in one process. After the first, it must need no more memory. */
static inline json_t *run_without_growth(const char *scenario)
{
    enum { SLACK_KIB = 1024 };
    struct target *const target = target_start("itt-top exec hostile %s wait", scenario);
    target_read_line(target);
    const long shared = segment_kib(), private = private_kib(target->pid);

    fputs("\n\n", target->in);
    fflush(target->in);
    target_read_line(target);
    const long begun = strtol(target_read_line(target), NULL, 10);
    assert_between(segment_kib(), shared, shared + SLACK_KIB);
#ifndef __SANITIZE_ADDRESS__
    assert_between(private_kib(target->pid), 0, private + SLACK_KIB);
#else
    (void)private;
#endif
    json_t *const process = only_process(report("-p %d", target->pid));
    assert_is(accounted_for(process), begun);
    return process;
}
