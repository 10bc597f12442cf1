#include "reader/unwind/address_space.h"

#include <sys/sysmacros.h>

#include "model/data/pseudo.h"
#include "reader/system/timebase.h"
#include "segment/ticks.h"
#include "symbols/demangle.h"
#include "util/proc_maps.h"

enum { MAX_NAMED_ADDRESSES = 1 << 16, MAX_UNMAPPED = 128 };

static void forget_names(struct loaded_code *code)
{
    MAP_EACH (frame_names, names, &code->names)
        vec_free(names);
    map_free(&code->names);
    map_free(&code->texts);
}

static void free_code(struct loaded_code *code)
{
    forget_names(code);
    module_release(code->module);
    free(code->map.path);
}

static void open_module(const struct address_space *space, struct loaded_code *code)
{
    if (code->has_tried_opening || !code->map.path)
        return;
    code->has_tried_opening = true;
    code->module = module_of_map(&code->map, space->pid);
    if (code->module)
        code->bias = image_bias(&code->module->image, &code->map);
}

/* The index of the first mapped code that ends after an address, or the count. */
static size_t index_at(const struct address_space *space, uint64_t address)
{
    return vec_partition_point(code, &space->mapped, code->map.end <= address);
}

static struct loaded_code *code_at(const struct address_space *space, uint64_t address)
{
    const size_t index = index_at(space, address);
    return index < space->mapped.count && space->mapped.items[index].map.start <= address
               ? &space->mapped.items[index]
               : NULL;
}

static void move_to_unmapped(struct address_space *space, struct loaded_code *code, int64_t time_ns)
{
    if (space->unmapped.count == MAX_UNMAPPED) {
        free_code(space->unmapped.items);
        vec_remove(&space->unmapped, 0, 1);
    }
    /* A zero base stops module_of_map from copying the file from memory that is now reused. */
    code->map.base = 0;
    vec_push(&space->unmapped, *code)->until_ns = time_ns;
}

/* Whether a map is all or part of known code. */
static bool is_within(const struct code_map *map, const struct loaded_code *code)
{
    const struct code_map *const known = &code->map;
    return map->start >= known->start && map->end <= known->end && map->inode == known->inode &&
           !map->path == !known->path &&
           (!map->path || map->start - map->offset == known->start - known->offset);
}

bool space_refresh(struct address_space *space, int64_t now_ns, int64_t max_age_ns)
{
    if (space->maps_read_ns && now_ns - space->maps_read_ns <= max_age_ns)
        return false;
    space->maps_read_ns = now_ns;
    /* A process that has just ended has no mappings, but its last samples still need them. */
    code_maps maps = code_maps_read(space->pid);
    if (!maps.count)
        return false;

    bool has_new_code = false;
    loaded_code_list mapped = {0};
    VEC_EACH (map, &maps) {
        struct loaded_code *const known = code_at(space, map->start);
        const bool is_same = known && !known->until_ns && is_within(map, known);
        struct loaded_code *const code =
            vec_push(&mapped, is_same ? *known : (struct loaded_code){.since_ns = now_ns});
        has_new_code |= !is_same;
        if (is_same)
            known->until_ns = INT64_MAX; /* It has moved to the new list. */
        /* A file that could not be opened may be found now that more is known of it. */
        code->has_tried_opening = code->module != NULL;
        free(code->map.path);
        code->map = *map;
        /* The program comes first. It is opened now, as a build may replace it once it ends. */
        if (map == maps.items)
            open_module(space, code);
        if (map_count(&code->names) > MAX_NAMED_ADDRESSES)
            forget_names(code);
    }
    vec_free(&maps);
    VEC_EACH (code, &space->mapped)
        if (!code->until_ns)
            move_to_unmapped(space, code, now_ns);
    vec_free(&space->mapped);
    space->mapped = mapped;
    return has_new_code;
}

void space_add_mmap(struct address_space *space, const struct mmap_record *record, int64_t time_ns)
{
    const bool is_file = record->inode || strcmp(record->path, "[vdso]") == 0;
    struct code_map map = {record->start,
                           record->start + record->size,
                           record->offset,
                           .device = makedev(record->major, record->minor),
                           .inode = record->inode,
                           .path = is_file ? xstrcopy(record->path) : NULL,
                           .seen_ns = clock_read_ns(CLOCK_REALTIME) - (timebase_now() - time_ns)};
    map.is_deleted = is_file && maps_trim_deleted(map.path);

    /* A known file that is mapped whole again has been reloaded, perhaps with other contents. */
    struct loaded_code *const known = code_at(space, map.start);
    if (known && is_within(&map, known) &&
        (!is_file || known->since_ns >= time_ns ||
         record->size < known->map.end - known->map.start)) {
        known->since_ns = MIN(known->since_ns, time_ns);
        free(map.path);
        return;
    }
    /* Only /proc can tell what is left of a mapping that the new one covers in part. */
    const size_t first = index_at(space, map.start);
    while (first < space->mapped.count && space->mapped.items[first].map.start < map.end) {
        struct loaded_code *const old = &space->mapped.items[first];
        if (old->map.start < map.start || old->map.end > map.end || (old->map.path && !is_file))
            space->maps_read_ns = 0;
        move_to_unmapped(space, old, time_ns);
        vec_remove(&space->mapped, first, 1);
    }
    vec_reserve(&space->mapped, space->mapped.count + 1);
    struct loaded_code *const code = &space->mapped.items[first];
    memmove(code + 1, code, (space->mapped.count++ - first) * sizeof *code);
    *code = (struct loaded_code){map, .since_ns = time_ns};
}

