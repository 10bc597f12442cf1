#include "collector/core/loaded_modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum { MODULE_PATH_BYTES = 1024 };

/* What the loader says of a module now. All zeros for an address that is in no module. */
struct loader_info {
    const struct link_map *map;
    const ElfW(Ehdr) * header;
};

struct module_build_id {
    const char *bytes;
    uint32_t length;
};

/*
 * One build of one file at one address. After dlclose, another file or another build can take the
 * address, and then gets a record of its own. Records are permanent.
 */
struct loaded_module {
    const struct loaded_module *older;
    uintptr_t load_bias;
    uint32_t build_id_length;
    uint32_t build_id_offset; /* in the module's first page; zero if it is not there */
    char build_id[SEG_BUILD_ID_BYTES];
    char path[MODULE_PATH_BYTES];
    char loader_name[]; /* empty for the program */
};

static const struct loaded_module *_Atomic modules;

struct function_entry *_Atomic function_heads[1 << FUNCTION_HEADS_LOG2];

#ifdef DLFO_EH_SEGMENT_TYPE
/*
 * Unlike dladdr, _dl_find_object takes no lock. It is looked up at run time, because glibc before
 * 2.35 lacks it.
 */
static __typeof__(_dl_find_object) *find_object;

__attribute__((constructor)) static void look_up_find_object(void)
{
    find_object = (__typeof__(find_object))dlsym(RTLD_DEFAULT, "_dl_find_object");
    if (!find_object)
        dlerror();
}
#endif

static struct loader_info loaded_at(const void *address)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    struct dl_find_object found;
    if (find_object)
        return find_object((void *)(uintptr_t)address, &found) == 0
                   ? (struct loader_info){found.dlfo_link_map, found.dlfo_map_start}
                   : (struct loader_info){0};
#endif
    Dl_info info;
    void *map;
    return dladdr1(address, &info, &map, RTLD_DL_LINKMAP)
               ? (struct loader_info){map, info.dli_fbase}
               : (struct loader_info){0};
}

static struct module_build_id find_in_notes(const char *notes, const ElfW(Phdr) * segment)
{
    const size_t pad = segment->p_align == 8 ? 7 : 3;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *const note = (const void *)(notes + at);
        const size_t contents = (at + sizeof *note + note->n_namesz + pad) & ~pad;
        at = (contents + note->n_descsz + pad) & ~pad;
        if (note->n_type == NT_GNU_BUILD_ID && at <= segment->p_filesz &&
            note->n_descsz <= SEG_BUILD_ID_BYTES && memcmp(note + 1, "GNU", 4) == 0)
            return (struct module_build_id){notes + contents, note->n_descsz};
    }
    return (struct module_build_id){"", 0};
}

/* Gives the program headers and their number. Only the first page is sure to be mapped. */
static size_t find_program_headers(struct loader_info loaded, const ElfW(Phdr) * *headers)
{
    const ElfW(Ehdr) *const header = loaded.header;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
        return 0;
    *headers = (const void *)((const char *)header + header->e_phoff);
    return header->e_phnum;
}

static struct module_build_id find_build_id(struct loader_info loaded)
{
    struct module_build_id found = {"", 0};
    const ElfW(Phdr) *headers = NULL;
    for (size_t i = 0, count = find_program_headers(loaded, &headers); i < count && !found.length;
         i++)
        if (headers[i].p_type == PT_NOTE)
            found =
                find_in_notes((const char *)(loaded.map->l_addr + headers[i].p_vaddr), &headers[i]);
    return found;
}

/*
 * /proc has a link for each mapping, named by its address range, and reading one takes no
 * descriptor. The kernel merges similar neighbours, so the module's first mapping may end with any
 * of its ELF segments. Each is tried.
 */
