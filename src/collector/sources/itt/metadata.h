/* What the fast path of metadata needs of the general one. */
#pragma once

#include <ittnotify.h>
#include <stddef.h>

/* Does all that metadata_str_add does. */
void metadata_add_string(const __itt_domain *domain, const __itt_id *id,
                         const __itt_string_handle *key, const char *text, size_t count);
