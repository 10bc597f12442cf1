/* A scope in a few numbers, for the top of a screen. */
#pragma once

#include "model/rules/rule.h"

struct summary {
    size_t processes, alive, with_tasks, threads; /* counts; the first three of processes */
    size_t instrumented;                          /* the others are only sampled */
    size_t paused;                                /* alive, but not collecting */
    size_t standby;                               /* those of them that wait for a viewer */
    size_t warnings, notes;                       /* see warning_is_note */
    double tasks_per_second;
    double cores;       /* that its live processes kept busy; negative if unknown */
    uint64_t rss_bytes; /* of its live processes; zero if unknown */
    struct period life; /* of its processes, up to the end of the window */
};

/* `judged` is the warnings that the judge of findings has raised. */
struct summary summary_of(const struct window *window, const struct scope *scope,
                          const process_warnings *judged);
