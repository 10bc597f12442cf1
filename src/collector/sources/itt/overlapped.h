/* The general path of overlapped tasks, for the fast path to fall back on. */
#pragma once

#include <ittnotify.h>

void overlapped_begin(const __itt_domain *domain, const __itt_id *id, const __itt_id *parent,
                      const __itt_string_handle *name);
void overlapped_end(const __itt_domain *domain, const __itt_id *id);
