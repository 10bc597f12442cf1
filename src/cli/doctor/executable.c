#include "cli/doctor/executable.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/image.h"
#include "util/vec.h"

/* Every static part holds the name of the variable that it reads. */
#define TELLTALE "INTEL_LIBITTNOTIFY"

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *executable_find(const char *word)
{
    if (strchr(word, '/') || access(word, F_OK) == 0)
        return is_executable(word) ? xstrcopy(word) : NULL;

    for (const char *dir = getenv("PATH"); dir && *dir; dir += strspn(dir, ":")) {
        const size_t length = strcspn(dir, ":");
        char *const path = xprintf("%.*s/%s", (int)length, dir, word);
        if (is_executable(path))
            return path;
        free(path);
        dir += length;
    }
    return NULL;
}

char *executable_interpreter(const char *path)
{
    /* The kernel reads no more than this. */
    char line[256] = "";
    const int fd = image_open_regular(path);
    if (fd < 0)
        return NULL;
    const bool is_script = read(fd, line, sizeof line - 1) > 2 && strncmp(line, "#!", 2) == 0;
    close(fd);
    if (!is_script)
        return NULL;

    char *rest;
    line[strcspn(line, "\n")] = '\0';
    const char *word = strtok_r(line + 2, " \t", &rest);
    if (word && strcmp(basename(word), "env") == 0) {
        do {
            word = strtok_r(NULL, " \t", &rest);
        } while (word && (word[0] == '-' || strchr(word, '=')));
    }
    return xstrcopy(word);
}

bool executable_has_itt(const char *path)
{
    enum { BLOCK = 1 << 20 };
    const int fd = image_open_regular(path);
    if (fd < 0)
        return false;

    char *const block = xresize(NULL, BLOCK, 1);
    bool found = false;
    ssize_t got = BLOCK;
    for (off_t at = 0; !found && got == BLOCK; at += BLOCK - (off_t)sizeof TELLTALE) {
        got = pread(fd, block, BLOCK, at);
        if (at == 0 && (got < 4 || memcmp(block, "\177ELF", 4) != 0))
            break;
        found = got > 0 && memmem(block, (size_t)got, TELLTALE, strlen(TELLTALE));
    }
    free(block);
    close(fd);
    return found;
}

/* ldd has the loader resolve the libraries, and does not run the program. */
static FILE *start_ldd(const char *program, pid_t *pid)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;

    char ldd[] = "ldd", no_options[] = "--";
    char *const argv[] = {ldd, no_options, xstrcopy(program), NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    if (posix_spawnp(pid, ldd, &actions, NULL, argv, environ) != 0)
        *pid = 0;
    posix_spawn_file_actions_destroy(&actions);
    free(argv[2]);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

char *executable_find_itt(const char *program)
{
    if (executable_has_itt(program))
        return xstrcopy(program);

    pid_t pid = 0;
    FILE *const listing = start_ldd(program, &pid);
    char *line = NULL, *found = NULL;
    size_t size = 0;
    while (listing && getline(&line, &size, listing) > 0) {
        /* "\tlibtbb.so.12 => /usr/lib/libtbb.so.12 (0x7f...)" */
        const char *const arrow = strstr(line, " => ");
        char *const address = strrchr(line, '(');
        if (found || !arrow || !address || address < arrow)
            continue;
        address[-1] = '\0';
        if (executable_has_itt(arrow + strlen(" => ")))
            found = xstrcopy(arrow + strlen(" => "));
    }
    free(line);
    if (listing)
        fclose(listing);
    if (pid)
        waitpid(pid, NULL, 0);
    return found;
}
