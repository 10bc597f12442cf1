/*
 * The fast path for metadata: the first tag (a key and its value) of the innermost task, with a
 * text value that the same path has had lately. It finds the group in a small cache and copies no
 * text. The task's text is rebuilt from the group later, if anyone needs it. Every other case goes
 * to tagging.c.
 */
#pragma once

#include "collector/core/api.h"
#include "collector/core/thread_slot.h"

static ALWAYS_INLINE bool try_cached_group(const struct thread_slot *slot,
                                           const struct interned_name *domain,
                                           const struct interned_name *key, const char *text,
                                           size_t length, uint64_t hash)
{
    struct stack_entry *const entry = slot->stack.top;
    if (unlikely(entry->domain != domain || entry->flags & ENTRY_HAS_METADATA || !entry->tags ||
                 !slot->recent_groups))
        return false;

    struct path_node *const group =
        *recent_groups_entry(slot->recent_groups, entry->node, key, hash);
    if (unlikely(!group || group->parent != entry->node || group->key.domain != key ||
                 group->what >> 32 != slot->tree.serial ||
                 !value_equals(group->key.name, text, length, hash)))
        return false;
    tags_start_with(entry->tags, group);
    stack_publish_tags(&slot->stack, entry);
    return true;
}

/* The rarer cases are not inlined, so that short values save no registers. */
static NEVER_INLINE void tag_slowly(const struct interned_name *domain, struct interned_name *key,
                                    const char *text, size_t length)
{
    tagging_add(&(struct tag_request){.domain = domain, .key = key, .text = text, .count = length});
}

static ALWAYS_INLINE void tag_hashed(const struct interned_name *domain, struct interned_name *key,
                                     const char *text, size_t length, uint64_t hash)
{
    struct local_state *const local = local_get_static();
    if (likely(fast_enter(local, false))) {
        const bool is_done = try_cached_group(local->slot, domain, key, text, length, hash);
        fast_leave(local);
        if (likely(is_done))
            return;
    }
    tag_slowly(domain, key, text, length);
}

static NEVER_INLINE void tag_long_text(const struct interned_name *domain,
                                       struct interned_name *key, const char *text,
                                       size_t max_length)
{
    const size_t length = strnlen(text, max_length);
    if (length > LIMIT_METADATA_BYTES)
        tag_slowly(domain, key, text, length);
    else
        tag_hashed(domain, key, text, length, hash_bytes(text, length));
}

/* Tags the thread's innermost task. Call it only where tls_is_static. */
static ALWAYS_INLINE void tagging_add_text_fast(const struct interned_name *domain,
                                                struct interned_name *key, const char *text,
                                                size_t max_length)
{
    uint64_t hash = 0;
    size_t at = 0;
#pragma GCC unroll 8
    for (; at < VALUE_SHORT_BYTES; at++) {
        if (at == max_length || !text[at])
            break;
        hash = value_hash_add(hash, at, text[at]);
    }
    if (at == VALUE_SHORT_BYTES && at < max_length && text[at])
        tag_long_text(domain, key, text, max_length);
    else
        tag_hashed(domain, key, text, at, hash);
}
