/*
 * Every ITT call that goes to a collector, as CALL(result, name, parameters). The stub has a
 * function pointer for each. Include <ittnotify.h> instead.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_TABLE_H
#define ITT_TOP_TABLE_H

/* clang-format off */
#define __ITT_TOP_ALL_CALLS(CALL) __ITT_TOP_DISTINCT_CALLS(CALL) __ITT_TOP_FSYNC_CALLS(CALL)
#define __ITT_TOP_DISTINCT_CALLS(CALL) \
    __ITT_TOP_CALLS(CALL) __ITT_TOP_LINK_CALLS(CALL) __ITT_TOP_FOREIGN_CALLS(CALL)

/* Names, tasks, counters, metadata and control. */
#define __ITT_TOP_CALLS(CALL) \
    CALL(__itt_domain *, domain_create, (const char *name)) \
    CALL(__itt_string_handle *, string_handle_create, (const char *name)) \
    CALL(const char *, api_version, (void)) \
    CALL(void, thread_set_name, (const char *name)) \
    CALL(void, thread_ignore, (void)) \
    CALL(void, pause, (void)) \
    CALL(void, resume, (void)) \
    CALL(void, detach, (void)) \
    CALL(void, pause_scoped, (__itt_collection_scope scope)) \
    CALL(void, resume_scoped, (__itt_collection_scope scope)) \
    CALL(__itt_timestamp, get_timestamp, (void)) \
    CALL(__itt_clock_domain *, clock_domain_create, (__itt_get_clock_info_fn fn, void *data)) \
    CALL(void, clock_domain_reset, (void)) \
    CALL(void, task_begin, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                            __itt_string_handle *name)) \
    CALL(void, task_begin_fn, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                               void *function)) \
    CALL(void, task_end, (const __itt_domain *domain)) \
    CALL(void, task_begin_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                               __itt_timestamp time, __itt_id id, __itt_id parent, \
                               __itt_string_handle *name)) \
    CALL(void, task_begin_fn_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                                  __itt_timestamp time, __itt_id id, __itt_id parent, \
                                  void *function)) \
    CALL(void, task_end_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                             __itt_timestamp time)) \
    CALL(void, task_begin_overlapped, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                                       __itt_string_handle *name)) \
    CALL(void, task_end_overlapped, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, task_begin_overlapped_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                                          __itt_timestamp time, __itt_id id, __itt_id parent, \
                                          __itt_string_handle *name)) \
    CALL(void, task_end_overlapped_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                                        __itt_timestamp time, __itt_id id)) \
    CALL(void, region_begin, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                              __itt_string_handle *name)) \
    CALL(void, region_end, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, frame_begin_v3, (const __itt_domain *domain, __itt_id *id)) \
    CALL(void, frame_end_v3, (const __itt_domain *domain, __itt_id *id)) \
    CALL(void, frame_submit_v3, (const __itt_domain *domain, __itt_id *id, __itt_timestamp begin, \
                                 __itt_timestamp end)) \
    CALL(void, marker, (const __itt_domain *domain, __itt_id id, __itt_string_handle *name, \
                        __itt_scope scope)) \
    CALL(void, marker_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                           __itt_timestamp time, __itt_id id, __itt_string_handle *name, \
                           __itt_scope scope)) \
    CALL(__itt_event, event_create, (const char *name, int length)) \
    CALL(int, event_start, (__itt_event event)) \
    CALL(int, event_end, (__itt_event event)) \
    CALL(__itt_counter, counter_create, (const char *name, const char *domain)) \
    CALL(__itt_counter, counter_create_typed, (const char *name, const char *domain, \
                                               __itt_metadata_type type)) \
    CALL(__itt_counter, counter_create_v3, (const __itt_domain *domain, const char *name, \
                                            __itt_metadata_type type)) \
    CALL(void, counter_inc, (__itt_counter counter)) \
    CALL(void, counter_dec, (__itt_counter counter)) \
    CALL(void, counter_inc_delta, (__itt_counter counter, unsigned long long delta)) \
    CALL(void, counter_dec_delta, (__itt_counter counter, unsigned long long delta)) \
    CALL(void, counter_inc_v3, (const __itt_domain *domain, __itt_string_handle *name)) \
    CALL(void, counter_dec_v3, (const __itt_domain *domain, __itt_string_handle *name)) \
    CALL(void, counter_inc_delta_v3, (const __itt_domain *domain, __itt_string_handle *name, \
                                      unsigned long long delta)) \
    CALL(void, counter_dec_delta_v3, (const __itt_domain *domain, __itt_string_handle *name, \
                                      unsigned long long delta)) \
    CALL(void, counter_set_value, (__itt_counter counter, void *value)) \
    CALL(void, counter_set_value_v3, (__itt_counter counter, void *value)) \
    CALL(void, counter_set_value_ex, (__itt_counter counter, __itt_clock_domain *clock, \
                                      __itt_timestamp time, void *value)) \
    CALL(void, metadata_add, (const __itt_domain *domain, __itt_id id, __itt_string_handle *key, \
                              __itt_metadata_type type, size_t count, void *data)) \
    CALL(void, metadata_str_add, (const __itt_domain *domain, __itt_id id, \
                                  __itt_string_handle *key, const char *data, size_t length)) \
    CALL(void, metadata_add_with_scope, (const __itt_domain *domain, __itt_scope scope, \
                                         __itt_string_handle *key, __itt_metadata_type type, \
                                         size_t count, void *data)) \
    CALL(void, metadata_str_add_with_scope, (const __itt_domain *domain, __itt_scope scope, \
                                             __itt_string_handle *key, const char *data, \
                                             size_t length)) \
    CALL(void, formatted_metadata_add, (const __itt_domain *domain, __itt_string_handle *format, \
                                        ...)) \
    CALL(void, formatted_metadata_add_overlapped, (const __itt_domain *domain, __itt_id id, \
                                                   __itt_string_handle *format, ...))

