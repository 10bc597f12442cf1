/* Draws the latency of a task over a whole recording: the slowest instance in each column. */
#pragma once

#include "model/data/overview.h"
#include "tui/widgets/pen.h"

/* The column of a time, in a strip of this width. */
int strip_column(const struct overview *overview, int64_t time_ns, int width);
/* The time of day, with the date if the run spans several. */
struct word strip_time(const struct overview *overview, int64_t time_ns);

void strip_draw(struct rect rect, attr_t cover, const struct latency_series *series);
void strip_put_trigger(struct pen pen, const struct overview *overview,
                       const struct trigger *trigger);
void strip_draw_ruler(struct pen pen, const struct overview *overview);
