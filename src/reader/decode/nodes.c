/* Turns a segment's nodes into paths and its texts into names. Each is checked once, and cached. */
#include "reader/decode/segment_state.h"
#include "symbols/task_names.h"

/* A hostile segment can change a field after it was checked, so each field is read only once. */
#define ONCE(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static const char *function_name(struct segment *segment, const char *text_bytes, size_t length)
{
    struct seg_function function;
    if (!mapping_expect(&segment->mapping, length >= sizeof function, "a function is cut short"))
        return NULL;
    memcpy(&function, text_bytes, sizeof function);
    function.build_id_length = MIN(function.build_id_length, SEG_BUILD_ID_BYTES);

    char *const module = xzalloc(length - sizeof function + 1, 1);
    memcpy(module, text_bytes + sizeof function, length - sizeof function);
    char *const name =
        symbols_task_name(&function, module, segment->origin.alive ? segment->origin.pid : 0,
                          &segment->function_names);
    const char *const interned = catalog_name(segment->catalog, name, strlen(name));
    free(name);
    free(module);
    return interned;
}

struct known_text {
    const char *text;
    bool is_overflow;
};

const char *text_at(struct segment *segment, seg_offset offset)
{
    const struct known_text *const known = MAP_FIND(struct known_text, &segment->texts, offset);
    if (known)
        return known->text;

    struct mapping *const mapping = &segment->mapping;
    const struct seg_text *shared = MAPPING_AT(struct seg_text, mapping, offset);
    const uint32_t length = shared ? ONCE(shared->length) : 0;
    if (!shared || !mapping_expect(mapping, length <= LIMIT_NAME_BYTES, "a name is too long") ||
        !(shared = mapping_at(mapping, offset, sizeof *shared + length)))
        return NULL;

    char copy[LIMIT_NAME_BYTES];
    memcpy(copy, shared->bytes, length);
    const uint32_t type = ONCE(shared->type);
    const char *const text = type == SEG_TEXT_FUNCTION
                                 ? function_name(segment, copy, length)
                                 : catalog_name(segment->catalog, copy, length);
    if (text)
        *MAP_GET(struct known_text, &segment->texts, offset) =
            (struct known_text){text, type == SEG_TEXT_OVERFLOW};
    return text;
}

enum group_type group_type_at(const struct segment *segment, seg_offset value)
{
    const struct known_text *const known = MAP_FIND(struct known_text, &segment->texts, value);
    return known && known->is_overflow ? GROUP_OVERFLOW : GROUP_OF_VALUE;
}

/* Nothing is beneath a facet, a facet has no link, and a group is always a part of some task. */
static bool is_well_placed(const struct path_key *key)
{
    if ((key->parent && path_is_facet(key->parent)) ||
        (key->link && (path_is_facet(key->link) || key->kind >= KINDS)))
        return false;
    return key->kind != KIND_GROUP || key->parent;
}

static struct known_node *resolve(struct segment *segment, seg_offset offset, unsigned recursion);

/* Sets `*above` to the node at `offset`, which must have been made before the one at `below`. */
static bool resolve_ancestor(struct segment *segment, seg_offset offset, seg_offset below,
                             unsigned recursion, const struct known_node **above)
{
    *above = NULL;
    return !offset ||
           (mapping_expect(&segment->mapping, offset < below && recursion < 8 * LIMIT_DEPTH,
                           "its tree runs in a circle") &&
            (*above = resolve(segment, offset, recursion + 1)));
}

static struct known_node *resolve(struct segment *segment, seg_offset offset, unsigned recursion)
{
    struct known_node *node = MAP_FIND(struct known_node, &segment->nodes, offset);
    if (node)
        return node;

    struct mapping *const mapping = &segment->mapping;
    const struct seg_node *const shared = MAPPING_AT(struct seg_node, mapping, offset);
    const struct known_node *parent, *link;
    if (!shared || !resolve_ancestor(segment, ONCE(shared->parent), offset, recursion, &parent) ||
        !resolve_ancestor(segment, ONCE(shared->link), offset, recursion, &link))
        return NULL;

    const uint32_t kind = ONCE(shared->kind);
    const struct known_node *const above = link ? link : parent;
    const uint32_t merged_depth = above ? above->merged_depth + 1 : 0;
    const seg_offset name = ONCE(shared->name);
    struct path_key key = {.parent = parent ? parent->path : NULL,
                           .link = link ? link->path : NULL,
                           .domain = text_at(segment, ONCE(shared->domain)),
                           .name = text_at(segment, name),
                           .clock = ONCE(shared->clock),
                           .kind = (uint16_t)kind};
    if (kind == KIND_GROUP)
        key.group_type = group_type_at(segment, name);
    if (!mapping_expect(mapping, kind < KIND_FUNCTION, "a task is of no known kind") ||
        !mapping_expect(mapping, is_well_placed(&key), "a part of a task is out of place") ||
        !mapping_expect(mapping,
                        merged_depth < LIMIT_PATH_DEPTH &&
                            (!parent || parent->path->depth < LIMIT_PATH_DEPTH),
                        "its tree is too deep"))
        return NULL;

    node = MAP_GET(struct known_node, &segment->nodes, offset);
    *node = (struct known_node){.shared = shared,
                                .path = catalog_path(segment->catalog, &key),
                                .merged_depth = merged_depth};
    return node;
}

struct known_node *node_at(struct segment *segment, seg_offset offset)
{
    return resolve(segment, offset, 0);
}

void nodes_discover(struct segment *segment, struct known_slot *slot)
{
    for (;;) {
        const seg_offset offset = slot->nodes.count
                                      ? seg_load((*vec_last(&slot->nodes))->shared->next)
                                      : seg_load(slot->shared->nodes);
        struct known_node *const node = offset ? node_at(segment, offset) : NULL;
        if (!node ||
            !mapping_expect(&segment->mapping, !node->is_listed, "its lists run in a circle"))
            return;
        node->is_listed = true;
        slot->kinds |= 1U << node->path->key.kind;
        vec_push(&slot->nodes, node);
        vec_push(&slot->paths, (struct offset_path){offset, node->path});
    }
}

static void mark(void *context, struct catalog *catalog)
{
    const struct segment *const segment = context;
    MAP_EACH (const struct known_text, known, &segment->texts)
        catalog_mark_name(catalog, known->text);
    MAP_EACH (const struct known_node, node, &segment->nodes)
        catalog_mark_path(catalog, node->path);
}

void nodes_init(struct segment *segment)
{
    segment->catalog_user = (struct catalog_user){segment, .mark = mark};
    catalog_add_user(segment->catalog, &segment->catalog_user);
}

void nodes_free(struct segment *segment)
{
    MAP_EACH (struct known_node, node, &segment->nodes)
        for (int block = 0; block < SEG_BLOCKS; block++)
            free(node->buckets[block]);
    catalog_remove_user(segment->catalog, &segment->catalog_user);
    map_free(&segment->nodes);
    map_free(&segment->texts);
    map_free(&segment->function_names);
}
