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

#include "cli/setup.h"
#include "stub/handshake.h"
#include "symbols/image.h"
#include "util/vec.h"

#define GLIBC_PREFIX "GLIBC_2."

const struct task_api task_apis[TASK_APIS] = {{"ITT", ITT_LIBRARY_VARIABLE},
                                              {"NVTX", NVTX_LIBRARY_VARIABLE}};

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

bool executable_uses(const char *path, const struct task_api *api)
{
    enum { BLOCK_BYTES = 1 << 20 };
    const int fd = image_open_regular(path);
    if (fd < 0)
        return false;

    char *const block = xresize(NULL, BLOCK_BYTES, 1);
    const size_t length = strlen(api->variable);
    bool found = false;
    ssize_t got = BLOCK_BYTES;
    for (off_t at = 0; !found && got == BLOCK_BYTES; at += BLOCK_BYTES - (off_t)length) {
        got = pread(fd, block, BLOCK_BYTES, at);
        if (at == 0 && (got < 4 || memcmp(block, "\177ELF", 4) != 0))
            break;
        found = got > 0 && memmem(block, (size_t)got, api->variable, length);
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

char *executable_find_user(const char *program, const struct task_api *api)
{
    if (executable_uses(program, api))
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
        if (executable_uses(arrow + strlen(" => "), api))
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

/* Leaves `loader` empty if the file names none. Fails if it cannot be read. */
static bool read_loader(Elf *elf, int fd, char loader[PATH_MAX])
{
    memset(loader, 0, PATH_MAX);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_INTERP)
            return pread(fd, loader, MIN(header.p_filesz, PATH_MAX - 1), (off_t)header.p_offset) >=
                   0;
    return true;
}

static char *loader_obstacle(Elf *elf, int fd, bool needs_local_loader)
{
    char loader[PATH_MAX];
    if (!read_loader(elf, fd, loader))
        return xprintf("cannot be read: %s", strerror(errno));
    bool needs_libraries = false;
    GElf_Phdr program_header;
    for (int i = 0; gelf_getphdr(elf, i, &program_header); i++) {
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
        return xstrcopy(
            "cannot be read, so there is no telling whether it has ITT or NVTX; use sudo");

    Elf *const elf = open_elf(fd);
    char *obstacle = elf_header_obstacle(elf, fd, needs_local_loader);
    elf_end(elf);
    if (!obstacle)
        obstacle = privilege_obstacle(fd, status.st_mode);
    close(fd);
    return obstacle;
}

char *executable_find_libc(const char *program)
{
    const int fd = image_open_regular(program);
    if (fd < 0)
        return NULL;
    char loader[PATH_MAX];
    Elf *const elf = open_elf(fd);
    char *const real = read_loader(elf, fd, loader) ? realpath(loader, NULL) : NULL;
    char *const libc =
        real ? xprintf("%.*s/libc.so.6", (int)(strrchr(real, '/') - real), real) : NULL;
    free(real);
    elf_end(elf);
    close(fd);
    return libc;
}

/* The highest N of the symbol versions GLIBC_2.N that a library needs or defines, or zero. */
static int glibc_version(const char *path)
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

char *executable_glibc_obstacle(const char *collector, const char *libc)
{
    const int needed = glibc_version(collector), present = libc ? glibc_version(libc) : 0;
    if (!present || needed <= present)
        return NULL;
    return xprintf("cannot load the collector, which needs a newer glibc than the process has: "
                   "2.%d, and not 2.%d; build the collector with './bootstrap portable' or on a "
                   "system no newer than the process's, and start the program with that one",
                   needed, present);
}
