/* The collector's side of each ITT call. The handshake installs them in every static part. */
#pragma once

#include <ittnotify.h>
#include <stdbool.h>

#define DECLARE_CALL(result, name, parameters) result call_##name parameters;
__ITT_TOP_CALLS(DECLARE_CALL)

/* Calls of ITT's older interface, which LLVM's OpenMP still makes. */
int call_thr_name_set(const char *name, int length);
void call_thr_ignore(void);

/* Stand in for the calls of the same names where fast_path_is_usable(). */
void fast_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name);
void fast_task_end(const __itt_domain *domain);
void fast_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                __itt_string_handle *name);
void fast_task_end_overlapped(const __itt_domain *domain, __itt_id id);
bool fast_path_is_usable(void);

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
