/* Names for task_begin_fn: the module, its build id and the offset, for a viewer to resolve. */
#pragma once

#include "collector/state/names.h"

struct name;

/* Never null. May change errno. */
struct name *name_of_function(const void *address);
