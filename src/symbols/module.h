/*
 * A module is a program or a shared library, with its separate debug file if it has one. Each is
 * read once and shared, whichever processes have loaded it, and its symbols and DWARF are read only
 * when first needed. Addresses are those of its symbol table.
 */
#pragma once

#include "symbols/code_maps.h"
#include "symbols/function_table.h"
#include "symbols/source_lines.h"

struct elf_module;

/*
 * These give null if there is no such module, and else one to release. `pid`, if not zero, is a
 * live process in whose view of the file system `path` and debug files are looked for.
 */
struct elf_module *module_at_path(const char *path, pid_t pid);
/* This finds the file even if it was deleted or replaced, and never takes a later one for it. */
struct elf_module *module_of_map(const struct code_map *map, pid_t pid);
/* From a debug file alone. */
struct elf_module *module_of_build(const unsigned char *id, size_t length, pid_t pid);
void module_release(struct elf_module *module);

const struct image *module_image(const struct elf_module *module);
const function_table *module_functions(struct elf_module *module);

/* What stacks need of a module, beside its functions. */
struct module_debug {
    Dwarf_CFI *cfi; /* or null */
    line_index lines;
    char *problem; /* says which names or lines could not be read; or null */
};

/* Null if the file was rewritten before this and the functions could be read. */
const struct module_debug *module_debug(struct elf_module *module);
