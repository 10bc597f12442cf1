/*
 * Names the parts of oneTBB's flow graphs. oneTBB declares a graph and each of its nodes as a task
 * group, and may name them later by metadata on their ids. A relation links the id of a node's body
 * to the node. With that, each task that runs a body gets its node's name as metadata, and a region
 * gets the name of its graph or node.
 */
#pragma once

#include "collector/core/api.h"

/* The domain of flow graphs; null until the program declares one. */
extern struct interned_name *_Atomic graphs_domain HIDDEN;

static ALWAYS_INLINE bool is_graph_domain(const struct interned_name *domain)
{
    return unlikely(domain == seg_load_relaxed(graphs_domain));
}

/* For a task of that domain which has just begun. Tags it with its node, if it is a node's body. */
void graphs_tag_body(const struct interned_name *domain, uint64_t id);

/* For text metadata on an id of that domain, which may be the name of a graph or a node. */
void graphs_note_name(const struct tag_request *request);

/* For a region of that domain: the name that its graph or node was given, or else `name`. */
struct interned_name *graphs_region_name(uint64_t id, struct interned_name *name);
