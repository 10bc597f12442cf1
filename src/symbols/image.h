/*
 * An ELF file that is not trusted, opened with libdwfl. Whatever in it could make libdwfl open
 * another file or take much memory is hidden first. Addresses are those of its symbol table.
 */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdint.h>

struct image {
    int fd;
    Elf *elf; /* null if it is not open */
    Dwfl *dwfl;
    Dwfl_Module *module;
    uint64_t bias; /* libdwfl's addresses are higher by this */
};

/* Opens a regular file without ever opening anything else, such as a device. Or returns -1. */
int image_open_regular(const char *path);

/* Takes the descriptor, which may be -1. */
bool image_open(struct image *image, int fd);

/* Rebuilds a file from what a process has loaded of it. That has only the exported symbols. */
bool image_open_loaded(struct image *image, pid_t pid, uint64_t start);

/* The library that the kernel puts in every process. Reading our own needs no permission. */
bool image_open_vdso(struct image *image, size_t size);

void image_close(struct image *image);

/* Whether its build id is this one. A length of zero asks whether it has none. */
bool image_is_build(const struct image *image, const void *id, size_t length);
bool image_has_section(const struct image *image, const char *name);

/* Copies bytes that the file loads at an address, and gives how many. */
size_t image_copy(const struct image *image, uint64_t address, void *into, size_t size);

/* A reference to its Elf for another Dwfl, whose find_debuginfo should be the function below. */
Elf *image_share(const struct image *image);

/* Finds nothing. The standard callback would follow any path, and ask debuginfod servers. */
int image_find_no_debug_file(Dwfl_Module *module, void **user, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **found);
