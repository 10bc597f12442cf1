#include "reader/process_tree.h"

#include "segment/files.h"

struct member {
    int64_t start_boot_ns; /* tells it from an earlier process with its PID; zero if unknown */
    unsigned looks, updates_gone;
    pid_t ppid;
    bool has_published;
    char *dir;
};

/* A process may load the collector late, but reading a large map every second would be costly. */
enum { EAGER_LOOKS = 4, LOOK_EVERY = 5 };
/* A dead member is remembered for a while, since a daemon names it as the one that forked it. */
enum { REMEMBERED_UPDATES = 600 };

/* Finds the directory of a segment that the process has mapped, by a path that we can follow. */
static void locate(struct member *member, pid_t pid)
{
    strings files = procfs_mapped_files(pid);
    VEC_EACH (path, &files) {
        const char *const name = strrchr(*path, '/') + 1;
        if (!member->dir && seg_file_type(name) == SEG_FILE_SEGMENT)
            member->dir = xprintf("/proc/%d/root%.*s", pid, (int)(name - 1 - *path), *path);
    }
    strings_free(&files);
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
    pid_t through = was_member(family, lineage->pid, lineage) ? lineage->pid : lineage->ppid;
    for (size_t next = 0; !was_member(family, through, lineage); next++) {
        if (next == LENGTH(lineage->ancestors))
            return false;
        through = lineage->ancestors[next];
    }

    struct member *member = MAP_FIND(struct member, &family->members, through);
    while (member && !member->has_published) {
        member->has_published = true;
        member = MAP_FIND(struct member, &family->members, member->ppid);
    }
    if (lineage->pid)
        MAP_GET(struct member, &family->members, lineage->pid)->has_published = true;
    return true;
}

bool family_includes(const struct family *family, pid_t pid)
{
    for (struct task_status status; !MAP_FIND(void, &family->members, pid); pid = status.ppid)
        if (!procfs_status(pid, 0, &status))
            return false;
    return true;
}

bool family_has_published(const struct family *family, pid_t pid)
{
    const struct member *const member = MAP_FIND(struct member, &family->members, pid);
    return member && member->has_published;
}