void space_free(struct address_space *space)
{
    VEC_EACH (code, &space->mapped)
        free_code(code);
    VEC_EACH (code, &space->unmapped)
        free_code(code);
    vec_free(&space->mapped);
    vec_free(&space->unmapped);
    map_free(&space->pages);
    map_free(&space->problems);
    generated_free(&space->generated);
}

/* Code may have been mapped before `since_ns`, so newer code is returned if no older code fits. */
static struct loaded_code *code_at_time(const struct address_space *space, uint64_t address,
                                        int64_t time_ns)
{
    struct loaded_code *found = code_at(space, address);
    for (size_t i = space->unmapped.count; i-- > 0 && (!found || found->since_ns > time_ns);) {
        struct loaded_code *const old = &space->unmapped.items[i];
        if (address >= old->map.start && address < old->map.end && time_ns < old->until_ns)
            found = old;
    }
    return found;
}

struct loaded_code *space_find_code(struct address_space *space, uint64_t address, int64_t time_ns)
{
    struct loaded_code *const code = code_at_time(space, address, time_ns);
    if (!code)
        return NULL;
    open_module(space, code);
    /* Screens recognise libc's functions by their location, which must therefore be the module. */
    if (code->module &&
        !module_read_debug(code->module, !location_is_libc(basename(code->map.path)))) {
        module_release(code->module);
        code->module = NULL;
    }
    if (code->module && code->module->problem)
        map_get(&space->problems, code->module->problem, strlen(code->module->problem), 0);
    return code;
}

Dwarf_Frame *loaded_code_cfi(const struct loaded_code *code, uint64_t address)
{
    Dwarf_Frame *cfi;
    return code->module && dwarf_cfi_addrframe(code->module->cfi, address - code->bias, &cfi) == 0
               ? cfi
               : NULL;
}

struct function_symbol *loaded_code_function(const struct loaded_code *code, uint64_t address)
{
    return code->module ? functions_find(&code->module->functions, address - code->bias) : NULL;
}

/* Frees the text, and returns the copy that lasts as long as the cache of names. */
static const char *intern(struct loaded_code *code, char *text)
{
    const char *const copy = map_key(map_get(&code->texts, text, strlen(text), 0));
    free(text);
    return copy;
}

static char *full_name_of(const struct source_line *line)
{
    return line->file[0] == '/' || !line->directory
               ? xprintf("%.1024s", line->file)
               : xprintf("%.1024s/%.1024s", line->directory, line->file);
}

static void look_up_names(struct loaded_code *code, uint64_t address, frame_names *names)
{
    const char *const module = intern(code, xstrcopy(basename(code->map.path)));
    bool is_signal_return = false;
    Dwarf_Frame *const cfi = loaded_code_cfi(code, address);
    if (cfi)
        dwarf_frame_info(cfi, NULL, NULL, &is_signal_return);
    free(cfi);
    if (is_signal_return) {
        vec_push(names, (struct frame_name){module, .function = STACK_SIGNAL});
        return;
    }

    struct function_symbol *const function = loaded_code_function(code, address);
    struct source_line lines[MAX_INLINED];
    for (size_t i = lines_at(&code->module->lines, address - code->bias, lines); i-- > 0;) {
        const struct source_line *const line = &lines[i];
        char *const name =
            line->lambda_file
                ? xprintf("lambda (%.255s:%d)", basename(line->lambda_file), line->lambda_line)
            : line->inlined ? demangle(line->inlined, NAME_SHORT)
            : function      ? xstrcopy(functions_name(&code->module->functions, function))
                            : xprintf(*module == '[' ? "%s" : "[%s]", module);
        struct frame_name frame = {module, .function = intern(code, name)};
        if (line->file && line->line > 0) {
            frame.location = intern(code, xprintf("%.255s:%d", basename(line->file), line->line));
            frame.source = intern(code, full_name_of(line));
        }
        vec_push(names, frame);
    }
}

void space_name_address(struct address_space *space, uint64_t address, int64_t time_ns,
                        frame_names *names)
{
    struct loaded_code *const code = space_find_code(space, address, time_ns);
    if (code && code->module) {
        frame_names *const known = MAP_GET(frame_names, &code->names, address);
        if (!known->count)
            look_up_names(code, address, known);
        vec_append(names, known->items, known->count);
        return;
    }
    if (time_ns > space->perf_map_read_ns) {
        space->perf_map_read_ns = MAX(time_ns, timebase_now());
        generated_read_perf_map(&space->generated, space->pid, space->inner_pid);
    }
    const char *const file = code && code->map.path ? basename(code->map.path) : NULL;
    const char *const name = generated_name(&space->generated, address, time_ns);
    const char *const unnamed = file ? STACK_UNREADABLE_FILE : STACK_GENERATED;
    vec_push(names, (struct frame_name){file ? file : "generated code",
                                        .function = name ? name : unnamed});
}
