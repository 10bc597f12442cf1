/* The fields that Threads and Processes share. Their items' data starts with a struct activity. */
#pragma once

#include "model/query/activity.h"
#include "tui/view.h"

void activity_add_fields(struct view *view);
