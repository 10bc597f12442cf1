#include "util/proc_maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool maps_trim_deleted(char *path)
{
    static const char mark[] = " (deleted)";
    const size_t length = strlen(path);
    if (length < sizeof mark || strcmp(path + length - strlen(mark), mark) != 0)
        return false;
    path[length - strlen(mark)] = '\0';
    return true;
}

static char *next_line(struct maps_reader *reader)
{
    for (bool is_too_long = false;;) {
        char *const line = reader->buffer + reader->start;
        const size_t left = reader->end - reader->start;
        char *const newline = memchr(line, '\n', left);
        if (newline) {
            *newline = '\0';
            reader->start += (size_t)(newline - line) + 1;
            if (!is_too_long)
                return line;
            is_too_long = false;
            continue;
        }
        is_too_long |= left == reader->size;
        reader->start = 0;
        reader->end = is_too_long ? 0 : left;
        memmove(reader->buffer, line, reader->end);
        const ssize_t got =
            read(reader->fd, reader->buffer + reader->end, reader->size - reader->end);
        if (got <= 0)
            return NULL;
        reader->end += (size_t)got;
    }
}

/* A line reads "55d0c000-55d0e000 r-xp 00002000 fe:01 1311    /usr/bin/cat". */
bool maps_next(struct maps_reader *reader, struct maps_entry *entry)
{
    char *at = next_line(reader);
    if (!at)
        return false;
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
