#include "store/references.h"

#include "store/fields.h"
#include "util/text.h"

struct metadata *value_to_metadata(struct value text, struct value pairs)
{
    return metadata_decode(text.type == VALUE_NULL ? NULL : value_string(text),
                           value_string(pairs));
}

static char *copy_or_empty(struct value value)
{
    return text_repair(value_string(value), SIZE_MAX);
}

const char *references_name(const struct references *references, struct value name)
{
    return catalog_name(references->catalog, value_string(name), SIZE_MAX);
}

const struct path *references_path(const struct references *references, struct value id,
                                   bool is_facet)
{
    const int64_t key = value_id(id);
    const struct path **const path =
        MAP_FIND(const struct path *, is_facet ? &references->facets : &references->paths, key);
    if (!path)
        input_fail(references->input, "a row names a path that is not there");
    return path ? *path : NULL;
}

static const struct path *path_if_any(const struct references *references, struct value id,
                                      bool is_facet)
{
    return value_id(id) ? references_path(references, id, is_facet) : NULL;
}

static void add_path(struct references *references, enum recording_table table,
                     const struct path_key *key)
{
    /* A facet may be a whole call stack beneath a task. */
    const bool is_facet = table == TABLE_FACET;
    const uint32_t most_depth = is_facet ? 4 * LIMIT_PATH_DEPTH : LIMIT_PATH_DEPTH;
    const bool has_kind = key->kind < KINDS_WITH_FACETS && (key->kind >= KINDS) == is_facet;
    const struct path *const path = has_kind ? catalog_path(references->catalog, key) : NULL;
    if (!path || MAX(path->depth, path->merged->depth) > most_depth)
        input_fail(references->input, "a path makes no sense");

    const int64_t id = input_id(references->input, table);
    *(is_facet ? &references->last_facet : &references->last_path) = MIN(id, INT64_MAX - 1);
    *MAP_GET(const struct path *, is_facet ? &references->facets : &references->paths, id) = path;
}

static void load_paths(struct references *references)
{
    input_select(references->input, TABLE_PATH, references->last_path + 1, INT64_MAX);
    for (union path_row row; input_next(references->input, TABLE_PATH, row.all);)
        add_path(references, TABLE_PATH,
                 &(struct path_key){.parent = path_if_any(references, row.parent, false),
                                    .link = path_if_any(references, row.link, false),
                                    .kind = (uint16_t)kind_named(value_string(row.kind)),
                                    .domain = references_name(references, row.domain),
                                    .name = references_name(references, row.name),
                                    .clock = value_to_unsigned(row.clock)});
}

static void load_facets(struct references *references)
{
    input_select(references->input, TABLE_FACET, references->last_facet + 1, INT64_MAX);
    for (union facet_row row; input_next(references->input, TABLE_FACET, row.all);) {
        const struct path *const caller = path_if_any(references, row.parent, true);
        add_path(references, TABLE_FACET,
                 &(struct path_key){
                     .parent = caller ? caller : path_if_any(references, row.task, false),
                     .kind = (uint16_t)kind_named(value_string(row.kind)),
                     .domain = references_name(references, row.domain),
                     .name = references_name(references, row.name),
                     .clock = value_to_unsigned(row.clock),
                     .group_type = value_id(row.is_overflow) ? GROUP_OVERFLOW : GROUP_OF_VALUE});
    }
}

static void load_processes(struct references *references)
{
    input_select(references->input, TABLE_PROCESS, INT64_MIN, INT64_MAX);
    for (union process_row row; input_next(references->input, TABLE_PROCESS, row.all);) {
        const int64_t id = input_id(references->input, TABLE_PROCESS);
        const uint64_t uid = strtoull(value_string(row.uid), NULL, 16);
        struct identity *const identity = MAP_GET(struct identity, &references->processes, id);
        identity_free(identity);
        *identity = (struct identity){.id = uid ? uid : 1,
                                      .pid = value_to_pid(row.pid),
                                      .ppid = value_to_pid(row.ppid),
                                      .host = copy_or_empty(row.host),
                                      .name = copy_or_empty(row.name),
                                      .label = copy_or_empty(row.label),
                                      .argv = argv_decode(value_string(row.argv)),
                                      .begin_ns = value_to_time(row.begin_ns),
                                      .start_wall_ns = value_to_time(row.start_wall_ns),
                                      .domains = copy_or_empty(row.domains),
                                      .bad_settings = copy_or_empty(row.bad_settings),
                                      .folded_count =
                                          (uint64_t)value_clamped(row.folded_count, 0, INT32_MAX)};
    }
}

void references_load(struct references *references)
{
    references->catalog->keeps_all = true;
    load_processes(references);
    references_load_new_paths(references);
}

void references_load_new_paths(struct references *references)
{
    load_paths(references);
    load_facets(references);
}

void references_free(struct references *references)
{
    MAP_EACH (struct identity, identity, &references->processes)
        identity_free(identity);
    map_free(&references->processes);
    map_free(&references->paths);
    map_free(&references->facets);
}
