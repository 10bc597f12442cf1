#include "tui/view/state_bar.h"

#include <math.h>

void states_put_bar(struct pen *pen, struct split split, attr_t style, double ns, double full_ns)
{
    if (!split.is_known) {
        pen_bar(pen, style, ns / fmax(full_ns, 1), pen_remaining(pen));
        return;
    }
    const double sum_ns = (double)split.cpu_ns + (double)split.ready_ns + (double)split.blocked_ns;
    const int eighths = bar_eighths(sum_ns / fmax(full_ns, 1), pen_remaining(pen));
    struct pen bar = {pen->y, pen->x, .right = pen->right};
    for (int done = 0; done < eighths; done += 8) {
        /* Each cell has the colour of the state that covers its middle. */
        const int step = MIN(eighths - done, 8);
        const double past_cpu_ns = sum_ns * (done + step / 2.0) / eighths - (double)split.cpu_ns;
        const enum color_role role = past_cpu_ns <= 0                        ? ROLE_RUNNING
                                     : past_cpu_ns <= (double)split.ready_ns ? ROLE_READY
                                                                             : ROLE_BLOCKED;
        pen_put(&bar, pen->highlight ? theme_on_selection(role) : theme(role),
                glyphs->eighths[step]);
    }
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
