#include "symbols/task_names.h"

#include <inttypes.h>
#include <zlib.h>

#include "symbols/module.h"

/* Releases a module that is not the function's. */
static struct elf_module *if_same_build(struct elf_module *module,
                                        const struct seg_function *function)
{
    if (!module ||
        image_is_build(module_image(module), function->build_id, function->build_id_length))
        return module;
    module_release(module);
    return NULL;
}

/* A file that was moved, replaced or deleted is still there for the process that has loaded it. */
static struct elf_module *find_loaded(const struct seg_function *function, const char *path,
                                      pid_t pid)
{
    struct elf_module *module = NULL;
    code_maps maps = code_maps_read(pid);
    for (int is_deleted = 1; is_deleted >= 0; is_deleted--)
        VEC_EACH (map, &maps)
            if (!module && map->path && map->inode && map->is_deleted == is_deleted &&
                (function->build_id_length || strcmp(map->path, path) == 0))
                module = if_same_build(module_of_map(map, pid), function);
    code_maps_free(&maps);
    return module;
}

static struct elf_module *find_module(const struct seg_function *function, const char *path,
                                      pid_t pid)
{
    /* Without a build id, only the process can tell whether the file at `path` is still its own. */
    const bool has_id = function->build_id_length != 0;
    struct elf_module *module = pid && !has_id ? find_loaded(function, path, pid) : NULL;
    if (!module && pid)
        module = if_same_build(module_at_path(path, pid), function);
    if (!module)
        module = if_same_build(module_at_path(path, 0), function);
    if (!module && pid && has_id)
        module = find_loaded(function, path, pid);
    if (!module && has_id)
        module = if_same_build(module_of_build(function->build_id, function->build_id_length, pid),
                               function);
    return module;
}

static char *name_in_module(const struct seg_function *function, const char *path, pid_t pid)
{
    struct elf_module *const module = find_module(function, path, pid);
    const function_table *const table = module ? module_functions(module) : NULL;
    struct function_symbol *const found = table ? functions_find(table, function->address) : NULL;
    char *const name = found ? xstrcopy(functions_name(found))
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
static bool take_name(struct map *owners, const char *name, const char *file,
                      const struct seg_function *function)
{
    const struct name_owner taker = {crc32_z(0, (const Bytef *)file, strlen(file)),
                                     crc32_z(0, function->build_id, function->build_id_length),
                                     true};
    struct name_owner *const owner = map_get(owners, name, strlen(name), sizeof *owner);
    if (!owner->is_set)
        *owner = taker;
    return owner->file == taker.file || (taker.build && owner->build == taker.build);
}

static char *qualified(char *name, const char *module)
{
    char *const longer = xprintf("%s (%s)", name, module);
    free(name);
    return longer;
}

char *symbols_task_name(const struct seg_function *function, const char *module, pid_t pid,
                        struct map *names_taken)
{
    /* This is shared by all processes, since their rows are merged by name. */
    static struct map owners;
    if (!*module)
        return xprintf("0x%" PRIx64, function->address);

    /* Across processes the module's directory is ignored, since each release may have its own. */
    char *name = name_in_module(function, module, pid);
    if (!take_name(&owners, name, basename(module), function))
        name = qualified(name, basename(module));
    return take_name(names_taken, name, module, function) ? name : qualified(name, module);
}
