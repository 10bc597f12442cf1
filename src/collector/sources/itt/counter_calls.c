/* ITT's counter calls, in all their versions. */
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"

#define NO_DOMAIN "(counters)"

/* The start of a counter that Intel's static part made before it loaded us. Ours look the same. */
struct ___itt_counter {
    const char *name;
    void *unused_name;
    const char *domain;
    void *unused_domain;
    int type;
    struct process_counter *_Atomic core_counter; /* the last field that the static part zeroes */
};

/* Handed out past the limit on counters. Changes to it go nowhere. */
static struct ___itt_counter no_counter;

static struct process_counter *counter_of_text(const char *name, const char *domain, int type)
{
    return counter_named(name_of_domain_text(domain ? domain : NO_DOMAIN), name_of_text(name),
                         scalar_type_of(type));
}

static struct process_counter *counter_of(__itt_counter handle)
{
    if (!handle || handle == &no_counter)
        return NULL;
    if (!seg_load(handle->core_counter))
        seg_store(handle->core_counter,
                  counter_of_text(handle->name, handle->domain, handle->type));
    return seg_load(handle->core_counter);
}

__itt_counter call_counter_create_typed(const char *name, const char *domain,
                                        __itt_metadata_type type)
{
    struct process_counter *const counter = counter_of_text(name, domain, (int)type);
    __itt_counter handle = counter ? seg_load(counter->handle) : NULL;
    if (counter && !handle)
        handle =
            handle_make(&counter->handle,
                        &(struct ___itt_counter){counter->name->text, NULL, counter->domain->text,
                                                 NULL, (int)type, counter},
                        sizeof *handle);
    return handle ? handle : &no_counter;
}

__itt_counter call_counter_create(const char *name, const char *domain)
{
    return call_counter_create_typed(name, domain, __itt_metadata_u64);
}

__itt_counter call_counter_create_v3(const __itt_domain *domain, const char *name,
                                     __itt_metadata_type type)
{
    return call_counter_create_typed(name, domain ? domain->nameA : NULL, type);
}

void call_counter_inc(__itt_counter counter)
{
    counter_add(counter_of(counter), 1, false);
}

void call_counter_dec(__itt_counter counter)
{
    counter_add(counter_of(counter), 1, true);
}

void call_counter_inc_delta(__itt_counter counter, unsigned long long delta)
{
    counter_add(counter_of(counter), delta, false);
}

void call_counter_dec_delta(__itt_counter counter, unsigned long long delta)
{
    counter_add(counter_of(counter), delta, true);
}

void call_counter_inc_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                               unsigned long long delta)
{
    counter_add(counter_named(name_of_domain(domain), name_of_string(name), SCALAR_U64), delta,
                false);
}

void call_counter_dec_delta_v3(const __itt_domain *domain, __itt_string_handle *name,
                               unsigned long long delta)
{
    counter_add(counter_named(name_of_domain(domain), name_of_string(name), SCALAR_U64), delta,
                true);
}

void call_counter_inc_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    call_counter_inc_delta_v3(domain, name, 1);
}

void call_counter_dec_v3(const __itt_domain *domain, __itt_string_handle *name)
{
    call_counter_dec_delta_v3(domain, name, 1);
}

void call_counter_set_value(__itt_counter counter, void *value)
{
    counter_set(counter_of(counter), value);
}

void call_counter_set_value_v3(__itt_counter counter, void *value)
{
    counter_set(counter_of(counter), value);
}

/* A counter holds only its latest value, so the time is not needed. */
void call_counter_set_value_ex(__itt_counter counter, __itt_clock_domain *clock,
                               __itt_timestamp time, void *value)
{
    (void)clock, (void)time;
    counter_set(counter_of(counter), value);
}
