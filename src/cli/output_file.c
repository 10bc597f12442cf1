#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/options.h"
#include "util/complain.h"

char *output_expand(const char *pattern)
{
    if (!pattern || strcmp(pattern, "-") == 0)
        return NULL;

    struct utsname system;
    char *path = xstrcopy("");
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            xappendf(&path, "%c", *at);
        } else if (*at == 'h' && uname(&system) == 0) {
            xappendf(&path, "%s", system.nodename);
        } else if (*at == 'p') {
            xappendf(&path, "%d", getpid());
        } else if (strncmp(at, "q{", 2) == 0 && strchr(at, '}')) {
            char *const name = xprintf("%.*s", (int)strcspn(at + 2, "}"), at + 2);
            if (!getenv(name))
                usage_error("'%s' names the variable %s, which is not set", pattern, name);
            xappendf(&path, "%s", getenv(name));
            at += strlen(name) + 2;
            free(name);
        } else {
            usage_error("in '%s', %% must be followed by h, p, q{VAR} or %%", pattern);
        }
    }
    return path;
}

static char *write_error(const struct output_file *output)
{
    return xprintf("cannot write %s: %s", output->path ? output->path : "to standard output",
                   strerror(errno));
}

/* Opens the temporary file. It takes the mode of the old file, and a symbolic link is followed. */
static FILE *open_replacement(struct output_file *output, const struct stat *existing)
{
    const mode_t mask = umask(0);
    umask(mask);
    char *const target = existing ? realpath(output->path, NULL) : NULL;
    if (target) {
        free(output->path);
        output->path = target;
    }
    /* The name is hidden, so that a program that reads the directory meanwhile skips the file. */
    const char *const name = basename(output->path);
    output->temporary = xprintf("%.*s.%s.XXXXXX", (int)(name - output->path), output->path, name);
    const int fd = mkostemp(output->temporary, O_CLOEXEC);
    if (fd >= 0)
        fchmod(fd, existing ? existing->st_mode & 0777 : 0666 & ~mask);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

char *output_open(struct output_file *output, const char *path, bool append)
{
    struct stat status;
    const bool exists = path && stat(path, &status) == 0;
    *output = (struct output_file){.path = xstrcopy(path),
                                   .had_content = append && exists && status.st_size > 0};

    /* /dev/stdout can lead to a regular file, which must not be replaced. */
    if (!path)
        output->file = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    else if (append || (exists && (!S_ISREG(status.st_mode) || strncmp(path, "/dev/std", 8) == 0 ||
                                   strncmp(path, "/dev/fd/", 8) == 0)))
        output->file = fopen(path, "ae");
    else
        output->file = open_replacement(output, exists ? &status : NULL);
    if (output->file)
        return NULL;

    char *const error = write_error(output);
    free(output->path);
    free(output->temporary);
    *output = (struct output_file){0};
    return error;
}

char *output_flush(const struct output_file *output)
{
    return fflush(output->file) != 0 || ferror(output->file) ? write_error(output) : NULL;
}

char *output_close(struct output_file *output, bool keep)
{
    if (!output->file)
        return NULL;

    char *error = keep ? output_flush(output) : NULL;
    const bool closed = fclose(output->file) == 0;
    if (keep && !error &&
        (!closed || (output->temporary && rename(output->temporary, output->path) != 0)))
        error = write_error(output);
    if (output->temporary && (error || !keep))
        unlink(output->temporary);
    free(output->path);
    free(output->temporary);
    *output = (struct output_file){0};
    return error;
}

int print_error(char *error)
{
    if (!error)
        return EXIT_SUCCESS;
    complain("%s", error);
    free(error);
    return EXIT_FAILURE;
}
