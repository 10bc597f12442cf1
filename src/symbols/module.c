#include "symbols/module.h"

#include <dirent.h>
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

#include "segment/layout.h"
#include "segment/ticks.h"
#include "util/map.h"
#include "util/units.h"

#define DEBUG_DIR "/usr/lib/debug"

/* A module holds up to four descriptors, so only a few are kept while nothing uses them. */
enum { MAX_UNUSED = 16, MAX_CHECKSUM_BYTES = 1 << 30 };

/*
 * A file that is written anew gets another key. An image rebuilt from memory has no size, and has
 * its process's PID in place of a time.
 */
struct module_key {
    uint64_t device, inode;
    int64_t size, changed_s, changed_ns;
};

static struct map modules;

static void free_module(struct elf_module *module)
{
    functions_free(&module->functions);
    vec_free(&module->lines);
    free(module->problem);
    dwarf_cfi_end(module->cfi);
    dwarf_end(module->dwarf);
    dwarf_end(module->shared_dwarf);
    image_close(&module->shared);
    image_close(&module->debugdata);
    image_close(&module->separate);
    image_close(&module->image);
    free(module->path);
    map_remove(&modules, module);
}

static struct elf_module *acquire(struct elf_module *module, const char *path, pid_t pid)
{
    if (!module->path) {
        module->path = xstrcopy(path);
        module->separate.fd = module->debugdata.fd = module->shared.fd = -1;
    }
    if (!module->image.module) {
        free_module(module);
        return NULL;
    }
    module->pid = pid;
    module->users++;
    return module;
}

void module_release(struct elf_module *module)
{
    if (!module || --module->users)
        return;
    size_t unused = 0;
    struct elf_module *oldest = NULL;
    MAP_EACH (struct elf_module, other, &modules)
        if (!other->users && other != module && !unused++)
            oldest = other;
    if (unused >= MAX_UNUSED)
        free_module(oldest);
}

/* Takes over `fd`, and closes it if the module is already open. Returns null if `fd` is -1. */
static struct elf_module *module_in_file(int fd, const char *path, pid_t pid)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    const struct module_key key = {status.st_dev, status.st_ino, status.st_size,
                                   status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    struct elf_module *const module = MAP_GET(struct elf_module, &modules, key);
    if (module->path)
        close(fd);
    else
        image_open(&module->image, fd);
    return acquire(module, path, pid);
}

/* A file that has no name, such as a memfd, may still be open in the process. */
static void add_descriptors(strings *paths, const struct code_map *map, pid_t tid)
{
    DIR *const dir = opendir(format_short("/proc/%d/fd", tid).text);
    struct stat status;
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (fstatat(dirfd(dir), entry->d_name, &status, 0) == 0 && status.st_ino == map->inode &&
            status.st_dev == map->device)
            vec_push(paths, xprintf("/proc/%d/fd/%s", tid, entry->d_name));
    if (dir)
        closedir(dir);
}

/* Devices are not compared, since overlayfs and btrfs give one to stat and another to the maps. */
static int open_mapped_file(const struct code_map *map, pid_t pid, struct stat *status)
{
    const pid_t tid = process_live_thread(pid);
    strings paths = {0};
    vec_push(&paths, xprintf("/proc/%d/root%s", tid, map->path));
    vec_push(&paths, xstrcopy(map->path));
    vec_push(&paths, xprintf("/proc/%d/exe", tid));
    /* Only root may open this one. */
    vec_push(&paths,
             xprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                     map->base ? map->base : map->start, map->base ? map->base_end : map->end));
    if (map->is_deleted)
        add_descriptors(&paths, map, tid);

    int fd = -1;
    for (size_t i = 0; i < paths.count && fd < 0; i++) {
        fd = image_open_regular(paths.items[i]);
        if (fd >= 0 && (fstat(fd, status) != 0 || status->st_ino != map->inode)) {
            close(fd);
            fd = -1;
        }
    }
    strings_free(&paths);
    return fd;
}

/*
 * Since it was mapped, a file may have been rewritten, or its inode given to another. Deleting a
 * file sets its ctime too. A time in the future is from another machine's clock, and says nothing.
 */
