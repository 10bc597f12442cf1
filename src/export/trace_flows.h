/* Joins a span to the one that its parent id names, with a pair of flow events. */
#pragma once

#include "export/trace_events.h"

/* Notes where a span with an id is. Call it before the children that come with it are joined. */
void trace_flows_remember(const struct writer *writer, const struct placed *parent);
void trace_flows_join(const struct writer *writer, const struct placed *child);
