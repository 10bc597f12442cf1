#include "reader/family.h"

#include <errno.h>

#include "segment/files.h"

struct member {
    int64_t start_boot_ns; /* tells it from an earlier process with its PID; zero if unknown */
    unsigned looks, updates_gone;
    pid_t ppid;
    bool is_hidden, has_published;
    char *dir;
};

/* A process may load the collector late, but reading a large map every second would be costly. */
enum { EAGER_LOOKS = 4, LOOK_EVERY = 5 };
/* A dead member is remembered for a while, since a daemon names it as the one that forked it. */
enum { REMEMBERED_UPDATES = 600 };

strings family_segment_paths(pid_t pid)
{
    strings found = {0};
    strings files = procfs_mapped_files(pid);
    VEC_EACH (path, &files)
        if (seg_file_type(strrchr(*path, '/') + 1) == SEG_FILE_SEGMENT)
            vec_push(&found, xprintf("/proc/%d/root%s", pid, *path));
    strings_free(&files);
    return found;
}

static void locate(struct member *member, pid_t pid)
{
    strings paths = family_segment_paths(pid);
    member->is_hidden = errno == EACCES;
    if (paths.count) {
        member->dir = xstrcopy(paths.items[0]);
        *strrchr(member->dir, '/') = '\0';
    }
    strings_free(&paths);
}

static void forget(struct family *family, struct member *member)
{
    free(member->dir);
    map_remove(&family->members, member);
}

static void add_descendants(struct family *family)
{
    struct map *const members = &family->members;
    process_list all = procfs_parentage(&family->everyone);
    VEC_EACH (process, &all) {
        struct member *const member = MAP_FIND(struct member, members, process->pid);
        if (member && member->start_boot_ns &&
            member->start_boot_ns != process->status.start_boot_ns)
            forget(family, member);
    }
    for (size_t before = 0; before != map_count(members);) {
        before = map_count(members);
        VEC_EACH (process, &all) {
            if (!MAP_FIND(void, members, process->status.ppid) &&
                !MAP_FIND(void, members, process->pid))
                continue;
            struct member *const member = MAP_GET(struct member, members, process->pid);
            member->start_boot_ns = process->status.start_boot_ns;
            member->ppid = process->status.ppid;
            member->updates_gone = 0;
        }
    }
    vec_free(&all);
}

void family_add_root(struct family *family, pid_t pid)
{
    MAP_GET(struct member, &family->members, pid);
}

void family_update(struct family *family)
{
    MAP_EACH (struct member, member, &family->members)
        member->updates_gone++;
    add_descendants(family);

    strings_free(&family->dirs);
    family->hidden = 0;
    for (struct member *member = map_first(&family->members), *next; member; member = next) {
        next = map_next(member);
        if (member->updates_gone > REMEMBERED_UPDATES) {
            forget(family, member);
        } else if (!member->updates_gone) {
            const unsigned looks = member->looks++;
            if (!member->dir && (looks < EAGER_LOOKS || looks % LOOK_EVERY == 0))
                locate(member, *(const pid_t *)map_key(member));
            if (member->dir)
                vec_push(&family->dirs, xstrcopy(member->dir));
            family->hidden += member->is_hidden;
        }
    }
}

void family_free(struct family *family)
{
    MAP_EACH (struct member, member, &family->members)
        free(member->dir);
    map_free(&family->members);
    map_free(&family->everyone);
    strings_free(&family->dirs);
}

static bool was_member(const struct family *family, pid_t pid, const struct lineage *lineage)
{
    const struct member *const member = MAP_FIND(struct member, &family->members, pid);
    return member && member->start_boot_ns <= lineage->start_boot_ns;
}

bool family_adopt(struct family *family, const struct lineage *lineage)
{
    const pid_t through = was_member(family, lineage->pid, lineage)           ? lineage->pid
                          : was_member(family, lineage->ppid, lineage)        ? lineage->ppid
                          : was_member(family, lineage->forked_from, lineage) ? lineage->forked_from
                                                                              : 0;
    if (!through)
        return false;

    struct member *member = MAP_FIND(struct member, &family->members, through);
    while (member && !member->has_published) {
        member->has_published = true;
        member = MAP_FIND(struct member, &family->members, member->ppid);
    }
    if (lineage->pid)
        MAP_GET(struct member, &family->members, lineage->pid)->has_published = true;
    return true;
}

bool family_has_published(const struct family *family, pid_t pid)
{
    const struct member *const member = MAP_FIND(struct member, &family->members, pid);
    return member && member->has_published;
}
