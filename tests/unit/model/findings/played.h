/* Plays instances one after another on a made-up clock, with their spans and timed samples. */
#pragma once

#include "unit/model/findings/scene.h"

/* A part of an instance. Without a stack, it is not sampled. */
struct phase {
    const char *stack;
    int ms;
    enum sample_state state;
    struct wait wait;
    const char *meanwhile; /* the stack in which the thread "helper" runs; or null */
};

#define PLAY(task, metadata, ...)                             \
    play(task, metadata, (const struct phase[]){__VA_ARGS__}, \
         COUNT_OF(((const struct phase[]){__VA_ARGS__})))

/* It takes the metadata, which may be null. A moment ends with each second. */
void play(const char *task, struct metadata *metadata, const struct phase *phases, size_t count);
void play_pause(int ms);
int64_t played_ms(void);
