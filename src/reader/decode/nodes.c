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
        symbols_task_name(&function, module, segment->process.alive ? segment->process.pid : 0,
                          &segment->function_names);
    const char *const interned = catalog_name(segment->catalog, name, strlen(name));
    free(name);
    free(module);
    return interned;
}

const char *text_at(struct segment *segment, seg_offset offset)
{
    const char *const *const known = MAP_FIND(const char *, &segment->texts, offset);
    if (known)
        return *known;

    struct mapping *const mapping = &segment->mapping;
    const struct seg_text *shared = MAPPING_AT(struct seg_text, mapping, offset);
    const uint32_t length = shared ? ONCE(shared->length) : 0;
    if (!shared || !mapping_expect(mapping, length <= LIMIT_NAME_BYTES, "a name is too long") ||
        !(shared = mapping_at(mapping, offset, sizeof *shared + length)))
        return NULL;

    char copy[LIMIT_NAME_BYTES];
    memcpy(copy, shared->bytes, length);
    const char *const text = ONCE(shared->type) == SEG_TEXT_FUNCTION
                                 ? function_name(segment, copy, length)
                                 : catalog_name(segment->catalog, copy, length);
    if (text)
        *MAP_GET(const char *, &segment->texts, offset) = text;
    return text;
}

enum group_type group_type_at(struct segment *segment, seg_offset value)
{
    const struct seg_text *const text = MAPPING_AT(struct seg_text, &segment->mapping, value);
    return text && text->type == SEG_TEXT_OVERFLOW ? GROUP_OVERFLOW : GROUP_OF_VALUE;
}

struct metadata *metadata_read(const struct seg_seqlock_string *string, uint64_t *instance_key)
{
    enum { ATTEMPTS = 3 };
    char list[LIMIT_METADATA_BYTES + 1];
    for (int attempt = 0; attempt < ATTEMPTS; attempt++)
        if (seg_seqlock_string_read(string, instance_key, list))
            return metadata_of_list(list, LIMIT_METADATA_BYTES);
    return NULL;
}

/* A facet cannot be a parent, have a link or be a link's target. A group must have a parent. */
static bool has_valid_parent_and_link(const struct path_key *key)
{
    if ((key->parent && path_is_facet(key->parent)) ||
        (key->link && (path_is_facet(key->link) || key->kind >= KINDS)))
        return false;
    return key->kind != KIND_GROUP || key->parent;
}

static struct known_node *resolve_node(struct segment *segment, seg_offset offset,
                                       unsigned recursion)
{
    struct known_node *node = MAP_FIND(struct known_node, &segment->nodes, offset);
    if (node)
        return node;

    struct mapping *const mapping = &segment->mapping;
    const struct seg_node *const shared = MAPPING_AT(struct seg_node, mapping, offset);
    if (!shared)
        return NULL;
    const seg_offset parent_at = ONCE(shared->parent), link_at = ONCE(shared->link);
    if (!mapping_expect(mapping, MAX(parent_at, link_at) < offset && recursion <= 8 * LIMIT_DEPTH,
                        "its tree runs in a circle"))
        return NULL;
    /* If one of these fails, the mapping is damaged, and so the checks below fail too. */
    const struct known_node *const parent =
        parent_at ? resolve_node(segment, parent_at, recursion + 1) : NULL;
    const struct known_node *const link =
        link_at ? resolve_node(segment, link_at, recursion + 1) : NULL;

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
        key.group_type = (uint8_t)group_type_at(segment, name);
    if (!mapping_expect(mapping, kind < KIND_FUNCTION, "a task is of no known kind") ||
        !mapping_expect(mapping, has_valid_parent_and_link(&key),
                        "a part of a task is out of place") ||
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
    return resolve_node(segment, offset, 0);
}
