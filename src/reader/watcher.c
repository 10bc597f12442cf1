#include "reader/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "reader/directories.h"
#include "reader/system/timebase.h"
#include "segment/files.h"
#include "segment/retention.h"

enum { MIN_SPAN_BUDGET = 256 };

/* The same file can be reached through several directories. */
struct segment_file_key {
    char name[SEG_NAME_BYTES];
    uint64_t device, inode;
};

struct segment_file {
    struct directory *directory; /* valid while `segment` is, or if the last scan found it */
    struct directory_key directory_key;
    struct segment *segment;         /* null once there is nothing more to read */
    struct sampled_process *sampled; /* while the segment is watched */
    struct process_origin origin;    /* of the segment, once it is watched */
    uid_t owner;
    int error; /* why it could not be opened; it is tried at each poll */
    bool is_watched, was_read;
    bool has_released_retention;         /* we no longer make its process keep the file for us */
    bool is_ours_to_remove;              /* its process has ended, and we launched it */
    unsigned long first_scan, last_scan; /* the numbers of the scans that found it */
    unsigned long children_after_scan;   /* only children found after this scan count as made */
    struct counted_failures counted;
};

static const char *name_of(const struct segment_file *file)
{
    return ((const struct segment_file_key *)map_key(file))->name;
}

static bool has_targets(const struct watcher *watcher)
{
    return watcher->watch.launcher || watcher->watch.pids.count;
}

void watcher_open(struct watcher *watcher, const struct watch_options *watch)
{
    *watcher = (struct watcher){.watch = *watch, .sampler = sampler_create(watch->catalog)};
    watcher->opened_boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    VEC_EACH (pid, &watch->pids)
        MAP_GET(struct tree_member, &watcher->tree.members, *pid);
    if (watch->launcher)
        MAP_GET(struct tree_member, &watcher->tree.members, (pid_t){getpid()});
}

/* A launcher first polls before it starts its command, so what that poll finds is not its own. */
static bool may_be_wanted(const struct watcher *watcher, const struct segment_file *file)
{
    return !watcher->watch.launcher || file->first_scan > 1;
}

/* Whether a file that we cannot read belongs to a process that the user asked for. */
static bool belongs_to_target(const struct watcher *watcher, const struct segment_file *file,
                              const struct stat *status)
{
    const struct watch_options *const watch = &watcher->watch;
    if (!has_targets(watcher))
        return true;
    if (!may_be_wanted(watcher, file))
        return false;
    if (watch->launcher &&
        launcher_file_is_named_in(watch->launcher, dirfd(file->directory->listing), name_of(file)))
        return true;
    const pid_t pid = procfs_lock_holder(status);
    if (pid)
        return process_tree_includes(&watcher->tree, pid);

    /* The file's process has ended. It may be one that -p names, if one of those has ended too. */
    VEC_EACH (named, &watch->pids)
        if (!file->error && kill(*named, 0) != 0 && errno == ESRCH)
            return true;
    return false;
}

static void open_segment(struct watcher *watcher, struct segment_file *file,
                         const struct stat *status)
{
    const struct directory *const directory = file->directory;
    const bool was_forbidden = file->error == EACCES;
    char *reason;
    file->segment =
        segment_open(dirfd(directory->listing), name_of(file), watcher->watch.catalog, &reason);
    const int error = file->segment ? 0 : errno;
    file->error = error == ENOENT ? 0 : error;
    /* A forbidden file that nobody asked for is no problem, and is not tried again. */
    if (error == EACCES && !was_forbidden && !belongs_to_target(watcher, file, status))
        file->error = 0;
    if (!file->segment && !error && belongs_to_target(watcher, file, status)) {
        losses_add_unreadable(&watcher->losses, file->directory->path, name_of(file), reason);
        watcher->has_missed_target |= watcher->watch.launcher != NULL;
    }
    free(reason);

    /* Once we have opened the file, or never will, it need not be retained for us. */
    file->has_released_retention =
        (!file->error || error == EACCES) &&
        directory->retention >= (file->owner == geteuid() ? RETAIN_OWN : RETAIN_ALL);
    if (file->has_released_retention)
        retention_set(dirfd(directory->listing), name_of(file), file->owner, false);
}

