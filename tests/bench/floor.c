/* The floor: a collector that only reads the clock, once at each begin and once at each end. */
#include <ittnotify.h>
#include <string.h>

#include "segment/ticks.h"
#include "stub/handshake.h"

static __itt_domain the_domain = {.flags = 1};
static __itt_string_handle the_name;

static void read_clock(void)
{
#ifdef FLOOR_MONOTONIC
    const uint64_t now = (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
#else
    const uint64_t now = HAVE_TSC ? tsc_read() : (uint64_t)clock_read_ns(CLOCK_MONOTONIC);
#endif
    __asm__ volatile("" ::"r"(now));
}

static __itt_domain *create_domain(const char *name)
{
    (void)name;
    return &the_domain;
}

static __itt_string_handle *create_name(const char *name)
{
    (void)name;
    return &the_name;
}

static void begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                  __itt_string_handle *name)
{
    (void)domain, (void)id, (void)parent, (void)name;
    read_clock();
}

static void end(const __itt_domain *domain)
{
    (void)domain;
    read_clock();
}

itt_init_fn __itt_api_init;

void __itt_api_init(struct itt_global *global, int groups)
{
    (void)groups;
    for (const struct itt_entry *entry = global->entries; entry->name; entry++) {
        *entry->slot = strcmp(entry->name, "__itt_domain_create") == 0 ? (void *)create_domain
                       : strcmp(entry->name, "__itt_string_handle_create") == 0
                           ? (void *)create_name
                       : strcmp(entry->name, "__itt_task_begin") == 0 ? (void *)begin
                       : strcmp(entry->name, "__itt_task_end") == 0   ? (void *)end
                                                                      : entry->null_fn;
    }
}
