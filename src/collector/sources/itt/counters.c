/* Counters: one value for the process, which any thread changes atomically, even in a pause. */
#include <errno.h>

#include "collector/base/allocator.h"
#include "collector/base/collector_lock.h"
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/number.h"
#include "collector/core/lifecycle.h"
#include "collector/core/name_table.h"
#include "collector/sources/itt/entry_points.h"

enum { HEADS = 1024 };

#define NO_DOMAIN "(counters)"

/* A counter as Intel's static part makes it before the collector loads. Ours start the same way. */
struct ___itt_counter {
    const char *name;
    void *unused_name;
    const char *domain;
    void *unused_domain;
    int type;
    struct counter *_Atomic known; /* the last field that Intel's static part zeroes */
};

struct counter {
    struct ___itt_counter handle;
    struct counter *chain;
    struct interned_name *domain, *name;
    struct seg_counter *_Atomic shared;
    _Atomic uint32_t epoch; /* of the segment that `shared` is in */
};

static struct counter *_Atomic heads[HEADS];
static _Atomic unsigned counter_count;

/* Handed out past the limit. It has no name, so changes to it go nowhere. */
static struct counter no_counter = {.handle.known = &no_counter};

static struct counter *find(struct counter *counter, const struct interned_name *domain,
                            const struct interned_name *name, int type)
{
    while (counter &&
           (counter->name != name || counter->domain != domain || counter->handle.type != type))
        counter = counter->chain;
    return counter;
}

static struct counter *counter_named(struct interned_name *domain, struct interned_name *name,
                                     int type)
{
    if (type <= __itt_metadata_unknown || type > __itt_metadata_double)
        type = __itt_metadata_u64;
    struct counter *_Atomic *const head = &heads[(name->hash ^ domain->hash * 3) % HEADS];
    struct counter *known = find(seg_load(*head), domain, name, type);
    if (known)
        return known;
    if (counter_count >= LIMIT_COUNTERS) {
        collector_warn(WARNING_COUNTER_LIMIT);
        return &no_counter;
    }

    const int saved_errno = errno;
    struct counter *const counter = memory_permanent(sizeof *counter);
    errno = saved_errno;
    if (!counter)
        return &no_counter;
    *counter = (struct counter){
        .handle = {.name = name->text, .domain = domain->text, .type = type, .known = counter},
        .chain = seg_load(*head),
        .domain = domain,
        .name = name};
    do {
        if ((known = find(counter->chain, domain, name, type)))
            return known;
    } while (!atomic_compare_exchange_weak(head, &counter->chain, counter));
    counter_count++;
    return counter;
}

static struct counter *counter_of_text(const char *name, const char *domain, int type)
{
    return counter_named(name_of_domain_text(domain ? domain : NO_DOMAIN), name_of_text(name),
                         type);
}

static struct counter *counter_of(__itt_counter handle)
{
    if (!handle)
        return &no_counter;
    struct counter *counter = seg_load(handle->known);
    if (!counter) {
        counter = counter_of_text(handle->name, handle->domain, handle->type);
        seg_store(handle->known, counter);
    }
    return counter;
}

static void publish(struct counter *counter)
{
    seg_offset offset = 0;
    struct seg_counter *const shared = name_publish(counter->domain) && name_publish(counter->name)
                                           ? memory_shared(sizeof *shared, NEED_PATH, &offset)
                                           : NULL;
    if (shared) {
        shared->domain = name_publish(counter->domain);
        shared->name = name_publish(counter->name);
        shared->type = number_type_of(counter->handle.type);
        shared->next = seg_own(collector->header->counters);
        seg_store(collector->header->counters, offset);
    }
    seg_store(counter->shared, shared);
    seg_store(counter->epoch, seg_own(collector->epoch));
}

/* The counter's value in the present segment, or null. Needs no thread slot. */
static _Atomic uint64_t *bits_of(struct counter *counter)
{
    if (!counter->name || counter->domain->hidden || process_is_detached())
        return NULL;

    const uint32_t epoch = seg_load(collector->epoch);
    if (unlikely(!epoch || seg_load(counter->epoch) != epoch)) {
        const int saved_errno = errno;
        const bool locked = process_open() && lock_take(&collector->setup_lock);
        if (locked) {
            if (seg_own(counter->epoch) != seg_own(collector->epoch))
                publish(counter);
            lock_release(&collector->setup_lock);
        }
        errno = saved_errno;
        if (!locked)
            return NULL;
    }
    struct seg_counter *const shared = seg_load(counter->shared);
    return shared ? &shared->bits : NULL;
}

static void add(struct counter *counter, unsigned long long amount, bool negative)
{
    _Atomic uint64_t *const bits = bits_of(counter);
    if (!bits)
        return;
    if (number_type_of(counter->handle.type) != NUMBER_REAL) {
        atomic_fetch_add_explicit(bits, negative ? -amount : amount, memory_order_relaxed);
        return;
    }
    union number old = {.bits = seg_own(*bits)}, sum;
    do {
        sum.real = old.real + (negative ? -(double)amount : (double)amount);
    } while (!atomic_compare_exchange_weak(bits, &old.bits, sum.bits));
}

__itt_counter call_counter_create(const char *name, const char *domain)
{
    return call_counter_create_typed(name, domain, __itt_metadata_u64);
}

__itt_counter call_counter_create_typed(const char *name, const char *domain,
                                        __itt_metadata_type type)
{
    return &counter_of_text(name, domain, (int)type)->handle;
}

__itt_counter call_counter_create_v3(const __itt_domain *domain, const char *name,
                                     __itt_metadata_type type)
{
    return call_counter_create_typed(name, domain ? domain->nameA : NULL, type);
}

void call_counter_inc(__itt_counter counter)
{
    add(counter_of(counter), 1, false);
}

void call_counter_dec(__itt_counter counter)
{
    add(counter_of(counter), 1, true);
}

void call_counter_inc_delta(__itt_counter counter, unsigned long long delta)
{
    add(counter_of(counter), delta, false);
}

void call_counter_dec_delta(__itt_counter counter, unsigned long long delta)
{
    add(counter_of(counter), delta, true);
}

static struct counter *counter_of_handles(const __itt_domain *domain,
                                          const __itt_string_handle *name)
{
    return counter_named(name_of_domain(domain), name_of_string(name), __itt_metadata_u64);
}

void call_counter_inc_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    add(counter_of_handles(domain, name), 1, false);
}

void call_counter_dec_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    add(counter_of_handles(domain, name), 1, true);
}

void call_counter_inc_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                               unsigned long long delta)
{
    add(counter_of_handles(domain, name), delta, false);
}

void call_counter_dec_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                               unsigned long long delta)
{
    add(counter_of_handles(domain, name), delta, true);
}

void call_counter_set_value(__itt_counter handle, void *value)
{
    struct counter *const counter = counter_of(handle);
    _Atomic uint64_t *const bits = value ? bits_of(counter) : NULL;
    if (bits)
        seg_store(*bits, number_read(counter->handle.type, value, 0).bits);
}

void call_counter_set_value_v3(__itt_counter counter, void *value)
{
    call_counter_set_value(counter, value);
}

/* A counter holds only its latest value, so the time is not needed. */
void call_counter_set_value_ex(__itt_counter counter, __itt_clock_domain *clock,
                               __itt_timestamp time, void *value)
{
    (void)clock, (void)time;
    call_counter_set_value(counter, value);
}
