#include "symbols/maps.h"

#include <stdio.h>
#include <sys/uio.h>

#include "util/units.h"

#define DELETED " (deleted)"

/* "55d0c-55d0e r-xp 00002000 fe:01 1311 /usr/bin/cat". The path is borrowed from the line. */
static struct code_map parse_line(char *line, bool *is_code, uint64_t *offset)
{
    struct code_map map = {.start = strtoull(line, &line, 16)};
    map.end = map.first_end = strtoull(line + 1, &line, 16);
    *is_code = line[3] == 'x';
    *offset = strtoull(line + strlen(" r-xp"), &line, 16);
    map.device = strtoull(line, &line, 16) << 32;
    map.device |= strtoull(line + 1, &line, 16);
    map.inode = strtoull(line, &line, 10);

    line += strspn(line, " ");
    const size_t length = strcspn(line, "\n"), mark = strlen(DELETED);
    map.is_deleted = length > mark && strncmp(line + length - mark, DELETED, mark) == 0;
    line[map.is_deleted ? length - mark : length] = '\0';
    map.path = line[0] == '/' || strcmp(line, "[vdso]") == 0 ? line : NULL;
    return map;
}

static void keep_if_code(code_maps *maps, struct code_map *map)
{
    if (map->code_end)
        vec_push(maps, *map);
    else
        free(map->path);
}

code_maps maps_read(pid_t pid)
{
    code_maps maps = {0};
    FILE *const file = fopen(format_word("/proc/%d/maps", pid).text, "re");
    if (!file)
        return maps;

    struct code_map whole = {0};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0 && strchr(line, '\n');) {
        bool is_code;
        uint64_t offset;
        const struct code_map part = parse_line(line, &is_code, &offset);
        if (!part.path && !is_code)
            continue;
        /* Some linkers map the first page of a small file several times in a row. */
        const bool continues = part.path && whole.path && part.device == whole.device &&
                               part.inode == whole.inode &&
                               (offset || (part.start == whole.end && !whole.code_end));
        if (!continues) {
            keep_if_code(&maps, &whole);
            whole = part;
            whole.path = xstrcopy(part.path);
        }
        whole.end = part.end;
        if (is_code) {
            whole.code_start = whole.code_end ? whole.code_start : part.start;
            whole.code_end = part.end;
        }
    }
    keep_if_code(&maps, &whole);
    free(line);
    fclose(file);
    return maps;
}

void maps_free(code_maps *maps)
{
    VEC_EACH (map, maps)
        free(map->path);
    vec_free(maps);
}

size_t maps_copy(pid_t pid, uint64_t address, void *into, size_t size)
{
    const struct iovec here = {into, size}, there = {(void *)(uintptr_t)address, size};
    const ssize_t copied = process_vm_readv(pid, &here, 1, &there, 1, 0);
    return copied > 0 ? (size_t)copied : 0;
}
