/*
 * The starts of one event on one thread that have not been ended. An end belongs to the newest, so
 * events nest. An end is also optional, so an event is counted when it starts, and gets its
 * duration once it ends or can no longer do so.
 */
#pragma once

#include <stdbool.h>

#include "collector/core/record.h"

struct path_node;
struct span_rings;

/* A start that is not counted still takes a place, so that its end closes nothing else. */
void events_start(struct path_node *node, struct span_rings *rings, bool counts);
void events_end(struct path_node *node, struct span_rings *rings);
