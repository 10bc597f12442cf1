#include "store/read/references.h"

#include "store/format/encodings.h"
#include "util/text.h"

static char *copy_or_empty(struct sql_value value)
{
    return text_repair(sql_to_text(value), SIZE_MAX);
}

const char *references_name(const struct references *references, struct sql_value name)
{
    return catalog_name(references->catalog, sql_to_text(name), SIZE_MAX);
}

const struct path *references_path(const struct references *references, struct sql_value id,
                                   bool is_facet)
{
    const int64_t key = sql_to_integer(id);
    const struct path **const path =
        MAP_FIND(const struct path *, is_facet ? &references->facets : &references->paths, key);
    if (!path)
        input_fail(references->input, "a row names a path that is not there");
    return path ? *path : NULL;
}

static const struct path *path_if_any(const struct references *references, struct sql_value id,
                                      bool is_facet)
{
    return sql_to_integer(id) ? references_path(references, id, is_facet) : NULL;
}

static void add_path(struct references *references, enum recording_table table,
                     const struct path_key *key)
{
    /* A facet may be deeper than a task, since it may be a whole call stack beneath one. */
    const bool is_facet = table == TABLE_FACET;
    const uint32_t max_depth = is_facet ? 4 * LIMIT_PATH_DEPTH : LIMIT_PATH_DEPTH;
    const bool has_kind = key->kind < KINDS_WITH_FACETS && (key->kind >= KINDS) == is_facet;
    const struct path *const path = has_kind ? catalog_path(references->catalog, key) : NULL;
    if (!path || MAX(path->depth, path->merged->depth) > max_depth)
        input_fail(references->input, "a path makes no sense");

    const int64_t id = input_id(references->input, table);
    *(is_facet ? &references->last_facet : &references->last_path) = MIN(id, INT64_MAX - 1);
    *MAP_GET(const struct path *, is_facet ? &references->facets : &references->paths, id) = path;
}

void references_load_new_paths(struct references *references)
{
    INPUT_EACH (union path_row, row, references->input, TABLE_PATH, references->last_path + 1,
                INT64_MAX)
        add_path(references, TABLE_PATH,
                 &(struct path_key){.parent = path_if_any(references, row.parent, false),
                                    .link = path_if_any(references, row.link, false),
                                    .kind = (uint16_t)kind_named(sql_to_text(row.kind)),
                                    .domain = references_name(references, row.domain),
                                    .name = references_name(references, row.name),
                                    .clock = sql_to_unsigned(row.clock)});
    INPUT_EACH (union facet_row, row, references->input, TABLE_FACET, references->last_facet + 1,
                INT64_MAX) {
        const struct path *const caller = path_if_any(references, row.parent, true);
        add_path(
            references, TABLE_FACET,
            &(struct path_key){.parent = caller ? caller : path_if_any(references, row.task, false),
                               .kind = (uint16_t)kind_named(sql_to_text(row.kind)),
                               .domain = references_name(references, row.domain),
                               .name = references_name(references, row.name),
                               .clock = sql_to_unsigned(row.clock),
                               .group_type = sql_to_integer(row.is_overflow) ? GROUP_OVERFLOW
                                                                             : GROUP_OF_VALUE});
    }
}

static void load_processes(struct references *references)
{
    INPUT_EACH (union process_row, row, references->input, TABLE_PROCESS, INT64_MIN, INT64_MAX) {
        const int64_t id = input_id(references->input, TABLE_PROCESS);
        const uint64_t uid = strtoull(sql_to_text(row.uid), NULL, 16);
        struct identity *const identity = MAP_GET(struct identity, &references->processes, id);
        identity_free(identity);
        *identity =
            (struct identity){.id = uid ? uid : 1,
                              .pid = sql_to_pid(row.pid),
                              .ppid = sql_to_pid(row.ppid),
                              .host = copy_or_empty(row.host),
                              .name = copy_or_empty(row.name),
                              .label = copy_or_empty(row.label),
                              .argv = argv_decode(sql_to_text(row.argv)),
                              .begin_ns = sql_to_time(row.begin_ns),
                              .start_wall_ns = sql_to_time(row.start_wall_ns),
                              .domains = copy_or_empty(row.domains),
                              .bad_settings = copy_or_empty(row.bad_settings),
                              .folded_count = (uint64_t)sql_clamp(row.folded_count, 0, INT32_MAX)};
    }
}

void references_load(struct references *references)
{
    references->catalog->keeps_all = true;
    load_processes(references);
    references_load_new_paths(references);
}

void references_free(struct references *references)
{
    MAP_EACH (struct identity, identity, &references->processes)
        identity_free(identity);
    map_free(&references->processes);
    map_free(&references->paths);
    map_free(&references->facets);
}
