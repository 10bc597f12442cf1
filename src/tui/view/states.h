/* Running, ready and blocked, in the same words and colours on every screen. */
#pragma once

#include "model/data/totals.h"
#include "tui/widgets/pen.h"

/* A bar in the three colours, which is as wide as the pen's room at `full_ns`. */
void states_put_bar(struct pen *pen, struct split split, double full_ns);
/* "running 18%  ready 2%  blocked 80%", with bars of `bar_width` columns in all. */
void states_put_shares(struct pen *pen, struct split split, int bar_width);
/* The role of the largest part: for text, and for text on a bar. */
enum role states_role(struct split split);
enum role states_fill_role(struct split split);
