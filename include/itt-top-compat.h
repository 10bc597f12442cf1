/*
 * The macros that programs written for Intel's header use beside the calls: the platform, and a
 * pointer for each call. Include <ittnotify.h> instead.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_COMPAT_H
#define ITT_TOP_COMPAT_H

/* Programs test for this name to learn whether the API is there. */
#define _ITTNOTIFY_H_
#define ITT_MAJOR 3
#define ITT_MINOR 0

#define ITT_OS_WIN 1
#define ITT_OS_LINUX 2
#define ITT_OS_MAC 3
#define ITT_OS_FREEBSD 4
#define ITT_OS_OPENBSD 5
#define ITT_PLATFORM_WIN 1
#define ITT_PLATFORM_POSIX 2
#define ITT_PLATFORM_MAC 3
#define ITT_PLATFORM_FREEBSD 4
#define ITT_PLATFORM_OPENBSD 5

/* A program may have defined these itself. */
#ifndef ITT_OS
#define ITT_OS ITT_OS_LINUX
#endif
#ifndef ITT_PLATFORM
#define ITT_PLATFORM ITT_PLATFORM_POSIX
#endif
#ifndef __TEXT
#define __TEXT(text) text
#endif
#ifndef STDCALL
#define STDCALL
#endif
#ifndef ITTAPI_CDECL
#define ITTAPI_CDECL
#endif
#ifndef ITT_JOIN
#define ITT_JOIN(left, right) __ITT_TOP_JOIN(left, right)
#endif
#define __ITT_TOP_JOIN(left, right) left##right

#define ITTAPI
#define ITTAPI_CALL
#define LIBITTAPI
#define LIBITTAPI_CALL
#define ITT_INLINE static __inline__
#define ITT_INLINE_ATTRIBUTE __attribute__((always_inline, unused))

/* clang-format off */

/* Wrappers use these to make a call by its short name. Dn has n arguments after the domain. */
#define ITTNOTIFY_NAME(name) __ITT_TOP_POINTER(name)
#define ITTNOTIFY_VOID(name) !__ITT_TOP_HAS(name) ? (void)0 : __itt_top_slot.name##_fn
#define ITTNOTIFY_DATA(name) !__ITT_TOP_HAS(name) ? 0 : __itt_top_slot.name##_fn
#define ITTNOTIFY_VOID_D0(name, d) __ITT_TOP_IN(name, d, (d))
#define ITTNOTIFY_VOID_D1(name, d, ...) __ITT_TOP_IN(name, d, (d, __VA_ARGS__))
#define ITTNOTIFY_VOID_D2 ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D3 ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D4 ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D5 ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D6 ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D2_VA ITTNOTIFY_VOID_D1
#define ITTNOTIFY_VOID_D3_VA ITTNOTIFY_VOID_D1
#define ITTNOTIFY_DATA_D0(name, d) (__itt_top_enabled(d) ? ITTNOTIFY_DATA(name)(d) : 0)
#define ITTNOTIFY_DATA_D1(name, d, ...) \
    (__itt_top_enabled(d) ? ITTNOTIFY_DATA(name)(d, __VA_ARGS__) : 0)
#define ITTNOTIFY_DATA_D2 ITTNOTIFY_DATA_D1
#define ITTNOTIFY_DATA_D3 ITTNOTIFY_DATA_D1
#define ITTNOTIFY_DATA_D4 ITTNOTIFY_DATA_D1
#define ITTNOTIFY_DATA_D5 ITTNOTIFY_DATA_D1
#define ITTNOTIFY_DATA_D6 ITTNOTIFY_DATA_D1