static void close_segment(struct segment_file *file)
{
    if (!file->segment)
        return;
    if (file->sampled)
        sampler_remove(file->sampled);
    file->sampled = NULL;
    segment_close(file->segment);
    file->segment = NULL;
    if (file->has_released_retention)
        file->directory->polls_until_sweep = 0;
}

static void scan(struct watcher *watcher, struct directory *directory)
{
    if (directory->last_scan == watcher->scans)
        return;
    directory->last_scan = watcher->scans;
    rewinddir(directory->listing);
    for (const struct dirent *entry; (entry = readdir(directory->listing));) {
        struct stat status;
        if (seg_file_type(entry->d_name) != SEG_FILE_SEGMENT ||
            fstatat(dirfd(directory->listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;

        struct segment_file_key key = {.device = status.st_dev, .inode = status.st_ino};
        memcpy(key.name, entry->d_name, strlen(entry->d_name));
        struct segment_file *const file = MAP_GET(struct segment_file, &watcher->files, key);
        const bool is_new = !file->first_scan;
        file->first_scan = is_new ? watcher->scans : file->first_scan;
        file->last_scan = watcher->scans;
        if (!file->segment) {
            file->directory = directory;
            file->directory_key = *(const struct directory_key *)map_key(directory);
            file->owner = status.st_uid;
        }
        if (is_new || file->error)
            open_segment(watcher, file, &status);
    }
}

/* A launcher needs no retention, since its launcher file keeps its processes' segments. */
static bool add_directory(struct watcher *watcher, const char *path, bool is_from_tree)
{
    /* In a container our own processes may go by another user id. */
    const enum retention retention = watcher->watch.launcher || !watcher->watch.wakes ? RETAIN_NONE
                                     : is_from_tree || geteuid() == 0                 ? RETAIN_ALL
                                                                                      : RETAIN_OWN;
    return directories_add(&watcher->directories, path, retention);
}

static void find_files(struct watcher *watcher)
{
    /* With -p, directories are found through the processes, so the default need not exist. */
    if (!add_directory(watcher, watcher->watch.dir, false) && !watcher->watch.pids.count)
        watcher->losses.now.dir_error = errno;

    /* Scan first, so that the tree then has every living process whose file we found. */
    MAP_EACH (struct directory, directory, &watcher->directories)
        scan(watcher, directory);
    if (map_count(&watcher->tree.members))
        process_tree_refresh(&watcher->tree);

    MAP_EACH (const struct tree_member, member, &watcher->tree.members)
        if (member->dir && !member->refreshes_gone && !add_directory(watcher, member->dir, true) &&
            (errno == EMFILE || errno == ENFILE))
            watcher->losses.now.dir_error = errno;
    MAP_EACH (struct directory, directory, &watcher->directories) {
        scan(watcher, directory);
        watcher->losses.ran_out_of_room |= directory_ran_out_of_room(directory);
    }
}

static const struct segment_file *watched_parent(const struct watcher *watcher,
                                                 const struct process_origin *origin)
{
    struct segment_file *const *const parent =
        MAP_FIND(struct segment_file *, &watcher->watched, origin->parent_id);
    return parent && origin->parent_id ? *parent : NULL;
}

/* A segment that names a launcher belongs to that launcher alone. */
static bool is_wanted(struct watcher *watcher, const struct process_origin *origin)
{
    const struct watch_options *const watch = &watcher->watch;
    if (watch->launcher && origin->launcher)
        return origin->launcher == watch->launcher->id;
    if (has_targets(watcher))
        return process_tree_adopt(&watcher->tree, origin) || watched_parent(watcher, origin);
    return origin->alive || watch->leftovers || watcher->scans > 1;
}

static void start_watching(struct watcher *watcher, struct segment_file *file)
{
    file->origin = *segment_origin(file->segment);
    file->is_watched = true;
    *MAP_GET(struct segment_file *, &watcher->watched, file->origin.id) = file;
    watcher->seen++;
    /* Children that it had before the watcher opened do not count as lost. */
    if (file->origin.start_boot_ns < watcher->opened_boot_ns) {
        const struct seg_failures failures = segment_failures(file->segment);
        file->counted.made = failures.file_counts.begun;
        file->children_after_scan = watcher->scans;
    }
    file->sampled = sampler_add(watcher->sampler, file->segment);
    if (watcher->watch.wakes)
        segment_wake(file->segment);
}

/* Repeats, since a child may be listed before the parent that makes it wanted. */
static void watch_wanted_files(struct watcher *watcher)
{
    for (bool again = true; again;) {
        again = false;
        MAP_EACH (struct segment_file, file, &watcher->files) {
            if (file->segment && !file->is_watched && may_be_wanted(watcher, file) &&
                is_wanted(watcher, segment_origin(file->segment))) {
                start_watching(watcher, file);
                again = true;
            }
        }
    }
}

static void count_unopened(struct watcher *watcher, const struct segment_file *file)
{
    const bool is_there = file->last_scan == watcher->scans;
    if (file->error == EACCES) {
        watcher->losses.now.forbidden += is_there;
        return;
    }
    watcher->losses.open_error = file->error;
    watcher->losses.now.unopened += is_there;
    watcher->losses.missed += !is_there;
}

static void forget_file(struct watcher *watcher, struct segment_file *file)
{
    /* Its directory may have been closed already. */
    const struct directory *const directory =
        MAP_FIND(struct directory, &watcher->directories, file->directory_key);
    if (directory && file->has_released_retention)
        retention_set(dirfd(directory->listing), name_of(file), file->owner, true);
    struct segment_file **const watched =
        MAP_FIND(struct segment_file *, &watcher->watched, file->origin.id);
    if (watched && *watched == file)
        map_remove(&watcher->watched, watched);
    map_remove(&watcher->files, file);
}

static void remove_unless_retained(const struct segment_file *file)
{
    const int dir_fd = dirfd(file->directory->listing);
    if (file->is_ours_to_remove && !retention_applies(dir_fd, name_of(file)))
        unlinkat(dir_fd, name_of(file), 0);
}

typedef VEC(struct segment_file *) file_list;

/* Returns the files to read, and forgets those that are gone. */
static file_list list_files_to_read(struct watcher *watcher)
{
    file_list files = {0};
    for (struct segment_file *file = map_first(&watcher->files), *next; file; file = next) {
        next = map_next(file);
        if (!file->is_watched)
            close_segment(file);
        if (file->error && may_be_wanted(watcher, file))
            count_unopened(watcher, file);
        if (file->segment)
            vec_push(&files, file);
        else if (file->last_scan != watcher->scans)
            forget_file(watcher, file);
        else
            remove_unless_retained(file);
    }
    return files;
}

static void add_damage(struct watcher *watcher, const struct segment_file *file)
{
    const int error = segment_mapping_error(file->segment);
    char *const reason =
        error ? xprintf("cannot map the rest of it: %s%s", strerror(error), losses_advice(error))
              : xprintf("damaged: %s", segment_damage(file->segment));
    losses_add_unreadable(&watcher->losses, file->directory->path, name_of(file), reason);
    watcher->has_missed_target |= error || watcher->watch.launcher;
    free(reason);
}

static void count_failures(struct watcher *watcher, struct segment_file *file)
{
    const struct seg_failures failures = segment_failures(file->segment);
    if (losses_add_failures(&watcher->losses, &failures, &file->counted))
        watcher->has_missed_target |= has_targets(watcher);
}

static void count_all_failures(struct watcher *watcher)
{
    const struct launcher_file *const launcher = watcher->watch.launcher;
    MAP_EACH (struct segment_file, file, &watcher->files)
        if (file->segment && file->is_watched)
            count_failures(watcher, file);
    if (launcher) {
        struct seg_failures failures;
        launcher_file_read_failures(launcher, &failures);
        /* Once the launcher file is released, descendants remove their own segments again. */
        if (!launcher->path)
            failures.file_counts.made = 0;
        watcher->has_missed_target |=
            losses_add_failures(&watcher->losses, &failures, &watcher->counted);
    }
}

/* Whether the launcher file or the parent's segment has counted this segment as made. */
static bool is_counted_as_made(const struct watcher *watcher, const struct segment_file *file)
{
    const struct segment_file *const parent = watched_parent(watcher, &file->origin);
    return (watcher->watch.launcher && file->origin.launcher) ||
           (parent && file->first_scan > parent->children_after_scan);
}

static void read_file(struct watcher *watcher, struct segment_file *file, int64_t time_ns,
                      const struct sink *sink, size_t span_budget)
{
    segment_poll(file->segment, time_ns, span_budget, &watcher->update);
    sampler_add_to_update(file->sampled, &watcher->update);
    sink->update(sink->context, &watcher->update);
    update_clear(&watcher->update);

    const bool is_damaged = segment_damage(file->segment) != NULL;
    if (is_damaged)
        add_damage(watcher, file);
    count_failures(watcher, file);
    watcher->losses.found += !file->was_read && is_counted_as_made(watcher, file);
    file->was_read = true;

    if (segment_origin(file->segment)->alive) {
        watcher->alive++;
        file->directory->is_used = true;
        return;
    }
    file->is_ours_to_remove = watcher->watch.launcher && !is_damaged;
    remove_unless_retained(file);
    close_segment(file);
}

/* The viewer and its children are not sampled, except for those that it launches after it opens. */
static void sample_targets(struct watcher *watcher)
{
    const pid_t self = getpid();
    MAP_EACH (struct tree_member, member, &watcher->tree.members) {
        const pid_t pid = *(const pid_t *)map_key(member);
        const bool is_self = pid == self;
        member->is_excluded |= watcher->watch.launcher ? !is_self && watcher->scans == 1
                                                       : is_self || member->ppid == self;
        if (!is_self && !member->refreshes_gone && !member->is_excluded)
            sampler_add_target(watcher->sampler, pid);
    }
}

void watcher_poll(struct watcher *watcher, const struct sink *sink)
{
    watcher->scans++;
    watcher->alive = 0;
    watcher->losses.now = (struct open_failures){0};
    count_all_failures(watcher);
    const uint64_t made = watcher->losses.made;
    find_files(watcher);
    watch_wanted_files(watcher);
    sample_targets(watcher);

    file_list files = list_files_to_read(watcher);
    vec_sort_by(file, &files, (*file)->origin.start_boot_ns);
    const size_t span_budget =
        MAX(watcher->watch.span_budget / MAX(files.count, 1), MIN_SPAN_BUDGET);
    const int64_t time_ns = timebase_now();
    VEC_EACH (file, &files)
        read_file(watcher, *file, time_ns, sink, span_budget);
    vec_free(&files);
    watcher->alive += sampler_poll_unmarked(watcher->sampler, time_ns, sink);
    directories_prune(&watcher->directories);

    losses_report(&watcher->losses, made, watcher->watch.dir, sampler_problems(watcher->sampler),
                  sink);
    sink->moment(sink->context, time_ns);
}

void watcher_add_target(struct watcher *watcher, pid_t pid)
{
    MAP_GET(struct tree_member, &watcher->tree.members, pid);
    map_free(&watcher->tree.non_members);
}

void watcher_sample(struct watcher *watcher)
{
    /* A process that started since the last poll is sampled from now on, however brief it is. */
    bool has_changed = false;
    MAP_EACH (struct directory, directory, &watcher->directories) {
        if (directory_may_have_changed(directory)) {
            watcher->scans += !has_changed;
            has_changed = true;
            scan(watcher, directory);
        }
    }
    if (has_changed)
        watch_wanted_files(watcher);
    pids children = process_tree_add_newest(&watcher->tree);
    VEC_EACH (pid, &children)
        sampler_add_target(watcher->sampler, *pid);
    vec_free(&children);
    sampler_tick(watcher->sampler);
}

bool watcher_missed_a_process(const struct watcher *watcher)
{
    return watcher->has_missed_target || (has_targets(watcher) && watcher->losses.lost) ||
           watcher->losses.missed || watcher->losses.now.unopened || watcher->losses.now.dir_error;
}

void watcher_close(struct watcher *watcher)
{
    MAP_EACH (struct segment_file, file, &watcher->files)
        close_segment(file);
    map_free(&watcher->files);
    map_free(&watcher->watched);
    sampler_destroy(watcher->sampler);
    directories_free(&watcher->directories);
    process_tree_free(&watcher->tree);
    losses_free(&watcher->losses);
    update_free(&watcher->update);
}
