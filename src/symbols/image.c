#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/maps.h"
#include "util/units.h"
#include "util/vec.h"

/* libelf reads a section whole, and a sparse or compressed file can claim any size. */
enum {
    MOST_TABLE_BYTES = 256 << 20,
    MOST_DEBUG_BYTES = 512 << 20,
    MOST_LOADED_BYTES = 512 << 20,
    MOST_NOTE_BYTES = 1 << 20,
    MOST_SECTIONS = 4096,
    MOST_PARTS = 64,
};

int image_open_regular(const char *path)
{
    struct stat status;
    const int place = open(path, O_PATH | O_CLOEXEC);
    if (place < 0)
        return -1;
    const bool is_regular = fstat(place, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    const int fd = is_regular ? open(format_word("/proc/self/fd/%d", place).text,
                                     O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                              : -1;
    close(place);
    return fd;
}

static bool is_plain_header(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
           header->e_phnum <= MOST_PARTS && header->e_shnum <= MOST_SECTIONS;
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *const name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

static uint64_t unpacked_size(const struct image *image, const GElf_Shdr *header)
{
    Elf64_Chdr packed;
    if (!(header->sh_flags & SHF_COMPRESSED))
        return header->sh_size;
    return pread(image->fd, &packed, sizeof packed, (off_t)header->sh_offset) == sizeof packed
               ? MAX(packed.ch_size, header->sh_size)
               : UINT64_MAX;
}

static bool is_table(const GElf_Shdr *header)
{
    return header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM ||
           header->sh_type == SHT_SYMTAB_SHNDX || header->sh_type == SHT_STRTAB ||
           header->sh_type == SHT_NOTE;
}

static bool has_modest_tables(const struct image *image)
{
    uint64_t left = MOST_TABLE_BYTES;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return false;
        if (!is_table(&header))
            continue;
        if (header.sh_flags & SHF_COMPRESSED ||
            header.sh_size > MIN(left, header.sh_type == SHT_NOTE ? MOST_NOTE_BYTES : left))
            return false;
        left -= header.sh_size;
    }
    return true;
}

/* The first two name files that libdw would open. The others unpack to a size that is not told. */
static bool is_unsafe_name(const char *name)
{
    return strcmp(name, ".gnu_debugaltlink") == 0 || strcmp(name, ".debug_sup") == 0 ||
           strcmp(name, ".gnu_debugdata") == 0 || strstr(name, ".zdebug");
}

/* This changes only libelf's copy of the headers. libdw finds these sections by name. */
static void hide_unsafe_sections(const struct image *image)
{
    uint64_t debug_left = MOST_DEBUG_BYTES;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        const char *const name = section_name(image->elf, &header);
        const bool is_debug = strstr(name, ".debug") != NULL;
        const uint64_t size = unpacked_size(image, &header);
        if (is_unsafe_name(name) || size > (is_debug ? debug_left : MOST_TABLE_BYTES)) {
            header.sh_name = 0;
            gelf_update_shdr(section, &header);
        } else if (is_debug) {
            debug_left -= size;
        }
    }
}

/* Where sections are missing, libdwfl would go by these parts, whose sizes nothing has checked. */
static void hide_all_but_loaded_parts(const struct image *image)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++)
        if (part.p_type != PT_LOAD)
            gelf_update_phdr(image->elf, i, &(GElf_Phdr){.p_type = PT_NULL});
}

Elf *image_share(const struct image *image)
{
    return elf_begin(-1, ELF_C_READ, image->elf);
}

static int give_elf(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr base,
                    char **file, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)file;
    *elf = image_share(*image);
    return -1;
}

int image_find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)crc;
    (void)found;
    return -1;
}

static bool begin_elf(struct image *image)
{
    elf_version(EV_CURRENT);
    /* The file is read and not mapped, so that nobody can end the viewer by truncating it. */
    image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
    return image->elf != NULL;
}

