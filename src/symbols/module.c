#include "symbols/module.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "segment/layout.h"
#include "util/map.h"

#define DEBUG_DIR "/usr/lib/debug"

/* A module holds up to two descriptors, so only a few are kept while nothing uses them. */
enum { MOST_UNUSED = 16, MOST_CHECKSUM_BYTES = 1 << 30 };

/* A file that is written anew gets another key. One rebuilt from memory has no size or time. */
struct module_key {
    uint64_t device, inode;
    int64_t size, changed_s, changed_ns;
};

struct module {
    struct image image, debug;
    char *path;
    pid_t pid; /* of its latest user */
    unsigned users;
    bool has_sought_debug, has_functions, has_lines;
    function_table functions;
    line_index lines;
};

static struct map modules;

static void forget(struct module *module)
{
    functions_free(&module->functions);
    vec_free(&module->lines);
    image_close(&module->debug);
    image_close(&module->image);
    free(module->path);
    map_remove(&modules, module);
}

static struct module *use(struct module *module, const char *path, pid_t pid)
{
    if (!module->path) {
        module->path = xstrcopy(path);
        module->debug.fd = -1;
    }
    if (!module->image.elf) {
        forget(module);
        return NULL;
    }
    module->pid = pid;
    module->users++;
    return module;
}

void module_release(struct module *module)
{
    if (!module || --module->users)
        return;
    size_t unused = 0;
    struct module *oldest = NULL;
    MAP_EACH (struct module, other, &modules)
        if (!other->users && other != module && !unused++)
            oldest = other;
    if (unused >= MOST_UNUSED)
        forget(oldest);
}

static int open_as_seen_by(pid_t pid, const char *path)
{
    char *const inside = pid ? xprintf("/proc/%d/root%s", pid, path) : xstrcopy(path);
    const int fd = image_open_regular(inside);
    free(inside);
    return fd;
}

/* Takes the descriptor. If `inode` is not zero, the file must be that one. */
static struct module *module_in_file(int fd, uint64_t inode, const char *path, pid_t pid)
{
    struct stat status;
    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) != 0 || (inode && status.st_ino != inode)) {
        close(fd);
        return NULL;
    }
    const struct module_key key = {status.st_dev, status.st_ino, status.st_size,
                                   status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    struct module *const module = MAP_GET(struct module, &modules, key);
    if (module->path)
        close(fd);
    else
        image_open(&module->image, fd);
    return use(module, path, pid);
}

struct module *module_at_path(const char *path, pid_t pid)
{
    return module_in_file(open_as_seen_by(pid, path), 0, path, pid);
}

struct module *module_of_map(const struct code_map *map, pid_t pid)
{
    /* Only root may open the last, which is named after the file's first mapping. */
    char *const places[] = {
        xprintf("/proc/%d/root%s", pid, map->path), xstrcopy(map->path),
        xprintf("/proc/%d/exe", pid),
        xprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->first_end)};
    struct module *module = NULL;
    for (size_t i = 0; i < LENGTH(places); i++) {
        if (!module && map->inode)
            module = module_in_file(image_open_regular(places[i]), map->inode, map->path, pid);
        free(places[i]);
    }
    if (module)
        return module;

    /* A deleted file's inode may serve again, so a copy from memory is for one process alone. */
    const struct module_key key = {map->device, map->inode, .changed_s = map->inode ? pid : 0};
    module = MAP_GET(struct module, &modules, key);
    if (!module->path && map->inode)
        image_open_loaded(&module->image, pid, map->start);
    else if (!module->path)
        image_open_vdso(&module->image, map->end - map->start);
    return use(module, map->path, pid);
}

static char *debug_path_of_build(const unsigned char *id, size_t length)
{
    char hex[2 * SEG_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < MIN(length, SEG_BUILD_ID_BYTES); i++)
        snprintf(hex + 2 * i, 3, "%02x", id[i]);
    return xprintf(DEBUG_DIR "/.build-id/%.2s/%s.debug", hex, hex + 2);
}

struct module *module_of_build(const unsigned char *id, size_t length, pid_t pid)
{
    char *const path = debug_path_of_build(id, length);
    struct module *const module = module_at_path(path, pid);
    struct module *const found = module || !pid ? module : module_at_path(path, 0);
    free(path);
    return found;
}

static bool has_checksum(int fd, GElf_Word expected)
{
    static unsigned char buffer[1 << 16];
    uLong sum = 0;
    ssize_t got;
    for (off_t at = 0; (got = pread(fd, buffer, sizeof buffer, at)) > 0; at += got) {
        if (at > MOST_CHECKSUM_BYTES)
            return false;
        sum = crc32(sum, buffer, (uInt)got);
    }
    return sum == expected;
}

/* Looks where GDB does: by build id, and then for the file that .gnu_debuglink names. */
static void seek_debug_file(struct module *module)
{
    const void *id = NULL;
    const ssize_t found_length = dwelf_elf_gnu_build_id(module->image.elf, &id);
    const size_t length = found_length > 0 ? (size_t)found_length : 0;
    GElf_Word checksum = 0;
    const char *const link = dwelf_elf_gnu_debuglink(module->image.elf, &checksum);
    const char *const path = module->path;
    const int dir = (int)(basename(path) - path);

    strings places = {0};
    if (length)
        vec_push(&places, debug_path_of_build(id, length));
    if (link && !strchr(link, '/')) {
        vec_push(&places, xprintf("%.*s%s", dir, path, link));
        vec_push(&places, xprintf("%.*s.debug/%s", dir, path, link));
        vec_push(&places, xprintf(DEBUG_DIR "%.*s%s", dir, path, link));
    }
    struct image *const debug = &module->debug;
    VEC_EACH (place, &places)
        for (int is_inside = module->pid != 0; is_inside >= 0 && !debug->elf; is_inside--)
            if (image_open(debug, open_as_seen_by(is_inside ? module->pid : 0, *place)) &&
                !(length ? image_is_build(debug, id, length) : has_checksum(debug->fd, checksum)))
                image_close(debug);
    strings_free(&places);
}

/* The debug file if only that has the section, and else the module's own. */
static const struct image *image_with(struct module *module, const char *section)
{
    if (image_has_section(&module->image, section))
        return &module->image;
    if (!module->has_sought_debug)
        seek_debug_file(module);
    module->has_sought_debug = true;
    return module->debug.elf && image_has_section(&module->debug, section) ? &module->debug
                                                                           : &module->image;
}

const struct image *module_image(const struct module *module)
{
    return &module->image;
}

const function_table *module_functions(struct module *module)
{
    if (!module->has_functions)
        module->functions = functions_read(image_with(module, ".symtab"));
    module->has_functions = true;
    return &module->functions;
}

const line_index *module_lines(struct module *module)
{
    if (!module->has_lines)
        module->lines = lines_read(image_with(module, ".debug_line"));
    module->has_lines = true;
    return &module->lines;
}
