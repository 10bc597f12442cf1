/* Finds the span that the timeline's cursor goes to next. */
#pragma once

#include "tui/screens/shared/lanes.h"

/* Whether the span's name or metadata contains the text. */
bool span_search_matches(const struct span *span, const char *text);

/*
 * The nearest span after the cursor, or before it if `direction` is negative, that matches the
 * view's search text. With no such text, the nearest in the cursor's row. Null if none is held.
 */
const struct span *span_search(const struct lanes *lanes, const struct view *view, int direction);
