/* Declares the collector's handler of each ITT call, as call_NAME. api_init.c installs them. */
#pragma once

#include <ittnotify.h>

#include "stub/handshake.h"

/* The thr_ calls are from ITT's older interface, which LLVM's OpenMP still uses. */
/* clang-format off */
#define COLLECTOR_CALLS(CALL) \
    __ITT_TOP_CALLS(CALL) \
    CALL(int, thr_name_set, (const char *name, int length)) \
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

/* The quicker versions of some calls; see task_calls.c. */
__typeof__(call_task_begin) fast_task_begin, standby_task_begin, standby_task_begin_overlapped;
__typeof__(call_task_begin_fn) fast_task_begin_fn;
__typeof__(call_task_begin_ex) fast_task_begin_ex;
__typeof__(call_task_end_ex) fast_task_end_ex;
__typeof__(call_task_end) fast_task_end, standby_task_end;
__typeof__(call_task_end_overlapped) standby_task_end_overlapped;
__typeof__(call_metadata_add) standby_metadata_add;
__typeof__(call_metadata_str_add) fast_metadata_str_add, standby_metadata_str_add;

#define PREFIX "__itt_"

/* Tables of these end with a null name. Names lack the prefix. */
struct call_handler {
    const char *name;
    void *function;
};

/* The create calls of one static part, or null if the usual ones will do; see early_handles.c. */
const struct call_handler *early_calls_for(const struct itt_global *global);

/*
 * The handlers of unsupported calls. Each only tells viewers that the program made its call,
 * through report_ignored_call. That must not be called between call_enter and call_leave.
 */
extern const struct call_handler ignored_call_handlers[];
void report_ignored_call(const char *name);
