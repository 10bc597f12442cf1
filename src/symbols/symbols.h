/* Names the functions of task_begin_fn. The module's path comes from a segment, so it is not
 * trusted. */
#pragma once

#include <sys/types.h>

#include "segment/layout.h"

/*
 * The demangled name, or "module+0xoffset" if the module has no symbol there or is another build.
 * `pid`, if not zero, is a live process whose view of the file system is tried first. Allocated.
 */
char *symbols_name(const struct seg_function *function, const char *module, pid_t pid);

/* Opens a regular file without ever opening anything else, such as a device. Or returns -1. */
int symbols_open_regular(const char *path);
