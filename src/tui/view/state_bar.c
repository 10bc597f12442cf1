#include "tui/view/state_bar.h"

#include <math.h>

void states_put_bar(struct pen *pen, struct split split, double full_ns)
{
    const struct bar_part parts[] = {{ROLE_RUNNING, (double)split.cpu_ns / fmax(full_ns, 1)},
                                     {ROLE_READY, (double)split.ready_ns / fmax(full_ns, 1)},
                                     {ROLE_BLOCKED, (double)split.blocked_ns / fmax(full_ns, 1)}};
    pen_split_bar(pen, parts, LENGTH(parts), pen_remaining(pen));
}

void states_put_shares(struct pen *pen, struct split split, int bar_width)
{
    static const char *const names[] = {"running", "ready", "blocked"};
    const double ns[] = {(double)split.cpu_ns, (double)split.ready_ns, (double)split.blocked_ns};
    for (unsigned i = 0; i < LENGTH(names); i++) {
        const double share = ns[i] / fmax(ns[0] + ns[1] + ns[2], 1);
        const int cells = share < 0.005 ? 0 : (int)ceil(share * bar_width);
        pen_printf(pen, theme(ROLE_RUNNING + i), "%s ", names[i]);
        if (cells) {
            pen_bar(pen, theme(ROLE_RUNNING + i), share * bar_width / cells, cells);
            pen_put(pen, 0, " ");
        }
        pen_printf(pen, 0, "%.0f%%  ", 100 * share);
    }
}

enum color_role states_role(struct split split)
{
    const char *const name = split_main_state(split);
    return strcmp(name, "running") == 0 ? ROLE_RUNNING
           : strcmp(name, "ready") == 0 ? ROLE_READY
                                        : ROLE_BLOCKED;
}

enum color_role states_fill_role(struct split split)
{
    return ROLE_RUNNING_FILL + (states_role(split) - ROLE_RUNNING);
}
