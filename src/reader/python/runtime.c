#include "reader/python/runtime.h"

#include <pthread.h>

enum { MAX_INTERPRETERS = 256, MAX_THREAD_STATES = 8192 };

char *runtime_open(struct python_runtime *runtime, pid_t pid, struct python_symbols symbols)
{
    struct python_heap *const heap = &runtime->heap;
    runtime->address = symbols.runtime;
    runtime->codes.code_type = symbols.code_type;
    heap->pid = pid;
    if (!symbols.version)
        return xprintf("a Python older than 3.%d", PYTHON_OLDEST);

    const uint64_t version = heap_word(heap, symbols.version);
    const unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;
    if (major == 3 && heap_open(heap, pid, minor, symbols.runtime))
        return NULL;
    return xprintf("%sPython %u.%u", heap->at.is_free_threaded ? "free-threaded " : "", major,
                   minor);
}

static void free_threads(struct map *threads)
{
    MAP_EACH (struct python_thread, thread, threads)
        free(thread->name);
    map_free(threads);
}

void runtime_close(struct python_runtime *runtime)
{
    free_threads(&runtime->threads);
    code_cache_clear(&runtime->codes);
}

static uint64_t first_interpreter(struct python_runtime *runtime)
{
    return heap_word(&runtime->heap, runtime->address + runtime->heap.at.runtime_interpreters);
}

static uint64_t next_interpreter(struct python_heap *heap, uint64_t interpreter)
{
    return heap_word(heap, interpreter + heap->at.interpreter_next);
}

static uint64_t find_thread_objects(struct python_runtime *runtime)
{
    struct python_heap *const heap = &runtime->heap;
    /* The main interpreter is the oldest. */
    uint64_t interpreter = first_interpreter(runtime);
    for (size_t i = 0; i < MAX_INTERPRETERS && next_interpreter(heap, interpreter); i++)
        interpreter = next_interpreter(heap, interpreter);
    const uint64_t modules = heap_word(heap, interpreter + heap->at.interpreter_modules);
    const uint64_t module = heap_item_named(heap, modules, "threading");
    return heap_item_named(heap, heap_word(heap, module + heap->at.module_dict), "_active");
}

static void name_threads(struct python_runtime *runtime)
{
    struct python_heap *const heap = &runtime->heap;
    if (!runtime->thread_objects)
        runtime->thread_objects = find_thread_objects(runtime);

    hashed_items objects = heap_hashed_items(heap, runtime->thread_objects);
    vec_sort_by(item, &objects, item->hash);
    MAP_EACH (struct python_thread, thread, &runtime->threads) {
        const size_t index = vec_partition_point(item, &objects, item->hash < thread->pthread);
        if (index < objects.count && objects.items[index].hash == thread->pthread)
            thread->name =
                heap_string(heap, heap_attribute(heap, objects.items[index].value, "_name"));
    }
    vec_free(&objects);
}

/*
 * The newest interpreter and state come first, and the oldest state of a thread is the one kept.
 * That passes over the state of a thread that has not yet started, which names its creator.
 */
void runtime_list_threads(struct python_runtime *runtime)
{
    struct python_heap *const heap = &runtime->heap;
    heap_forget(heap);
    uint64_t interpreter = first_interpreter(runtime);
    /* The last samples of a process that has just ended still need its threads' names. */
    if (!interpreter)
        return;

    free_threads(&runtime->threads);
    for (size_t i = 0, states = 0; interpreter && i < MAX_INTERPRETERS; i++) {
        for (uint64_t state = heap_word(heap, interpreter + heap->at.interpreter_threads);
             state && states++ < MAX_THREAD_STATES;
             state = heap_word(heap, state + heap->at.thread_next)) {
            const pid_t tid = (pid_t)heap_word(heap, state + heap->at.thread_tid);
            *MAP_GET(struct python_thread, &runtime->threads, tid) = (struct python_thread){
                state, .pthread = heap_word(heap, state + heap->at.thread_pthread)};
        }
        interpreter = next_interpreter(heap, interpreter);
    }
    name_threads(runtime);
}

const struct python_thread *runtime_thread(struct python_runtime *runtime, pid_t tid)
{
    struct python_heap *const heap = &runtime->heap;
    const struct python_thread *const thread =
        MAP_FIND(struct python_thread, &runtime->threads, tid);
    heap_forget(heap);
    return thread && (pid_t)heap_word(heap, thread->state + heap->at.thread_tid) == tid ? thread
                                                                                        : NULL;
}

static uint64_t interpreter_of(struct python_heap *heap, const struct python_thread *thread)
{
    return heap_word(heap, thread->state + heap->at.thread_interpreter);
}

static uint64_t gil_of(struct python_runtime *runtime, const struct python_thread *thread)
{
    struct python_heap *const heap = &runtime->heap;
    return heap->at.runtime_gil
               ? runtime->address + heap->at.runtime_gil
               : heap_word(heap, interpreter_of(heap, thread) + heap->at.interpreter_gil);
}

/* The GIL ends with two pairs of a condition and a mutex: to take it, and to hand it over. */
bool runtime_is_gil(struct python_runtime *runtime, const struct python_thread *thread,
                    uint64_t futex)
{
    const uint64_t start = gil_of(runtime, thread) + runtime->heap.at.gil_condition;
    return futex - start < 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
}

/* The GIL goes on naming its last holder after it is released. */
static uint64_t state_with_gil(struct python_runtime *runtime, const struct python_thread *thread)
{
    struct python_heap *const heap = &runtime->heap;
    const uint64_t gil = gil_of(runtime, thread);
    return heap_integer(heap, gil + heap->at.gil_locked, sizeof(int)) == 1
               ? heap_word(heap, gil + heap->at.gil_holder)
               : 0;
}

const struct python_thread *runtime_gil_holder(struct python_runtime *runtime,
                                               const struct python_thread *thread)
{
    const uint64_t state = state_with_gil(runtime, thread);
    MAP_EACH (const struct python_thread, holder, &runtime->threads)
        if (holder->state == state)
            return holder;
    return NULL;
}

bool runtime_is_collecting(struct python_runtime *runtime, const struct python_thread *thread)
{
    struct python_heap *const heap = &runtime->heap;
    const uint64_t collector = interpreter_of(heap, thread) + heap->at.interpreter_gc;
    return heap_integer(heap, collector + heap->at.gc_collecting, sizeof(int)) == 1 &&
           state_with_gil(runtime, thread) == thread->state;
}
