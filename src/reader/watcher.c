#include "reader/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "reader/directories.h"
#include "reader/system/timebase.h"
#include "segment/files.h"
#include "segment/retention.h"

enum { SWEEP_EVERY_POLLS = 60, MIN_SPANS = 256 };
/* A launcher knows its descendants by their segments, and only looks for those that stray. */
enum { STRAYS_EVERY_NS = 500 * NS_PER_MS };

/* The same file can be reached through several directories. */
struct file_key {
    char name[SEG_NAME_BYTES];
    uint64_t device, inode;
};

struct file {
    struct directory *directory; /* valid while there is a segment, or the last search found it */
    struct directory_key directory_key;
    struct segment *segment; /* null once there is nothing more to read */
    uint64_t id;             /* of the segment, once it is chosen */
    uid_t owner;
    int error; /* why it could not be opened; it is tried at each poll */
    bool chosen, was_read;
    bool is_released;                        /* from retention */
    bool is_to_remove;                       /* by us, its launcher */
    unsigned long first_search, last_search; /* that found it */
    unsigned long census_search; /* its children count if a later search than this finds them */
    struct counted_failures counted;
};

static const char *name_of(const struct file *file)
{
    return ((const struct file_key *)map_key(file))->name;
}

void watcher_open(struct watcher *watcher, const struct watch *watch)
{
    *watcher = (struct watcher){.watch = *watch, .sampler = sampler_create(watch->catalog)};
    watcher->opened_boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    VEC_EACH (pid, &watch->pids)
        family_add_root(&watcher->family, *pid);
    if (watch->claim)
        family_add_root(&watcher->family, getpid());
}

static void add_unreadable(struct watcher *watcher, const struct file *file, const char *reason)
{
    char *const path = xprintf("%s/%s", file->directory->path, name_of(file));
    losses_add_unreadable(&watcher->losses, path, reason);
    free(path);
}

/* A launcher's first poll comes before its command, so what that finds is somebody else's. */
static bool may_be_wanted(const struct watcher *watcher, const struct file *file)
{
    return !watcher->watch.claim || file->first_search > 1;
}

/* Whether a file that we cannot read is one that was asked for, and not a stranger's. */
static bool is_missed(const struct watcher *watcher, const struct file *file,
                      const struct stat *status)
{
    const struct watch *const watch = &watcher->watch;
    if (!watch->claim && !watch->pids.count)
        return true;
    if (!may_be_wanted(watcher, file))
        return false;
    if (watch->claim &&
        claim_is_named_in(watch->claim, dirfd(file->directory->listing), name_of(file)))
        return true;
    const pid_t pid = procfs_lock_holder(status);
    if (pid)
        return family_includes(&watcher->family, pid);

    /* Its process has ended, so it can only be suspected of being one that -p names. */
    VEC_EACH (named, &watch->pids)
        if (!file->error && kill(*named, 0) != 0 && errno == ESRCH)
            return true;
    return false;
}

static void attach(struct watcher *watcher, struct file *file, const struct stat *status)
{
    const struct directory *const directory = file->directory;
    const bool was_forbidden = file->error == EACCES;
    char *reason;
    file->segment =
        segment_open(dirfd(directory->listing), name_of(file), watcher->watch.catalog, &reason);
    const int error = file->segment ? 0 : errno;
    file->error = error == ENOENT ? 0 : error;
    if (error == EACCES && !was_forbidden && !is_missed(watcher, file, status))
        file->error = 0;
    if (!file->segment && !error && is_missed(watcher, file, status)) {
        add_unreadable(watcher, file, reason);
        watcher->has_lost |= watcher->watch.claim != NULL;
    }
    free(reason);

    file->is_released =
        (!file->error || error == EACCES) &&
        directory->retention >= (file->owner == geteuid() ? RETAIN_OWN : RETAIN_ALL);
    if (file->is_released)
        retention_set(dirfd(directory->listing), name_of(file), file->owner, false);
}

