#include "store/write/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/format/database.h"
#include "util/alloc.h"

/* A recording holds command lines and metadata. SQLite gives its log files the same mode. */
enum { PRIVATE_MODE = 0600 };

static const char other_recorder_error[] =
    "another itt-top is recording to it; stop that one, or choose another name";
static const char exists_error[] = "it exists; --force replaces it";

/*
 * The temporary name is fixed, so that competing recorders contend for one lock, and the file of a
 * killed recorder is reused.
 */
static char *open_temp_file(struct temp_file *file, const char *path, bool replace)
{
    const char *const name = basename(path);
    *file = (struct temp_file){.path = xstrcopy(path),
                               .temp_path = xprintf("%.*s.%s.new", (int)(name - path), path, name),
                               .may_replace = replace};
    file->fd = open(file->temp_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, PRIVATE_MODE);
    struct stat by_fd, by_name;
    if (file->fd < 0 || fstat(file->fd, &by_fd) != 0)
        return xstrcopy(strerror(errno));
    /* Another recorder may have published the file between our open and our lock. */
    if (!database_mark_recording(file->fd) || lstat(file->temp_path, &by_name) != 0 ||
        by_name.st_ino != by_fd.st_ino)
        return xstrcopy(other_recorder_error);
    if (!S_ISREG(by_fd.st_mode) || by_fd.st_nlink > 1)
        return xprintf("%s is in the way; remove it", file->temp_path);

    file->is_temporary = true;
    if (ftruncate(file->fd, 0) != 0)
        return xstrcopy(strerror(errno));
    /* Keep a replaced file's mode, unless all users had access: that is just the usual umask. */
    const bool keeps_mode = stat(path, &by_name) == 0 && !(by_name.st_mode & S_IRWXO);
    fchmod(file->fd, keeps_mode ? by_name.st_mode & 0777 : PRIVATE_MODE);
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
        return xstrcopy(other_recorder_error);
    if (!replace)
        return xstrcopy(exists_error);
    return access(path, W_OK) == 0 ? NULL : xstrcopy(strerror(errno));
}

char *temp_file_create(struct temp_file *file, const char *path, bool replace)
{
    /* If the path is a symbolic link, replace its target and keep the link. */
    char *const target = realpath(path, NULL);
    path = target ? target : path;
    *file = (struct temp_file){.fd = -1};

    /* The second check is the reliable one: nobody else can publish while we hold the lock. */
    char *error = why_not_writable(path, replace);
    error = error ? error : open_temp_file(file, path, replace);
    error = error ? error : why_not_writable(path, replace);
    free(target);
    return error;
}

char *temp_file_create_copy(struct temp_file *copy, const struct temp_file *original)
{
    const char *const path = original->is_temporary ? original->temp_path : original->path;
    struct stat by_fd, by_name;
    *copy = (struct temp_file){.fd = -1};
    if (fstat(original->fd, &by_fd) != 0)
        return xstrcopy(strerror(errno));
    if (stat(path, &by_name) == 0 && by_name.st_ino != by_fd.st_ino)
        return xstrcopy("it was moved, and another file has taken its name");
    char *const error = open_temp_file(copy, path, true);
    if (!error)
        fchmod(copy->fd, by_fd.st_mode & 0777);
    return error;
}

char *temp_file_publish(struct temp_file *file)
{
    if (!file->may_replace && access(file->path, F_OK) == 0)
        return xstrcopy(exists_error);

    /* SQLite would apply an earlier file's log to ours. */
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        char *const name = xprintf("%s%s", file->path, suffixes[i]);
        char *const error = unlink(name) == 0 || errno == ENOENT
                                ? NULL
                                : xprintf("cannot remove %s: %s", name, strerror(errno));
        free(name);
        if (error)
            return error;
    }
    if (rename(file->temp_path, file->path) != 0)
        return xstrcopy(strerror(errno));
    file->is_temporary = false;
    return NULL;
}

char *temp_file_replace(struct temp_file *original, struct temp_file *copy)
{
    char *const error = temp_file_publish(copy);
    if (error)
        return error;
    /* Swap everything but the descriptors, so that the copy continues as the original. */
    const struct temp_file old = *original, new = *copy;
    *copy = old;
    copy->fd = new.fd;
    *original = new;
    original->fd = old.fd;
    return NULL;
}

void temp_file_release(struct temp_file *file)
{
    if (file->is_temporary)
        unlink(file->temp_path);
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    free(file->temp_path);
}
