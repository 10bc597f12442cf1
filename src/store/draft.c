#include "store/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/database.h"
#include "util/alloc.h"

/* A recording holds command lines and metadata. SQLite gives its side files the same mode. */
enum { PRIVATE_MODE = 0600 };

static const char has_rival[] =
    "another itt-top is recording to it; stop that one, or choose another name";
static const char exists[] = "it exists; --force replaces it";

/* The draft's name is fixed, so that rivals meet there, and a killed recorder's is used again. */
static char *open_draft(struct draft *draft, const char *path, bool replace)
{
    const char *const name = basename(path);
    *draft = (struct draft){.path = xstrcopy(path),
                            .hidden = xprintf("%.*s.%s.new", (int)(name - path), path, name),
                            .replaces = replace};
    draft->fd = open(draft->hidden, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, PRIVATE_MODE);
    struct stat held, named;
    if (draft->fd < 0 || fstat(draft->fd, &held) != 0)
        return xstrcopy(strerror(errno));
    /* A rival may have published the draft between our open and our mark. */
    if (!database_mark_recording(draft->fd) || lstat(draft->hidden, &named) != 0 ||
        named.st_ino != held.st_ino)
        return xstrcopy(has_rival);
    if (!S_ISREG(held.st_mode) || held.st_nlink > 1)
        return xprintf("%s is in the way; remove it", draft->hidden);

    draft->is_hidden = true;
    if (ftruncate(draft->fd, 0) != 0)
        return xstrcopy(strerror(errno));
    /* A file that was shared with a group stays so. One that all could read had the umask's mode.
     */
    const bool keeps_mode = stat(path, &named) == 0 && !(named.st_mode & S_IRWXO);
    fchmod(draft->fd, keeps_mode ? named.st_mode & 0777 : PRIVATE_MODE);
    return NULL;
}

static char *why_not_writable(const char *path, bool replace)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode))
        return xstrcopy("not a regular file");
    if (database_is_being_recorded(path))
        return xstrcopy(has_rival);
    if (!replace)
        return xstrcopy(exists);
    return access(path, W_OK) == 0 ? NULL : xstrcopy(strerror(errno));
}

char *draft_start(struct draft *draft, const char *path, bool replace)
{
    /* A link stays, and the file that it leads to is replaced. */
    char *const target = realpath(path, NULL);
    path = target ? target : path;
    *draft = (struct draft){.fd = -1};

    /* The second look counts, since no rival can publish while we hold the draft. */
    char *problem = why_not_writable(path, replace);
    problem = problem ? problem : open_draft(draft, path, replace);
    problem = problem ? problem : why_not_writable(path, replace);
    free(target);
    return problem;
}

char *draft_start_successor(struct draft *successor, const struct draft *original)
{
    const char *const path = original->is_hidden ? original->hidden : original->path;
    struct stat own, named;
    *successor = (struct draft){.fd = -1};
    if (fstat(original->fd, &own) != 0)
        return xstrcopy(strerror(errno));
    if (stat(path, &named) == 0 && named.st_ino != own.st_ino)
        return xstrcopy("it was moved, and another file has taken its name");
    char *const problem = open_draft(successor, path, true);
    if (!problem)
        fchmod(successor->fd, own.st_mode & 0777);
    return problem;
}

char *draft_publish(struct draft *draft)
{
    if (!draft->replaces && access(draft->path, F_OK) == 0)
        return xstrcopy(exists);

    /* SQLite would apply an earlier file's log to ours. */
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        char *const name = xprintf("%s%s", draft->path, suffixes[i]);
        char *const problem = unlink(name) == 0 || errno == ENOENT
                                  ? NULL
                                  : xprintf("cannot remove %s: %s", name, strerror(errno));
        free(name);
        if (problem)
            return problem;
    }
    if (rename(draft->hidden, draft->path) != 0)
        return xstrcopy(strerror(errno));
    draft->is_hidden = false;
    return NULL;
}

char *draft_replace(struct draft *original, struct draft *successor)
{
    char *const problem = draft_publish(successor);
    if (problem)
        return problem;
    /* The two exchange their names, and keep their files. */
    const struct draft old = *original, new = *successor;
    *successor = old;
    successor->fd = new.fd;
    *original = new;
    original->fd = old.fd;
    return NULL;
}

void draft_release(struct draft *draft)
{
    if (draft->is_hidden)
        unlink(draft->hidden);
    if (draft->fd >= 0)
        close(draft->fd);
    free(draft->path);
    free(draft->hidden);
}
