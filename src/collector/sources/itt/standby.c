#include "collector/sources/itt/standby.h"

#include "collector/core/api_call.h"
#include "collector/core/async_table.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"

#define NOT_INLINED __attribute__((noinline))
/* For functions so short that fetching a second line is a tenth of their cost. */
#define ON_NEW_CACHE_LINE __attribute__((aligned(SEG_ALIGN)))

/* Gives the thread a slot, so that viewers list it, and its skipped tasks their levels. */
static NOT_INLINED void take_levels(void)
{
    struct api_call call;
    if (call_enter(&call)) {
        call_slot(&call);
        call_leave(&call);
    }
}

static ALWAYS_INLINE bool is_asleep(void)
{
    if (unlikely(local_static()->epoch != seg_own(collector->epoch)))
        take_levels();
    if (!seg_own(collector->standby.shared))
        return false;
    return standby_refresh(&collector->standby) ? !collector_update_counting()
                                                : collector->standby.is_asleep;
}

static ALWAYS_INLINE bool try_skip(struct local_state *local, const __itt_domain *domain)
{
    const size_t count = local->skipped_count;
    const struct interned_name *const known = likely(domain) ? NAME_IN(domain) : NULL;
    if (unlikely(!known || count >= local->most_skipped || local->busy))
        return false;
    /* In this order, the tasks of a signal handler cannot overwrite the domain. */
    local->skipped_count = count + 1;
    atomic_signal_fence(memory_order_seq_cst);
    local->skipped[count] = known;
    return true;
}

static ALWAYS_INLINE bool is_innermost_skipped(const struct local_state *local, size_t count,
                                               const __itt_domain *domain)
{
    return likely(count && domain && local->skipped[count - 1] == NAME_IN(domain));
}

ON_NEW_CACHE_LINE void standby_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                          __itt_string_handle *name)
{
    struct local_state *const local = local_static();
    if (is_asleep() && try_skip(local, domain))
        return;
    if (local->skipped_count || !fast_path_is_usable())
        call_task_begin(domain, id, parent, name);
    else
        fast_task_begin(domain, id, parent, name);
}

static NOT_INLINED void end_otherwise(const __itt_domain *domain)
{
    if (local_static()->skipped_count || !fast_path_is_usable())
        call_task_end(domain);
    else
        fast_task_end(domain);
}

ON_NEW_CACHE_LINE void standby_task_end(const __itt_domain *domain)
{
    struct local_state *const local = local_static();
    /* It is read only once, since a signal handler may zero it at any moment. */
    const size_t count = __atomic_load_n(&local->skipped_count, __ATOMIC_RELAXED);
    if (likely(is_innermost_skipped(local, count, domain) && !local->busy))
        local->skipped_count = count - 1;
    else
        end_otherwise(domain);
}

void standby_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                   __itt_string_handle *name)
{
    if (is_asleep()) {
        if (unlikely(!seg_own(collector->has_skipped_flights)))
            seg_store(collector->has_skipped_flights, true);
    } else if (fast_path_is_usable()) {
        fast_task_begin_overlapped(domain, id, parent, name);
    } else {
        call_task_begin_overlapped(domain, id, parent, name);
    }
}

/* It needs no lock: the program has ordered the begin of a flight before any call about it. */
static ALWAYS_INLINE bool may_be_in_flight(const __itt_domain *domain, const __itt_id *id)
{
    struct flight_table *const table = seg_load(collector->flights);
    if (!table)
        return false;
    const struct flight_key key = {domain ? NAME_IN(domain) : NULL, *id, KIND_OVERLAPPED};
    return !key.domain || __atomic_load_n(flights_head(table, &key).oldest, __ATOMIC_RELAXED);
}

void standby_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    if (seg_own(collector->has_skipped_flights) && !may_be_in_flight(domain, &id))
        return;
    if (fast_path_is_usable())
        fast_task_end_overlapped(domain, id);
    else
        call_task_end_overlapped(domain, id);
}

/* Whether metadata on an id is certainly for no counted task. Flow graphs always need theirs. */
static ALWAYS_INLINE bool is_uncounted_id(const __itt_domain *domain, const __itt_id *id)
{
    const struct thread_slot *const slot = local_static()->slot;
    const struct interned_name *const known = domain ? NAME_IN(domain) : NULL;
    return known && slot && slot->stack.top == slot->stack.levels && !graphs_use(known) &&
           !may_be_in_flight(domain, id);
}

static ALWAYS_INLINE bool is_for_skipped_task(const __itt_domain *domain, const __itt_id *id)
{
    const struct local_state *const local = local_static();
    return id_is_null(id) && is_innermost_skipped(local, local->skipped_count, domain);
}

void standby_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                          __itt_metadata_type type, size_t count, void *data)
{
    if (!is_for_skipped_task(domain, &id) && (id_is_null(&id) || !is_uncounted_id(domain, &id)))
        call_metadata_add(domain, id, key, type, count, data);
}

static NOT_INLINED void add_text_otherwise(const __itt_domain *domain, __itt_id id,
                                           __itt_string_handle *key, const char *data,
                                           size_t length)
{
    if (!id_is_null(&id) && is_uncounted_id(domain, &id))
        return;
    if (local_static()->skipped_count)
        take_levels();
    call_metadata_str_add(domain, id, key, data, length);
}

void standby_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                              const char *data, size_t length)
{
    if (unlikely(!is_for_skipped_task(domain, &id)))
        add_text_otherwise(domain, id, key, data, length);
}
