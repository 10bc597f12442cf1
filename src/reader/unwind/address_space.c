#include "reader/unwind/address_space.h"

#include <sys/sysmacros.h>

#include "model/data/pseudo.h"
#include "reader/system/timebase.h"
#include "segment/ticks.h"
#include "symbols/demangle.h"
#include "util/proc_maps.h"

enum { MAX_PLACES = 1 << 16, MAX_PAST_REGIONS = 128 };

static void forget_places(struct region *region)
{
    MAP_EACH (struct place, place, &region->places) {
        VEC_EACH (function, &place->functions) {
            free(function->where);
            free(function->name);
        }
        vec_free(&place->functions);
    }
    map_free(&region->places);
}

static void free_region(struct region *region)
{
    forget_places(region);
    module_release(region->module);
    free(region->map.path);
}

static void open_module(const struct space *space, struct region *region)
{
    if (region->is_opened || !region->map.path)
        return;
    region->is_opened = true;
    region->module = module_of_map(&region->map, space->pid);
    if (region->module)
        region->bias = image_bias(module_image(region->module), &region->map);
}

/* The index of the first region that ends after an address, or their count. */
static size_t index_at(const struct space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->regions.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (space->regions.items[middle].map.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct region *region_at(const struct space *space, uint64_t address)
{
    const size_t index = index_at(space, address);
    return index < space->regions.count && space->regions.items[index].map.start <= address
               ? &space->regions.items[index]
               : NULL;
}

/* Takes the region. */
static void add_to_past(struct space *space, struct region *region, int64_t time_ns)
{
    if (space->past.count == MAX_PAST_REGIONS) {
        free_region(space->past.items);
        vec_remove(&space->past, 0, 1);
    }
    /* Its file can no longer be rebuilt from the memory at that address. */
    region->map.base = 0;
    vec_push(&space->past, *region)->until_ns = time_ns;
}

/* Whether a map is all or part of a region. */
static bool is_within(const struct code_map *map, const struct region *region)
{
    const struct code_map *const known = &region->map;
    return map->start >= known->start && map->end <= known->end && map->inode == known->inode &&
           !map->path == !known->path &&
           (!map->path || map->start - map->offset == known->start - known->offset);
}

bool space_refresh(struct space *space, int64_t now_ns, int64_t most_age_ns)
{
    if (space->read_ns && now_ns - space->read_ns <= most_age_ns)
        return false;
    space->read_ns = now_ns;
    /* A process that has just ended has no mappings, but its last samples still need them. */
    code_maps maps = maps_read(space->pid);
    if (!maps.count)
        return false;

    bool has_new_code = false;
    region_list regions = {0};
    VEC_EACH (map, &maps) {
        struct region *const known = region_at(space, map->start);
        const bool is_same = known && !known->until_ns && is_within(map, known);
        struct region *const region =
            vec_push(&regions, is_same ? *known : (struct region){.since_ns = now_ns});
        has_new_code |= !is_same;
        if (is_same)
            known->until_ns = INT64_MAX;
        /* A file that could not be opened may be found now that more is known of it. */
        region->is_opened = region->module != NULL;
        free(region->map.path);
        region->map = *map;
        /* The program comes first. It is opened now, as a build may replace it once it ends. */
        if (map == maps.items)
            open_module(space, region);
        if (map_count(&region->places) > MAX_PLACES)
            forget_places(region);
    }
    vec_free(&maps);
    VEC_EACH (region, &space->regions)
        if (!region->until_ns)
            add_to_past(space, region, now_ns);
    vec_free(&space->regions);
    space->regions = regions;
    return has_new_code;
}

void space_take_mmap(struct space *space, const struct mmap_record *record, int64_t time_ns)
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
    struct region *const known = region_at(space, map.start);
    if (known && is_within(&map, known) &&
        (!is_file || known->since_ns >= time_ns ||
         record->size < known->map.end - known->map.start)) {
        known->since_ns = MIN(known->since_ns, time_ns);
        free(map.path);
        return;
    }
    /* Only /proc can tell what is left of a region that the new one covers in part. */
    const size_t first = index_at(space, map.start);
    while (first < space->regions.count && space->regions.items[first].map.start < map.end) {
        struct region *const old = &space->regions.items[first];
        if (old->map.start < map.start || old->map.end > map.end || (old->map.path && !is_file))
            space->read_ns = 0;
        add_to_past(space, old, time_ns);
        vec_remove(&space->regions, first, 1);
    }
    vec_reserve(&space->regions, space->regions.count + 1);
    struct region *const region = &space->regions.items[first];
    memmove(region + 1, region, (space->regions.count++ - first) * sizeof *region);
    *region = (struct region){map, .since_ns = time_ns};
}

void space_free(struct space *space)
{
    VEC_EACH (region, &space->regions)
        free_region(region);
    VEC_EACH (region, &space->past)
        free_region(region);
    vec_free(&space->regions);
    vec_free(&space->past);
    map_free(&space->pages);
    strings_free(&space->problems);
    generated_free(&space->generated);
}

static void add_problem(struct space *space, const char *problem)
{
    VEC_EACH (known, &space->problems)
        if (strcmp(*known, problem) == 0)
            return;
    vec_push(&space->problems, xstrcopy(problem));
}

static void read_module(struct space *space, struct region *region)
{
    region->debug = module_debug(region->module);
    if (!region->debug) {
        module_release(region->module);
        region->module = NULL;
        return;
    }
    if (region->debug->problem)
        add_problem(space, region->debug->problem);
}

/* A region that was found in /proc is older than its time, so it serves if no other fits better. */
static struct region *region_then(const struct space *space, uint64_t address, int64_t time_ns)
{
    struct region *found = region_at(space, address);
    for (size_t i = space->past.count; i-- > 0 && (!found || found->since_ns > time_ns);) {
        struct region *const old = &space->past.items[i];
        if (address >= old->map.start && address < old->map.end && time_ns < old->until_ns)
            found = old;
    }
    return found;
}

struct region *space_region(struct space *space, uint64_t address, int64_t time_ns)
{
    struct region *const region = region_then(space, address, time_ns);
    if (region)
        open_module(space, region);
    if (region && region->module && !region->debug)
        read_module(space, region);
    return region;
}

struct place *region_place(struct region *region, uint64_t address)
{
    return region->module ? MAP_GET(struct place, &region->places, address) : NULL;
}

struct function *region_function(const struct region *region, uint64_t address)
{
    return region->module ? functions_find(module_functions(region->module), address - region->bias)
                          : NULL;
}

void region_describe(const struct region *region, struct place *place, uint64_t address)
{
    if (place->functions.count)
        return;
    const char *const module = basename(region->map.path);
    if (place->is_signal_return) {
        vec_push(&place->functions,
                 (struct function_text){xstrcopy(module), xstrcopy(STACK_SIGNAL)});
        return;
    }
    struct function *const function = region_function(region, address);
    struct source_line lines[MAX_INLINED];
    const size_t count = lines_at(&region->debug->lines, address - region->bias, lines);

    for (const struct source_line *line = lines; line < lines + count; line++) {
        char *const name = line->inlined ? demangle(line->inlined, NAME_SHORT)
                           : function    ? xstrcopy(functions_name(function))
                                         : xprintf(*module == '[' ? "%s" : "[%s]", module);
        char *const where = line->file && line->line > 0
                                ? xprintf("%.255s:%d", line->file, line->line)
                                : xstrcopy(module);
        vec_push(&place->functions, (struct function_text){where, name});
    }
}

const char *space_generated_name(struct space *space, uint64_t address, int64_t time_ns)
{
    if (time_ns > space->perf_map_read_ns) {
        space->perf_map_read_ns = MAX(time_ns, timebase_now());
        generated_read_perf_map(&space->generated, space->pid, space->inner_pid);
    }
    return generated_name(&space->generated, address, time_ns);
}