static bool begin_dwfl(struct image *image, uint64_t start)
{
    static const Dwfl_Callbacks callbacks = {give_elf, image_find_no_debug_file, NULL, NULL};
    image->dwfl = dwfl_begin(&callbacks);
    image->module = dwfl_report_module(image->dwfl, "", start, INT64_MAX);
    if (!image->module || dwfl_report_end(image->dwfl, NULL, NULL) != 0)
        return false;

    void **user;
    dwfl_module_info(image->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
    *user = image;
    return dwfl_module_getelf(image->module, &image->bias) != NULL;
}

bool image_open(struct image *image, int fd)
{
    *image = (struct image){.fd = fd};
    Elf64_Ehdr header;
    /* Zero sections means that the count is kept elsewhere, and may be billions. */
    if (pread(fd, &header, sizeof header, 0) == sizeof header && is_plain_header(&header) &&
        header.e_shnum > 0 && begin_elf(image) && has_modest_tables(image)) {
        hide_unsafe_sections(image);
        hide_all_but_loaded_parts(image);
        if (begin_dwfl(image, 0))
            return true;
    }
    image_close(image);
    return false;
}

static bool copy_part(int fd, pid_t pid, uint64_t address, const Elf64_Phdr *part)
{
    static char buffer[1 << 16];
    for (uint64_t done = 0; done < part->p_filesz; done += sizeof buffer) {
        const size_t size = MIN(part->p_filesz - done, sizeof buffer);
        if (maps_copy(pid, address + done, buffer, size) != size ||
            pwrite(fd, buffer, size, (off_t)(part->p_offset + done)) != (ssize_t)size)
            return false;
    }
    return true;
}

static bool copy_loaded(int fd, pid_t pid, uint64_t start)
{
    Elf64_Ehdr header;
    Elf64_Phdr parts[MOST_PARTS];
    if (maps_copy(pid, start, &header, sizeof header) != sizeof header ||
        !is_plain_header(&header) ||
        maps_copy(pid, start + header.e_phoff, parts, header.e_phnum * sizeof *parts) !=
            header.e_phnum * sizeof *parts)
        return false;

    uint64_t bias = start, left = MOST_LOADED_BYTES;
    for (const Elf64_Phdr *part = parts; part < parts + header.e_phnum; part++) {
        if (part->p_type != PT_LOAD)
            continue;
        if (part->p_offset == 0 && bias == start)
            bias -= part->p_vaddr;
        if (part->p_offset > MOST_LOADED_BYTES || part->p_filesz > left ||
            !copy_part(fd, pid, bias + part->p_vaddr, part))
            return false;
        left -= part->p_filesz;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return pwrite(fd, &header, sizeof header, 0) == sizeof header;
}

bool image_open_loaded(struct image *image, pid_t pid, uint64_t start)
{
    *image = (struct image){.fd = memfd_create("image", MFD_CLOEXEC)};
    /* The loader has added `start` to the addresses that lead to the symbols. */
    if (copy_loaded(image->fd, pid, start) && begin_elf(image) && begin_dwfl(image, start))
        return true;
    image_close(image);
    return false;
}

bool image_open_vdso(struct image *image, size_t size)
{
    *image = (struct image){.fd = memfd_create("vdso", MFD_CLOEXEC)};
    if (write(image->fd, (const void *)getauxval(AT_SYSINFO_EHDR), size) > 0)
        return image_open(image, image->fd);
    image_close(image);
    return false;
}

void image_close(struct image *image)
{
    dwfl_end(image->dwfl);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    *image = (struct image){.fd = -1};
}

bool image_is_build(const struct image *image, const void *id, size_t length)
{
    const void *own;
    const ssize_t own_length = dwelf_elf_gnu_build_id(image->elf, &own);
    if (own_length <= 0)
        return length == 0;
    return (size_t)own_length == length && memcmp(own, id, length) == 0;
}

bool image_has_section(const struct image *image, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            strcmp(section_name(image->elf, &header), name) == 0)
            return true;
    return false;
}

size_t image_copy(const struct image *image, uint64_t address, void *into, size_t size)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(image->elf, i, &part); i++) {
        const uint64_t inside = address - part.p_vaddr;
        if (part.p_type != PT_LOAD || inside >= part.p_filesz)
            continue;
        const ssize_t got = pread(image->fd, into, MIN(size, part.p_filesz - inside),
                                  (off_t)(part.p_offset + inside));
        return got > 0 ? (size_t)got : 0;
    }
    return 0;
}