static bool read_mapped_path(struct loader_info loaded, char path[MODULE_PATH_BYTES])
{
    const uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
    const ElfW(Phdr) *headers = NULL;
    for (size_t i = 0, count = find_program_headers(loaded, &headers); i < count; i++) {
        if (headers[i].p_type != PT_LOAD)
            continue;
        const uintptr_t end = loaded.map->l_addr + headers[i].p_vaddr + headers[i].p_filesz;
        char link[64];
        snprintf(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR,
                 (uintptr_t)loaded.header, (end + page_mask) & ~page_mask);
        const ssize_t length = readlinkat(AT_FDCWD, link, path, MODULE_PATH_BYTES);
        if (length <= 0 || length == MODULE_PATH_BYTES)
            continue;
        path[length] = '\0';
        if ((size_t)length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
            path[(size_t)length - strlen(DELETED)] = '\0';
        return true;
    }
    return false;
}

/*
 * The loader's name is empty for the program, and relative after a relative dlopen. The kernel is
 * asked then, since the target may have changed directory, and /proc/self/exe may be ld.so.
 */
static void find_path(struct loader_info loaded, char path[MODULE_PATH_BYTES])
{
    const char *name = loaded.map->l_name;
    if (name[0] != '/' && read_mapped_path(loaded, path))
        return;
    if (!name[0] && getauxval(AT_EXECFN))
        name = (const char *)getauxval(AT_EXECFN);
    const size_t used = name[0] != '/' && getcwd(path, MODULE_PATH_BYTES) ? strlen(path) : 0;
    snprintf(path + used, MODULE_PATH_BYTES - used, "%s%s", used ? "/" : "", name);
}

/* This runs for every task, so it reads the build id at its known offset where it can. */
static ALWAYS_INLINE bool is_same_module(const struct loaded_module *known,
                                         struct loader_info loaded)
{
    if (!known || !loaded.map)
        return !known && !loaded.map;
    if (known->load_bias != loaded.map->l_addr ||
        strcmp(known->loader_name, loaded.map->l_name) != 0)
        return false;
    const struct module_build_id id =
        known->build_id_offset
            ? (struct module_build_id){(const char *)loaded.header + known->build_id_offset,
                                       known->build_id_length}
            : find_build_id(loaded);
    return id.length == known->build_id_length && memcmp(id.bytes, known->build_id, id.length) == 0;
}

/* Finds or makes the record of a module. Null without memory. */
static const struct loaded_module *module_of(struct loader_info loaded)
{
    for (const struct loaded_module *known = seg_load(modules); known; known = known->older)
        if (is_same_module(known, loaded))
            return known;

    const size_t name_size = strlen(loaded.map->l_name) + 1;
    struct loaded_module *const module = memory_permanent(sizeof *module + name_size);
    if (!module)
        return NULL;
    const struct module_build_id id = find_build_id(loaded);
    const uintptr_t offset = (uintptr_t)id.bytes - (uintptr_t)loaded.header;
    module->load_bias = loaded.map->l_addr;
    module->build_id_length = id.length;
    if (id.length && offset <= (size_t)getpagesize() - id.length)
        module->build_id_offset = (uint32_t)offset;
    memcpy(module->build_id, id.bytes, id.length);
    memcpy(module->loader_name, loaded.map->l_name, name_size);
    find_path(loaded, module->path);
    while (!atomic_compare_exchange_weak(&modules, &module->older, module))
        continue;
    return module;
}

static struct interned_name *make_function_name(const void *address,
                                                const struct loaded_module *module)
{
    struct {
        struct seg_function function;
        char path[MODULE_PATH_BYTES];
    } text = {.function.address = (uintptr_t)address};

    if (module) {
        text.function.address -= module->load_bias;
        text.function.build_id_length = module->build_id_length;
        memcpy(text.function.build_id, module->build_id, module->build_id_length);
        memcpy(text.path, module->path, strlen(module->path));
    }
    return name_of_bytes((const char *)&text, sizeof text.function + strlen(text.path),
                         SEG_TEXT_FUNCTION);
}

static NEVER_INLINE struct interned_name *add_function(const void *address,
                                                       struct loader_info loaded)
{
    const struct loaded_module *const module = loaded.map ? module_of(loaded) : NULL;
    if (loaded.map && !module)
        return &overflow_name;

    /* Generated code can have endless addresses, so past the limit on names it is not cached. */
    struct interned_name *const name = make_function_name(address, module);
    struct function_entry *const function =
        name != &overflow_name || module ? memory_permanent(sizeof *function) : NULL;
    if (function) {
        *function =
            (struct function_entry){NULL, address, module, name, module && !module->loader_name[0]};
        while (!atomic_compare_exchange_weak(function_head(address), &function->chain, function))
            continue;
    }
    return name;
}

struct interned_name *name_of_function(const void *address)
{
    struct interned_name *const in_program = function_find_in_program(address);
    if (in_program)
        return in_program;

    const struct loader_info loaded = loaded_at(address);
    for (const struct function_entry *known = seg_load(*function_head(address)); known;
         known = known->chain)
        if (known->address == address && is_same_module(known->module, loaded))
            return known->name;
    return add_function(address, loaded);
}

bool module_holds_both(const void *address, const void *other)
{
    const struct link_map *const map = loaded_at(address).map;
    return map && map == loaded_at(other).map;
}

bool module_has_symbol(const void *address, const char *name)
{
    const struct link_map *const map = loaded_at(address).map;
    uintptr_t strings = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = map ? map->l_ld : NULL; entry && entry->d_tag; entry++) {
        /* Most loaders have added the load bias to the string table's address, but not all. */
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    return strings && memmem((const void *)strings, size, name, strlen(name) + 1);
}
