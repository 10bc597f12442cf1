/*
 * Finds the module, meaning the executable or the shared library, that holds an address. A viewer
 * needs the module's path and build id to look up a symbol.
 */
#pragma once

#include "segment/layout.h"

enum { MODULE_PATH_BYTES = 1024 };

/*
 * One build of one file at one address. After dlclose, another file or another build can take the
 * address, and then gets a record of its own. Records are permanent.
 */
struct loaded_module {
    const struct loaded_module *older;
    uintptr_t load_bias;
    const char *loaded_as; /* empty for the program, which is never unloaded */
    uint32_t build_id_length;
    uint32_t build_id_offset; /* in its first page; zero if it is not there */
    unsigned char build_id[SEG_BUILD_ID_BYTES];
    char path[]; /* absolute, unless that cannot be found out */
};

/* Null if the address is in no module, or if there is no memory. May change errno. */
const struct loaded_module *module_of(const void *address);

bool module_holds_both(const void *address, const void *other);

/* Whether the module that holds the address exports or imports a symbol of this name. */
bool module_has_symbol(const void *address, const char *name);
