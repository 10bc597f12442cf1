#include "cli/doctor/loading.h"

#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "symbols/image.h"
#include "util/vec.h"

/* The linker's name for our own ELF header. The collector is built for the same machine. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static char *privilege_obstacle(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    const char *const kind = status.st_mode & S_ISUID   ? "is set-user-ID"
                             : status.st_mode & S_ISGID ? "is set-group-ID"
                             : fgetxattr(fd, "security.capability", NULL, 0) > 0
                                 ? "has file capabilities"
                                 : NULL;
    if (!kind)
        return NULL;
    return xprintf("%s, and a program that gains privileges as it starts must not load a library "
                   "that a variable names; run a plain copy of it, as a user who has those "
                   "privileges",
                   kind);
}

static char *loader_obstacle(Elf *elf, int fd, const GElf_Ehdr *header, bool must_start_here)
{
    char loader[PATH_MAX] = "";
    bool needs_libraries = false;
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
        if (part.p_type == PT_INTERP &&
            pread(fd, loader, MIN(part.p_filesz, sizeof loader - 1), (off_t)part.p_offset) < 0)
            return xprintf("cannot be read: %s", strerror(errno));
        Elf_Data *const entries =
            part.p_type == PT_DYNAMIC
                ? elf_getdata_rawchunk(elf, (int64_t)part.p_offset, part.p_filesz, ELF_T_DYN)
                : NULL;
        GElf_Dyn entry;
        for (int j = 0; entries && gelf_getdyn(entries, j, &entry); j++)
            needs_libraries |= entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME;
    }
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return xstrcopy("is not a program or a shared library; link it into one");
    if (!loader[0] && !needs_libraries)
        return xstrcopy("is linked statically, so it cannot load the collector; link it "
                        "dynamically");
    if (strstr(loader, "ld-musl"))
        return xstrcopy("is linked with musl, and the collector needs glibc; build it with glibc");
    if (must_start_here && loader[0] && access(loader, X_OK) != 0)
        return xprintf("needs the loader %s, which is not here; build it for this system", loader);
    return NULL;
}

static char *format_obstacle(int fd, bool must_start_here)
{
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return NULL;
    }
    char *obstacle;
    if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS])
        obstacle =
            xstrcopy("is a 32-bit program, and the collector is 64-bit; build it for 64 bits");
    else if (header.e_machine != own_header.e_machine)
        obstacle = xstrcopy("is for another architecture than this collector; use an itt-top that "
                            "was built for that one");
    else
        obstacle = loader_obstacle(elf, fd, &header, must_start_here);
    elf_end(elf);
    return obstacle;
}

char *loading_obstacle(const char *path, bool must_start_here)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return xprintf("cannot be found: %s", strerror(errno));
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return xstrcopy("is not a program");
    const int fd = image_open_regular(path);
    if (fd < 0)
        return xstrcopy("cannot be read, so there is no telling whether it has ITT; use sudo");

    char *obstacle = format_obstacle(fd, must_start_here);
    if (!obstacle)
        obstacle = privilege_obstacle(fd);
    close(fd);
    return obstacle;
}

static int highest_glibc_version(const Elf_Data *names)
{
    static const char prefix[] = "GLIBC_2.";
    const char *const text = names->d_buf;
    long highest = 0;
    for (size_t at = 0; at < names->d_size && memchr(text + at, '\0', names->d_size - at);
         at += strlen(text + at) + 1) {
        const long version = strncmp(text + at, prefix, strlen(prefix)) == 0
                                 ? strtol(text + at + strlen(prefix), NULL, 10)
                                 : 0;
        highest = MAX(highest, version);
    }
    return (int)MIN(highest, INT_MAX);
}

int loading_glibc_version(const char *path)
{
    const int fd = image_open_regular(path);
    if (fd < 0)
        return 0;
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(fd, ELF_C_READ, NULL);
    int version = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        const Elf_Data *const names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        if (names && names->d_buf)
            version = highest_glibc_version(names);
    }
    elf_end(elf);
    close(fd);
    return version;
}
