#include "symbols/task_names.h"

#include <inttypes.h>
#include <zlib.h>

#include "symbols/module.h"

/* A file that was moved, replaced or deleted is still there for the process that has loaded it. */
static struct elf_module *find_loaded(const struct seg_function *function, const char *path,
                                      pid_t pid)
{
    struct elf_module *found = NULL;
    code_maps maps = code_maps_read(pid);
    for (int is_deleted = 1; is_deleted >= 0; is_deleted--)
        VEC_EACH (map, &maps) {
            if (found || !map->path || !map->inode || map->is_deleted != is_deleted ||
                (!function->build_id_length && strcmp(map->path, path) != 0))
                continue;
            struct elf_module *const module = module_of_map(map, pid);
            if (module &&
                image_has_build_id(&module->image, function->build_id, function->build_id_length))
                found = module;
            else
                module_release(module);
        }
    code_maps_free(&maps);
    return found;
}

static struct elf_module *find_module(const struct seg_function *function, const char *path,
                                      pid_t pid)
{
    /* Without a build id, only the process can tell whether the file at `path` is still its own. */
    const size_t id_length = function->build_id_length;
    struct elf_module *module = id_length ? NULL : find_loaded(function, path, pid);
    if (!module)
        module = module_with_build_id(path, function->build_id, id_length, pid);
    if (!module && id_length)
        module = find_loaded(function, path, pid);
    return module || !id_length ? module
                                : module_with_build_id(NULL, function->build_id, id_length, pid);
}

static char *name_in_module(const struct seg_function *function, const char *path, pid_t pid)
{
    struct elf_module *const module = find_module(function, path, pid);
    const function_table *const table = module ? module_functions(module) : NULL;
    struct function_symbol *const found = table ? functions_find(table, function->address) : NULL;
    char *const name = found ? xstrcopy(functions_name(table, found))
                             : xprintf("%s+0x%" PRIx64, basename(path), function->address);
    module_release(module);
    return name;
}

/* The module that a name was first given to, as checksums of its file's name and its build id. */
struct name_owner {
    uLong file, build;
    bool is_set;
};

/* Returns whether the name is free or this module's. A rebuilt or copied module is the same. */
static bool claim_name(struct map *owners, const char *name, const char *file,
                       const struct seg_function *function)
{
    const struct name_owner claimant = {crc32_z(0, (const Bytef *)file, strlen(file)),
                                        crc32_z(0, function->build_id, function->build_id_length),
                                        true};
    struct name_owner *const owner = map_get(owners, name, strlen(name), sizeof *owner);
    if (!owner->is_set)
        *owner = claimant;
    return owner->file == claimant.file || (claimant.build && owner->build == claimant.build);
}

char *symbols_task_name(const struct seg_function *function, const char *module, pid_t pid,
                        struct map *names_taken)
{
    /* This is shared by all processes, since their rows are merged by name. */
    static struct map owners;
    if (!*module)
        return xprintf("0x%" PRIx64, function->address);

    /* Across processes the directory is ignored: each version of a program may have its own. */
    char *name = name_in_module(function, module, pid);
    if (!claim_name(&owners, name, basename(module), function))
        xappendf(&name, " (%s)", basename(module));
    if (!claim_name(names_taken, name, module, function))
        xappendf(&name, " (%s)", module);
    return name;
}
