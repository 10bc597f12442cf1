/*
 * What the programs with planted causes share. Each program lists its scenes, and plays the one
 * that its argument names. Whatever must not be blamed has "decoy" in its name.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "stacks/programs/scene.h"

static inline long wall_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define FOR_WALL_MS(ms) for (const long ends = wall_us() + (ms)*1000L; wall_us() < ends;)

/* Runs for so long in the function where it stands, with little of that time in the clock. */
#define BURN_US(us)                                             \
    for (const long burnt = cpu_us() + (us); cpu_us() < burnt;) \
    SPIN(20000)

static inline void name_thread(const char *name)
{
    prctl(PR_SET_NAME, name);
}

static STEP void *decoy_worker(void *is_marked)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
    name_thread("decoy-worker");
    if (is_marked) {
        ITT_TASK("decoy wait for work");
        pthread_mutex_lock(&mutex);
        for (;;)
            pthread_cond_wait(&has_work, &mutex);
    }
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&has_work, &mutex);
    return NULL;
}

static STEP void *decoy_timer(void *unused)
{
    name_thread("decoy-timer");
    for (;;)
        usleep(200000);
    return unused;
}

struct scene {
    const char *name;
    void (*play)(void);
    bool is_unmarked; /* it makes no ITT call, and so its decoys make none */
};

/* Idle threads have more wall time than any cause. The program ends when the scene returns. */
static inline int play_scene(const struct scene *scenes, size_t count, const char *name)
{
    for (const struct scene *scene = scenes; name && scene < scenes + count; scene++) {
        if (strcmp(scene->name, name) != 0)
            continue;
        for (int i = 0; i < 3; i++)
            start(decoy_worker, i && !scene->is_unmarked ? "" : NULL);
        start(decoy_timer, NULL);
        scene->play();
        fflush(stdout);
        _exit(0);
    }
    fputs("no such scene\n", stderr);
    return 2;
}

#define PLAY(scenes) play_scene(scenes, sizeof(scenes) / sizeof *(scenes), argv[argc > 0])
