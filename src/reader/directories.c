#include "reader/directories.h"

#include <limits.h>
#include <sys/stat.h>

#include "segment/files.h"
#include "segment/retention.h"
#include "segment/ticks.h"
#include "util/alloc.h"

/* A sweep opens every file, so it is rare. The watcher also asks for one when it is done with the
 * segment of an ended process. */
enum { POLLS_BETWEEN_SWEEPS = 60 };

bool directories_add(struct map *directories, const char *path, enum retention retention)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;

    const struct directory_key key = {status.st_dev, status.st_ino};
    struct directory *directory = MAP_FIND(struct directory, directories, key);
    if (!directory) {
        DIR *const listing = opendir(path);
        if (!listing)
            return false;
        directory = MAP_GET(struct directory, directories, key);
        *directory =
            (struct directory){.listing = listing, .path = xstrcopy(path), .retention = retention};
        if (retention)
            retention_begin(dirfd(listing), retention == RETAIN_ALL);
    }
    directory->is_used = true;
    return true;
}

void directories_prune(struct map *directories)
{
    for (struct directory *directory = map_first(directories), *next; directory; directory = next) {
        next = map_next(directory);
        if (!directory->is_used && directory->retention) {
            retention_end(dirfd(directory->listing));
            directory->polls_until_sweep = 0;
        }
        if (!directory->polls_until_sweep) {
            seg_sweep(dirfd(directory->listing),
                      &(struct seg_sweep){.keep_files = SEG_LEFTOVER_FILES, .max_files = UINT_MAX});
            directory->polls_until_sweep = POLLS_BETWEEN_SWEEPS;
        }
        directory->polls_until_sweep--;
        if (directory->is_used) {
            directory->is_used = false;
            continue;
        }
        closedir(directory->listing);
        free(directory->path);
        map_remove(directories, directory);
    }
}

void directories_free(struct map *directories)
{
    MAP_EACH (struct directory, directory, directories)
        directory->is_used = false;
    directories_prune(directories);
    map_free(directories);
}

static int64_t read_modified_ns(const struct directory *directory)
{
    struct stat status = {0};
    fstat(dirfd(directory->listing), &status);
    return status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
}

bool directory_may_have_changed(struct directory *directory)
{
    /* File times are coarse, so a second change can hide behind the time of the first. */
    const int64_t modified_ns = read_modified_ns(directory);
    const bool was_changing = directory->was_changing;
    directory->was_changing = modified_ns != directory->modified_ns;
    directory->modified_ns = modified_ns;
    return was_changing || directory->was_changing;
}

bool directory_ran_out_of_room(struct directory *directory)
{
    const int64_t before_ns = directory->modified_at_poll_ns;
    directory->modified_at_poll_ns = read_modified_ns(directory);
    return directory->retention && before_ns && before_ns != directory->modified_at_poll_ns &&
           !retention_has_room(dirfd(directory->listing), true);
}
