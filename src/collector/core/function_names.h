/*
 * Names tasks that the program gives as the address of a function. The name holds the address and
 * its module, and the viewer looks up the symbol. A hash table caches the name of each address.
 */
#pragma once

#include "collector/base/compiler.h"
#include "collector/core/name_table.h"

enum { FUNCTION_HEADS_LOG2 = 12 };

struct function_entry {
    struct function_entry *chain;
    const void *address;
    const struct loaded_module *module; /* null for generated code */
    struct interned_name *name;
    bool is_in_program; /* not in a library, so it is never unloaded */
};

extern struct function_entry *_Atomic function_heads[1 << FUNCTION_HEADS_LOG2] HIDDEN;

/* Never null. May change errno. */
struct interned_name *name_of_function(const void *address);

static ALWAYS_INLINE struct function_entry *_Atomic *function_head(const void *address)
{
    return &function_heads[hash_index((uintptr_t)address, FUNCTION_HEADS_LOG2)];
}

/* The same name, if the function is the program's own and has been seen before; or null. */
static ALWAYS_INLINE struct interned_name *function_find_in_program(const void *address)
{
    for (const struct function_entry *known = seg_load(*function_head(address)); likely(known);
         known = known->chain)
        if (likely(known->address == address && known->is_in_program))
            return known->name;
    return NULL;
}
