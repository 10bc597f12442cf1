/*
 * Reports the ITT calls that the program makes and the collector does not handle, so that an empty
 * screen explains itself.
 *
 * A call with a handler makes the program evaluate its arguments, and some runtimes do much more.
 * So only calls that set up a feature get a listener, and each stands for its whole feature.
 */
#pragma once

#include <stdbool.h>

#include "stub/handshake.h"

/* clang-format off */
#define IGNORED_CALLS(X) \
    X(sync_create) X(sync_rename) X(sync_set_name) X(notify_sync_name) X(task_group) \
    X(relation_add) X(relation_add_ex) X(relation_add_to_current) X(relation_add_to_current_ex) \
    X(frame_create) X(mark_create) X(histogram_create) X(heap_function_create) \
    X(track_group_create) X(track_create) X(pt_region_create) X(model_site_begin) \
    X(model_site_beginA) X(model_site_beginAL) X(module_load) X(module_load_with_sections) \
    X(bind_context_metadata_to_counter) X(av_save)
/* clang-format on */

#define IGNORED_ENUMERATOR(call) IGNORED_##call,

enum ignored_call { IGNORED_CALLS(IGNORED_ENUMERATOR) IGNORED_CALL_COUNT };

/* Do not call it between call_enter and call_leave. */
void ignored_note(enum ignored_call ignored);

/* Whether a static part, which shook hands with these `groups`, is OpenMP's or oneTBB's. */
bool ignored_is_runtime(struct itt_global *global, int groups);

/*
 * A function that notes the call of this name and returns zero, or null if there is none. OpenMP
 * announces all its barriers once sync_create has a handler, and both runtimes make calls of their
 * own accord. So they get only sync_rename, by which a program names a oneTBB mutex.
 */
void *ignored_listener(const char *name, bool is_runtime);
