/* Adds samples that wait on something to a scene; see scene.h. */
#pragma once

#include "unit/model/findings/scene.h"

#define LIBC "@libc.so.6"

static inline void waited_with(const char *task, const char *stack, uint64_t ms, struct wait wait)
{
    const struct path *const calls = stack_path(task, stack);
    struct path_key key = calls->key;
    if (wait_has_holder(&wait))
        key = path_of(calls, KIND_FUNCTION, "", "[held]")->key;
    key.wait = catalog_wait(&session.catalog, wait);
    sampled(catalog_path(&session.catalog, &key),
            wait_is_for_cpu(&wait) ? SCENE_READY : SCENE_BLOCKED, ms);
}

#define waited(task, stack, ms, wait_type, ...) \
    waited_with(task, stack, ms, (struct wait){.type = wait_type, __VA_ARGS__})

/* So many instances of the task have ended. */
static inline void ended(const char *task, uint64_t count)
{
    measured(task, count, SCENE_RUNNING, 0);
}

/* Selects a thread that always runs in a task, with an even profile, and returns its tid. */
static inline int32_t busy_thread(const char *name, const char *task)
{
    const int32_t tid = on_thread(name)->tid;
    for (int i = 0; i < 4; i++)
        ran(task, text("%s;step%d", name, i), 250);
    return tid;
}
