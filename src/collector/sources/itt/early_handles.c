/*
 * Early handles are those that Intel's static part made itself, before it loaded the collector. ITT
 * gives one handle for one name, and a program may have set the `flags` of such a domain, so
 * creating it again must give that same handle.
 *
 * A static part may free its handles, or be unloaded, without notice. So each part that has early
 * handles gets its own create functions, which read its lists only while it is calling.
 */
#include "collector/core/loaded_modules.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/handles.h"

#define EACH_PART(DO) \
    DO(0)             \
    DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)

enum { MAX_PARTS = 16 };

static const struct itt_global *_Atomic parts[MAX_PARTS];

static NEVER_INLINE __itt_domain *domain_create(int part, const char *text)
{
    struct interned_name *const name = name_of_domain_text(text);
    struct itt_handle *const ours = domain_handle_of(name);
    if (seg_load_relaxed(ours->is_early) && name != &overflow_name)
        for (__itt_domain *early = seg_load(parts[part])->domains; early; early = early->next)
            if (KNOWN_NAME(early) == name)
                return early;
    return &ours->domain;
}

static NEVER_INLINE __itt_string_handle *string_handle_create(int part, const char *text)
{
    struct interned_name *const name = name_of_text(text);
    struct itt_handle *const ours = string_handle_of(name);
    if (seg_load_relaxed(ours->is_early) && name != &overflow_name)
        for (__itt_string_handle *early = seg_load(parts[part])->strings; early;
             early = early->next)
            if (KNOWN_NAME(early) == name)
                return early;
    return &ours->string;
}

#define DEFINE_CALLS(part)                                                    \
    static __itt_domain *domain_create_##part(const char *text)               \
    {                                                                         \
        return domain_create(part, text);                                     \
    }                                                                         \
    static __itt_string_handle *string_handle_create_##part(const char *text) \
    {                                                                         \
        return string_handle_create(part, text);                              \
    }
EACH_PART(DEFINE_CALLS)

#define LIST_CALLS(part)                              \
    {{"domain_create", (void *)domain_create_##part}, \
     {"string_handle_create", (void *)string_handle_create_##part}},
static const struct call_handler calls[MAX_PARTS][3] = {EACH_PART(LIST_CALLS)};

const struct call_handler *early_calls_for(const struct itt_global *global)
{
    /* With interposed symbols, the calls may come through a module that outlives `global`. */
    if ((!global->domains && !global->strings) || !module_holds_both(global, global->entries->slot))
        return NULL;

    for (int part = 0; part < MAX_PARTS; part++) {
        const struct itt_global *known = NULL;
        if (!atomic_compare_exchange_strong(&parts[part], &known, global) && known != global)
            continue;
        for (const __itt_domain *early = global->domains; early; early = early->next)
            domain_handle_of(name_of_domain(early))->is_early = true;
        for (const __itt_string_handle *early = global->strings; early; early = early->next)
            string_handle_of(name_of_string(early))->is_early = true;
        return calls[part];
    }
    return NULL;
}
