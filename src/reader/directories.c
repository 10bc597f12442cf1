#include "reader/directories.h"

#include <sys/stat.h>

#include "segment/ticks.h"
#include "util/alloc.h"

bool directories_add(struct map *directories, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;

    const uint64_t key[] = {status.st_dev, status.st_ino};
    struct directory *directory = map_find(directories, key, sizeof key);
    if (!directory) {
        DIR *const listing = opendir(path);
        if (!listing)
            return false;
        directory = map_get(directories, key, sizeof key, sizeof *directory);
        *directory = (struct directory){.listing = listing, .path = xstrcopy(path)};
    }
    directory->is_used = true;
    return true;
}

void directories_prune(struct map *directories)
{
    for (struct directory *each = map_first(directories), *next; each; each = next) {
        next = map_next(each);
        if (each->is_used) {
            each->is_used = false;
            continue;
        }
        closedir(each->listing);
        free(each->path);
        map_remove(directories, each);
    }
}

void directories_free(struct map *directories)
{
    MAP_EACH (struct directory, directory, directories)
        directory->is_used = false;
    directories_prune(directories);
    map_free(directories);
}

bool directory_may_have_changed(struct directory *directory)
{
    struct stat status;
    if (fstat(dirfd(directory->listing), &status) != 0)
        return false;

    /* File times are coarse, so a second change can hide behind the time of the first. */
    const int64_t modified_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    const bool was_changing = directory->was_changing;
    directory->was_changing = modified_ns != directory->modified_ns;
    directory->modified_ns = modified_ns;
    return was_changing || directory->was_changing;
}
