/* Causes in the code itself, and programs with nothing wrong. */
#include "planted.h"

static STEP void find_matches(void)
{
    BURN_US(7000);
}

#define DECOY_STEP(name)                \
    static STEP void decoy_##name(void) \
    {                                   \
        BURN_US(1000);                  \
    }
DECOY_STEP(parse)
DECOY_STEP(check)
DECOY_STEP(look_up)
DECOY_STEP(format)
DECOY_STEP(log)

static void hot_function(void)
{
    FOR_CPU_MS(1500)
    {
        ITT_TASK("request");
        decoy_parse();
        ITT_TASK("compress");
        find_matches();
        decoy_check();
    }
}

static STEP void copy_rows(void)
{
    static char from[1 << 20], to[1 << 20];
    volatile size_t size = sizeof to;
    FOR_CPU_MS(6)
    for (int i = 0; i < 8; i++) {
        memmove(to, from, size);
        __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
    }
}

static void hot_library(void)
{
    FOR_CPU_MS(1200)
    {
        ITT_TASK("export");
        decoy_parse();
        copy_rows();
    }
}

static STEP void grow_buffer(void)
{
    enum { SIZE = 8 << 20 };
    char *const buffer = mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(buffer, SIZE, MADV_NOHUGEPAGE);
    for (int i = 0; i < SIZE; i += 4096)
        buffer[i] = 1;
    munmap(buffer, SIZE);
}

static void new_pages(void)
{
    FOR_CPU_MS(1500)
    {
        ITT_TASK("decode");
        grow_buffer();
        SPIN(20000);
    }
}

static void new_pages_unmarked(void)
{
    FOR_CPU_MS(1500)
    grow_buffer();
}

static STEP void serve_evenly(void)
{
    decoy_parse();
    decoy_check();
    decoy_look_up();
    decoy_format();
    decoy_log();
}

static void even_profile(void)
{
    FOR_CPU_MS(1500)
    {
        ITT_TASK("request");
        serve_evenly();
    }
}

static void idle(void)
{
    FOR_WALL_MS(1500)
    {
        {
            ITT_TASK("poll");
            poll(NULL, 0, 100);
        }
        ITT_TASK("tick");
        decoy_log();
    }
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"hot_function", hot_function},
        {"hot_library", hot_library},
        {"new_pages", new_pages},
        {"even_profile", even_profile},
        {"idle", idle},
        {"new_pages_unmarked", new_pages_unmarked, true},
    };
    return PLAY(scenes);
}
