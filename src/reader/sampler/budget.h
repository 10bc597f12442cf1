/*
 * Chooses the sampling rate that keeps the viewer under 5% of a core. This file is arithmetic
 * alone. Each sample stands for the period at which it was taken, so a change of rate biases
 * nothing.
 */
#pragma once

#include <stdint.h>

/* The caller sets the first four, and leaves the rest zero. */
struct sampling_budget {
    unsigned hz, max_hz;
    int64_t since_ns, since_cpu_ns; /* when this interval began, and the viewer's CPU time then */
    int64_t sampling_ns;            /* the CPU time of its ticks */
    double last_load;               /* the last interval's cost over its allowance, or zero */
};

/* Takes the CPU time of one tick, and that of the whole viewer so far. It may change `hz`. */
void budget_add_tick(struct sampling_budget *budget, int64_t now_ns, int64_t tick_ns,
                     int64_t cpu_ns);
