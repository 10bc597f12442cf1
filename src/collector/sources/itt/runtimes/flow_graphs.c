#include "collector/sources/itt/runtimes/flow_graphs.h"

#include <stdio.h>
#include <string.h>

#include "collector/core/api_call.h"
#include "collector/core/id_cache.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/ignored_calls.h"
#include "collector/sources/itt/runtimes/labels.h"
#include "collector/sources/itt/runtimes/registry.h"

#define FLOW_DOMAIN "tbb.flow"
#define ALGORITHMS_DOMAIN "tbb"

enum { PART_GRAPH = ENTRY_OWNERS, PART_NODE = ENTRY_OWNERS << 1, PART_BODY = ENTRY_OWNERS << 2 };
enum { DEFAULT_NAME_BYTES = 96 };

struct interned_name *_Atomic graphs_domain;

/* By the hash of an id. */
static struct registry parts;
static struct interned_name *_Atomic node_key;

/* oneTBB declares a group there for each call of an algorithm, which must cost next to nothing. */
static const struct interned_name *_Atomic algorithms_domain;

static struct entry *part_of(uint64_t key, uint32_t kinds)
{
    struct entry *const part = registry_find(&parts, key);
    return part && entry_is(part, kinds) ? part : NULL;
}

static bool is_flow(const __itt_domain *handle, enum ignored_call call)
{
    const struct interned_name *const domain = name_of_domain(handle);
    if (domain == seg_own(algorithms_domain))
        return false;
    if (graphs_use(domain) || strcmp(domain->text, FLOW_DOMAIN) == 0)
        return true;
    if (strcmp(domain->text, ALGORITHMS_DOMAIN) == 0)
        seg_store(algorithms_domain, domain);
    else
        ignored_note(call);
    return false;
}

/* Until it is named, a node goes by its type and its place in its graph: "function_node 2". */
static void declare_node(uint64_t key, struct entry *graph, struct interned_name *type)
{
    char text[DEFAULT_NAME_BYTES];
    snprintf(text, sizeof text, "%.64s %u", type->text, atomic_fetch_add(&graph->count, 1) + 1);
    entry_mark(graph, ENTRY_USED);
    registry_put(&parts, key, label_of_bytes(text, strlen(text)), type, PART_NODE);
}

void call_task_group(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct api_call call;
    if (!is_flow(domain, IGNORED_task_group) || !call_enter(&call))
        return;
    struct interned_name *const type = name_of_string(name);
    struct entry *const graph = part_of(id_hash(&parent), PART_GRAPH);
    /* What is left is a node's ports. */
    if (id_is_null(&parent)) {
        seg_store(node_key, name_of_text("node"));
        seg_store(graphs_domain, name_of_domain(domain));
        registry_put(&parts, id_hash(&id), type, type, PART_GRAPH);
    } else if (graph) {
        declare_node(id_hash(&id), graph, type);
    }
    call_leave(&call);
}

void call_relation_add(const __itt_domain *domain, __itt_id head, __itt_relation relation,
                       __itt_id tail)
{
    struct api_call call;
    if (!is_flow(domain, IGNORED_relation_add) || relation != __itt_relation_is_child_of ||
        !call_enter(&call))
        return;
    /* The nodes inside a composite node are its children too. */
    if (part_of(id_hash(&tail), PART_NODE) && !part_of(id_hash(&head), PART_NODE)) {
        struct entry *const body = registry_put(&parts, id_hash(&head), NULL, NULL, PART_BODY);
        if (body)
            seg_store(body->node_key, id_hash(&tail));
    }
    call_leave(&call);
}

void graphs_note_name(const __itt_id *id, const struct interned_name *key, const char *text,
                      size_t length)
{
    struct entry *const part = part_of(id_hash(id), PART_GRAPH | PART_NODE);
    if (!part || !text || strcmp(key->text, "object_name") != 0)
        return;
    seg_store(part->name, label_of_bytes(text, strnlen(text, length ? length : LIMIT_NAME_BYTES)));
    entry_mark(part, ENTRY_NAMED);
}

void graphs_tag_body(const __itt_domain *domain, const __itt_id *id)
{
    struct entry *const body = part_of(id_hash(id), PART_BODY);
    struct entry *const node = body ? part_of(seg_load(body->node_key), PART_NODE) : NULL;
    const struct interned_name *const name = node ? seg_load(node->name) : NULL;
    if (!name)
        return;
    entry_mark(body, ENTRY_USED);
    entry_mark(node, ENTRY_USED);
    call_metadata_str_add(domain, __itt_null, &seg_load(node_key)->handle.string, name->text,
                          name->length);
}

void graphs_region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
                         __itt_string_handle *name)
{
    const struct entry *const part = domain && graphs_use(name_of_domain(domain))
                                         ? part_of(id_hash(&id), PART_GRAPH | PART_NODE)
                                         : NULL;
    struct interned_name *const given =
        part && entry_is(part, ENTRY_NAMED) ? seg_load(part->name) : NULL;
    call_region_begin(domain, id, parent, given ? &given->handle.string : name);
}
