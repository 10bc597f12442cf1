/*
 * The ITT instrumentation calls, for programs that have no copy of Intel's header.
 * Build with `pkg-config --cflags --libs itt-top`; see ittnotify(3), and ittscope(3) for a shorter
 * way to mark code. Names that hold "itt_top" are private.
 *
 * Without a collector a call tests one flag and does not evaluate its arguments.
 * With INTEL_NO_ITTNOTIFY_API defined it compiles to nothing, and no library is needed.
 *
 * SPDX-License-Identifier: MIT
 */
/* If a copy of Intel's header came first, it has declared everything, so this file is skipped. */
#if !defined ITT_TOP_ITTNOTIFY_H && !defined _ITTNOTIFY_H_
#define ITT_TOP_ITTNOTIFY_H

#include "itt-top-compat.h"
#include "itt-top-foreign.h"
#include "itt-top-table.h"
#include "itt-top-types.h"

#ifdef __cplusplus
#define __ITT_TOP_CAST(type, value) static_cast<type>(value)
extern "C" {
#else
#define __ITT_TOP_CAST(type, value) ((type)(value))
#endif

#if defined __cplusplus && __cplusplus >= 201103L
#define __ITT_TOP_NULL(type) static_cast<type>(nullptr)
#else
#define __ITT_TOP_NULL(type) __ITT_TOP_CAST(type, 0)
#endif

#define __ITT_TOP_FUNCTION static __inline__ __attribute__((unused))
#define __ITT_TOP_INLINE __ITT_TOP_FUNCTION __attribute__((always_inline))

/* A slot points to the collector's function for one call. The types have Intel's names. */
#define __ITT_TOP_TYPE(result, name, parameters) \
    typedef result(*__itt_##name##_ptr__3_0_t) parameters;
#define __ITT_TOP_SLOT(result, name, parameters) __itt_##name##_ptr__3_0_t name##_fn;
__ITT_TOP_ALL_CALLS(__ITT_TOP_TYPE)

/* These are hidden, so that each shared object has its own static part and calls it directly. */
#pragma GCC visibility push(hidden)

struct __itt_top_slots {
    __ITT_TOP_ALL_CALLS(__ITT_TOP_SLOT)
};

enum { __itt_top_off, __itt_top_on, __itt_top_untried };

extern struct __itt_top_slots __itt_top_slot, __itt_top_empty_slot;
extern int __itt_top_state;
extern __itt_domain __itt_top_idle_domain;
extern __itt_string_handle __itt_top_idle_string;
int __itt_top_start(void);
__itt_collection_state __itt_top_collection_state(void);
__itt_error_handler_t *__itt_top_swap_error_handler(__itt_error_handler_t *handler);

#pragma GCC visibility pop

#ifdef INTEL_NO_ITTNOTIFY_API
#define __ITT_TOP_READY 0
#define __ITT_TOP_POINTER(name) 0
#define __ITT_TOP_IF_LINKED(value, otherwise) otherwise
#else
__ITT_TOP_INLINE int __itt_top_ready(void)
{
    /* Acquire: pairs with the release in __itt_top_start, after which the slots are filled. */
    const int state = __atomic_load_n(&__itt_top_state, __ATOMIC_ACQUIRE);
    return __builtin_expect(state != __itt_top_off, 0) &&
           (state == __itt_top_on || __itt_top_start());
}
#define __ITT_TOP_READY __itt_top_ready()
#define __ITT_TOP_POINTER(name) \
    ((__ITT_TOP_READY ? &__itt_top_slot : &__itt_top_empty_slot)->name##_fn)
#define __ITT_TOP_IF_LINKED(value, otherwise) value
#endif

#define __ITT_TOP_IDLE_DOMAIN \
    __ITT_TOP_IF_LINKED(&__itt_top_idle_domain, __ITT_TOP_NULL(__itt_domain *))
#define __ITT_TOP_IDLE_STRING \
    __ITT_TOP_IF_LINKED(&__itt_top_idle_string, __ITT_TOP_NULL(__itt_string_handle *))

__ITT_TOP_INLINE int __itt_top_enabled(const __itt_domain *domain)
{
    return domain && domain->flags;
}

/* Passing a status through a function keeps the compiler from warning if it goes unused. */
__ITT_TOP_INLINE int __itt_top_ignorable(int status)
{
    return status;
}

/*
 * With the API off, arguments are still compiled, so that variables which only they use raise no
 * warning. ITT_TOP_DROP_ARGUMENTS is for a program that does not declare such variables then.
 */
#define __ITT_TOP_HAS(name) (__ITT_TOP_READY && __itt_top_slot.name##_fn)
#if defined INTEL_NO_ITTNOTIFY_API && defined ITT_TOP_DROP_ARGUMENTS
#define __ITT_TOP_GET(name, otherwise, arguments) (otherwise)
#define __ITT_TOP_IN(name, domain, arguments) ((void)0)
#else
#define __ITT_TOP_GET(name, otherwise, arguments) \
    (__ITT_TOP_HAS(name) ? __itt_top_slot.name##_fn arguments : (otherwise))
#define __ITT_TOP_IN(name, domain, arguments)                                              \
    (__ITT_TOP_HAS(name) && __itt_top_enabled(domain) ? __itt_top_slot.name##_fn arguments \
                                                      : (void)0)
#endif
#define __ITT_TOP_DO(name, arguments) __ITT_TOP_GET(name, (void)0, arguments)
#define __ITT_TOP_STATUS(name, arguments) __itt_top_ignorable(__ITT_TOP_GET(name, 0, arguments))

/* clang-format off */
#define __itt_domain_create(...) __ITT_TOP_GET(domain_create, __ITT_TOP_IDLE_DOMAIN, (__VA_ARGS__))
#define __itt_string_handle_create(...) \
    __ITT_TOP_GET(string_handle_create, __ITT_TOP_IDLE_STRING, (__VA_ARGS__))
#define __itt_api_version() __ITT_TOP_GET(api_version, __ITT_TOP_NULL(const char *), ())

#define __itt_thread_set_name(...) __ITT_TOP_DO(thread_set_name, (__VA_ARGS__))
#define __itt_thread_ignore() __ITT_TOP_DO(thread_ignore, ())
#define __itt_pause() __ITT_TOP_DO(pause, ())
#define __itt_resume() __ITT_TOP_DO(resume, ())
#define __itt_detach() __ITT_TOP_DO(detach, ())
#define __itt_pause_scoped(...) __ITT_TOP_DO(pause_scoped, (__VA_ARGS__))
#define __itt_resume_scoped(...) __ITT_TOP_DO(resume_scoped, (__VA_ARGS__))

#define __itt_get_timestamp() __ITT_TOP_GET(get_timestamp, 0ULL, ())
#define __itt_clock_domain_create(...) \
    __ITT_TOP_GET(clock_domain_create, __ITT_TOP_NULL(__itt_clock_domain *), (__VA_ARGS__))
#define __itt_clock_domain_reset() __ITT_TOP_DO(clock_domain_reset, ())

#define __itt_task_begin(d, ...) __ITT_TOP_IN(task_begin, d, (d, __VA_ARGS__))
#define __itt_task_begin_fn(d, ...) __ITT_TOP_IN(task_begin_fn, d, (d, __VA_ARGS__))
#define __itt_task_end(d) __ITT_TOP_IN(task_end, d, (d))
#define __itt_task_begin_ex(d, ...) __ITT_TOP_IN(task_begin_ex, d, (d, __VA_ARGS__))
#define __itt_task_begin_fn_ex(d, ...) __ITT_TOP_IN(task_begin_fn_ex, d, (d, __VA_ARGS__))
#define __itt_task_end_ex(d, ...) __ITT_TOP_IN(task_end_ex, d, (d, __VA_ARGS__))
#define __itt_task_begin_overlapped(d, ...) __ITT_TOP_IN(task_begin_overlapped, d, (d, __VA_ARGS__))
#define __itt_task_end_overlapped(d, ...) __ITT_TOP_IN(task_end_overlapped, d, (d, __VA_ARGS__))
#define __itt_task_begin_overlapped_ex(d, ...) \
    __ITT_TOP_IN(task_begin_overlapped_ex, d, (d, __VA_ARGS__))
#define __itt_task_end_overlapped_ex(d, ...) \
    __ITT_TOP_IN(task_end_overlapped_ex, d, (d, __VA_ARGS__))

#define __itt_region_begin(d, ...) __ITT_TOP_IN(region_begin, d, (d, __VA_ARGS__))
#define __itt_region_end(d, ...) __ITT_TOP_IN(region_end, d, (d, __VA_ARGS__))
#define __itt_frame_begin_v3(d, ...) __ITT_TOP_IN(frame_begin_v3, d, (d, __VA_ARGS__))
#define __itt_frame_end_v3(d, ...) __ITT_TOP_IN(frame_end_v3, d, (d, __VA_ARGS__))
#define __itt_frame_submit_v3(d, ...) __ITT_TOP_IN(frame_submit_v3, d, (d, __VA_ARGS__))
#define __itt_marker(d, ...) __ITT_TOP_IN(marker, d, (d, __VA_ARGS__))
#define __itt_marker_ex(d, ...) __ITT_TOP_IN(marker_ex, d, (d, __VA_ARGS__))

#define __itt_event_create(...) __ITT_TOP_GET(event_create, 0, (__VA_ARGS__))
#define __itt_event_start(...) __ITT_TOP_STATUS(event_start, (__VA_ARGS__))
#define __itt_event_end(...) __ITT_TOP_STATUS(event_end, (__VA_ARGS__))

#define __itt_counter_create(...) \
    __ITT_TOP_GET(counter_create, __ITT_TOP_NULL(__itt_counter), (__VA_ARGS__))
#define __itt_counter_create_typed(...) \
    __ITT_TOP_GET(counter_create_typed, __ITT_TOP_NULL(__itt_counter), (__VA_ARGS__))
#define __itt_counter_create_v3(...) \
    __ITT_TOP_GET(counter_create_v3, __ITT_TOP_NULL(__itt_counter), (__VA_ARGS__))
#define __itt_counter_inc(...) __ITT_TOP_DO(counter_inc, (__VA_ARGS__))
#define __itt_counter_dec(...) __ITT_TOP_DO(counter_dec, (__VA_ARGS__))
#define __itt_counter_inc_delta(...) __ITT_TOP_DO(counter_inc_delta, (__VA_ARGS__))
#define __itt_counter_dec_delta(...) __ITT_TOP_DO(counter_dec_delta, (__VA_ARGS__))
#define __itt_counter_inc_v3(d, ...) __ITT_TOP_IN(counter_inc_v3, d, (d, __VA_ARGS__))
#define __itt_counter_dec_v3(d, ...) __ITT_TOP_IN(counter_dec_v3, d, (d, __VA_ARGS__))
#define __itt_counter_inc_delta_v3(d, ...) __ITT_TOP_IN(counter_inc_delta_v3, d, (d, __VA_ARGS__))
#define __itt_counter_dec_delta_v3(d, ...) __ITT_TOP_IN(counter_dec_delta_v3, d, (d, __VA_ARGS__))
#define __itt_counter_set_value(...) __ITT_TOP_DO(counter_set_value, (__VA_ARGS__))
#define __itt_counter_set_value_v3(...) __ITT_TOP_DO(counter_set_value_v3, (__VA_ARGS__))
#define __itt_counter_set_value_ex(...) __ITT_TOP_DO(counter_set_value_ex, (__VA_ARGS__))

#define __itt_metadata_add(d, ...) __ITT_TOP_IN(metadata_add, d, (d, __VA_ARGS__))
#define __itt_metadata_str_add(d, ...) __ITT_TOP_IN(metadata_str_add, d, (d, __VA_ARGS__))
#define __itt_metadata_add_with_scope(d, ...) \
    __ITT_TOP_IN(metadata_add_with_scope, d, (d, __VA_ARGS__))
#define __itt_metadata_str_add_with_scope(d, ...) \
    __ITT_TOP_IN(metadata_str_add_with_scope, d, (d, __VA_ARGS__))
#define __itt_formatted_metadata_add(d, ...) \
    __ITT_TOP_IN(formatted_metadata_add, d, (d, __VA_ARGS__))
#define __itt_formatted_metadata_add_overlapped(d, ...) \
    __ITT_TOP_IN(formatted_metadata_add_overlapped, d, (d, __VA_ARGS__))

#define __itt_id_create(d, ...) __ITT_TOP_IN(id_create, d, (d, __VA_ARGS__))
#define __itt_id_destroy(d, ...) __ITT_TOP_IN(id_destroy, d, (d, __VA_ARGS__))
#define __itt_counter_destroy(...) __ITT_TOP_DO(counter_destroy, (__VA_ARGS__))

#define __itt_sync_create(...) __ITT_TOP_DO(sync_create, (__VA_ARGS__))
#define __itt_sync_rename(...) __ITT_TOP_DO(sync_rename, (__VA_ARGS__))
#define __itt_sync_destroy(...) __ITT_TOP_DO(sync_destroy, (__VA_ARGS__))
#define __itt_sync_prepare(...) __ITT_TOP_DO(sync_prepare, (__VA_ARGS__))
#define __itt_sync_cancel(...) __ITT_TOP_DO(sync_cancel, (__VA_ARGS__))
#define __itt_sync_acquired(...) __ITT_TOP_DO(sync_acquired, (__VA_ARGS__))
#define __itt_sync_releasing(...) __ITT_TOP_DO(sync_releasing, (__VA_ARGS__))
#define __itt_fsync_prepare(...) __ITT_TOP_DO(fsync_prepare, (__VA_ARGS__))
#define __itt_fsync_cancel(...) __ITT_TOP_DO(fsync_cancel, (__VA_ARGS__))
#define __itt_fsync_acquired(...) __ITT_TOP_DO(fsync_acquired, (__VA_ARGS__))
#define __itt_fsync_releasing(...) __ITT_TOP_DO(fsync_releasing, (__VA_ARGS__))

#define __itt_task_group(d, ...) __ITT_TOP_IN(task_group, d, (d, __VA_ARGS__))
#define __itt_id_create_ex(d, ...) __ITT_TOP_IN(id_create_ex, d, (d, __VA_ARGS__))
#define __itt_id_destroy_ex(d, ...) __ITT_TOP_IN(id_destroy_ex, d, (d, __VA_ARGS__))
#define __itt_relation_add(d, ...) __ITT_TOP_IN(relation_add, d, (d, __VA_ARGS__))
#define __itt_relation_add_ex(d, ...) __ITT_TOP_IN(relation_add_ex, d, (d, __VA_ARGS__))
#define __itt_relation_add_to_current(d, ...) \
    __ITT_TOP_IN(relation_add_to_current, d, (d, __VA_ARGS__))
#define __itt_relation_add_to_current_ex(d, ...) \
    __ITT_TOP_IN(relation_add_to_current_ex, d, (d, __VA_ARGS__))

#define __itt_pt_region_create(...) \
    __ITT_TOP_GET(pt_region_create, __ITT_TOP_CAST(__itt_pt_region, 0), (__VA_ARGS__))
#define __itt_suppress_push(...) __ITT_TOP_DO(suppress_push, (__VA_ARGS__))
#define __itt_suppress_pop() __ITT_TOP_DO(suppress_pop, ())
#define __itt_suppress_mark_range(...) __ITT_TOP_DO(suppress_mark_range, (__VA_ARGS__))
#define __itt_suppress_clear_range(...) __ITT_TOP_DO(suppress_clear_range, (__VA_ARGS__))

#define __itt_model_site_begin(...) __ITT_TOP_DO(model_site_begin, (__VA_ARGS__))
#define __itt_model_site_beginA(...) __ITT_TOP_DO(model_site_beginA, (__VA_ARGS__))
#define __itt_model_site_beginAL(...) __ITT_TOP_DO(model_site_beginAL, (__VA_ARGS__))
#define __itt_model_site_end(...) __ITT_TOP_DO(model_site_end, (__VA_ARGS__))
#define __itt_model_site_end_2() __ITT_TOP_DO(model_site_end_2, ())
#define __itt_model_task_begin(...) __ITT_TOP_DO(model_task_begin, (__VA_ARGS__))
#define __itt_model_task_beginA(...) __ITT_TOP_DO(model_task_beginA, (__VA_ARGS__))
#define __itt_model_task_beginAL(...) __ITT_TOP_DO(model_task_beginAL, (__VA_ARGS__))
#define __itt_model_task_end(...) __ITT_TOP_DO(model_task_end, (__VA_ARGS__))
#define __itt_model_task_end_2() __ITT_TOP_DO(model_task_end_2, ())
#define __itt_model_iteration_taskA(...) __ITT_TOP_DO(model_iteration_taskA, (__VA_ARGS__))
#define __itt_model_iteration_taskAL(...) __ITT_TOP_DO(model_iteration_taskAL, (__VA_ARGS__))
#define __itt_model_lock_acquire(...) __ITT_TOP_DO(model_lock_acquire, (__VA_ARGS__))
#define __itt_model_lock_acquire_2(...) __ITT_TOP_DO(model_lock_acquire_2, (__VA_ARGS__))
#define __itt_model_lock_release(...) __ITT_TOP_DO(model_lock_release, (__VA_ARGS__))
#define __itt_model_lock_release_2(...) __ITT_TOP_DO(model_lock_release_2, (__VA_ARGS__))
#define __itt_model_record_deallocation(...) __ITT_TOP_DO(model_record_deallocation, (__VA_ARGS__))
#define __itt_model_clear_uses(...) __ITT_TOP_DO(model_clear_uses, (__VA_ARGS__))
#define __itt_model_record_allocation(...) __ITT_TOP_DO(model_record_allocation, (__VA_ARGS__))
#define __itt_model_induction_uses(...) __ITT_TOP_DO(model_induction_uses, (__VA_ARGS__))
#define __itt_model_reduction_uses(...) __ITT_TOP_DO(model_reduction_uses, (__VA_ARGS__))
#define __itt_model_observe_uses(...) __ITT_TOP_DO(model_observe_uses, (__VA_ARGS__))
#define __itt_model_disable_push(...) __ITT_TOP_DO(model_disable_push, (__VA_ARGS__))
#define __itt_model_disable_pop() __ITT_TOP_DO(model_disable_pop, ())
#define __itt_model_aggregate_task(...) __ITT_TOP_DO(model_aggregate_task, (__VA_ARGS__))

#define __itt_heap_function_create(...) \
    __ITT_TOP_GET(heap_function_create, __ITT_TOP_NULL(__itt_heap_function), (__VA_ARGS__))
#define __itt_heap_allocate_begin(...) __ITT_TOP_DO(heap_allocate_begin, (__VA_ARGS__))
#define __itt_heap_allocate_end(...) __ITT_TOP_DO(heap_allocate_end, (__VA_ARGS__))
#define __itt_heap_free_begin(...) __ITT_TOP_DO(heap_free_begin, (__VA_ARGS__))
#define __itt_heap_free_end(...) __ITT_TOP_DO(heap_free_end, (__VA_ARGS__))
#define __itt_heap_reallocate_begin(...) __ITT_TOP_DO(heap_reallocate_begin, (__VA_ARGS__))
#define __itt_heap_reallocate_end(...) __ITT_TOP_DO(heap_reallocate_end, (__VA_ARGS__))
#define __itt_heap_internal_access_begin() __ITT_TOP_DO(heap_internal_access_begin, ())
#define __itt_heap_internal_access_end() __ITT_TOP_DO(heap_internal_access_end, ())
#define __itt_heap_record_memory_growth_begin() __ITT_TOP_DO(heap_record_memory_growth_begin, ())
#define __itt_heap_record_memory_growth_end() __ITT_TOP_DO(heap_record_memory_growth_end, ())
#define __itt_heap_reset_detection(...) __ITT_TOP_DO(heap_reset_detection, (__VA_ARGS__))
#define __itt_heap_record(...) __ITT_TOP_DO(heap_record, (__VA_ARGS__))

#define __itt_track_group_create(...) \
    __ITT_TOP_GET(track_group_create, __ITT_TOP_NULL(__itt_track_group *), (__VA_ARGS__))
#define __itt_track_create(...) \
    __ITT_TOP_GET(track_create, __ITT_TOP_NULL(__itt_track *), (__VA_ARGS__))
#define __itt_set_track(...) __ITT_TOP_DO(set_track, (__VA_ARGS__))
#define __itt_av_save(...) __ITT_TOP_STATUS(av_save, (__VA_ARGS__))
#define __itt_enable_attach() __ITT_TOP_DO(enable_attach, ())
#define __itt_module_load(...) __ITT_TOP_DO(module_load, (__VA_ARGS__))
#define __itt_module_unload(...) __ITT_TOP_DO(module_unload, (__VA_ARGS__))
#define __itt_module_load_with_sections(...) __ITT_TOP_DO(module_load_with_sections, (__VA_ARGS__))
#define __itt_module_unload_with_sections(...) \
    __ITT_TOP_DO(module_unload_with_sections, (__VA_ARGS__))
#define __itt_histogram_create(...) \
    __ITT_TOP_GET(histogram_create, __ITT_TOP_NULL(__itt_histogram *), (__VA_ARGS__))
#define __itt_histogram_submit(...) __ITT_TOP_DO(histogram_submit, (__VA_ARGS__))
#define __itt_bind_context_metadata_to_counter(...) \
    __ITT_TOP_DO(bind_context_metadata_to_counter, (__VA_ARGS__))

#define __itt_mark_create(...) __ITT_TOP_GET(mark_create, 0, (__VA_ARGS__))
#define __itt_mark(...) __ITT_TOP_STATUS(mark, (__VA_ARGS__))
#define __itt_mark_global(...) __ITT_TOP_STATUS(mark_global, (__VA_ARGS__))
#define __itt_mark_off(...) __ITT_TOP_STATUS(mark_off, (__VA_ARGS__))
#define __itt_mark_global_off(...) __ITT_TOP_STATUS(mark_global_off, (__VA_ARGS__))
#define __itt_stack_caller_create() \
    __ITT_TOP_GET(stack_caller_create, __ITT_TOP_NULL(__itt_caller), ())
#define __itt_stack_caller_destroy(...) __ITT_TOP_DO(stack_caller_destroy, (__VA_ARGS__))
#define __itt_stack_callee_enter(...) __ITT_TOP_DO(stack_callee_enter, (__VA_ARGS__))
#define __itt_stack_callee_leave(...) __ITT_TOP_DO(stack_callee_leave, (__VA_ARGS__))
/* clang-format on */

/* These are functions in Intel's header too, and no collector sees them. */

__ITT_TOP_FUNCTION __itt_collection_state __itt_get_collection_state(void)
{
    return __ITT_TOP_IF_LINKED(__itt_top_collection_state(), __itt_collection_collector_absent);
}

__ITT_TOP_FUNCTION __itt_error_handler_t *__itt_set_error_handler(__itt_error_handler_t *handler)
{
    (void)handler;
    return __ITT_TOP_IF_LINKED(__itt_top_swap_error_handler(handler),
                               __ITT_TOP_NULL(__itt_error_handler_t *));
}

/* The stub allocates nothing, so it has nothing to release. */
__ITT_TOP_FUNCTION void __itt_release_resources(void)
{
}

/* Only a tool that decodes the processor's own trace has a use for these two. */
__ITT_TOP_FUNCTION void __itt_mark_pt_region_begin(__itt_pt_region region)
{
    (void)region;
}

__ITT_TOP_FUNCTION void __itt_mark_pt_region_end(__itt_pt_region region)
{
    (void)region;
}

#ifdef __cplusplus
}
#endif

#endif
