/* The code of one process: which module was where and when, and what is known of each address in
 * it. */
#pragma once

#include "reader/unwind/generated_code.h"
#include "symbols/module.h"

/* A module where a process has loaded it, or a stretch of generated code. */
struct region {
    struct code_map map;
    int64_t since_ns, until_ns; /* when it was first seen, and when it was seen to be gone */
    bool is_opened;
    struct module *module;            /* null for generated code, and if the file cannot be read */
    const struct module_debug *debug; /* the module's; or null */
    uint64_t bias;     /* the process's addresses are higher than the module's by this */
    struct map places; /* struct place, by address */
};

/* A function of a call stack, in the words of path.h. */
struct function_text {
    char *where, *name;
};

/* An address in a module. */
struct place {
    bool is_signal_return;               /* it is where a signal handler returns to */
    VEC(struct function_text) functions; /* outermost first, more than one if inlined; or not yet */
};

typedef VEC(struct region) region_list;

/* It starts as zeros and the two ids. */
struct space {
    pid_t pid, inner_pid;
    region_list regions; /* by address */
    region_list past;    /* the latest to have gone, for samples that were taken before they did */
    struct map pages;    /* the unwinder's copies of the process's memory */
    strings problems;    /* of the modules that stacks have been in */
    int64_t read_ns, perf_map_read_ns;
    struct generated generated;
};

/* Reads the process's mappings again, if they are older than this. Returns whether any is new. */
bool space_refresh(struct space *space, int64_t now_ns, int64_t most_age_ns);

/* The fields of a PERF_RECORD_MMAP2 that follow its pid and tid, laid out as the kernel does. */
struct mmap_record {
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

/* Call this before the samples that were taken after `time_ns`, which is on the viewer's clock. */
void space_take_mmap(struct space *space, const struct mmap_record *record, int64_t time_ns);
void space_free(struct space *space);

/* Null if there was no code at the address then. Regions and places last until the maps change. */
struct region *space_region(struct space *space, uint64_t address, int64_t time_ns);
/* Null if the region has no module. */
struct place *region_place(struct region *region, uint64_t address);
/* Fills in the place's functions, if that has not been done. */
void region_describe(const struct region *region, struct place *place, uint64_t address);
/* Null if there is no symbol. */
struct function *region_function(const struct region *region, uint64_t address);

/* The name of the generated code at an address, or null. */
const char *space_generated_name(struct space *space, uint64_t address, int64_t time_ns);
