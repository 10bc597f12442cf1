/*
 * The types and constants of the ITT calls that only other tools act on, such as checkers of
 * memory and of races. Include <ittnotify.h> instead.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef ITT_TOP_FOREIGN_H
#define ITT_TOP_FOREIGN_H

#include <stdarg.h>

#include "itt-top-types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque handles. */

typedef unsigned char __itt_pt_region;
typedef int __itt_mark_type;
typedef struct ___itt_caller *__itt_caller;
typedef void *__itt_heap_function;
typedef void *__itt_model_site, *__itt_model_site_instance;
typedef void *__itt_model_task, *__itt_model_task_instance;

/* Checkers, and models of parallelism. */

#define __itt_suppress_threading_errors 0xff
#define __itt_suppress_memory_errors 0xff00
#define __itt_suppress_all_errors 0x7fffffff
#define __itt_heap_leaks 1
#define __itt_heap_growth 2

typedef enum __itt_suppress_mode {
    __itt_unsuppress_range,
    __itt_suppress_range
} __itt_suppress_mode_t;

typedef enum {
    __itt_model_disable_observation,
    __itt_model_disable_collection
} __itt_model_disable;

/* Tracks. */

typedef enum ___itt_track_group_type { __itt_track_group_type_normal } __itt_track_group_type;
typedef enum ___itt_track_type { __itt_track_type_normal, __itt_track_type_queue } __itt_track_type;

typedef struct ___itt_track_group {
    __itt_string_handle *name;
    struct ___itt_track *track;
    __itt_track_group_type tgtype;
    int extra1;
    void *extra2;
    struct ___itt_track_group *next;
} __itt_track_group;

typedef struct ___itt_track {
    __itt_string_handle *name;
    __itt_track_group *group;
    __itt_track_type ttype;
    int extra1;
    void *extra2;
    struct ___itt_track *next;
} __itt_track;

/* Arrays and histograms. */

typedef enum {
    __itt_e_char,
    __itt_e_uchar,
    __itt_e_int16,
    __itt_e_uint16,
    __itt_e_int32,
    __itt_e_uint32,
    __itt_e_int64,
    __itt_e_uint64,
    __itt_e_float,
    __itt_e_double,
    __itt_e_first = __itt_e_char,
    __itt_e_last = __itt_e_double
} __itt_av_data_type;

typedef struct ___itt_histogram {
    const __itt_domain *domain;
    const char *nameA;
    void *nameW;
    __itt_metadata_type x_type, y_type;
    int extra1;
    void *extra2;
    struct ___itt_histogram *next;
} __itt_histogram;

/* Modules that a program loads by itself. */

#define __itt_section_exec 0x20000000
#define __itt_section_read 0x40000000
#define __itt_section_write 0x80000000

typedef enum {
    __itt_module_type_unknown,
    __itt_module_type_elf,
    __itt_module_type_coff
} __itt_module_type;

typedef enum {
    itt_section_type_unknown,
    itt_section_type_bss,
    itt_section_type_data,
    itt_section_type_text
} __itt_section_type;

typedef struct ___itt_section_info {
    const char *name;
    __itt_section_type type;
    size_t flags;
    void *start_addr;
    size_t size, file_offset;
} __itt_section_info;

typedef struct ___itt_module_object {
    unsigned version;
    __itt_id module_id;
    __itt_module_type module_type;
    const char *module_name;
    void *module_buffer;
    size_t module_size;
    __itt_section_info *section_array;
    size_t section_number;
} __itt_module_object;

/* What a counter is about. */

typedef enum {
    __itt_context_unknown,
    __itt_context_nameA,
    __itt_context_nameW,
    __itt_context_deviceA,
    __itt_context_deviceW,
    __itt_context_unitsA,
    __itt_context_unitsW,
    __itt_context_pci_addrA,
    __itt_context_pci_addrW,
    __itt_context_tid,
    __itt_context_max_val,
    __itt_context_bandwidth_flag,
    __itt_context_latency_flag,
    __itt_context_occupancy_flag,
    __itt_context_on_thread_flag,
    __itt_context_is_abs_val_flag,
    __itt_context_cpu_instructions_flag,
    __itt_context_cpu_cycles_flag
} __itt_context_type;

#define __itt_context_name __itt_context_nameA
#define __itt_context_device __itt_context_deviceA
#define __itt_context_units __itt_context_unitsA
#define __itt_context_pci_addr __itt_context_pci_addrA

typedef struct ___itt_context_metadata {
    __itt_context_type type;
    void *value;
} __itt_context_metadata;

typedef struct ___itt_counter_metadata {
    __itt_counter counter;
    __itt_context_type type;
    const char *str_valueA;
    void *str_valueW;
    unsigned long long value;
    int extra1;
    void *extra2;
    struct ___itt_counter_metadata *next;
} __itt_counter_metadata;

/* Errors of a static part. */

typedef enum __itt_error_code {
    __itt_error_success,
    __itt_error_no_module,
    __itt_error_no_symbol,
    __itt_error_unknown_group,
    __itt_error_cant_read_env,
    __itt_error_env_too_long,
    __itt_error_system
} __itt_error_code;

typedef void __itt_error_handler_t(__itt_error_code code, va_list details);

#ifdef __cplusplus
}
#endif

#endif