/* The lifetimes of ids and counters, and what links tasks: locks, task groups and relations. */
#define __ITT_TOP_LINK_CALLS(CALL) \
    CALL(void, id_create, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, id_destroy, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, counter_destroy, (__itt_counter counter)) \
    CALL(void, sync_create, (void *address, const char *type, const char *name, int attribute)) \
    CALL(void, sync_rename, (void *address, const char *name)) \
    CALL(void, sync_destroy, (void *address)) \
    CALL(void, sync_prepare, (void *address)) \
    CALL(void, sync_cancel, (void *address)) \
    CALL(void, sync_acquired, (void *address)) \
    CALL(void, sync_releasing, (void *address)) \
    CALL(void, task_group, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                            __itt_string_handle *name)) \
    CALL(void, id_create_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                              __itt_timestamp time, __itt_id id)) \
    CALL(void, id_destroy_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                               __itt_timestamp time, __itt_id id)) \
    CALL(void, relation_add, (const __itt_domain *domain, __itt_id head, __itt_relation relation, \
                              __itt_id tail)) \
    CALL(void, relation_add_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                                 __itt_timestamp time, __itt_id head, __itt_relation relation, \
                                 __itt_id tail)) \
    CALL(void, relation_add_to_current, (const __itt_domain *domain, __itt_relation relation, \
                                         __itt_id tail)) \
    CALL(void, relation_add_to_current_ex, (const __itt_domain *domain, __itt_clock_domain *clock, \
                                            __itt_timestamp time, __itt_relation relation, \
                                            __itt_id tail))

