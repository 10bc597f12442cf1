/*
 * An image is an open ELF file, read with libelf and libdwfl. The file is not trusted, so whatever
 * in it could make those libraries open another file or take much memory is hidden from them first.
 * Addresses are those of the file's symbol table.
 */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "symbols/code_maps.h"

struct image {
    int fd;
    Elf *elf; /* null if it is not open */
    Dwfl *dwfl;
    Dwfl_Module *module; /* for its symbols; null in a file that holds only shared DWARF */
    struct stat opened;  /* the file when it was opened; zeros for a copy in memory */

    /* The hidden sections .gnu_debugaltlink and .gnu_debugdata, which we follow ourselves. */
    Elf_Scn *altlink, *debugdata;
    bool has_symtab, has_dwarf;
    bool has_unreadable_dwarf; /* some is too large, or in a form that libdw cannot read */
};

/* Opens a regular file without ever opening anything else, such as a device. Or returns -1. */
int image_open_regular(const char *path);
/* The same, in a process's view of the file system, or in ours if `pid` is zero. */
int image_open_as_seen_by(pid_t pid, const char *path);

/* The image takes over `fd`, even on failure. An `fd` of -1 just makes this fail. */
bool image_open(struct image *image, int fd);

/* Rebuilds a file from what a process has loaded of it. That has only the exported symbols. */
bool image_open_loaded(struct image *image, pid_t pid, uint64_t start);

bool image_open_bytes(struct image *image, const void *contents, size_t size);

/* Unpacks the symbols that a stripped file keeps in .gnu_debugdata, as Fedora's do. */
bool image_open_debugdata(struct image *image, const struct image *stripped);

void image_close(struct image *image);

/* Whether the image has this GNU build id. A length of zero asks whether it has none. */
bool image_has_build_id(const struct image *image, const void *id, size_t length);

/* Sections are read on demand, so what was read is worthless if the file has been rewritten. */
bool image_was_rewritten(const struct image *image);

/* The address of the symbol that the file defines with this name, or zero. It searches them all. */
uint64_t image_find_symbol(const struct image *image, const char *name);

/* How much higher a process's addresses are than the file's. */
uint64_t image_bias(const struct image *image, const struct code_map *map);
