/*
 * A target that is hard on the collector: `hostile SCENARIO [COUNT [wait]]`.
 * It checks errno around every call, and ends by printing how many tasks it began.
 */
#pragma once

#include <ittnotify.h>
#include <pthread.h>
#include <stdatomic.h>

extern __itt_domain *domain;
extern _Atomic long begun;
extern long count;

void begin(const char *name);
void end(void);
void task(const char *name);
/* Tasks with `many` distinct names. */
void named_tasks(long many);
void overlapped_begin(const char *name, unsigned long long id);
void overlapped_end(unsigned long long id);

pthread_t start_thread(void *(*function)(void *), void *argument);
void check(int condition, const char *what);

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Each ends with a null name. */
extern const struct scenario load_scenarios[], hazard_scenarios[], exit_scenarios[];
