#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <elfutils/version.h>
#include <endian.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/units.h"
#include "util/vec.h"

/* libelf reads a section whole, and a sparse or compressed file can claim any size. */
enum {
    MAX_TABLE_BYTES = 256 << 20,
    MAX_DEBUG_BYTES = 512 << 20,
    MAX_LOADED_BYTES = 512 << 20,
    MAX_NOTE_BYTES = 1 << 20,
    MAX_SECTIONS = 4096,
    MAX_PROGRAM_HEADERS = 64,
};

int image_open_regular(const char *path)
{
    struct stat status;
    const int path_fd = open(path, O_PATH | O_CLOEXEC);
    if (path_fd < 0)
        return -1;
    const bool is_regular =
        fstat(path_fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    const int fd = is_regular ? open(format_short("/proc/self/fd/%d", path_fd).text,
                                     O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                              : -1;
    close(path_fd);
    return fd;
}

int image_open_as_seen_by(pid_t pid, const char *path)
{
    char *const inside =
        pid ? xprintf("/proc/%d/root%s", process_live_thread(pid), path) : xstrcopy(path);
    const int fd = image_open_regular(inside);
    free(inside);
    return fd;
}

static bool is_supported_header(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN || header->e_type == ET_REL) &&
           header->e_phnum <= MAX_PROGRAM_HEADERS && header->e_shnum <= MAX_SECTIONS;
}

/* The size of a section once decompressed, or UINT64_MAX if libelf cannot decompress it. */
static uint64_t unpacked_size(const struct image *image, const GElf_Shdr *header, const char *name)
{
    const bool is_gnu_style = strstr(name, ".zdebug") != NULL;
    union {
        Elf64_Chdr standard;
        struct __attribute__((packed)) {
            char magic[4];
            uint64_t big_endian_size;
        } gnu;
    } start;
    if (!(header->sh_flags & SHF_COMPRESSED) && !is_gnu_style)
        return header->sh_size;
    if (pread(image->fd, &start, sizeof start, (off_t)header->sh_offset) != sizeof start)
        return UINT64_MAX;
    if (is_gnu_style)
        return header->sh_flags & SHF_COMPRESSED
                   ? UINT64_MAX
                   : MAX(be64toh(start.gnu.big_endian_size), header->sh_size);
    /* libelf learned zstd in version 0.189. */
    return start.standard.ch_type == ELFCOMPRESS_ZLIB || _ELFUTILS_PREREQ(0, 189)
               ? MAX(start.standard.ch_size, header->sh_size)
               : UINT64_MAX;
}

static bool is_table(const GElf_Shdr *header)
{
    return header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM ||
           header->sh_type == SHT_SYMTAB_SHNDX || header->sh_type == SHT_STRTAB ||
           header->sh_type == SHT_NOTE;
}

static bool are_tables_within_limits(const struct image *image)
{
    uint64_t left = MAX_TABLE_BYTES;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            return false;
        if (!is_table(&header))
            continue;
        if (header.sh_flags & SHF_COMPRESSED ||
            header.sh_size > MIN(left, header.sh_type == SHT_NOTE ? MAX_NOTE_BYTES : left))
            return false;
        left -= header.sh_size;
    }
    return true;
}

/* libdw reads every section that it knows, and these are large. They describe variables and macros.
 */
static bool is_unused(const char *name)
{
    return strstr(name, "debug_loc") || strstr(name, "debug_mac");
}

/*
 * libdw would open any file that a section names, and unpack without limit. It finds sections by
 * name, so they are hidden by removing their names from libelf's copy of the headers.
 */
static void hide_unsafe_sections(struct image *image)
{
    uint64_t debug_left = MAX_DEBUG_BYTES;
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        const char *const name =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (!name)
            continue;
        image->has_symtab |= header.sh_type == SHT_SYMTAB;
        image->has_dwarf |= header.sh_type != SHT_NOBITS && strstr(name, "debug_line");
        const bool is_debug = strstr(name, "debug_") != NULL;
        const uint64_t size = is_unused(name) ? 0 : unpacked_size(image, &header, name);
        if (size > (is_debug ? debug_left : MAX_TABLE_BYTES) || strstr(name, "debug_sup")) {
            image->has_unreadable_dwarf |= is_debug;
        } else if (strstr(name, "gnu_debugaltlink")) {
            image->altlink = section;
        } else if (strcmp(name, ".gnu_debugdata") == 0) {
            image->debugdata = section;
        } else if (!is_unused(name)) {
            debug_left -= is_debug ? size : 0;
            continue;
        }
        header.sh_name = 0;
        gelf_update_shdr(section, &header);
    }
}

/* Without sections, libdwfl would use the other program headers, whose sizes are unchecked. */
static void hide_all_but_load_headers(const struct image *image)
{
    GElf_Phdr phdr;
    for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++)
        if (phdr.p_type != PT_LOAD)
            gelf_update_phdr(image->elf, i, &(GElf_Phdr){.p_type = PT_NULL});
}

static int find_elf_callback(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr base,
                             char **file, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)file;
    *elf = elf_begin(-1, ELF_C_READ, ((struct image *)*image)->elf);
    return -1;
}

/* The standard callback would follow any path, and ask debuginfod servers. */
static int find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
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
    static const Dwfl_Callbacks callbacks = {find_elf_callback, find_no_debug_file, NULL, NULL};
    image->dwfl = dwfl_begin(&callbacks);
    image->module = dwfl_report_module(image->dwfl, "", start, INT64_MAX);
    if (!image->module || dwfl_report_end(image->dwfl, NULL, NULL) != 0)
        return false;

    void **user;
    dwfl_module_info(image->module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
    *user = image;
    Dwarf_Addr bias;
    return dwfl_module_getelf(image->module, &bias) != NULL;
}

