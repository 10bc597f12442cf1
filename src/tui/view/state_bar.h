/* Draws how time divides into running, ready and blocked, in the same way on every screen. */
#pragma once

#include "model/data/stats.h"
#include "tui/widgets/pen.h"

/* A stacked bar of the three states. A total of `full_ns` fills the pen's remaining width. */
void states_put_bar(struct pen *pen, struct split split, double full_ns);
/* "running 18%  ready 2%  blocked 80%", with bars of `bar_width` columns in all. */
void states_put_shares(struct pen *pen, struct split split, int bar_width);
/* The colour of the state with the most time: for text, and for text on a bar. */
enum color_role states_role(struct split split);
enum color_role states_fill_role(struct split split);
