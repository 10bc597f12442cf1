/* Pseudo functions: notes that take the place of a function in a sampled stack. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* These say what is missing from a stack. */
#define STACK_TASK_UNKNOWN "[in or between short tasks]"
#define STACK_CUT "[stack cut]"
#define STACK_CALLERS_UNKNOWN "[callers unknown]"
#define STACK_TOO_MANY "[too many stacks]"
#define STACK_IN_KERNEL "[in the kernel]"
#define STACK_NONE "[no stack]"
#define STACK_SLEEP_UNSEEN "[sleep not seen]"
#define STACK_GENERATED "[generated code]"
#define STACK_UNREADABLE_FILE "[unreadable file]"
#define STACK_PYTHON_UNREAD "[Python frames not read]"

/* This is beneath the Python function whose allocations have set off the garbage collector. */
#define STACK_COLLECTING "[garbage collection]"

/* This stands between a signal handler and the function that it interrupted. */
#define STACK_SIGNAL "[signal handler called]"

static inline bool pseudo_is_collecting(const char *name)
{
    return strcmp(name, STACK_COLLECTING) == 0;
}

/* Whether a source file, which may be null, is of Python's own library or an installed package. */
static inline bool source_is_python_library(const char *file)
{
    return file && (strstr(file, "/lib/python3") || strstr(file, "/lib64/python3") ||
                    strncmp(file, "<frozen ", strlen("<frozen ")) == 0);
}

/* A location is "file:line" or a module. In libc it is the module, even if the line is known. */
static inline bool location_is_libc(const char *location)
{
    return strncmp(location, "libc.so", strlen("libc.so")) == 0;
}
