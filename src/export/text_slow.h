/* The part of a text report that --slow adds: each row's slow instances, taken apart. */
#pragma once

#include "export/format.h"

void text_put_slow(const struct report *report, const struct scope *scope,
                   const struct table *table);
