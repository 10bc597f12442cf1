#include "collector/fixture.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/base/segment_file.h"

struct interned_name *domain;
uint64_t ticks_per_ms = MS;

static uint64_t now_ns = 1000 * MS, cpu_ns = MS, ready_ns;
static struct rusage usage = {.ru_nvcsw = 1};
static long readings;
static bool is_refused;

int fake_clock_gettime(clockid_t clock, struct timespec *time) __asm__("__wrap_clock_gettime");
int fake_getrusage(int who, struct rusage *result) __asm__("__wrap_getrusage");
uint64_t fake_run_queue_open(void) __asm__("__wrap_run_queue_open");
uint64_t fake_run_queue_wait_ns(void) __asm__("__wrap_run_queue_wait_ns");
uint64_t fake_ticks_per_ms(void) __asm__("__wrap_clock_ticks_per_ms");

int fake_clock_gettime(clockid_t clock, struct timespec *time)
{
    const int64_t ns = (int64_t)(clock == CLOCK_THREAD_CPUTIME_ID ? cpu_ns : now_ns);
    *time = (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    return 0;
}

int fake_getrusage(int who, struct rusage *result)
{
    (void)who;
    readings++;
    *result = usage;
    return is_refused ? -1 : 0;
}

uint64_t fake_run_queue_open(void)
{
    return ready_ns;
}

uint64_t fake_run_queue_wait_ns(void)
{
    return ready_ns;
}

uint64_t fake_ticks_per_ms(void)
{
    return ticks_per_ms;
}

void fixture_start(void)
{
    strcpy(settings.dir, "/tmp/itt-top-core.XXXXXX");
    cr_assert(mkdtemp(settings.dir));
    settings.clock = SEG_CLOCK_MONOTONIC;
    thread_attach();
    cr_assert(local_get()->slot);

    /* The mapping outlives the file, so even a test that crashes leaves nothing behind. */
    segment_file_remove();
    cr_assert_eq(rmdir(settings.dir), 0);
    domain = name_of_domain_text("test");
}

void run_for(uint64_t ns)
{
    now_ns += ns;
    cpu_ns += ns;
}

void sleep_for(uint64_t ns)
{
    now_ns += ns;
    usage.ru_nvcsw++;
}

void queue_for(uint64_t ns)
{
    now_ns += ns;
    ready_ns += ns;
    usage.ru_nivcsw++;
}

void fault_pages(long count)
{
    usage.ru_minflt += count;
}

void refuse_usage(void)
{
    is_refused = true;
}

long usage_readings(void)
{
    return readings;
}

void begin(const char *name)
{
    nested_begin(&(struct task_begin){.domain = domain, .name = name_of_text(name)}, STAMP_NOW);
}

void end(void)
{
    nested_end(domain, STAMP_NOW);
}

const struct path_node *node_of(const struct path_node *parent, enum kind kind, const char *name)
{
    const struct path_node *const node =
        tree_find(&local_get()->slot->tree, parent ? parent : &tree_root, domain,
                  name_of_text(name), tree_attributes_hash(&(struct node_key){.kind = kind}));
    cr_assert(node, "no node %s", name);
    return node;
}

uint64_t count_of(const struct path_node *node)
{
    return node->shared->stats.count;
}

uint64_t total_of(const struct path_node *node)
{
    return node->shared->stats.total;
}

uint64_t warnings_of(enum warning warning)
{
    return collector_state->header->warnings[warning];
}
