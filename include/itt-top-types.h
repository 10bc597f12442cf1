/*
 * The types and constants of the ITT API. Include <ittnotify.h> instead.
 * Values and layouts are ITT's ABI, which every collector shares.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_TYPES_H
#define ITT_TOP_TYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define __ITT_TOP_NUMBER_OF(address) reinterpret_cast<uintptr_t>(address)
extern "C" {
#else
#define __ITT_TOP_NUMBER_OF(address) ((uintptr_t)(address))
#endif

/* Handles. The collector owns their extra fields. */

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
    /* Callers copy both words with one load, which would stall after two separate stores. */
    const unsigned long long words
        __attribute__((__vector_size__(16))) = {__ITT_TOP_NUMBER_OF(address), extra};
    __itt_id id = {0, 0, 0};
    __builtin_memcpy(&id, &words, sizeof words);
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

typedef enum {
    __itt_collection_uninitialized,
    __itt_collection_init_fail,
    __itt_collection_collector_absent,
    __itt_collection_collector_exists,
    __itt_collection_init_successful
} __itt_collection_state;

typedef enum {
    __itt_relation_is_unknown,
    __itt_relation_is_dependent_on,
    __itt_relation_is_sibling_of,
    __itt_relation_is_parent_of,
    __itt_relation_is_continuation_of,
    __itt_relation_is_child_of,
    __itt_relation_is_continued_by,
    __itt_relation_is_predecessor_to
} __itt_relation;

/* The kinds of object that sync_create describes. */
#define __itt_attr_barrier 1
#define __itt_attr_mutex 2

#ifdef __cplusplus
}
#endif

#endif
