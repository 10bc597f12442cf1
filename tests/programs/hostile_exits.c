/* Scenarios that call ITT while a thread or the process exits. */
#include <stdlib.h>

#include "programs/hostile.h"

static pthread_key_t late_key;

static void destroy_again_and_again(void *value)
{
    task("destructor");
    pthread_setspecific(late_key, value);
}

static void *set_late_key(void *calls_first)
{
    if (calls_first)
        task("body");
    pthread_setspecific(late_key, &late_key);
    return NULL;
}

static void at_exit(void)
{
    task("exit handler");
}

static void destructors(void)
{
    pthread_key_create(&late_key, destroy_again_and_again);
    for (long i = 0; i < count; i++) {
        const pthread_t first = start_thread(set_late_key, &count);
        pthread_join(start_thread(set_late_key, NULL), NULL);
        pthread_join(first, NULL);
    }
    atexit(at_exit);
}

/* Runs after the collector's own destructor. */
__attribute__((destructor)) static void at_unload(void)
{
    if (late_key)
        task("unload handler");
}

static void linger_in_destructor(void *turn)
{
    begin("lingering");
    pthread_barrier_wait(turn);
    pthread_barrier_wait(turn);
    end();
}

static void *set_key_to(void *value)
{
    task("body");
    pthread_setspecific(late_key, value);
    return NULL;
}

/* One thread stays in a destructor, after the collector's, while many others want its slot. */
static void linger(void)
{
    pthread_barrier_t turn;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_key_create(&late_key, linger_in_destructor);
    const pthread_t lingerer = start_thread(set_key_to, &turn);
    pthread_barrier_wait(&turn);
    for (long i = 0; i < count; i++)
        pthread_join(start_thread(set_key_to, NULL), NULL);
    pthread_barrier_wait(&turn);
    pthread_join(lingerer, NULL);
}

const struct scenario exit_scenarios[] = {{"destructors", destructors}, {"linger", linger}, {0}};
