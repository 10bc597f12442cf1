#include "symbols/code_maps.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

#include "segment/ticks.h"
#include "util/proc_maps.h"
#include "util/units.h"

static bool has_memory(pid_t tid)
{
    char first;
    return readlink(format_short("/proc/%d/exe", tid).text, &first, 1) == 1;
}

pid_t process_live_thread(pid_t pid)
{
    DIR *const dir = has_memory(pid) || errno != ENOENT
                         ? NULL
                         : opendir(format_short("/proc/%d/task", pid).text);
    if (!dir)
        return pid;
    pid_t tid = 0;
    for (const struct dirent *entry; !has_memory(tid) && (entry = readdir(dir));)
        tid = (pid_t)strtol(entry->d_name, NULL, 10);
    closedir(dir);
    return tid ? tid : pid;
}

static bool is_file(const struct maps_entry *entry)
{
    return entry->path[0] == '/' ? strcmp(entry->path, "/anon_hugepage") != 0
                                 : strcmp(entry->path, "[vdso]") == 0;
}

/* Adds the map to the list if it has any code, and clears it. */
static void finish_map(code_maps *maps, struct code_map *map)
{
    if (map->end)
        vec_push(maps, *map);
    else
        free(map->path);
    *map = (struct code_map){0};
}

static void add_code(struct code_map *map, uint64_t start, uint64_t end, uint64_t offset)
{
    if (!map->end) {
        map->start = start;
        map->offset = offset;
    }
    map->end = end;
}

/* A loaded file takes several entries, which become one map. */
static code_maps join_entries(FILE *lines, int64_t now_ns)
{
    code_maps maps = {0};
    struct code_map file = {0}, anonymous = {0};
    uint64_t file_end = 0;
    for (struct maps_entry entry = {0}; maps_next(lines, &entry);) {
        if (!is_file(&entry) && !entry.is_code)
            continue;
        /* Some linkers map the first page of a small file several times in a row. */
        const bool continues = file.path && is_file(&entry) && entry.device == file.device &&
                               entry.inode == file.inode &&
                               (entry.offset || (entry.start == file_end && !file.end));
        /* A loader that wants huge pages replaces a file's code with an anonymous copy of it. */
        if (continues && anonymous.start == file_end)
            add_code(&file, anonymous.start, anonymous.end, anonymous.start - file.base);
        else if (anonymous.end) {
            finish_map(&maps, &file);
            finish_map(&maps, &anonymous);
        }
        anonymous = (struct code_map){0};
        if (!is_file(&entry)) {
            add_code(&anonymous, entry.start, entry.end, 0);
            continue;
        }
        if (!continues || !file.path) {
            finish_map(&maps, &file);
            file = (struct code_map){.base = entry.offset ? 0 : entry.start,
                                     .base_end = entry.offset ? 0 : entry.end,
                                     .device = entry.device,
                                     .inode = entry.inode,
                                     .path = xstrcopy(entry.path),
                                     .is_deleted = entry.is_deleted,
                                     .seen_ns = now_ns};
        }
        file_end = entry.end;
        if (entry.is_code)
            add_code(&file, entry.start, entry.end, entry.offset);
    }
    finish_map(&maps, &file);
    finish_map(&maps, &anonymous);
    return maps;
}

code_maps code_maps_read(pid_t pid)
{
    const struct short_text path = format_short("/proc/%d/maps", process_live_thread(pid));
    FILE *const lines = fopen(path.text, "re");
    if (!lines)
        return (code_maps){0};
    const code_maps maps = join_entries(lines, clock_read_ns(CLOCK_REALTIME));
    fclose(lines);
    return maps;
}

void code_maps_free(code_maps *maps)
{
    VEC_EACH (map, maps)
        free(map->path);
    vec_free(maps);
}

size_t process_memory_read(pid_t pid, uint64_t address, void *into, size_t size)
{
    const struct iovec here = {into, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_readv(pid, &here, 1, &there, 1, 0);
    if (copied < 0 && errno == ESRCH)
        copied = process_vm_readv(process_live_thread(pid), &here, 1, &there, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}
