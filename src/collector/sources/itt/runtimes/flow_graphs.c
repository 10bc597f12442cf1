#include "collector/sources/itt/runtimes/flow_graphs.h"

#include <stdio.h>
#include <string.h>

#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"
#include "collector/sources/itt/runtimes/registry.h"

#define FLOW_DOMAIN "tbb.flow"
#define ALGORITHMS_DOMAIN "tbb"

enum {
    PART_GRAPH = OBJECT_USER_FLAG,
    PART_NODE = OBJECT_USER_FLAG << 1,
    PART_BODY = OBJECT_USER_FLAG << 2
};
enum { DEFAULT_NAME_BYTES = 96 };

struct interned_name *_Atomic graphs_domain;

/* The graphs, nodes and bodies, by their ids. */
static struct object_registry parts;

static struct registered_object *part_of(uint64_t key, uint32_t kinds)
{
    struct registered_object *const part = registry_find(&parts, key);
    return part && object_is(part, kinds) ? part : NULL;
}

static bool is_flow(const __itt_domain *handle, const char *call)
{
    const struct interned_name *const domain = name_of_domain(handle);
    if (strcmp(domain->text, FLOW_DOMAIN) == 0)
        return true;
    /* oneTBB itself declares a group for each call of an algorithm. */
    if (strcmp(domain->text, ALGORITHMS_DOMAIN) != 0)
        report_ignored_call(call);
    return false;
}

void call_task_group(const __itt_domain *domain, __itt_id id, __itt_id parent,
                     __itt_string_handle *name)
{
    struct api_call call;
    if (!is_flow(domain, "task_group") || !call_enter(&call))
        return;
    struct interned_name *const type = name_of_string(name);
    struct registered_object *const graph = part_of(id_of(&parent), PART_GRAPH);
    /* A group whose parent is no graph is a port of a node, and is ignored. */
    if (id_is_null(&parent)) {
        seg_store(graphs_domain, name_of_domain(domain));
        registry_put(&parts, id_of(&id), type, type, PART_GRAPH);
    } else if (graph) {
        /*
         * Until it is named, a node goes by its type and its number in the graph: "function_node
         * 2".
         */
        char text[DEFAULT_NAME_BYTES];
        snprintf(text, sizeof text, "%.64s %u", type->text, ++graph->count);
        object_mark(graph, OBJECT_USED);
        registry_put(&parts, id_of(&id), name_of_object(text, strlen(text)), type, PART_NODE);
    }
    call_leave(&call);
}

void call_relation_add(const __itt_domain *domain, __itt_id head, __itt_relation relation,
                       __itt_id tail)
{
    struct api_call call;
    if (!is_flow(domain, "relation_add") || relation != __itt_relation_is_child_of ||
        !call_enter(&call))
        return;
    /* The nodes inside a composite node are its children too. */
    if (part_of(id_of(&tail), PART_NODE) && !part_of(id_of(&head), PART_NODE)) {
        struct registered_object *const body =
            registry_put(&parts, id_of(&head), NULL, NULL, PART_BODY);
        if (body)
            seg_store(body->node_key, id_of(&tail));
    }
    call_leave(&call);
}

void graphs_note_name(const struct tag_request *request)
{
    struct registered_object *const part = part_of(request->id, PART_GRAPH | PART_NODE);
    if (!part || strcmp(request->key->text, "object_name") != 0)
        return;
    const size_t max_length = request->count == SIZE_MAX ? LIMIT_NAME_BYTES : request->count;
    seg_store(part->name, name_of_object(request->text, strnlen(request->text, max_length)));
    object_mark(part, OBJECT_NAMED);
}

void graphs_tag_body(const struct interned_name *domain, uint64_t id)
{
    struct registered_object *const body = part_of(id, PART_BODY);
    struct registered_object *const node =
        body ? part_of(seg_load(body->node_key), PART_NODE) : NULL;
    const struct interned_name *const name = node ? seg_load(node->name) : NULL;
    if (!name)
        return;
    object_mark(body, OBJECT_USED);
    object_mark(node, OBJECT_USED);
    tagging_add(&(struct tag_request){
        .domain = domain, .key = name_of_text("node"), .text = name->text, .count = name->length});
}

struct interned_name *graphs_region_name(uint64_t id, struct interned_name *name)
{
    const struct registered_object *const part = part_of(id, PART_GRAPH | PART_NODE);
    struct interned_name *const given =
        part && object_is(part, OBJECT_NAMED) ? seg_load(part->name) : NULL;
    return given ? given : name;
}