/* The collector's function for a call, or null if there is none. */
#define __itt_domain_create_ptr __ITT_TOP_POINTER(domain_create)
#define __itt_string_handle_create_ptr __ITT_TOP_POINTER(string_handle_create)
#define __itt_api_version_ptr __ITT_TOP_POINTER(api_version)
#define __itt_thread_set_name_ptr __ITT_TOP_POINTER(thread_set_name)
#define __itt_thread_ignore_ptr __ITT_TOP_POINTER(thread_ignore)
#define __itt_pause_ptr __ITT_TOP_POINTER(pause)
#define __itt_resume_ptr __ITT_TOP_POINTER(resume)
#define __itt_detach_ptr __ITT_TOP_POINTER(detach)
#define __itt_pause_scoped_ptr __ITT_TOP_POINTER(pause_scoped)
#define __itt_resume_scoped_ptr __ITT_TOP_POINTER(resume_scoped)
#define __itt_get_timestamp_ptr __ITT_TOP_POINTER(get_timestamp)
#define __itt_clock_domain_create_ptr __ITT_TOP_POINTER(clock_domain_create)
#define __itt_clock_domain_reset_ptr __ITT_TOP_POINTER(clock_domain_reset)
#define __itt_task_begin_ptr __ITT_TOP_POINTER(task_begin)
#define __itt_task_begin_fn_ptr __ITT_TOP_POINTER(task_begin_fn)
#define __itt_task_end_ptr __ITT_TOP_POINTER(task_end)
#define __itt_task_begin_ex_ptr __ITT_TOP_POINTER(task_begin_ex)
#define __itt_task_begin_fn_ex_ptr __ITT_TOP_POINTER(task_begin_fn_ex)
#define __itt_task_end_ex_ptr __ITT_TOP_POINTER(task_end_ex)
#define __itt_task_begin_overlapped_ptr __ITT_TOP_POINTER(task_begin_overlapped)
#define __itt_task_end_overlapped_ptr __ITT_TOP_POINTER(task_end_overlapped)
#define __itt_task_begin_overlapped_ex_ptr __ITT_TOP_POINTER(task_begin_overlapped_ex)
#define __itt_task_end_overlapped_ex_ptr __ITT_TOP_POINTER(task_end_overlapped_ex)
#define __itt_region_begin_ptr __ITT_TOP_POINTER(region_begin)
#define __itt_region_end_ptr __ITT_TOP_POINTER(region_end)
#define __itt_frame_begin_v3_ptr __ITT_TOP_POINTER(frame_begin_v3)
#define __itt_frame_end_v3_ptr __ITT_TOP_POINTER(frame_end_v3)
#define __itt_frame_submit_v3_ptr __ITT_TOP_POINTER(frame_submit_v3)
#define __itt_marker_ptr __ITT_TOP_POINTER(marker)
#define __itt_marker_ex_ptr __ITT_TOP_POINTER(marker_ex)
#define __itt_event_create_ptr __ITT_TOP_POINTER(event_create)
#define __itt_event_start_ptr __ITT_TOP_POINTER(event_start)
#define __itt_event_end_ptr __ITT_TOP_POINTER(event_end)
#define __itt_counter_create_ptr __ITT_TOP_POINTER(counter_create)
#define __itt_counter_create_typed_ptr __ITT_TOP_POINTER(counter_create_typed)
#define __itt_counter_create_v3_ptr __ITT_TOP_POINTER(counter_create_v3)
#define __itt_counter_inc_ptr __ITT_TOP_POINTER(counter_inc)
#define __itt_counter_dec_ptr __ITT_TOP_POINTER(counter_dec)
#define __itt_counter_inc_delta_ptr __ITT_TOP_POINTER(counter_inc_delta)
#define __itt_counter_dec_delta_ptr __ITT_TOP_POINTER(counter_dec_delta)
#define __itt_counter_inc_v3_ptr __ITT_TOP_POINTER(counter_inc_v3)
#define __itt_counter_dec_v3_ptr __ITT_TOP_POINTER(counter_dec_v3)
#define __itt_counter_inc_delta_v3_ptr __ITT_TOP_POINTER(counter_inc_delta_v3)
#define __itt_counter_dec_delta_v3_ptr __ITT_TOP_POINTER(counter_dec_delta_v3)
#define __itt_counter_set_value_ptr __ITT_TOP_POINTER(counter_set_value)
#define __itt_counter_set_value_v3_ptr __ITT_TOP_POINTER(counter_set_value_v3)
#define __itt_counter_set_value_ex_ptr __ITT_TOP_POINTER(counter_set_value_ex)
#define __itt_metadata_add_ptr __ITT_TOP_POINTER(metadata_add)
#define __itt_metadata_str_add_ptr __ITT_TOP_POINTER(metadata_str_add)
#define __itt_metadata_add_with_scope_ptr __ITT_TOP_POINTER(metadata_add_with_scope)
#define __itt_metadata_str_add_with_scope_ptr __ITT_TOP_POINTER(metadata_str_add_with_scope)
#define __itt_formatted_metadata_add_ptr __ITT_TOP_POINTER(formatted_metadata_add)
#define __itt_formatted_metadata_add_overlapped_ptr \
    __ITT_TOP_POINTER(formatted_metadata_add_overlapped)