/* Calls that only other tools act on. */
#define __ITT_TOP_FOREIGN_CALLS(CALL) \
    CALL(__itt_pt_region, pt_region_create, (const char *name)) \
    CALL(void, suppress_push, (unsigned mask)) \
    CALL(void, suppress_pop, (void)) \
    CALL(void, suppress_mark_range, (__itt_suppress_mode_t mode, unsigned mask, void *address, \
                                     size_t size)) \
    CALL(void, suppress_clear_range, (__itt_suppress_mode_t mode, unsigned mask, void *address, \
                                      size_t size)) \
    CALL(void, model_site_begin, (__itt_model_site *site, __itt_model_site_instance *instance, \
                                  const char *name)) \
    CALL(void, model_site_beginA, (const char *name)) \
    CALL(void, model_site_beginAL, (const char *name, size_t length)) \
    CALL(void, model_site_end, (__itt_model_site *site, __itt_model_site_instance *instance)) \
    CALL(void, model_site_end_2, (void)) \
    CALL(void, model_task_begin, (__itt_model_task *task, __itt_model_task_instance *instance, \
                                  const char *name)) \
    CALL(void, model_task_beginA, (const char *name)) \
    CALL(void, model_task_beginAL, (const char *name, size_t length)) \
    CALL(void, model_task_end, (__itt_model_task *task, __itt_model_task_instance *instance)) \
    CALL(void, model_task_end_2, (void)) \
    CALL(void, model_iteration_taskA, (const char *name)) \
    CALL(void, model_iteration_taskAL, (const char *name, size_t length)) \
    CALL(void, model_lock_acquire, (void *address)) \
    CALL(void, model_lock_acquire_2, (void *address)) \
    CALL(void, model_lock_release, (void *address)) \
    CALL(void, model_lock_release_2, (void *address)) \
    CALL(void, model_record_deallocation, (void *address)) \
    CALL(void, model_clear_uses, (void *address)) \
    CALL(void, model_record_allocation, (void *address, size_t size)) \
    CALL(void, model_induction_uses, (void *address, size_t size)) \
    CALL(void, model_reduction_uses, (void *address, size_t size)) \
    CALL(void, model_observe_uses, (void *address, size_t size)) \
    CALL(void, model_disable_push, (__itt_model_disable what)) \
    CALL(void, model_disable_pop, (void)) \
    CALL(void, model_aggregate_task, (size_t count)) \
    CALL(__itt_heap_function, heap_function_create, (const char *name, const char *domain)) \
    CALL(void, heap_allocate_begin, (__itt_heap_function heap, size_t size, int is_filled)) \
    CALL(void, heap_allocate_end, (__itt_heap_function heap, void **result, size_t size, \
                                   int is_filled)) \
    CALL(void, heap_free_begin, (__itt_heap_function heap, void *address)) \
    CALL(void, heap_free_end, (__itt_heap_function heap, void *address)) \
    CALL(void, heap_reallocate_begin, (__itt_heap_function heap, void *address, size_t size, \
                                       int is_filled)) \
    CALL(void, heap_reallocate_end, (__itt_heap_function heap, void *address, void **result, \
                                     size_t size, int is_filled)) \
    CALL(void, heap_internal_access_begin, (void)) \
    CALL(void, heap_internal_access_end, (void)) \
    CALL(void, heap_record_memory_growth_begin, (void)) \
    CALL(void, heap_record_memory_growth_end, (void)) \
    CALL(void, heap_reset_detection, (unsigned mask)) \
    CALL(void, heap_record, (unsigned mask)) \
    CALL(__itt_track_group *, track_group_create, (__itt_string_handle *name, \
                                                   __itt_track_group_type type)) \
    CALL(__itt_track *, track_create, (__itt_track_group *group, __itt_string_handle *name, \
                                       __itt_track_type type)) \
    CALL(void, set_track, (__itt_track *track)) \
    CALL(int, av_save, (void *data, int rank, const int *dimensions, int type, const char *path, \
                        int is_by_column)) \
    CALL(void, enable_attach, (void)) \
    CALL(void, module_load, (void *start, void *end, const char *path)) \
    CALL(void, module_unload, (void *address)) \
    CALL(void, module_load_with_sections, (__itt_module_object *object)) \
    CALL(void, module_unload_with_sections, (__itt_module_object *object)) \
    CALL(__itt_histogram *, histogram_create, (const __itt_domain *domain, const char *name, \
                                               __itt_metadata_type x_type, \
                                               __itt_metadata_type y_type)) \
    CALL(void, histogram_submit, (__itt_histogram *histogram, size_t count, void *xs, void *ys)) \
    CALL(void, bind_context_metadata_to_counter, (__itt_counter counter, size_t count, \
                                                  __itt_context_metadata *metadata)) \
    CALL(__itt_mark_type, mark_create, (const char *name)) \
    CALL(int, mark, (__itt_mark_type mark, const char *text)) \
    CALL(int, mark_global, (__itt_mark_type mark, const char *text)) \
    CALL(int, mark_off, (__itt_mark_type mark)) \
    CALL(int, mark_global_off, (__itt_mark_type mark)) \
    CALL(__itt_caller, stack_caller_create, (void)) \
    CALL(void, stack_caller_destroy, (__itt_caller caller)) \
    CALL(void, stack_callee_enter, (__itt_caller caller)) \
    CALL(void, stack_callee_leave, (__itt_caller caller))

/* A collector knows these by the names of the sync calls. */
#define __ITT_TOP_FSYNC_CALLS(CALL) \
    CALL(void, fsync_prepare, (void *address)) \
    CALL(void, fsync_cancel, (void *address)) \
    CALL(void, fsync_acquired, (void *address)) \
    CALL(void, fsync_releasing, (void *address))
/* clang-format on */

#endif
