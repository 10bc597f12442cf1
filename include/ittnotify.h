/*
 * The ITT instrumentation calls, for programs that have no copy of Intel's header.
 * Build with `pkg-config --cflags --libs itt-top`; see ittnotify(3).
 *
 * Without a collector a call tests one flag and does not evaluate its arguments.
 * With INTEL_NO_ITTNOTIFY_API defined it compiles to nothing, and no library is needed.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_ITTNOTIFY_H
#define ITT_TOP_ITTNOTIFY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef __TEXT
#define __TEXT(text) text
#endif
#define ITTAPI

/* Handles. Their layout is shared with every collector, which owns the extra fields. */

typedef struct ___itt_domain {
    volatile int flags; /* zero turns the domain's calls off */
    const char *nameA;
    void *nameW;
    int extra1;
    void *extra2;
    struct ___itt_domain *next;
} __itt_domain;

typedef struct ___itt_string_handle {
    const char *strA;
    void *strW;
    int extra1;
    void *extra2;
    struct ___itt_string_handle *next;
} __itt_string_handle;

typedef struct ___itt_counter *__itt_counter;
typedef int __itt_event;
typedef char __itt_char;

/* Ids tell instances apart. */

typedef struct ___itt_id {
    unsigned long long d1, d2, d3;
} __itt_id;

static const __itt_id __itt_null __attribute__((unused)) = {0, 0, 0};

static __inline__ __attribute__((unused)) __itt_id __itt_id_make(void *address,
                                                                 unsigned long long extra)
{
    const __itt_id id = {(uintptr_t)address, extra, 0};
    return id;
}

/* Clocks. */

typedef unsigned long long __itt_timestamp;
#define __itt_timestamp_none (~0ULL)

typedef struct ___itt_clock_info {
    unsigned long long clock_freq; /* ticks a second */
    unsigned long long clock_base; /* what the clock reads now */
} __itt_clock_info;

typedef void (*__itt_get_clock_info_fn)(__itt_clock_info *info, void *data);

typedef struct ___itt_clock_domain {
    __itt_clock_info info;
    __itt_get_clock_info_fn fn;
    void *fn_data;
    int extra1;
    void *extra2;
    struct ___itt_clock_domain *next;
} __itt_clock_domain;

/* Enumerations. */

typedef enum {
    __itt_scope_unknown,
    __itt_scope_global,
    __itt_scope_track_group,
    __itt_scope_track,
    __itt_scope_task,
    __itt_scope_marker
} __itt_scope;

#define __itt_marker_scope_unknown __itt_scope_unknown
#define __itt_marker_scope_global __itt_scope_global
#define __itt_marker_scope_process __itt_scope_track_group
#define __itt_marker_scope_thread __itt_scope_track
#define __itt_marker_scope_task __itt_scope_task

typedef enum {
    __itt_metadata_unknown,
    __itt_metadata_u64,
    __itt_metadata_s64,
    __itt_metadata_u32,
    __itt_metadata_s32,
    __itt_metadata_u16,
    __itt_metadata_s16,
    __itt_metadata_float,
    __itt_metadata_double
} __itt_metadata_type;

typedef enum {
    __itt_collection_scope_host = 1,
    __itt_collection_scope_offload = 2,
    __itt_collection_scope_all = 0x7fffffff
} __itt_collection_scope;

/* Every call, as CALL(result, name, parameters). Names that hold "itt_top" are private. */
/* clang-format off */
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

/* Calls that other collectors act on, and that itt-top's has no use for. */
#define __ITT_TOP_IDLE_CALLS(CALL) \
    CALL(void, id_create, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, id_destroy, (const __itt_domain *domain, __itt_id id)) \
    CALL(void, counter_destroy, (__itt_counter counter))
/* clang-format on */

/* Hidden, so that each shared object has a static part of its own and reaches it directly. */
#pragma GCC visibility push(hidden)

#define __ITT_TOP_SLOT(result, name, parameters) result(*name##_fn) parameters;
struct __itt_top_slots {
    __ITT_TOP_CALLS(__ITT_TOP_SLOT)
    __ITT_TOP_IDLE_CALLS(__ITT_TOP_SLOT)
};

enum { __itt_top_off, __itt_top_on, __itt_top_untried };

