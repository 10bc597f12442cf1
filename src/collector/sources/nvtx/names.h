/*
 * Turns NVTX's domains, strings and categories into the core's names. The handle of a registered
 * string is its interned name. That of a domain is an entry in a table, so that a range's id has
 * room for the entry's index.
 */
#pragma once

#include "collector/core/name_table.h"
#include "collector/sources/nvtx/protocol.h"

enum { NVTX_TABLE_LOG2 = 13, NVTX_TABLE_SIZE = 1 << NVTX_TABLE_LOG2 };

/* A domain, or a category that has a name. Entries are never removed. */
struct nvtx_entry {
    _Atomic uint64_t key; /* zero if the entry is free */
    struct interned_name *_Atomic name;
};

extern struct nvtx_entry nvtx_domains[NVTX_TABLE_SIZE] HIDDEN;
extern const struct nvtx_entry *_Atomic nvtx_default_domain HIDDEN;

/* Makes the default domain. Call it before any other function here. */
void nvtx_names_setup(void);

/* The domain that a handle stands for. A null handle is the default domain. */
static ALWAYS_INLINE const struct nvtx_entry *nvtx_domain(const struct nvtx_entry *handle)
{
    return handle ? handle : seg_load(nvtx_default_domain);
}

/* Equal texts give the same handle, in every library. Null text becomes "(unnamed)". */
const struct nvtx_entry *nvtx_create_domain(const char *text);
const struct nvtx_entry *nvtx_create_domain_wide(const wchar_t *text);
struct interned_name *nvtx_name_of_wide(const wchar_t *text);

/* Each domain numbers its categories by itself. One that has no name is found as null. */
void nvtx_name_category(const struct nvtx_entry *domain, uint32_t number, const char *text);
void nvtx_name_category_wide(const struct nvtx_entry *domain, uint32_t number, const wchar_t *text);
const struct interned_name *nvtx_find_category(const struct nvtx_entry *domain, uint32_t number);

void nvtx_name_thread(uint32_t thread, const char *text);
void nvtx_name_thread_wide(uint32_t thread, const wchar_t *text);