static bool has_changed_since(const struct stat *status, int64_t time_ns)
{
    const struct timespec time = status->st_nlink ? status->st_ctim : status->st_mtim;
    const double changed_ns = (double)time.tv_sec * NS_PER_SECOND + (double)time.tv_nsec;
    return changed_ns > (double)time_ns && changed_ns <= (double)clock_read_ns(CLOCK_REALTIME);
}

struct elf_module *module_of_map(const struct code_map *map, pid_t pid)
{
    struct stat status;
    const int fd = map->inode ? open_mapped_file(map, pid, &status) : -1;
    if (fd >= 0 && has_changed_since(&status, map->seen_ns)) {
        close(fd);
        return NULL;
    }
    struct elf_module *module = module_in_file(fd, map->path, pid);
    if (module)
        return module;

    /* A deleted file's inode may be reused, so a copy from memory is for one process alone. */
    const struct module_key key = {map->device, map->inode, .changed_s = map->inode ? pid : 0};
    module = MAP_GET(struct elf_module, &modules, key);
    /* Only the vDSO has no inode. We read our own copy of it, which needs no permission. */
    if (!module->path && map->inode)
        image_open_loaded(&module->image, pid, map->base);
    else if (!module->path)
        image_open_bytes(&module->image, (const void *)getauxval(AT_SYSINFO_EHDR),
                         map->end - map->start);
    return acquire(module, map->path, pid);
}

static char *debug_path_of_build(const unsigned char *id, size_t length)
{
    char hex[2 * SEG_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < MIN(length, SEG_BUILD_ID_BYTES); i++)
        snprintf(hex + 2 * i, 3, "%02x", id[i]);
    return xprintf(DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
}

struct elf_module *module_with_build_id(const char *path, const unsigned char *id, size_t length,
                                        pid_t pid)
{
    char *const file = path ? xstrcopy(path) : debug_path_of_build(id, length);
    struct elf_module *const module = module_in_file(image_open_as_seen_by(pid, file), file, pid);
    free(file);
    if (module && image_has_build_id(&module->image, id, length))
        return module;
    module_release(module);
    return pid ? module_with_build_id(path, id, length, 0) : NULL;
}

static bool has_checksum(int fd, GElf_Word expected)
{
    static unsigned char buffer[1 << 16];
    uLong sum = 0;
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, buffer, sizeof buffer, at)) > 0; at += got) {
        if (at > MAX_CHECKSUM_BYTES)
            return false;
        sum = crc32(sum, buffer, (uInt)got);
    }
    return sum == expected;
}

/*
 * Opens the first file with this build id, or with this checksum if there is no id. Each path is
 * tried in the process's file system, and then in ours. Frees the paths.
 */
static void open_first_match(struct image *image, strings *paths, pid_t pid, const void *id,
                             size_t id_length, GElf_Word checksum)
{
    VEC_EACH (candidate, paths)
        for (int is_inside = pid != 0; is_inside >= 0 && !image->elf; is_inside--)
            if (image_open(image, image_open_as_seen_by(is_inside ? pid : 0, *candidate)) &&
                !(id_length ? image_has_build_id(image, id, id_length)
                            : has_checksum(image->fd, checksum)))
                image_close(image);
    strings_free(paths);
}

/* Looks where GDB does: by build id, and then for the file that .gnu_debuglink names. */
static const struct image *separate_file(struct elf_module *module)
{
    if (module->has_tried_separate)
        return &module->separate;
    module->has_tried_separate = true;

    const void *id = NULL;
    const ssize_t found_length = dwelf_elf_gnu_build_id(module->image.elf, &id);
    const size_t length = found_length > 0 ? (size_t)found_length : 0;
    GElf_Word checksum = 0;
    const char *const link = dwelf_elf_gnu_debuglink(module->image.elf, &checksum);
    const char *const path = module->path;
    const int dir = (int)(basename(path) - path);

    strings paths = {0};
    if (length)
        vec_push(&paths, debug_path_of_build(id, length));
    if (link && !strchr(link, '/')) {
        vec_push(&paths, xprintf("%.*s%s", dir, path, link));
        vec_push(&paths, xprintf("%.*s.debug/%s", dir, path, link));
        vec_push(&paths, xprintf(DEBUG_DIR "%.*s%s", dir, path, link));
    }
    open_first_match(&module->separate, &paths, module->pid, id, length, checksum);
    return &module->separate;
}