bool image_open(struct image *image, int fd)
{
    *image = (struct image){.fd = fd};
    Elf64_Ehdr header;
    /* Zero sections means that the count is kept elsewhere, and may be billions. */
    if (fstat(fd, &image->opened) == 0 && pread(fd, &header, sizeof header, 0) == sizeof header &&
        is_supported_header(&header) && header.e_shnum > 0 && begin_elf(image) &&
        are_tables_within_limits(image)) {
        hide_unsafe_sections(image);
        hide_all_but_load_headers(image);
        if (header.e_type == ET_REL || begin_dwfl(image, 0))
            return true;
    }
    image_close(image);
    return false;
}

static bool copy_loaded_range(int fd, pid_t pid, uint64_t address, const Elf64_Phdr *phdr)
{
    static char buffer[1 << 16];
    for (uint64_t done = 0; done < phdr->p_filesz; done += sizeof buffer) {
        const size_t size = MIN(phdr->p_filesz - done, sizeof buffer);
        if (process_memory_read(pid, address + done, buffer, size) != size ||
            pwrite(fd, buffer, size, (off_t)(phdr->p_offset + done)) != (ssize_t)size)
            return false;
    }
    return true;
}

static bool copy_loaded(int fd, pid_t pid, uint64_t start)
{
    Elf64_Ehdr header;
    Elf64_Phdr phdrs[MAX_PROGRAM_HEADERS];
    if (process_memory_read(pid, start, &header, sizeof header) != sizeof header ||
        !is_supported_header(&header) || header.e_type == ET_REL ||
        process_memory_read(pid, start + header.e_phoff, phdrs, header.e_phnum * sizeof *phdrs) !=
            header.e_phnum * sizeof *phdrs)
        return false;

    uint64_t bias = start, left = MAX_LOADED_BYTES;
    for (const Elf64_Phdr *phdr = phdrs; phdr < phdrs + header.e_phnum; phdr++) {
        if (phdr->p_type != PT_LOAD)
            continue;
        if (phdr->p_offset == 0 && bias == start)
            bias -= phdr->p_vaddr;
        if (phdr->p_offset > MAX_LOADED_BYTES || phdr->p_filesz > left ||
            !copy_loaded_range(fd, pid, bias + phdr->p_vaddr, phdr))
            return false;
        left -= phdr->p_filesz;
    }
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    return pwrite(fd, &header, sizeof header, 0) == sizeof header;
}

bool image_open_loaded(struct image *image, pid_t pid, uint64_t start)
{
    *image = (struct image){.fd = memfd_create("image", MFD_CLOEXEC)};
    /* The loader has relocated the dynamic section's pointers, so place the module at `start`. */
    if (copy_loaded(image->fd, pid, start) && begin_elf(image) && begin_dwfl(image, start))
        return true;
    image_close(image);
    return false;
}

bool image_open_bytes(struct image *image, const void *contents, size_t size)
{
    *image = (struct image){.fd = memfd_create("image", MFD_CLOEXEC)};
    if (write(image->fd, contents, size) > 0)
        return image_open(image, image->fd);
    image_close(image);
    return false;
}

bool image_open_debugdata(struct image *image, const struct image *stripped)
{
    const Elf_Data *const packed = elf_rawdata(stripped->debugdata, NULL);
    if (!packed || !packed->d_buf)
        return false;
    /* Only the pages that are written take memory. */
    uint8_t *const unpacked = xresize(NULL, MAX_TABLE_BYTES, 1);
    uint64_t memory_limit = MAX_TABLE_BYTES;
    size_t taken = 0, size = 0;
    const bool is_open =
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken, packed->d_size,
                                  unpacked, &size, MAX_TABLE_BYTES) == LZMA_OK &&
        image_open_bytes(image, unpacked, size);
    free(unpacked);
    return is_open;
}

void image_close(struct image *image)
{
    dwfl_end(image->dwfl);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    *image = (struct image){.fd = -1};
}

bool image_has_build_id(const struct image *image, const void *id, size_t length)
{
    const void *own;
    const ssize_t own_length = dwelf_elf_gnu_build_id(image->elf, &own);
    if (own_length <= 0)
        return length == 0;
    return (size_t)own_length == length && memcmp(own, id, length) == 0;
}

bool image_was_rewritten(const struct image *image)
{
    struct stat now;
    return image->opened.st_size &&
           (fstat(image->fd, &now) != 0 || now.st_size != image->opened.st_size ||
            memcmp(&now.st_mtim, &image->opened.st_mtim, sizeof now.st_mtim) != 0);
}

uint64_t image_find_symbol(const struct image *image, const char *name)
{
    for (int i = dwfl_module_getsymtab(image->module); i-- > 1;) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *const symbol =
            dwfl_module_getsym_info(image->module, i, &entry, &address, NULL, NULL, NULL);
        if (symbol && entry.st_shndx != SHN_UNDEF && strcmp(symbol, name) == 0)
            return entry.st_value;
    }
    return 0;
}

uint64_t image_bias(const struct image *image, const struct code_map *map)
{
    GElf_Phdr phdr;
    for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
        const uint64_t shift = phdr.p_vaddr - phdr.p_offset;
        if (phdr.p_type == PT_LOAD && map->base)
            return map->base - shift;
        if (phdr.p_type == PT_LOAD && phdr.p_flags & PF_X &&
            map->offset < phdr.p_offset + phdr.p_filesz)
            return map->start - map->offset - shift;
    }
    return 0;
}
