/* Draws a struct split: time divided into running, ready (waiting for a CPU) and blocked. */
#pragma once

#include "model/data/stats.h"
#include "tui/widgets/pen.h"

/* A bar of `ns`, where `full_ns` fills the pen's remaining width. It is divided into the three
 * states if they are known, and otherwise drawn in `style`. */
void states_put_bar(struct pen *pen, struct split split, attr_t style, double ns, double full_ns);
/* "running 18%  ready 2%  blocked 80%", with bars of `bar_width` columns in all. */
void states_put_shares(struct pen *pen, struct split split, int bar_width);
/* The colour of the state with the most time. */
enum color_role states_role(struct split split);
