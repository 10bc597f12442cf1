/* The CPython runtime of one process: its threads, their names, and the GIL. */
#pragma once

#include "reader/python/code_cache.h"

/* The addresses of what CPython exports, even when it is stripped. */
struct python_symbols {
    uint64_t runtime, version, code_type;
};

struct python_thread {
    uint64_t state; /* the address of its PyThreadState */
    uint64_t pthread;
    char *name; /* as the module `threading` has it; or null */
};

struct python_runtime {
    uint64_t address;
    struct python_heap heap;
    struct code_cache codes;
    struct map threads;      /* struct python_thread, by its tid in the process's PID namespace */
    uint64_t thread_objects; /* the dict threading._active, once it has been found */
};

/* Returns null, or an allocated description of a Python that cannot be read: "Python 3.16". */
char *runtime_open(struct python_runtime *runtime, pid_t pid, struct python_symbols symbols);
void runtime_close(struct python_runtime *runtime);

/* Lists the threads anew, with their names. */
void runtime_list_threads(struct python_runtime *runtime);
/* Null if the thread was not listed, or has given up its state since. */
const struct python_thread *runtime_thread(struct python_runtime *runtime, pid_t tid);

/* Whether a thread that waits on this futex waits for the GIL. */
bool runtime_is_gil(struct python_runtime *runtime, const struct python_thread *thread,
                    uint64_t futex);
/* The listed thread that holds the GIL which this thread needs; or null. */
const struct python_thread *runtime_gil_holder(struct python_runtime *runtime,
                                               const struct python_thread *thread);
/* Whether the thread holds the GIL while garbage is being collected. */
bool runtime_is_collecting(struct python_runtime *runtime, const struct python_thread *thread);
