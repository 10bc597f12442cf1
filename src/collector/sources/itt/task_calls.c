/*
 * ITT's calls for tasks, overlapped tasks, regions, frames and markers. The commonest have up to
 * three versions, among which the handshake chooses: call_ works everywhere, fast_ needs static
 * thread-local storage, and standby_ first tries to skip the call.
 */
#include "collector/core/loaded_modules.h"
#include "collector/core/nested_fast.h"
#include "collector/core/standby_skip.h"
#include "collector/core/user_clock_fast.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"
#include "collector/sources/itt/runtimes/flow_graphs.h"
#include "collector/sources/itt/runtimes/openmp.h"

static NEVER_INLINE void begin_nested(const __itt_domain *domain, const __itt_id *id,
                                      const __itt_id *parent, const __itt_string_handle *name,
                                      const void *function, const struct stamp *start)
{
    const struct task_begin begin = {name_of_domain(domain), function ? NULL : name_of_string(name),
                                     id_of(id), id_of(parent), function};
    nested_begin(&begin, start ? *start : STAMP_NOW);
    if (begin.id && is_graph_domain(begin.domain))
        graphs_tag_body(begin.domain, begin.id);
}

void call_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    begin_nested(domain, &id, &parent, name, NULL, NULL);
}

void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct interned_name *const known_domain = KNOWN_NAME(domain), *const task = KNOWN_NAME(name);
    if (unlikely(!known_domain || !task || (!id_is_null(&id) && is_graph_domain(known_domain))))
        begin_nested(domain, &id, &parent, name, NULL, NULL);
    else if (likely(id_is_null(&id) && id_is_null(&parent)))
        nested_begin_fast(known_domain, task);
    else
        nested_begin_fast_with_ids(known_domain, task, id_of(&id), id_of(&parent));
}

void standby_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                        __itt_string_handle *name)
{
    if (!standby_skip_begin(KNOWN_NAME(domain)))
        fast_task_begin(domain, id, parent, name);
}

void call_task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent, void *function)
{
    begin_nested(domain, &id, &parent, NULL, function, NULL);
}

void fast_task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent, void *function)
{
    struct interned_name *const known_domain = KNOWN_NAME(domain);
    struct interned_name *const task = function_find_in_program(function);
    if (likely(known_domain && task && id_is_null(&id) && id_is_null(&parent)))
        nested_begin_fast(known_domain, task);
    else
        begin_nested(domain, &id, &parent, NULL, function, NULL);
}

void call_task_begin_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                        __itt_id id, __itt_id parent, __itt_string_handle *name)
{
    const struct stamp start = stamp_given(clock, time);
    begin_nested(domain, &id, &parent, name, NULL, &start);
}

void fast_task_begin_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                        __itt_id id, __itt_id parent, __itt_string_handle *name)
{
    if (likely(id_is_null(&id) && id_is_null(&parent)))
        nested_begin_given(name_of_domain(domain), name_of_string(name), stamp_given(clock, time));
    else
        call_task_begin_ex(domain, clock, time, id, parent, name);
}

void call_task_begin_fn_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                           __itt_timestamp time, __itt_id id, __itt_id parent, void *function)
{
    const struct stamp start = stamp_given(clock, time);
    begin_nested(domain, &id, &parent, NULL, function, &start);
}

NEVER_INLINE void call_task_end(const __itt_domain *domain)
{
    nested_end(name_of_domain(domain), STAMP_NOW);
}

void fast_task_end(const __itt_domain *domain)
{
    const struct interned_name *const known_domain = KNOWN_NAME(domain);
    if (likely(known_domain))
        nested_end_fast(known_domain);
    else
        call_task_end(domain);
}

void standby_task_end(const __itt_domain *domain)
{
    if (!standby_skip_end(KNOWN_NAME(domain)))
        fast_task_end(domain);
}

void call_task_end_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time)
{
    nested_end(name_of_domain(domain), stamp_given(clock, time));
}

void fast_task_end_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time)
{
    nested_end_given(name_of_domain(domain), stamp_given(clock, time));
}

void call_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name)
{
    overlapped_begin(name_of_domain(domain), name_of_string(name), id_of(&id), id_of(&parent));
}

void standby_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                   __itt_string_handle *name)
{
    if (!standby_skip_overlapped_begin())
        call_task_begin_overlapped(domain, id, parent, name);
}

void call_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    overlapped_end(name_of_domain(domain), id_of(&id));
}

void standby_task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
    if (!standby_skip_overlapped_end(KNOWN_NAME(domain), id_of(&id)))
        call_task_end_overlapped(domain, id);
}

void call_task_begin_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                   __itt_timestamp time, __itt_id id, __itt_id parent,
                                   __itt_string_handle *name)
{
    const struct task_begin begin = {name_of_domain(domain), name_of_string(name), id_of(&id),
                                     id_of(&parent), NULL};
    async_begin(KIND_OVERLAPPED, &begin, stamp_given(clock, time));
}

void call_task_end_overlapped_ex(const __itt_domain *domain, __itt_clock_domain *clock,
                                 __itt_timestamp time, __itt_id id)
{
    async_end(KIND_OVERLAPPED, name_of_domain(domain), id_of(&id), stamp_given(clock, time));
}

void call_region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                       __itt_string_handle *name)
{
    struct task_begin begin = {name_of_domain(domain), name_of_string(name), id_of(&id),
                               id_of(&parent), NULL};
    if (is_graph_domain(begin.domain))
        begin.name = graphs_region_name(begin.id, begin.name);
    async_begin(KIND_REGION, &begin, STAMP_NOW);
}

void call_region_end(const __itt_domain *domain, __itt_id id)
{
    async_end(KIND_REGION, name_of_domain(domain), id_of(&id), STAMP_NOW);
}

/* A frame is named after its domain. */
void call_frame_begin_v3(const __itt_domain *domain, __itt_id *id)
{
    struct interned_name *const name = name_of_domain(domain);
    async_begin(KIND_FRAME, &(struct task_begin){name, name, .id = id ? id_of(id) : 0}, STAMP_NOW);
}

void call_frame_end_v3(const __itt_domain *domain, __itt_id *id)
{
    async_end(KIND_FRAME, name_of_domain(domain), id ? id_of(id) : 0, STAMP_NOW);
}

void call_frame_submit_v3(const __itt_domain *domain, __itt_id *id, __itt_timestamp begin,
                          __itt_timestamp end)
{
    (void)id;
    struct interned_name *const name = name_of_domain(domain);
    frame_record(name, stamp_given(NULL, begin),
                 end == __itt_timestamp_none ? stamp_now() : stamp_given(NULL, end),
                 imbalance_take(name, begin));
}

void call_marker(const __itt_domain *domain, __itt_id id, __itt_string_handle *name,
                 __itt_scope scope)
{
    (void)id, (void)scope;
    marker_record(name_of_domain(domain), name_of_string(name), STAMP_NOW, NULL, 0);
}

void call_marker_ex(const __itt_domain *domain, __itt_clock_domain *clock, __itt_timestamp time,
                    __itt_id id, __itt_string_handle *name, __itt_scope scope)
{
    (void)id, (void)scope;
    marker_record(name_of_domain(domain), name_of_string(name), stamp_given(clock, time), NULL, 0);
}
