/* Reads the slow instances that the collector keeps. */
#pragma once

#include "reader/decode/state.h"

/* Adds to the update those that are new, or whose descendants have changed. */
void slow_poll(struct segment *segment, struct update *update);
