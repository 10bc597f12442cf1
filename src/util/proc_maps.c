#include "util/proc_maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

bool maps_trim_deleted(char *path)
{
    static const char mark[] = " (deleted)";
    const size_t length = strlen(path);
    if (length < sizeof mark || strcmp(path + length - strlen(mark), mark) != 0)
        return false;
    path[length - strlen(mark)] = '\0';
    return true;
}

/* A line reads "55d0c000-55d0e000 r-xp 00002000 fe:01 1311    /usr/bin/cat". */
bool maps_next(FILE *file, struct maps_entry *entry)
{
    if (getline(&entry->line, &entry->line_size, file) < 0 || !strchr(entry->line, '\n')) {
        free(entry->line);
        return false;
    }
    char *at = entry->line;
    *strchr(at, '\n') = '\0';
    entry->start = strtoull(at, &at, 16);
    entry->end = strtoull(at + 1, &at, 16);
    entry->is_code = at[3] == 'x';
    entry->offset = strtoull(at + strlen(" r-xp"), &at, 16);
    const unsigned major_number = (unsigned)strtoul(at, &at, 16);
    const unsigned minor_number = (unsigned)strtoul(at + 1, &at, 16);
    entry->device = makedev(major_number, minor_number);
    entry->inode = strtoull(at, &at, 10);
    entry->path = at + strspn(at, " ");
    entry->is_deleted = maps_trim_deleted(entry->path);
    return true;
}
