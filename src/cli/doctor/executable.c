#include "cli/doctor/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "symbols/image.h"
#include "util/vec.h"

/* Every static part holds the name of the variable that it reads. */
#define STATIC_PART_SIGNATURE "INTEL_LIBITTNOTIFY"
#define GLIBC_PREFIX "GLIBC_2."

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *executable_find(const char *word)
{
    if (strchr(word, '/') || is_executable(word))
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
    /* The kernel reads no more of a script's first line than this. */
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
    enum { BLOCK_BYTES = 1 << 20 };
    const int fd = image_open_regular(path);
    if (fd < 0)
        return false;

    char *const block = xresize(NULL, BLOCK_BYTES, 1);
    bool found = false;
    ssize_t got = BLOCK_BYTES;
    for (off_t at = 0; !found && got == BLOCK_BYTES;
         at += BLOCK_BYTES - (off_t)sizeof STATIC_PART_SIGNATURE) {
        got = pread(fd, block, BLOCK_BYTES, at);
        if (at == 0 && (got < 4 || memcmp(block, "\177ELF", 4) != 0))
            break;
        found = got > 0 &&
                memmem(block, (size_t)got, STATIC_PART_SIGNATURE, strlen(STATIC_PART_SIGNATURE));
    }
    free(block);
    close(fd);
    return found;
}

/* ldd has the loader resolve the libraries without running the program. */
static FILE *start_ldd(const char *program, pid_t *pid)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    if ((*pid = fork()) == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execlp("ldd", "ldd", "--", program, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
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
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return found;
}

/* The linker's name for our own ELF header. The collector is built for the same machine. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static char *privilege_obstacle(int fd, mode_t mode)
{
    const char *kind = "has file capabilities";
    if (mode & (S_ISUID | S_ISGID))
        kind = mode & S_ISUID ? "is set-user-ID" : "is set-group-ID";
    else if (fgetxattr(fd, "security.capability", NULL, 0) <= 0)
        return NULL;
    return xprintf("%s, and a program that gains privileges as it starts must not load a library "
                   "that a variable names; run a plain copy of it, as a user who has those "
                   "privileges",
                   kind);
}

static char *loader_obstacle(Elf *elf, int fd, bool needs_local_loader)
{
    char loader[PATH_MAX] = "";
    bool needs_libraries = false;
    GElf_Phdr program_header;
    for (int i = 0; gelf_getphdr(elf, i, &program_header); i++) {
        if (program_header.p_type == PT_INTERP &&
            pread(fd, loader, MIN(program_header.p_filesz, sizeof loader - 1),
                  (off_t)program_header.p_offset) < 0)
            return xprintf("cannot be read: %s", strerror(errno));
        Elf_Data *const entries = program_header.p_type == PT_DYNAMIC
                                      ? elf_getdata_rawchunk(elf, (int64_t)program_header.p_offset,
                                                             program_header.p_filesz, ELF_T_DYN)
                                      : NULL;
        GElf_Dyn entry;
        for (int j = 0; entries && gelf_getdyn(entries, j, &entry); j++)
            needs_libraries |= entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME;
    }
    if (!loader[0] && !needs_libraries)
        return xstrcopy("is linked statically, so it cannot load the collector; link it "
                        "dynamically");
    if (strstr(loader, "ld-musl"))
        return xstrcopy("is linked with musl, and the collector needs glibc; build it with glibc");
    if (needs_local_loader && loader[0] && access(loader, X_OK) != 0)
        return xprintf("needs the loader %s, which is not here; build it for this system", loader);
    return NULL;
}

static char *elf_header_obstacle(Elf *elf, int fd, bool needs_local_loader)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return NULL;
    if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS])
        return xstrcopy("is a 32-bit program, and the collector is 64-bit; build it for 64 bits");
    if (header.e_machine != own_header.e_machine)
        return xstrcopy("is for another architecture than this collector; use an itt-top that was "
                        "built for that one");
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return xstrcopy("is not a program or a shared library; link it into one");
    return loader_obstacle(elf, fd, needs_local_loader);
}

static Elf *open_elf(int fd)
{
    elf_version(EV_CURRENT);
    return elf_begin(fd, ELF_C_READ, NULL);
}

char *executable_obstacle(const char *path, bool needs_local_loader)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return xprintf("cannot be found: %s", strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return xstrcopy("is not a program");
    const int fd = image_open_regular(path);
    if (fd < 0)
        return xstrcopy("cannot be read, so there is no telling whether it has ITT; use sudo");

    Elf *const elf = open_elf(fd);
    char *obstacle = elf_header_obstacle(elf, fd, needs_local_loader);
    elf_end(elf);
    if (!obstacle)
        obstacle = privilege_obstacle(fd, status.st_mode);
    close(fd);
    return obstacle;
}

int executable_glibc_version(const char *path)
{
    const int fd = image_open_regular(path);
    if (fd < 0)
        return 0;
    Elf *const elf = open_elf(fd);
    long highest = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        const char *name;
        for (size_t at = 0; (name = elf_strptr(elf, header.sh_link, at)); at += strlen(name) + 1)
            if (strncmp(name, GLIBC_PREFIX, strlen(GLIBC_PREFIX)) == 0)
                highest = MAX(highest, strtol(name + strlen(GLIBC_PREFIX), NULL, 10));
    }
    elf_end(elf);
    close(fd);
    return (int)MIN(highest, INT_MAX);
}
