#include "symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "util/units.h"
#include "util/vec.h"

/* libelf reads a section whole, and a sparse file can claim any size. */
enum { MOST_SECTION_BYTES = 256 << 20, MOST_SECTIONS = 4096, MOST_NOTE_BYTES = 1 << 20 };

int symbols_open_regular(const char *path)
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

/* Zero sections means that the count is kept elsewhere, and may be billions. */
static bool has_plain_header(int fd)
{
    Elf64_Ehdr header;
    return pread(fd, &header, sizeof header, 0) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_shnum > 0 && header.e_shnum <= MOST_SECTIONS;
}

static bool has_modest_sections(Elf *elf)
{
    uint64_t total = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type == SHT_NOTE && header.sh_size > MOST_NOTE_BYTES))
            return false;
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM &&
            header.sh_type != SHT_STRTAB && header.sh_type != SHT_NOTE)
            continue;
        total = add_saturating(total, header.sh_size);
        if (header.sh_flags & SHF_COMPRESSED || total > MOST_SECTION_BYTES)
            return false;
    }
    return true;
}

static bool is_same_build(Elf *elf, const struct seg_function *function)
{
    const void *id;
    const ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    if (length <= 0)
        return function->build_id_length == 0;
    return (size_t)length == function->build_id_length &&
           memcmp(id, function->build_id, (size_t)length) == 0;
}

static const char *symbol_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *const data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value &&
                address - symbol.st_value < MAX(symbol.st_size, 1))
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

struct demangled {
    jmp_buf too_long;
    size_t length;
    char text[LIMIT_NAME_BYTES + 1];
};

/* A short symbol can expand without limit. The demanglers allocate nothing, so we may jump out. */
static void take_piece(const char *piece, size_t length, void *context)
{
    struct demangled *const name = context;
    const size_t taken = MIN(length, LIMIT_NAME_BYTES - name->length);
    memcpy(name->text + name->length, piece, taken);
    name->length += taken;
    if (taken < length)
        longjmp(name->too_long, 1);
}

static char *demangle(const char *symbol)
{
    static struct demangled name;
    name.length = 0;
    if (strlen(symbol) > LIMIT_NAME_BYTES)
        return xprintf("%.*s", LIMIT_NAME_BYTES, symbol);
    if (!setjmp(name.too_long) && !rust_demangle_callback(symbol, 0, take_piece, &name)) {
        name.length = 0;
        if (!cplus_demangle_v3_callback(symbol, DMGL_ANSI, take_piece, &name))
            return xstrcopy(symbol);
    }
    return xprintf("%.*s", (int)name.length, name.text);
}

/* Frees `path`. */
static char *name_in_file(char *path, const struct seg_function *function)
{
    const int fd = symbols_open_regular(path);
    free(path);
    if (fd < 0)
        return NULL;

    elf_version(EV_CURRENT);
    Elf *const elf = has_plain_header(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    const char *const symbol = elf && has_modest_sections(elf) && is_same_build(elf, function)
                                   ? symbol_at(elf, function->address)
                                   : NULL;
    char *const name = symbol && *symbol ? demangle(symbol) : NULL;
    elf_end(elf);
    close(fd);
    return name;
}

static char *debug_file_of(const struct seg_function *function)
{
    char hex[2 * SEG_BUILD_ID_BYTES + 1] = "";
    for (size_t i = 0; i < function->build_id_length; i++)
        snprintf(hex + 2 * i, 3, "%02x", function->build_id[i]);
    return xprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
}

char *symbols_name(const struct seg_function *function, const char *module, pid_t pid)
{
    if (!*module)
        return xprintf("0x%" PRIx64, function->address);

    char *name = pid ? name_in_file(xprintf("/proc/%d/root%s", pid, module), function) : NULL;
    if (!name)
        name = name_in_file(xstrcopy(module), function);
    if (!name && function->build_id_length)
        name = name_in_file(debug_file_of(function), function);

    const char *const slash = strrchr(module, '/');
    return name ? name : xprintf("%s+0x%" PRIx64, slash ? slash + 1 : module, function->address);
}
