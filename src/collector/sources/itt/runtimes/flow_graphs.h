/*
 * oneTBB's flow graphs. A graph and each of its nodes is declared as a task group, and may later be
 * named by metadata on its id. A relation ties the id of a body to its node. With those, each body
 * is tagged with its node, and a region that has no name gets that of its graph or node.
 */
#pragma once

#include "collector/base/compiler.h"
#include "collector/core/name_table.h"

/* The domain of flow graphs; null until the program declares one. */
extern struct interned_name *_Atomic graphs_domain __attribute__((visibility("hidden")));

static ALWAYS_INLINE bool graphs_use(const struct interned_name *domain)
{
    return unlikely(domain == seg_own(graphs_domain));
}

/* For a task of that domain which has just begun. Call it outside the collector. */
void graphs_tag_body(const __itt_domain *domain, const __itt_id *id);

/* For text metadata on an id of that domain. A length of zero means up to the terminator. */
void graphs_note_name(const __itt_id *id, const struct interned_name *key, const char *text,
                      size_t length);

/* Stands in for call_region_begin. */
void graphs_region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                         __itt_string_handle *name);