const function_table *module_functions(struct elf_module *module)
{
    if (module->has_read_functions)
        return &module->functions;
    module->has_read_functions = true;

    const struct image *image = &module->image;
    if (!image->has_symtab && separate_file(module)->has_symtab)
        image = &module->separate;
    /* The symbols in .gnu_debugdata leave out the exported ones, which the file itself has. */
    const bool has_more = !image->has_symtab && image_open_debugdata(&module->debugdata, image);
    if (!image->has_symtab && image->debugdata && !has_more)
        module->problem = xprintf("Functions of %s have no names, because its .gnu_debugdata "
                                  "could not be read. Install its debug file.",
                                  module->path);
    module->functions = functions_read(image, has_more ? &module->debugdata : NULL);
    module->was_rewritten = image_was_rewritten(image);
    if (module->was_rewritten)
        functions_free(&module->functions);
    return &module->functions;
}

/* dwz moves DWARF that several files share to another, and links to it by path and build id. */
static void open_shared_dwarf(struct elf_module *module, const struct image *image)
{
    const Elf_Data *const link = elf_rawdata(image->altlink, NULL);
    const char *const name = link ? link->d_buf : NULL;
    const size_t name_size = name ? strnlen(name, link->d_size) + 1 : 0;
    if (!name || name_size >= link->d_size)
        return;
    const unsigned char *const id = (const unsigned char *)name + name_size;
    const size_t id_length = link->d_size - name_size;

    strings paths = {0};
    vec_push(&paths, debug_path_of_build(id, id_length));
    char *const own = realpath(format_short("/proc/self/fd/%d", image->fd).text, NULL);
    const char *const beside = own ? own : module->path;
    vec_push(&paths,
             xprintf("%.*s%s", *name == '/' ? 0 : (int)(basename(beside) - beside), beside, name));
    free(own);
    open_first_match(&module->shared, &paths, module->pid, id, id_length, 0);

    if (module->shared.elf && !module->shared.has_unreadable_dwarf)
        module->shared_dwarf = dwarf_begin_elf(module->shared.elf, DWARF_C_READ, NULL);
    if (module->shared_dwarf)
        dwarf_setalt(module->dwarf, module->shared_dwarf);
    else if (!module->problem)
        module->problem =
            xprintf("Stacks lack the inlined functions of %s, because its debug information is "
                    "partly in %.255s, which could not be read. Install that file.",
                    module->path, name);
}

static void read_dwarf(struct elf_module *module, const struct image *image)
{
    const char *split_file = NULL;
    module->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (module->dwarf && image->altlink)
        open_shared_dwarf(module, image);
    module->lines = lines_read(module->dwarf, &split_file);
    if (module->problem)
        return;
    /* libdw can read a .dwo file only by opening it itself, whatever it is, and mapping it. */
    if (split_file)
        module->problem =
            xprintf("Stacks lack the inlined functions of %s, because itt-top does not read split "
                    "debug information such as %.255s. Build without -gsplit-dwarf.",
                    module->path, split_file);
    else if (image->has_unreadable_dwarf || !module->dwarf)
        module->problem =
            xprintf("Stacks lack lines and inlined functions of %s, because its debug information "
                    "is over 512 MiB, or in a form that could not be read, such as zstd's. Build "
                    "with -g1, or compress with zlib.",
                    module->path);
}

bool module_read_debug(struct elf_module *module, bool wants_lines)
{
    if (!module->has_read_debug) {
        module->has_read_debug = true;
        module_functions(module);
        module->cfi = dwarf_getcfi_elf(module->image.elf);
        const struct image *const image =
            module->image.has_dwarf ? &module->image : separate_file(module);
        if (wants_lines && image->has_dwarf)
            read_dwarf(module, image);
        module->was_rewritten |= image_was_rewritten(&module->image) || image_was_rewritten(image);
    }
    return !module->was_rewritten;
}
