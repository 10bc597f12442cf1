/*
 * `measured SEED alone|rival`: runs and sleeps in six functions, in a random order and for random
 * times, and writes what each took to measured.json.
 */
#include "../../programs/scheduler.h"
#include "scene.h"

enum { RUN_US = 2000000, SCALES = 3 };

static long wall_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* The store makes each function differ from its twins, which the compiler would otherwise merge. */
static volatile int last_line;
#define FUNCTION(name, body)       \
    static STEP void name(long us) \
    {                              \
        body;                      \
        last_line = __LINE__;      \
    }
#define RUN                                                     \
    for (const long until = wall_us() + us; wall_us() < until;) \
    SPIN(500)

FUNCTION(run_short, RUN)
FUNCTION(run_medium, RUN)
FUNCTION(run_long, RUN)
FUNCTION(sleep_short, usleep((useconds_t)us))
FUNCTION(sleep_medium, usleep((useconds_t)us))
FUNCTION(sleep_long, usleep((useconds_t)us))

#define ENTRY(name, min_us)          \
    {                                \
#name, name, min_us, 0, 0, 0 \
    }

static struct function {
    const char *name;
    void (*call)(long us);
    long min_us; /* each call takes up to ten times this */
    long weight, cpu_us, wall_us;
} functions[2 * SCALES] = {ENTRY(run_short, 20),     ENTRY(run_medium, 200),
                           ENTRY(run_long, 2000),    ENTRY(sleep_short, 20),
                           ENTRY(sleep_medium, 200), ENTRY(sleep_long, 2000)};

static struct function *choose(long total_weight)
{
    struct function *function = functions;
    for (long left = random() % total_weight; left >= function->weight; function++)
        left -= function->weight;
    return function;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    if (strcmp(arguments[2], "rival") == 0)
        start_rivals(1);
    srandom((unsigned)strtoul(arguments[1], NULL, 10));
    long total_weight = 0;
    for (int i = 0; i < 2 * SCALES; i++)
        total_weight += functions[i].weight = (1 + random() % 4) * 2000 / functions[i].min_us;

    ITT_TASK("work");
    for (const long until = wall_us() + RUN_US; wall_us() < until;) {
        struct function *const function = choose(total_weight);
        const long us = function->min_us + random() % (9 * function->min_us);
        const long cpu_before = cpu_us(), wall_before = wall_us();
        function->call(us);
        function->wall_us += wall_us() - wall_before;
        function->cpu_us += cpu_us() - cpu_before;
    }

    FILE *const out = fopen("measured.json", "w");
    for (int i = 0; i < 2 * SCALES; i++)
        fprintf(out, "%s{\"name\": \"%s\", \"cpu_ms\": %ld, \"wall_ms\": %ld}",
                i ? ", " : "{\"functions\": [", functions[i].name, functions[i].cpu_us / 1000,
                functions[i].wall_us / 1000);
    fputs("]}\n", out);
    return fclose(out);
}
