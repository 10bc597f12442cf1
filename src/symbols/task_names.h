/*
 * Names the tasks that __itt_task_begin_fn starts. The collector records only a function's address
 * and its module, so that the target never reads symbols. The module's path comes from a segment,
 * and is not trusted.
 */
#pragma once

#include <sys/types.h>

#include "segment/layout.h"
#include "util/map.h"

/*
 * A name that no other function has, or "module+0xoffset" if the module has no symbol there or is
 * another build. Allocated. `pid`, if not zero, is the live process. `names_taken` belongs to the
 * caller, who keeps one for each process, starts it empty and frees it with map_free.
 */
char *symbols_task_name(const struct seg_function *function, const char *module, pid_t pid,
                        struct map *names_taken);
