/* The collector's side of each ITT call. The handshake installs them in every static part. */
#pragma once

#include <ittnotify.h>
#include <stdbool.h>

/* The two thr_ calls are from ITT's older interface, which LLVM's OpenMP still uses. */
/* clang-format off */
#define COLLECTOR_CALLS(CALL) \
    CALL(__itt_domain *, domain_create, (const char *name)) \
    CALL(__itt_string_handle *, string_handle_create, (const char *name)) \
    CALL(const char *, api_version, (void)) \
    CALL(void, thread_set_name, (const char *name)) \
    CALL(void, thread_ignore, (void)) \
    CALL(int, thr_name_set, (const char *name, int length)) \
    CALL(void, thr_ignore, (void)) \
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
                                                   __itt_string_handle *format, ...)) \
    CALL(void, task_group, (const __itt_domain *domain, __itt_id id, __itt_id parent, \
                            __itt_string_handle *name)) \
    CALL(void, relation_add, (const __itt_domain *domain, __itt_id head, __itt_relation relation, \
                              __itt_id tail))

/* Installed only with ITT_TOP_LOCKS=1. A static part asks for its fsync calls by these names too. */
#define COLLECTOR_SYNC_CALLS(CALL) \
    CALL(void, sync_create, (void *address, const char *type, const char *name, int attribute)) \
    CALL(void, sync_rename, (void *address, const char *name)) \
    CALL(void, sync_destroy, (void *address)) \
    CALL(void, sync_prepare, (void *address)) \
    CALL(void, sync_cancel, (void *address)) \
    CALL(void, sync_acquired, (void *address)) \
    CALL(void, sync_releasing, (void *address))
/* clang-format on */

#define DECLARE_CALL(result, name, parameters) result call_##name parameters;
COLLECTOR_CALLS(DECLARE_CALL)
COLLECTOR_SYNC_CALLS(DECLARE_CALL)

/* Stand in for the calls of the same names where fast_path_is_usable(). */
void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name);
void fast_task_end(const __itt_domain *domain);
void fast_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name);
void fast_task_end_overlapped(const __itt_domain *domain, __itt_id id);
bool fast_path_is_usable(void);
