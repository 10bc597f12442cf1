/*
 * Asks the loader about the module, meaning the executable or the shared library, that holds an
 * address. This names the tasks that a program gives as the address of a function: the name holds
 * the module's path and build id and the offset, and the viewer looks up the symbol. A hash table
 * caches the name of each address.
 */
#pragma once

#include "collector/core/name_table.h"

enum { FUNCTION_HEADS_LOG2 = 12 };

struct function_entry {
    struct function_entry *chain;
    const void *address;
    const struct loaded_module *module; /* null if the address is in none */
    struct interned_name *name;
    bool is_in_program; /* not in a library, so it is never unloaded */
};

extern struct function_entry *_Atomic function_heads[1 << FUNCTION_HEADS_LOG2] HIDDEN;

/* `address` is not null, nor is the result. May change errno. */
struct interned_name *name_of_function(const void *address);

static ALWAYS_INLINE struct function_entry *_Atomic *function_head(const void *address)
{
    return &function_heads[hash_index((uintptr_t)address, FUNCTION_HEADS_LOG2)];
}

/*
 * What name_of_function gives, if the function is the program's own and has been seen before; or
 * null.
 */
static ALWAYS_INLINE struct interned_name *function_find_in_program(const void *address)
{
    for (const struct function_entry *known = seg_load(*function_head(address)); likely(known);
         known = known->chain)
        if (likely(known->address == address && known->is_in_program))
            return known->name;
    return NULL;
}

bool module_holds_both(const void *address, const void *other);

/* Whether the module that holds the address exports or imports a symbol of this name. */
bool module_has_symbol(const void *address, const char *name);
