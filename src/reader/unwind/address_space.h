/*
 * The code of one process: which module was mapped where and when, and the names of its addresses.
 * It follows both /proc/PID/maps and perf's mmap records. Samples are read late, so code that has
 * been unmapped is remembered for a while, and every look-up says which time it is about.
 */
#pragma once

#include "reader/unwind/generated_code.h"
#include "symbols/module.h"

/* One function of a call stack. Its location is "file.c:12", or else the name of its module. */
struct frame_name {
    const char *location, *function;
    const char *source; /* the full name of the location's file; or null */
};

typedef VEC(struct frame_name) frame_names;

/* A module where the process has loaded it, or a range of generated code. */
struct loaded_code {
    struct code_map map;
    int64_t since_ns, until_ns; /* when it was first seen, and when it was seen to be gone */
    bool has_tried_opening;
    struct elf_module *module; /* null for generated code, and if the file cannot be read */
    uint64_t bias;             /* add this to the module's addresses to get the process's */
    struct map names;          /* a cache of frame_names, by address */
    struct map texts;          /* its keys are the strings that `names` point to */
};

typedef VEC(struct loaded_code) loaded_code_list;

/* The caller sets the two ids, and leaves the rest zero. */
struct address_space {
    pid_t pid, inner_pid;      /* in our PID namespace, and in its own */
    loaded_code_list mapped;   /* by address */
    loaded_code_list unmapped; /* oldest first */
    struct map pages;          /* the unwinder's copies of the process's code */
    struct map problems;       /* a set of warnings about modules whose symbols were unreadable */
    int64_t maps_read_ns, perf_map_read_ns;
    struct generated_code generated;
};

/* The fields of a PERF_RECORD_MMAP2 that follow its pid and tid, laid out as the kernel does. */
struct mmap_record {
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

/* Reads the process's mappings again, if they are older than this. Returns whether any is new. */
bool space_refresh(struct address_space *space, int64_t now_ns, int64_t max_age_ns);
/* Call this before the samples that were taken after `time_ns`, which is on the viewer's clock. */
void space_add_mmap(struct address_space *space, const struct mmap_record *record, int64_t time_ns);
void space_free(struct address_space *space);

/* Null if there was no code at the address then. The result lasts until the mappings change. */
struct loaded_code *space_find_code(struct address_space *space, uint64_t address, int64_t time_ns);
/* The call frame information for an address, which the caller frees. Or null. */
Dwarf_Frame *loaded_code_cfi(const struct loaded_code *code, uint64_t address);
/* Null if there is no symbol. */
struct function_symbol *loaded_code_function(const struct loaded_code *code, uint64_t address);

/* Appends the names at an address: any inlined functions, innermost first, and the real one. */
void space_name_address(struct address_space *space, uint64_t address, int64_t time_ns,
                        frame_names *names);
