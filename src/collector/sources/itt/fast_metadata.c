/*
 * The plain metadata_str_add: the first text for the innermost task, with a value that it has had
 * lately. Anything else goes to metadata.c, untouched.
 */
#include "collector/base/collector_state.h"
#include "collector/base/compiler.h"
#include "collector/base/local_state.h"
#include "collector/core/api_call.h"
#include "collector/core/id_cache.h"
#include "collector/core/task_tags.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/itt/entry_points.h"
#include "collector/sources/itt/metadata.h"

static ALWAYS_INLINE bool try_tag(const struct local_state *local,
                                  const struct interned_name *domain,
                                  const struct interned_name *key, const char *text, size_t length,
                                  uint64_t hash)
{
    if (unlikely(local->fast_epoch != seg_own(collector->epoch)))
        return false;
    const struct thread_slot *const slot = local->slot;
    struct stack_entry *const level = slot->stack.top;
    if (unlikely(level->domain != domain || level->flags & LEVEL_HAS_METADATA || !level->tags ||
                 !slot->recent_groups))
        return false;

    struct path_node *const group =
        *recent_groups_entry(slot->recent_groups, level->node, key, hash);
    if (unlikely(!group || group->parent != level->node || group->key.domain != key ||
                 group->what >> 32 != slot->tree.serial ||
                 !value_is(group->key.name, text, length, hash)))
        return false;
    tags_start_with(level->tags, group);
    stack_show_tags(&slot->stack, level);
    return true;
}

/* `length` is zero only for empty text, so the general path can take it as a count. */
static ALWAYS_INLINE void add_value(const __itt_domain *domain, const __itt_string_handle *key,
                                    const char *text, size_t length, uint64_t hash)
{
    struct local_state *const local = local_static();
    local_set_busy(local, true);
    const bool done = try_tag(local, NAME_IN(domain), NAME_IN(key), text, length, hash);
    local_set_busy(local, false);
    if (unlikely(!done))
        metadata_add_string(domain, &__itt_null, key, text, length);
}

/* Not inlined, so that short values save no registers. */
static __attribute__((noinline)) void add_long_value(const __itt_domain *domain,
                                                     const __itt_string_handle *key,
                                                     const char *text, size_t count)
{
    const size_t length = count ? strnlen(text, count) : strlen(text);
    if (length > LIMIT_METADATA_BYTES)
        metadata_add_string(domain, &__itt_null, key, text, length);
    else
        add_value(domain, key, text, length, hash_bytes(text, length));
}

static __attribute__((noinline)) void add_by_id(const __itt_domain *domain, __itt_id id,
                                                const __itt_string_handle *key, const char *text,
                                                size_t count)
{
    metadata_add_string(domain, &id, key, text, count);
}

void call_metadata_str_add(const __itt_domain *domain, __itt_id id, __itt_string_handle *key,
                           const char *data, size_t length)
{
    if (unlikely(!local_offset || !domain || !key || !data || !id_is_null(&id) ||
                 local_static()->busy)) {
        add_by_id(domain, id, key, data, length);
        return;
    }
    const size_t most = length ? length : SIZE_MAX;
    uint64_t hash = 0;
    size_t at = 0;
#pragma GCC unroll 8
    for (; at < VALUE_SHORT_BYTES; at++) {
        if (at == most || !data[at])
            break;
        hash = value_hash_add(hash, at, data[at]);
    }
    if (at < most && data[at])
        add_long_value(domain, key, data, length);
    else
        add_value(domain, key, data, at, hash);
}
