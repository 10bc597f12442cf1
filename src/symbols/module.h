/*
 * A module is a program or a shared library, with its separate debug file if it has one. Each is
 * read once and shared, whichever processes have loaded it, and its symbols and DWARF are read only
 * when first needed. Addresses are those of its symbol table.
 */
#pragma once

#include "symbols/function_table.h"
#include "symbols/source_lines.h"

struct elf_module {
    struct image image;
    struct image separate, debugdata, shared; /* its debug file, .gnu_debugdata, and shared DWARF */
    char *path;
    pid_t pid;      /* the process for which it was last acquired */
    unsigned users; /* its reference count */
    bool has_tried_separate, has_read_functions, has_read_debug, was_rewritten;
    function_table functions;
    Dwarf_CFI *cfi; /* or null */
    Dwarf *dwarf, *shared_dwarf;
    line_index lines;
    char *problem; /* says which names or lines could not be read; or null */
};

/* Opens a mapping's file, even if it was deleted or replaced; never the replacement. */
struct elf_module *module_of_map(const struct code_map *map, pid_t pid);
/*
 * The file at `path` if it has this build id, or with a null `path` the debug file of that id. It
 * is looked for in the file system of `pid`, unless that is zero, and then in ours.
 */
struct elf_module *module_with_build_id(const char *path, const unsigned char *id, size_t length,
                                        pid_t pid);
/* Releases a result of the two functions above. They return null on failure, which is allowed. */
void module_release(struct elf_module *module);

const function_table *module_functions(struct elf_module *module);
/* Fills `functions`, `cfi` and, if wanted, `lines`. Fails if the file was rewritten before that. */
bool module_read_debug(struct elf_module *module, bool wants_lines);
