/* Scenarios that reach one of the collector's limits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs/hostile.h"

static void names(void)
{
    named_tasks(count);
}

static void paths(void)
{
    for (long i = 0; i < count * count; i++) {
        char outer[32], inner[32];
        snprintf(outer, sizeof outer, "outer %ld", i / count);
        snprintf(inner, sizeof inner, "inner %ld", i % count);
        begin(outer);
        task(inner);
        end();
    }
}

static void domains(void)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "domain %ld", i);
        domain = __itt_domain_create(name);
        task("a");
        __itt_counter_inc(__itt_counter_create(name, "counters"));
    }
}

static void long_name(void)
{
    static char name[9001];
    for (size_t at = 0; at + 3 < sizeof name; at += 3)
        memcpy(name + at, "中", sizeof "中");
    task(name);
}

static void recursion(void)
{
    for (long i = 0; i < count; i++)
        begin("deeper");
    for (long i = 0; i < count; i++)
        end();
    task("after");
}

static void spin(void)
{
    __itt_string_handle *const name = __itt_string_handle_create("tiny");
    for (long i = 0; i < count; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, name);
        __itt_task_end(domain);
    }
    begun += count;
}

static void leak(void)
{
    for (long i = 1; i <= count; i++)
        overlapped_begin("leaked", (unsigned long long)i);
}

static void leak_one_id(void)
{
    for (long i = 0; i < count; i++)
        overlapped_begin("leaked", 1);
}

static void *live_briefly(void *leaves_one_open)
{
    begin("outer");
    task("inner");
    end();
    if (leaves_one_open)
        begin("left open");
    return NULL;
}

static void churn(void)
{
    for (long i = 0; i < count; i += 2) {
        const pthread_t first = start_thread(live_briefly, i % 100 ? NULL : &count);
        pthread_join(start_thread(live_briefly, NULL), NULL);
        pthread_join(first, NULL);
    }
}

static void *meet(void *barrier)
{
    begin("waiting");
    pthread_barrier_wait(barrier);
    end();
    return NULL;
}

static void live_threads(void)
{
    pthread_barrier_t barrier;
    pthread_t *const threads = calloc((size_t)count, sizeof *threads);
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(meet, &barrier);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void describe_clock(__itt_clock_info *info, void *unused)
{
    (void)unused;
    *info = (__itt_clock_info){1000000000, 0};
}

/* Everything that threads share: names, ids, async tasks, counters, clocks, events and functions.
 */
static void *share_everything(void *clock)
{
    for (unsigned long long i = 1; i <= 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "shared %llu", i % 100);
        __itt_task_begin(domain, __itt_id_make(NULL, i % 5), __itt_id_make(NULL, i % 3),
                         __itt_string_handle_create(name));
        __itt_task_begin_fn_ex(domain, clock, i, __itt_null, __itt_null, (void *)share_everything);
        __itt_task_end_ex(domain, clock, i + 1);
        __itt_task_end(domain);
        begun += 2;
        overlapped_begin(name, i % 4 + 1);
        __itt_metadata_str_add(domain, __itt_id_make(NULL, i % 4 + 1),
                               __itt_string_handle_create("key"), name, 0);
        overlapped_end(i % 4 + 1);
        __itt_counter_inc(__itt_counter_create(name, name));
        __itt_event_start(__itt_event_create(name, 8));
        __itt_frame_begin_v3(domain, NULL);
        if (i % 100 == 0) {
            __itt_clock_domain_reset();
            __itt_resume();
        }
    }
    return NULL;
}

static void shared(void)
{
    __itt_clock_domain *const clock = __itt_clock_domain_create(describe_clock, NULL);
    pthread_t threads[16];
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(share_everything, clock);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Enough instances of each length to grow every ring to its largest. */
static void fifty_paths(void)
{
    for (unsigned long long i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "path %llu", i % 50);
        __itt_task_begin_ex(domain, NULL, 1, __itt_null, __itt_null,
                            __itt_string_handle_create(name));
        __itt_task_end_ex(domain, NULL, 1 + (1000ULL << 7 * (i / 50 % 4)));
    }
}

/* Each task's name gives its duration and its metadata, so a reader can tell a torn span. */
static void *write_patterns(void *unused)
{
    static const char *const patterned[] = {"20000", "30000", "40000"};
    __itt_clock_domain *const clock = __itt_clock_domain_create(describe_clock, NULL);
    for (unsigned long long i = 0;; i++) {
        const char *const name = patterned[i % 3];
        __itt_task_begin_ex(domain, clock, i * 100000, __itt_null, __itt_null,
                            __itt_string_handle_create(name));
        __itt_formatted_metadata_add(domain, __itt_string_handle_create("%s and %s again"), name,
                                     name);
        __itt_task_end_ex(domain, clock, i * 100000 + strtoull(name, NULL, 10));
        if (i % 64 == 0)
            pthread_join(start_thread(live_briefly, NULL), NULL);
        overlapped_begin("async", i % 7 + 1);
        overlapped_end(i % 7 + 1);
    }
    return unused;
}

static void full_speed(void)
{
    __itt_string_handle *const cycle[] = {__itt_string_handle_create("a"),
                                          __itt_string_handle_create("b"),
                                          __itt_string_handle_create("c")};
    __itt_thread_set_name("main");
    begin("forever");
    start_thread(write_patterns, NULL);
    puts("ready");
    fflush(stdout);
    for (unsigned i = 0;; i = (i + 1) % 3) {
        __itt_task_begin(domain, __itt_null, __itt_null, cycle[i]);
        __itt_task_end(domain);
    }
}

const struct scenario load_scenarios[] = {{"names", names},
                                          {"paths", paths},
                                          {"domains", domains},
                                          {"long_name", long_name},
                                          {"recursion", recursion},
                                          {"spin", spin},
                                          {"leak", leak},
                                          {"leak_one_id", leak_one_id},
                                          {"churn", churn},
                                          {"live_threads", live_threads},
                                          {"shared", shared},
                                          {"fifty_paths", fifty_paths},
                                          {"full_speed", full_speed},
                                          {0}};
