/* Builds the metadata of an open task as the list of keys and values of segment/pairs.h. */
#pragma once

#include "segment/terms.h"

struct pair_list {
    size_t length;
    size_t own_length;     /* later pairs came through other domains, and are dropped first */
    size_t missing_length; /* the length when pairs were last marked as missing */
    char bytes[LIMIT_METADATA_BYTES + 1];
};

/* A pair to add. Neither text needs a terminator. */
struct new_pair {
    const char *key; /* null for formatted text */
    size_t key_length;
    const char *value;
    size_t value_length;
    bool is_own; /* it came through the task's own domain, or by its id */
};

static inline void pair_list_clear(struct pair_list *list)
{
    list->length = list->own_length = list->missing_length = 0;
}

/* What does not fit is cut, and the list then says so. */
void pair_list_add(struct pair_list *list, const struct new_pair *pair);