#define __itt_id_create_ptr __ITT_TOP_POINTER(id_create)
#define __itt_id_destroy_ptr __ITT_TOP_POINTER(id_destroy)
#define __itt_counter_destroy_ptr __ITT_TOP_POINTER(counter_destroy)
#define __itt_sync_create_ptr __ITT_TOP_POINTER(sync_create)
#define __itt_sync_rename_ptr __ITT_TOP_POINTER(sync_rename)
#define __itt_sync_destroy_ptr __ITT_TOP_POINTER(sync_destroy)
#define __itt_sync_prepare_ptr __ITT_TOP_POINTER(sync_prepare)
#define __itt_sync_cancel_ptr __ITT_TOP_POINTER(sync_cancel)
#define __itt_sync_acquired_ptr __ITT_TOP_POINTER(sync_acquired)
#define __itt_sync_releasing_ptr __ITT_TOP_POINTER(sync_releasing)
#define __itt_fsync_prepare_ptr __ITT_TOP_POINTER(fsync_prepare)
#define __itt_fsync_cancel_ptr __ITT_TOP_POINTER(fsync_cancel)
#define __itt_fsync_acquired_ptr __ITT_TOP_POINTER(fsync_acquired)
#define __itt_fsync_releasing_ptr __ITT_TOP_POINTER(fsync_releasing)
#define __itt_task_group_ptr __ITT_TOP_POINTER(task_group)
#define __itt_id_create_ex_ptr __ITT_TOP_POINTER(id_create_ex)
#define __itt_id_destroy_ex_ptr __ITT_TOP_POINTER(id_destroy_ex)
#define __itt_relation_add_ptr __ITT_TOP_POINTER(relation_add)
#define __itt_relation_add_ex_ptr __ITT_TOP_POINTER(relation_add_ex)
#define __itt_relation_add_to_current_ptr __ITT_TOP_POINTER(relation_add_to_current)
#define __itt_relation_add_to_current_ex_ptr __ITT_TOP_POINTER(relation_add_to_current_ex)
#define __itt_pt_region_create_ptr __ITT_TOP_POINTER(pt_region_create)
#define __itt_suppress_push_ptr __ITT_TOP_POINTER(suppress_push)
#define __itt_suppress_pop_ptr __ITT_TOP_POINTER(suppress_pop)
#define __itt_suppress_mark_range_ptr __ITT_TOP_POINTER(suppress_mark_range)
#define __itt_suppress_clear_range_ptr __ITT_TOP_POINTER(suppress_clear_range)
#define __itt_model_site_begin_ptr __ITT_TOP_POINTER(model_site_begin)
#define __itt_model_site_beginA_ptr __ITT_TOP_POINTER(model_site_beginA)
#define __itt_model_site_beginAL_ptr __ITT_TOP_POINTER(model_site_beginAL)
#define __itt_model_site_end_ptr __ITT_TOP_POINTER(model_site_end)
#define __itt_model_site_end_2_ptr __ITT_TOP_POINTER(model_site_end_2)
#define __itt_model_task_begin_ptr __ITT_TOP_POINTER(model_task_begin)
#define __itt_model_task_beginA_ptr __ITT_TOP_POINTER(model_task_beginA)
#define __itt_model_task_beginAL_ptr __ITT_TOP_POINTER(model_task_beginAL)
#define __itt_model_task_end_ptr __ITT_TOP_POINTER(model_task_end)
#define __itt_model_task_end_2_ptr __ITT_TOP_POINTER(model_task_end_2)
#define __itt_model_iteration_taskA_ptr __ITT_TOP_POINTER(model_iteration_taskA)
#define __itt_model_iteration_taskAL_ptr __ITT_TOP_POINTER(model_iteration_taskAL)
#define __itt_model_lock_acquire_ptr __ITT_TOP_POINTER(model_lock_acquire)
#define __itt_model_lock_acquire_2_ptr __ITT_TOP_POINTER(model_lock_acquire_2)
#define __itt_model_lock_release_ptr __ITT_TOP_POINTER(model_lock_release)
#define __itt_model_lock_release_2_ptr __ITT_TOP_POINTER(model_lock_release_2)
#define __itt_model_record_deallocation_ptr __ITT_TOP_POINTER(model_record_deallocation)
#define __itt_model_clear_uses_ptr __ITT_TOP_POINTER(model_clear_uses)
#define __itt_model_record_allocation_ptr __ITT_TOP_POINTER(model_record_allocation)
#define __itt_model_induction_uses_ptr __ITT_TOP_POINTER(model_induction_uses)
#define __itt_model_reduction_uses_ptr __ITT_TOP_POINTER(model_reduction_uses)
#define __itt_model_observe_uses_ptr __ITT_TOP_POINTER(model_observe_uses)
#define __itt_model_disable_push_ptr __ITT_TOP_POINTER(model_disable_push)
#define __itt_model_disable_pop_ptr __ITT_TOP_POINTER(model_disable_pop)
#define __itt_model_aggregate_task_ptr __ITT_TOP_POINTER(model_aggregate_task)
#define __itt_heap_function_create_ptr __ITT_TOP_POINTER(heap_function_create)
#define __itt_heap_allocate_begin_ptr __ITT_TOP_POINTER(heap_allocate_begin)
#define __itt_heap_allocate_end_ptr __ITT_TOP_POINTER(heap_allocate_end)
#define __itt_heap_free_begin_ptr __ITT_TOP_POINTER(heap_free_begin)
#define __itt_heap_free_end_ptr __ITT_TOP_POINTER(heap_free_end)
#define __itt_heap_reallocate_begin_ptr __ITT_TOP_POINTER(heap_reallocate_begin)
#define __itt_heap_reallocate_end_ptr __ITT_TOP_POINTER(heap_reallocate_end)
#define __itt_heap_internal_access_begin_ptr __ITT_TOP_POINTER(heap_internal_access_begin)
#define __itt_heap_internal_access_end_ptr __ITT_TOP_POINTER(heap_internal_access_end)
#define __itt_heap_record_memory_growth_begin_ptr __ITT_TOP_POINTER(heap_record_memory_growth_begin)
#define __itt_heap_record_memory_growth_end_ptr __ITT_TOP_POINTER(heap_record_memory_growth_end)
#define __itt_heap_reset_detection_ptr __ITT_TOP_POINTER(heap_reset_detection)
#define __itt_heap_record_ptr __ITT_TOP_POINTER(heap_record)
#define __itt_track_group_create_ptr __ITT_TOP_POINTER(track_group_create)
#define __itt_track_create_ptr __ITT_TOP_POINTER(track_create)
#define __itt_set_track_ptr __ITT_TOP_POINTER(set_track)
#define __itt_av_save_ptr __ITT_TOP_POINTER(av_save)
#define __itt_enable_attach_ptr __ITT_TOP_POINTER(enable_attach)
#define __itt_module_load_ptr __ITT_TOP_POINTER(module_load)
#define __itt_module_unload_ptr __ITT_TOP_POINTER(module_unload)
#define __itt_module_load_with_sections_ptr __ITT_TOP_POINTER(module_load_with_sections)
#define __itt_module_unload_with_sections_ptr __ITT_TOP_POINTER(module_unload_with_sections)
#define __itt_histogram_create_ptr __ITT_TOP_POINTER(histogram_create)
#define __itt_histogram_submit_ptr __ITT_TOP_POINTER(histogram_submit)
#define __itt_bind_context_metadata_to_counter_ptr \
    __ITT_TOP_POINTER(bind_context_metadata_to_counter)
#define __itt_mark_create_ptr __ITT_TOP_POINTER(mark_create)
#define __itt_mark_ptr __ITT_TOP_POINTER(mark)
#define __itt_mark_global_ptr __ITT_TOP_POINTER(mark_global)
#define __itt_mark_off_ptr __ITT_TOP_POINTER(mark_off)
#define __itt_mark_global_off_ptr __ITT_TOP_POINTER(mark_global_off)
#define __itt_stack_caller_create_ptr __ITT_TOP_POINTER(stack_caller_create)
#define __itt_stack_caller_destroy_ptr __ITT_TOP_POINTER(stack_caller_destroy)
#define __itt_stack_callee_enter_ptr __ITT_TOP_POINTER(stack_callee_enter)
#define __itt_stack_callee_leave_ptr __ITT_TOP_POINTER(stack_callee_leave)
/* clang-format on */

#endif
