#include "reader/sampler/space.h"

#include "symbols/demangle.h"
#include "util/units.h"

enum { MOST_PLACES = 1 << 16, PERF_MAP_AGE_NS = 20 * NS_PER_MS };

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

static void free_regions(struct space *space)
{
    VEC_EACH (region, &space->regions) {
        forget_places(region);
        module_release(region->module);
        free(region->map.path);
    }
    vec_free(&space->regions);
}

static void open_module(struct region *region)
{
    if (!region->is_opened && region->map.path)
        region->module = module_of_map(&region->map, region->pid);
    region->is_opened = true;
}

static struct region *region_at(const struct space *space, uint64_t address)
{
    struct region *found = space->regions.items;
    for (size_t left = space->regions.count; left > 1; left -= left / 2)
        found += found[left / 2].map.code_start <= address ? left / 2 : 0;
    return found && address >= found->map.code_start && address < found->map.code_end ? found
                                                                                      : NULL;
}

/* libdwfl calls this when it first needs a module. The space is the module's user data. */
static int give_elf(Dwfl_Module *module, void **space, const char *name, Dwarf_Addr base,
                    char **file, Elf **elf)
{
    (void)module, (void)name, (void)file;
    VEC_EACH (region, &((struct space *)*space)->regions) {
        if (region->map.start != base)
            continue;
        open_module(region);
        *elf = region->module ? image_share(module_image(region->module)) : NULL;
    }
    return -1;
}

static void report_modules(struct space *space)
{
    static const Dwfl_Callbacks callbacks = {give_elf, image_find_no_debug_file, NULL, NULL};
    dwfl_end(space->dwfl);
    space->dwfl = dwfl_begin(&callbacks);
    space->is_attached = false;
    VEC_EACH (region, &space->regions) {
        const struct code_map *const map = &region->map;
        Dwfl_Module *const module =
            map->path ? dwfl_report_module(space->dwfl, "", map->start, map->code_end) : NULL;
        void **user;
        if (module && dwfl_module_info(module, &user, NULL, NULL, NULL, NULL, NULL, NULL))
            *user = space;
        region->is_in_dwfl = false;
    }
    dwfl_report_end(space->dwfl, NULL, NULL);
}

static struct region *same_region(const struct space *space, const struct code_map *map)
{
    struct region *const known = region_at(space, map->code_start);
    return known && known->map.start == map->start && known->map.code_end == map->code_end &&
                   known->map.device == map->device && known->map.inode == map->inode &&
                   !known->map.path == !map->path
               ? known
               : NULL;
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

    bool has_new_code = false, modules_differ = false;
    __typeof__(space->regions) regions = {0};
    VEC_EACH (map, &maps) {
        struct region *const known = same_region(space, map);
        struct region *const region =
            vec_push(&regions, known ? *known : (struct region){*map, .pid = space->pid});
        has_new_code |= !known;
        modules_differ |= !known && map->path;
        if (known) {
            free(map->path);
            *known = (struct region){.map = region->map};
            known->map.path = NULL;
        }
        if (map_count(&region->places) > MOST_PLACES)
            forget_places(region);
    }
    vec_free(&maps);
    VEC_EACH (gone, &space->regions)
        modules_differ |= gone->map.path != NULL;

    free_regions(space);
    space->regions = regions;
    if (modules_differ)
        report_modules(space);
    return has_new_code || modules_differ;
}

void space_take_mmap(struct space *space, const struct mmap_record *record, int64_t time_ns)
{
    (void)record;
    space_refresh(space, MAX(time_ns, space->read_ns), 0);
}

void space_free(struct space *space)
{
    dwfl_end(space->dwfl);
    free_regions(space);
    generated_free(&space->generated);
}

struct region *space_region(struct space *space, uint64_t address)
{
    struct region *const region = region_at(space, address);
    if (!region || region->is_in_dwfl || !region->map.path)
        return region;

    Dwfl_Module *const module = dwfl_addrmodule(space->dwfl, address);
    Dwarf_Addr unused;
    region->cfi = module && dwfl_module_getelf(module, &region->bias)
                      ? dwfl_module_eh_cfi(module, &unused)
                      : NULL;
    region->is_in_dwfl = true;
    return region;
}

struct place *region_place(struct region *region, uint64_t address)
{
    struct place *place = MAP_FIND(struct place, &region->places, address);
    if (place || !region->module)
        return place;

    place = MAP_GET(struct place, &region->places, address);
    Dwarf_Frame *rules;
    if (dwarf_cfi_addrframe(region->cfi, address - region->bias, &rules) != 0)
        return place;
    /* The function in which a thread starts says that it has no return address. */
    Dwarf_Op room[3], *operations;
    size_t count;
    const int return_register = dwarf_frame_info(rules, NULL, NULL, &place->is_signal_return);
    place->has_cfi = true;
    place->is_outermost =
        dwarf_frame_register(rules, return_register, room, &operations, &count) == 0 && !count &&
        operations == room;
    free(rules);
    return place;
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
    struct function *const function = region_function(region, address);
    struct source_line lines[MOST_INLINED];
    const size_t count = lines_at(module_lines(region->module), address - region->bias, lines);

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
    const char *const name = generated_name(&space->generated, address, time_ns);
    if (time_ns - space->perf_map_read_ns <= (name ? PERF_MAP_AGE_NS : 0))
        return name;
    space->perf_map_read_ns = time_ns;
    generated_read_perf_map(&space->generated, space->pid, space->inner_pid);
    return generated_name(&space->generated, address, time_ns);
}
