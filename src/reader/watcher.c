#include "reader/watcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/decode/segment.h"
#include "reader/family.h"
#include "reader/system/timebase.h"
#include "segment/files.h"

enum { SWEEP_EVERY_POLLS = 60, MOST_PROBLEMS = 64, LEAST_SPANS = 256 };

/* The same file can be reached through several directories. */
struct file_key {
    char name[SEG_NAME_BYTES];
    uint64_t device, inode;
};

struct file {
    char *path;
    struct segment *segment; /* null once there is nothing more to read */
    bool chosen, forbidden;
    unsigned long listed_at; /* the last poll that found it */
};

void watcher_open(struct watcher *watcher, const struct watch *watch)
{
    *watcher = (struct watcher){.watch = *watch};
    vec_push(&watcher->dirs, xstrcopy(watch->dir));
}

static void add_problem(struct watcher *watcher, const char *path, const char *problem)
{
    if (watcher->problems.count < MOST_PROBLEMS)
        vec_push(&watcher->problems, xprintf("%s: %s", path, problem));
}

static void attach(struct watcher *watcher, struct file *file, int dir_fd, const char *name)
{
    char *problem = NULL;
    const int fd = seg_file_open(dir_fd, name);
    if (fd >= 0)
        file->segment = segment_open(fd, watcher->watch.catalog, &problem);
    else if (errno == EACCES)
        file->forbidden = true;
    else if (errno == ELOOP || errno == EMEDIUMTYPE)
        problem =
            xstrcopy(errno == ELOOP ? "a symbolic link, not a segment" : "not a regular file");
    else if (errno != ENOENT)
        problem = xstrcopy(strerror(errno));

    if (problem && !watcher->watch.launcher)
        add_problem(watcher, file->path, problem);
    free(problem);
}

static void let_go(struct file *file)
{
    if (file->segment)
        segment_close(file->segment);
    file->segment = NULL;
}

static void read_file(struct watcher *watcher, struct file *file, int64_t time_ns,
                      const struct sink *sink, size_t span_budget)
{
    segment_poll(file->segment, time_ns, span_budget, &watcher->update);
    sink->update(sink->context, &watcher->update);
    update_clear(&watcher->update);

    if (segment_damage(file->segment)) {
        char *const problem = xprintf("damaged: %s", segment_damage(file->segment));
        add_problem(watcher, file->path, problem);
        free(problem);
    }
    if (segment_lineage(file->segment)->alive) {
        watcher->alive++;
        return;
    }
    if (watcher->watch.launcher && !segment_damage(file->segment))
        unlink(file->path);
    let_go(file);
}

static void scan(struct watcher *watcher, const char *path)
{
    DIR *const dir = opendir(path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct stat status;
        if (seg_file_type(entry->d_name) != SEG_FILE_SEGMENT ||
            fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;

        struct file_key key = {.device = status.st_dev, .inode = status.st_ino};
        memcpy(key.name, entry->d_name, strlen(entry->d_name));
        struct file *const file = MAP_GET(struct file, &watcher->files, key);
        file->listed_at = watcher->polls;
        if (!file->path) {
            file->path = xprintf("%s/%s", path, entry->d_name);
            attach(watcher, file, dirfd(dir), entry->d_name);
        }
    }
    if (dir)
        closedir(dir);
}

static bool is_wanted(struct watcher *watcher, const struct lineage *lineage)
{
    const struct watch *const watch = &watcher->watch;
    if (watch->launcher)
        return lineage->launcher == watch->launcher;
    if (watch->pids.count)
        return family_adopt(&watcher->family, lineage);
    return lineage->alive || watch->leftovers || watcher->polls > 1;
}

/* Repeats, since a child may be listed before the parent that makes it wanted. */
static size_t choose(struct watcher *watcher)
{
    for (bool again = true; again;) {
        again = false;
        MAP_EACH (struct file, file, &watcher->files) {
            if (file->segment && !file->chosen &&
                is_wanted(watcher, segment_lineage(file->segment))) {
                file->chosen = again = true;
                watcher->seen++;
            }
        }
    }
    size_t chosen = 0;
    watcher->other_users = 0;
    for (struct file *file = map_first(&watcher->files), *next; file; file = next) {
        next = map_next(file);
        if (!file->chosen)
            let_go(file);
        chosen += file->segment != NULL;
        if (file->listed_at == watcher->polls) {
            watcher->other_users += file->forbidden;
        } else if (!file->segment) {
            free(file->path);
            map_remove(&watcher->files, file);
        }
    }
    return chosen;
}

static int by_start(const void *left, const void *right)
{
    const struct lineage *const a = segment_lineage((*(struct file *const *)left)->segment);
    const struct lineage *const b = segment_lineage((*(struct file *const *)right)->segment);
    return COMPARE(a->start_boot_ns, b->start_boot_ns);
}

static void sweep(const struct watcher *watcher)
{
    seg_sweep(watcher->watch.dir,
              &(struct seg_sweep){.keep_files = SEG_LEFTOVER_FILES, .look_at = UINT_MAX});
}

void watcher_poll(struct watcher *watcher, const struct sink *sink)
{
    watcher->polls++;
    /* Files first: whoever made one is then in the process list, if it still lives. */
    VEC_EACH (dir, &watcher->dirs)
        scan(watcher, *dir);
    if (watcher->watch.pids.count &&
        family_update(&watcher->family, &watcher->watch.pids, &watcher->dirs))
        VEC_EACH (dir, &watcher->dirs)
            scan(watcher, *dir);

    const size_t chosen = choose(watcher);
    const size_t span_budget = MAX(watcher->watch.span_budget / MAX(chosen, 1), LEAST_SPANS);
    VEC(struct file *) files = {0};
    MAP_EACH (struct file, file, &watcher->files)
        if (file->segment)
            vec_push(&files, file);
    vec_sort(&files, by_start);

    const int64_t time_ns = timebase_now();
    watcher->alive = 0;
    VEC_EACH (file, &files)
        read_file(watcher, *file, time_ns, sink, span_budget);
    vec_free(&files);
    sink->moment(sink->context, time_ns);

    if (watcher->polls % SWEEP_EVERY_POLLS == 1)
        sweep(watcher);
}

void watcher_close(struct watcher *watcher)
{
    MAP_EACH (struct file, file, &watcher->files) {
        let_go(file);
        free(file->path);
    }
    map_free(&watcher->files);
    map_free(&watcher->family);
    strings_free(&watcher->dirs);
    strings_free(&watcher->problems);
    update_free(&watcher->update);
}
