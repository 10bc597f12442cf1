#include "collector/state/functions.h"

#include <string.h>

#include "collector/base/memory.h"
#include "collector/state/modules.h"
#include "collector/state/names.h"

enum { HEADS = 4096 };

struct function {
    struct function *chain;
    const void *address;
    const struct module *module; /* null for generated code */
    struct name *name;
    bool is_in_program; /* so its address can never come to mean another function */
};

static struct function *_Atomic heads[HEADS];

static struct name *describe(const void *address, const struct module *module)
{
    struct {
        struct seg_function function;
        char path[MODULE_PATH_BYTES];
    } text = {.function.address = (uintptr_t)address};

    if (module) {
        text.function.address -= module->load_bias;
        text.function.build_id_length = module->build_id_length;
        memcpy(text.function.build_id, module->build_id, module->build_id_length);
        memcpy(text.path, module->path, strlen(module->path));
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

    const struct module *const module = module_of(address);
    for (const struct function *known = newest; known; known = known->chain)
        if (known->address == address && known->module == module)
            return known->name;

    struct name *const name = describe(address, module);
    struct function *const function =
        name == &name_other ? NULL : memory_permanent(sizeof *function);
    if (function) {
        *function =
            (struct function){newest, address, module, name, module && !module->loaded_as[0]};
        while (!atomic_compare_exchange_weak(head, &function->chain, function))
            continue;
    }
    return name;
}
