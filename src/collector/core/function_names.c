#include "collector/core/function_names.h"

#include <string.h>

#include "collector/core/loaded_modules.h"

struct function_entry *_Atomic function_heads[1 << FUNCTION_HEADS_LOG2];

static struct interned_name *describe(const void *address, const struct loaded_module *module)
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

struct interned_name *name_of_function(const void *address)
{
    if (!address)
        return name_of_text(NULL);

    struct interned_name *const in_program = function_find_in_program(address);
    if (in_program)
        return in_program;

    struct function_entry *_Atomic *const head = function_head(address);
    struct function_entry *const newest = seg_load(*head);
    const struct loaded_module *const module = module_of(address);
    for (const struct function_entry *known = newest; known; known = known->chain)
        if (known->address == address && known->module == module)
            return known->name;

    struct interned_name *const name = describe(address, module);
    struct function_entry *const function =
        name == &name_other ? NULL : memory_permanent(sizeof *function);
    if (function) {
        *function =
            (struct function_entry){newest, address, module, name, module && !module->loaded_as[0]};
        while (!atomic_compare_exchange_weak(head, &function->chain, function))
            continue;
    }
    return name;
}