static void let_go(struct watcher *watcher, struct file *file)
{
    if (file->segment && file->chosen)
        sampler_remove(watcher->sampler, file->segment);
    if (file->segment) {
        segment_close(file->segment);
        file->directory->needs_sweep |= file->is_released;
    }
    file->segment = NULL;
}

static void scan(struct watcher *watcher, struct directory *directory)
{
    rewinddir(directory->listing);
    for (const struct dirent *entry; (entry = readdir(directory->listing));) {
        struct stat status;
        if (seg_file_type(entry->d_name) != SEG_FILE_SEGMENT ||
            fstatat(dirfd(directory->listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;

        struct file_key key = {.device = status.st_dev, .inode = status.st_ino};
        memcpy(key.name, entry->d_name, strlen(entry->d_name));
        struct file *const file = MAP_GET(struct file, &watcher->files, key);
        const bool is_new = !file->first_search;
        file->first_search = is_new ? watcher->searches : file->first_search;
        file->last_search = watcher->searches;
        if (!file->segment) {
            file->directory = directory;
            file->directory_key = *(const struct directory_key *)map_key(directory);
            file->owner = status.st_uid;
        }
        if (is_new || file->error)
            attach(watcher, file, &status);
    }
}

static bool is_family_due(struct watcher *watcher)
{
    if (!watcher->watch.claim)
        return watcher->watch.pids.count > 0;
    const int64_t now_ns = timebase_now();
    if (now_ns - watcher->family_updated_ns < STRAYS_EVERY_NS)
        return false;
    watcher->family_updated_ns = now_ns;
    return watcher->polls > 1;
}

/* A launcher's own claim keeps its processes' segments, whatever room there is. */
static bool add_directory(struct watcher *watcher, const char *path, bool is_a_members)
{
    /* In a container our own processes may go by another user id. */
    const enum retention retention = watcher->watch.claim || !watcher->watch.wakes ? RETAIN_NONE
                                     : is_a_members || geteuid() == 0              ? RETAIN_ALL
                                                                                   : RETAIN_OWN;
    return directories_add(&watcher->directories, path, retention);
}

static void find_files(struct watcher *watcher)
{
    /* With -p, the processes say where they publish, and the usual place need not exist. */
    if (!add_directory(watcher, watcher->watch.dir, false) && !watcher->watch.pids.count)
        watcher->obstacles.dir_error = errno;

    /* Files come first: whoever made one is then in the process list, if it still lives. */
    MAP_EACH (struct directory, directory, &watcher->directories)
        scan(watcher, directory);
    if (is_family_due(watcher))
        family_update(&watcher->family);

    size_t scanned = map_count(&watcher->directories);
    VEC_EACH (dir, &watcher->family.dirs)
        if (!add_directory(watcher, *dir, true) && (errno == EMFILE || errno == ENFILE))
            watcher->obstacles.dir_error = errno;
    MAP_EACH (struct directory, directory, &watcher->directories) {
        if (scanned)
            scanned--;
        else
            scan(watcher, directory);
        watcher->losses.has_overflowed |= directory_has_overflowed(directory);
        directory->needs_sweep |= watcher->polls % SWEEP_EVERY_POLLS == 1;
    }
}

static const struct file *chosen_parent(const struct watcher *watcher,
                                        const struct lineage *lineage)
{
    struct file *const *const parent =
        MAP_FIND(struct file *, &watcher->chosen, lineage->parent_id);
    return parent && lineage->parent_id ? *parent : NULL;
}

static bool is_wanted(struct watcher *watcher, const struct lineage *lineage)
{
    const struct watch *const watch = &watcher->watch;
    if (watch->claim && lineage->launcher)
        return lineage->launcher == watch->claim->id;
    if (watch->claim || watch->pids.count)
        return family_adopt(&watcher->family, lineage) || chosen_parent(watcher, lineage);
    return lineage->alive || watch->leftovers || watcher->searches > 1;
}

static void follow(struct watcher *watcher, struct file *file)
{
    const struct lineage *const lineage = segment_lineage(file->segment);
    file->chosen = true;
    file->id = lineage->id;
    *MAP_GET(struct file *, &watcher->chosen, file->id) = file;
    watcher->seen++;
    /* The children that it had before we came are not missed. */
    if (lineage->start_boot_ns < watcher->opened_boot_ns) {
        const struct seg_failures failures = segment_failures(file->segment);
        file->counted.made = failures.census.begun;
        file->census_search = watcher->searches;
    }
    sampler_add(watcher->sampler, file->segment);
    if (watcher->watch.wakes)
        segment_wake(file->segment);
}

/* Repeats, since a child may be listed before the parent that makes it wanted. */
static void choose(struct watcher *watcher)
{
    for (bool again = true; again;) {
        again = false;
        MAP_EACH (struct file, file, &watcher->files) {
            if (file->segment && !file->chosen && may_be_wanted(watcher, file) &&
                is_wanted(watcher, segment_lineage(file->segment))) {
                follow(watcher, file);
                again = true;
            }
        }
    }
}

static void count_unopened(struct watcher *watcher, const struct file *file)
{
    const bool is_there = file->last_search == watcher->searches;
    if (file->error == EACCES) {
        watcher->obstacles.forbidden += is_there;
        return;
    }
    watcher->obstacles.open_error = file->error;
    watcher->obstacles.unopened += is_there;
    watcher->losses.missed += !is_there;
}

static void forget(struct watcher *watcher, struct file *file)
{
    const struct directory *const directory =
        MAP_FIND(struct directory, &watcher->directories, file->directory_key);
    if (directory && file->is_released)
        retention_set(dirfd(directory->listing), name_of(file), file->owner, true);
    struct file **const chosen = MAP_FIND(struct file *, &watcher->chosen, file->id);
    if (chosen && *chosen == file)
        map_remove(&watcher->chosen, chosen);
    map_remove(&watcher->files, file);
}

static void remove_unless_retained(const struct file *file)
{
    const int dir_fd = dirfd(file->directory->listing);
    if (file->is_to_remove && !retention_applies(dir_fd, name_of(file)))
        unlinkat(dir_fd, name_of(file), 0);
}

typedef VEC(struct file *) file_list;

/* Returns the files to read, and forgets those that are gone. */
static file_list sort_out(struct watcher *watcher)
{
    file_list files = {0};
    for (struct file *file = map_first(&watcher->files), *next; file; file = next) {
        next = map_next(file);
        if (!file->chosen)
            let_go(watcher, file);
        if (file->error && may_be_wanted(watcher, file))
            count_unopened(watcher, file);
        if (file->segment)
            vec_push(&files, file);
        else if (file->last_search != watcher->searches)
            forget(watcher, file);
        else
            remove_unless_retained(file);
    }
    return files;
}

static int by_start(const void *left, const void *right)
{
    const struct lineage *const a = segment_lineage((*(struct file *const *)left)->segment);
    const struct lineage *const b = segment_lineage((*(struct file *const *)right)->segment);
    return COMPARE(a->start_boot_ns, b->start_boot_ns);
}

static void add_damage(struct watcher *watcher, const struct file *file)
{
    const int error = segment_mapping_error(file->segment);
    char *const reason =
        error ? xprintf("cannot map the rest of it: %s%s", strerror(error), losses_advice(error))
              : xprintf("damaged: %s", segment_damage(file->segment));
    add_unreadable(watcher, file, reason);
    watcher->has_lost |= error || watcher->watch.claim;
    free(reason);
}

static void count_children(struct watcher *watcher, struct file *file)
{
    const struct seg_failures failures = segment_failures(file->segment);
    if (losses_add_failures(&watcher->losses, &failures, &file->counted))
        watcher->has_lost |= watcher->watch.claim || watcher->watch.pids.count;
}

/* Returns how many segments have been made that we should find. */
static uint64_t count_descendants(struct watcher *watcher)
{
    const struct claim *const claim = watcher->watch.claim;
    MAP_EACH (struct file, file, &watcher->files)
        if (file->segment && file->chosen)
            count_children(watcher, file);
    if (claim) {
        struct seg_failures failures;
        claim_read_failures(claim, &failures);
        /* Once the claim is released, descendants remove their own segments again. */
        if (!claim->path)
            failures.census.made = 0;
        watcher->has_lost |= losses_add_failures(&watcher->losses, &failures, &watcher->counted);
    }
    return watcher->losses.made;
}

static bool is_in_census(const struct watcher *watcher, const struct file *file)
{
    const struct lineage *const lineage = segment_lineage(file->segment);
    const struct file *const parent = chosen_parent(watcher, lineage);
    return (watcher->watch.claim && lineage->launcher) ||
           (parent && file->first_search > parent->census_search);
}

static void read_file(struct watcher *watcher, struct file *file, int64_t time_ns,
                      const struct sink *sink, size_t span_budget)
{
    segment_poll(file->segment, time_ns, span_budget, &watcher->update);
    sampler_decorate(watcher->sampler, file->segment, &watcher->update, sink);
    sink->update(sink->context, &watcher->update);
    update_clear(&watcher->update);

    const bool is_damaged = segment_damage(file->segment) != NULL;
    if (is_damaged)
        add_damage(watcher, file);
    count_children(watcher, file);
    watcher->losses.found += !file->was_read && is_in_census(watcher, file);
    file->was_read = true;

    if (segment_lineage(file->segment)->alive) {
        watcher->alive++;
        file->directory->is_used = true;
        return;
    }
    file->is_to_remove = watcher->watch.claim && !is_damaged;
    remove_unless_retained(file);
    let_go(watcher, file);
}

void watcher_poll(struct watcher *watcher, const struct sink *sink)
{
    watcher->polls++;
    watcher->searches++;
    watcher->alive = 0;
    watcher->obstacles = (struct obstacles){0};
    const uint64_t made = count_descendants(watcher);
    find_files(watcher);
    choose(watcher);

    file_list files = sort_out(watcher);
    vec_sort(&files, by_start);
    const size_t span_budget = MAX(watcher->watch.span_budget / MAX(files.count, 1), MIN_SPANS);
    const int64_t time_ns = timebase_now();
    VEC_EACH (file, &files)
        read_file(watcher, *file, time_ns, sink, span_budget);
    vec_free(&files);
    directories_prune(&watcher->directories);
    thread_files_close_unused();

    losses_count_lost(&watcher->losses, &watcher->obstacles, made);
    losses_tell(&watcher->losses, &watcher->obstacles, watcher->watch.dir, sink);
    sink->moment(sink->context, time_ns);
}

void watcher_sample(struct watcher *watcher)
{
    bool has_news = false;
    MAP_EACH (struct directory, directory, &watcher->directories) {
        if (directory_may_have_changed(directory)) {
            watcher->searches += !has_news;
            has_news = true;
            scan(watcher, directory);
        }
    }
    if (has_news)
        choose(watcher);
    sampler_tick(watcher->sampler);
}

bool watcher_is_partial(const struct watcher *watcher)
{
    const bool has_targets = watcher->watch.claim || watcher->watch.pids.count;
    return watcher->has_lost || (has_targets && watcher->losses.lost) || watcher->losses.missed ||
           watcher->obstacles.unopened || watcher->obstacles.dir_error;
}

void watcher_close(struct watcher *watcher)
{
    MAP_EACH (struct file, file, &watcher->files)
        let_go(watcher, file);
    map_free(&watcher->files);
    map_free(&watcher->chosen);
    sampler_destroy(watcher->sampler);
    directories_free(&watcher->directories);
    family_free(&watcher->family);
    losses_free(&watcher->losses);
    update_free(&watcher->update);
}
