/* Follows each wait for a handoff to the thread that ends it. */
#pragma once

#include "model/query/waits.h"

/* Sets `producer` where that thread is busy, and makes those waits ones for an answer. */
void producers_find(struct wait_survey *survey);
