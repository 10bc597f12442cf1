#include "reader/family.h"

#include <sys/stat.h>

#include "segment/files.h"

struct member {
    int64_t start_boot_ns; /* tells it from an earlier process with its PID; zero if unknown */
    unsigned polls_without_segment;
    bool located;
};

/* A process may load the collector late, but reading a large map every second would be costly. */
enum { EAGER_LOOKS = 4, LOOK_EVERY = 5 };

char *family_segment_path(pid_t pid)
{
    char *found = NULL;
    strings files = procfs_mapped_files(pid);
    VEC_EACH (path, &files)
        if (!found && seg_file_type(strrchr(*path, '/') + 1) == SEG_FILE_SEGMENT)
            found = xprintf("/proc/%d/root%s", pid, *path);
    strings_free(&files);
    return found;
}

static bool locate(pid_t pid, strings *dirs)
{
    char *const dir = family_segment_path(pid);
    if (!dir)
        return false;
    *strrchr(dir, '/') = '\0';

    /* A way through a process that has gone leads nowhere, and siblings share a directory. */
    struct stat wanted, known;
    bool is_known = stat(dir, &wanted) != 0;
    for (size_t i = dirs->count; i-- > 0;) {
        if (stat(dirs->items[i], &known) == 0) {
            is_known |= known.st_dev == wanted.st_dev && known.st_ino == wanted.st_ino;
        } else if (i > 0) {
            free(dirs->items[i]);
            vec_remove(dirs, i, 1);
        }
    }
    if (is_known)
        free(dir);
    else
        vec_push(dirs, dir);
    return true;
}

struct relative {
    pid_t pid;
    struct task_status status;
};

static void add_descendants(struct map *family)
{
    VEC(struct relative) others = {0};
    pids all = procfs_list(0);
    VEC_EACH (pid, &all) {
        struct relative other = {.pid = *pid};
        if (!procfs_status(*pid, 0, &other.status))
            continue;
        struct member *const member = MAP_FIND(struct member, family, *pid);
        if (member && member->start_boot_ns && member->start_boot_ns != other.status.start_boot_ns)
            map_remove(family, member);
        vec_push(&others, other);
    }
    for (size_t before = 0; before != map_count(family);) {
        before = map_count(family);
        VEC_EACH (other, &others)
            if (MAP_FIND(void, family, other->status.ppid) || MAP_FIND(void, family, other->pid))
                MAP_GET(struct member, family, other->pid)->start_boot_ns =
                    other->status.start_boot_ns;
    }
    vec_free(&all);
    vec_free(&others);
}

bool family_update(struct map *family, const pids *roots, strings *dirs)
{
    if (!map_count(family))
        VEC_EACH (root, roots)
            MAP_GET(struct member, family, *root);
    add_descendants(family);

    bool found = false;
    MAP_EACH (struct member, member, family) {
        const unsigned looks = member->polls_without_segment++;
        if (!member->located && member->start_boot_ns &&
            (looks < EAGER_LOOKS || looks % LOOK_EVERY == 0))
            found |= member->located = locate(*(const pid_t *)map_key(member), dirs);
    }
    return found;
}

static bool was_member(const struct map *family, pid_t pid, const struct lineage *lineage)
{
    const struct member *const member = MAP_FIND(struct member, family, pid);
    return member && member->start_boot_ns <= lineage->start_boot_ns;
}

bool family_adopt(struct map *family, const struct lineage *lineage)
{
    if (was_member(family, lineage->pid, lineage))
        return true;
    if (!was_member(family, lineage->ppid, lineage) &&
        !was_member(family, lineage->forked_from, lineage))
        return false;
    MAP_GET(struct member, family, lineage->pid);
    return true;
}
