/* The hash table of counters, which is permanent, and their values in the present segment. */
#include <errno.h>

#include "collector/base/collector_state.h"
#include "collector/core/api.h"

enum { HEADS = 1024 };

static struct process_counter *_Atomic heads[HEADS];
static _Atomic unsigned counter_count;

static struct process_counter *find(struct process_counter *counter,
                                    const struct process_counter *wanted)
{
    while (counter && (counter->name != wanted->name || counter->domain != wanted->domain ||
                       counter->type != wanted->type))
        counter = counter->chain;
    return counter;
}

struct process_counter *counter_named(struct interned_name *domain, struct interned_name *name,
                                      enum scalar_type type)
{
    struct process_counter *_Atomic *const head = &heads[(name->hash ^ domain->hash * 3) % HEADS];
    const struct process_counter wanted = {
        .chain = seg_load(*head), .domain = domain, .name = name, .type = type};
    struct process_counter *known = find(wanted.chain, &wanted);
    if (known)
        return known;
    if (counter_count >= LIMIT_COUNTERS) {
        collector_warn(WARNING_COUNTER_LIMIT);
        return NULL;
    }
    struct process_counter *const counter = memory_permanent(sizeof *counter);
    if (!counter)
        return NULL;
    *counter = wanted;
    while (!atomic_compare_exchange_weak(head, &counter->chain, counter))
        if ((known = find(counter->chain, &wanted)))
            return known;
    counter_count++;
    return counter;
}

static void publish(struct process_counter *counter)
{
    seg_offset offset = 0;
    const seg_offset domain = name_publish(counter->domain), name = name_publish(counter->name);
    struct seg_counter *const shared =
        domain && name ? memory_shared(sizeof *shared, PRIORITY_NORMAL, &offset) : NULL;
    if (shared) {
        shared->domain = domain;
        shared->name = name;
        shared->type = scalar_number_type(counter->type);
        shared->next = seg_load_relaxed(collector_state->header->counters);
        seg_store(collector_state->header->counters, offset);
    }
    seg_store(counter->shared, shared);
    seg_store(counter->epoch, seg_load_relaxed(collector_state->epoch));
}

/* The counter's value in the present segment, or null if it is not to be changed. */
static _Atomic uint64_t *value_location(struct process_counter *counter)
{
    if (!counter || counter->domain->hidden || process_is_detached())
        return NULL;

    const uint32_t epoch = seg_load(collector_state->epoch);
    if (unlikely(!epoch || seg_load(counter->epoch) != epoch)) {
        const int saved_errno = errno;
        if (process_open() && lock_take(&collector_state->setup_lock)) {
            if (seg_load_relaxed(counter->epoch) != seg_load_relaxed(collector_state->epoch))
                publish(counter);
            lock_release(&collector_state->setup_lock);
        }
        errno = saved_errno;
        if (!collector_state->epoch || counter->epoch != collector_state->epoch)
            return NULL;
    }
    struct seg_counter *const shared = seg_load(counter->shared);
    return shared ? &shared->bits : NULL;
}

void counter_add(struct process_counter *counter, uint64_t amount, bool is_negative)
{
    _Atomic uint64_t *const bits = value_location(counter);
    if (!bits)
        return;
    if (scalar_number_type(counter->type) != NUMBER_REAL) {
        atomic_fetch_add_explicit(bits, is_negative ? -amount : amount, memory_order_relaxed);
        return;
    }
    union scalar old = {.bits = seg_load_relaxed(*bits)}, sum;
    do {
        sum.real = old.real + (is_negative ? -(double)amount : (double)amount);
    } while (!atomic_compare_exchange_weak(bits, &old.bits, sum.bits));
}

void counter_set(struct process_counter *counter, const void *value)
{
    _Atomic uint64_t *const bits = value ? value_location(counter) : NULL;
    if (bits)
        seg_store(*bits, scalar_read(counter->type, value, 0).bits);
}
