/*
 * The commonest calls, for a process that starts in standby. While it is asleep they do next to
 * nothing, and while it is awake they pass the call on. Other processes never pay for them.
 */
#pragma once

#include <ittnotify.h>

/* They need static thread-local storage. */
void standby_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                        __itt_string_handle *name);
void standby_task_end(const __itt_domain *domain);
void standby_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
                                   __itt_string_handle *name);
void standby_task_end_overlapped(const __itt_domain *domain, __itt_id id);
void standby_metadata_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                          __itt_metadata_type type, size_t count, void *data);
void standby_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                              const char *data, size_t length);