extern struct __itt_top_slots __itt_top_slot;
extern int __itt_top_state;
extern __itt_domain __itt_top_idle_domain;
extern __itt_string_handle __itt_top_idle_string;
int __itt_top_start(void);

#pragma GCC visibility pop

#ifdef INTEL_NO_ITTNOTIFY_API
#define __ITT_TOP_READY 0
#define __ITT_TOP_IDLE(type, handle) ((type *)0)
#else
static __inline__ __attribute__((always_inline, unused)) int __itt_top_ready(void)
{
    /* Acquire: pairs with the release in __itt_top_start, after which the slots are filled. */
    const int state = __atomic_load_n(&__itt_top_state, __ATOMIC_ACQUIRE);
    return __builtin_expect(state != __itt_top_off, 0) &&
           (state == __itt_top_on || __itt_top_start());
}
#define __ITT_TOP_READY __itt_top_ready()
#define __ITT_TOP_IDLE(type, handle) (&(handle))
#endif

#define __ITT_TOP_HAS(name) (__ITT_TOP_READY && __itt_top_slot.name##_fn)
#define __ITT_TOP_GET(name, otherwise, arguments) \
    (__ITT_TOP_HAS(name) ? __itt_top_slot.name##_fn arguments : (otherwise))
#define __ITT_TOP_DO(name, arguments) __ITT_TOP_GET(name, (void)0, arguments)

static __inline__ __attribute__((always_inline, unused)) int
__itt_top_enabled(const __itt_domain *domain)
{
    return domain && domain->flags;
}

#define __ITT_TOP_IN(name, domain, arguments)                                              \
    (__ITT_TOP_HAS(name) && __itt_top_enabled(domain) ? __itt_top_slot.name##_fn arguments \
                                                      : (void)0)

/* clang-format off */
#define __itt_domain_create(name) \
    __ITT_TOP_GET(domain_create, __ITT_TOP_IDLE(__itt_domain, __itt_top_idle_domain), (name))
#define __itt_string_handle_create(name) \
    __ITT_TOP_GET(string_handle_create, \
                  __ITT_TOP_IDLE(__itt_string_handle, __itt_top_idle_string), (name))
#define __itt_api_version() __ITT_TOP_GET(api_version, (const char *)0, ())

#define __itt_thread_set_name(name) __ITT_TOP_DO(thread_set_name, (name))
#define __itt_thread_ignore() __ITT_TOP_DO(thread_ignore, ())
#define __itt_pause() __ITT_TOP_DO(pause, ())
#define __itt_resume() __ITT_TOP_DO(resume, ())
#define __itt_detach() __ITT_TOP_DO(detach, ())
#define __itt_pause_scoped(scope) __ITT_TOP_DO(pause_scoped, (scope))
#define __itt_resume_scoped(scope) __ITT_TOP_DO(resume_scoped, (scope))

#define __itt_get_timestamp() __ITT_TOP_GET(get_timestamp, 0ULL, ())
#define __itt_clock_domain_create(...) \
    __ITT_TOP_GET(clock_domain_create, (__itt_clock_domain *)0, (__VA_ARGS__))
#define __itt_clock_domain_reset() __ITT_TOP_DO(clock_domain_reset, ())

#define __itt_id_create(d, ...) __ITT_TOP_IN(id_create, d, (d, __VA_ARGS__))
#define __itt_id_destroy(d, ...) __ITT_TOP_IN(id_destroy, d, (d, __VA_ARGS__))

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
#define __itt_event_start(event) __extension__({ __ITT_TOP_GET(event_start, 0, (event)); })
#define __itt_event_end(event) __extension__({ __ITT_TOP_GET(event_end, 0, (event)); })

#define __itt_counter_create(...) __ITT_TOP_GET(counter_create, (__itt_counter)0, (__VA_ARGS__))
#define __itt_counter_create_typed(...) \
    __ITT_TOP_GET(counter_create_typed, (__itt_counter)0, (__VA_ARGS__))
#define __itt_counter_create_v3(...) \
    __ITT_TOP_GET(counter_create_v3, (__itt_counter)0, (__VA_ARGS__))
#define __itt_counter_destroy(counter) __ITT_TOP_DO(counter_destroy, (counter))
#define __itt_counter_inc(counter) __ITT_TOP_DO(counter_inc, (counter))
#define __itt_counter_dec(counter) __ITT_TOP_DO(counter_dec, (counter))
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
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
