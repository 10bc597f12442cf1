#include "collector/state/functions.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collector/base/memory.h"
#include "collector/state/names.h"

enum { HEADS = 4096, MODULE_PATH_BYTES = 1024 };

struct module {
    const struct link_map *map;
    const ElfW(Ehdr) * header;
};

/* After dlclose another module can take the address, so the module's name is part of the key. */
struct function {
    struct function *chain;
    const void *address;
    struct name *name;
    bool is_in_program; /* which is never unloaded */
    char module[];
};

static struct function *_Atomic heads[HEADS];

static struct module module_at(const void *address)
{
#ifdef DLFO_EH_SEGMENT_TYPE
    /* Unlike dladdr, this takes no lock. It came with glibc 2.35. */
    struct dl_find_object found;
    if (_dl_find_object((void *)(uintptr_t)address, &found) == 0)
        return (struct module){found.dlfo_link_map, found.dlfo_map_start};
#else
    Dl_info info;
    void *map;
    if (dladdr1(address, &info, &map, RTLD_DL_LINKMAP))
        return (struct module){map, info.dli_fbase};
#endif
    return (struct module){0};
}

static void copy_build_id_note(const char *notes, const ElfW(Phdr) * part,
                               struct seg_function *into)
{
    const size_t pad = part->p_align == 8 ? 7 : 3;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= part->p_filesz;) {
        const ElfW(Nhdr) *const note = (const void *)(notes + at);
        const size_t contents = (at + sizeof *note + note->n_namesz + pad) & ~pad;
        at = (contents + note->n_descsz + pad) & ~pad;
        if (note->n_type == NT_GNU_BUILD_ID && at <= part->p_filesz &&
            note->n_descsz <= SEG_BUILD_ID_BYTES && memcmp(note + 1, "GNU", 4) == 0) {
            into->build_id_length = note->n_descsz;
            memcpy(into->build_id, notes + contents, note->n_descsz);
        }
    }
}

static void copy_build_id(struct module module, struct seg_function *into)
{
    /* Only the first page is sure to be mapped. */
    const ElfW(Ehdr) *const header = module.header;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > (size_t)getpagesize())
        return;

    const ElfW(Phdr) *const parts = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (parts[i].p_type == PT_NOTE)
            copy_build_id_note((const char *)(module.map->l_addr + parts[i].p_vaddr), &parts[i],
                               into);
}

/* Leaves `path` terminated, given that it starts out zeroed. */
static void copy_module_path(const char *loaded_as, char path[MODULE_PATH_BYTES])
{
    if (!loaded_as[0]) {
        if (readlink("/proc/self/exe", path, MODULE_PATH_BYTES - 1) < 0)
            path[0] = '\0';
        return;
    }
    const size_t used = loaded_as[0] != '/' && getcwd(path, MODULE_PATH_BYTES) ? strlen(path) : 0;
    snprintf(path + used, MODULE_PATH_BYTES - used, "%s%s", used ? "/" : "", loaded_as);
}

static struct name *describe(const void *address, struct module module)
{
    struct {
        struct seg_function function;
        char path[MODULE_PATH_BYTES];
    } text = {.function.address = (uintptr_t)address};

    if (module.map) {
        text.function.address -= module.map->l_addr;
        copy_build_id(module, &text.function);
        copy_module_path(module.map->l_name, text.path);
    }
    return name_of_bytes((const char *)&text, sizeof text.function + strlen(text.path),
                         SEG_TEXT_FUNCTION);
}

struct name *name_of_function(const void *address)
{
    if (!address)
        return name_of_text(NULL);

    struct function *_Atomic *const head = &heads[hash_mix(0, (uintptr_t)address) % HEADS];
    struct function *const newest = seg_load(*head);
    for (const struct function *known = newest; known; known = known->chain)
        if (known->address == address && known->is_in_program)
            return known->name;

    const struct module module = module_at(address);
    const char *const module_name = module.map ? module.map->l_name : "?";
    for (const struct function *known = newest; known; known = known->chain)
        if (known->address == address && strcmp(known->module, module_name) == 0)
            return known->name;

    struct name *const name = describe(address, module);
    const size_t size = strlen(module_name) + 1;
    struct function *const function =
        name == &name_other ? NULL : memory_permanent(sizeof *function + size);
    if (function) {
        *function = (struct function){newest, address, name, module_name[0] == '\0'};
        memcpy(function->module, module_name, size);
        while (!atomic_compare_exchange_weak(head, &function->chain, function))
            continue;
    }
    return name;
}
