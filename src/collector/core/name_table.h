/*
 * Domains and task names, one record for each distinct text, whichever static part made the handle.
 * Records are permanent. Looking one up takes no lock, and is safe in a signal handler.
 */
#pragma once

#include <ittnotify.h>
#include <stdbool.h>

#include "collector/base/allocator.h"
#include "collector/base/compiler.h"
#include "segment/layout.h"

struct interned_name {
    /* What the target is given. In every handle that we have seen, extra2 points to its name. */
    union {
        __itt_domain domain;
        __itt_string_handle string;
    } handle;
    const char *text;
    struct interned_name *chain;
    uint64_t hash;
    uint32_t length;
    uint8_t type;          /* enum seg_text_type */
    bool hidden;           /* by ITT_TOP_DOMAINS */
    _Atomic bool is_early; /* some static part made a handle for it before the handshake */
    _Atomic int event;
    _Atomic uint64_t published; /* epoch << 32 | offset of its seg_text */
};

/* Stands in past a limit, as a domain or as a name. */
extern struct interned_name name_other;

/* None of these returns null, or changes errno. */
struct interned_name *name_of_text(const char *text);
struct interned_name *name_of_bytes(const char *bytes, size_t length, enum seg_text_type type);
struct interned_name *name_of_domain_text(const char *text);
struct interned_name *name_adopt_domain(const __itt_domain *handle);
struct interned_name *name_adopt_string(const __itt_string_handle *handle);

/* Null for a handle that was made before the collector loaded and has not been seen since. */
#define NAME_IN(handle) \
    ((struct interned_name *)__atomic_load_n(&(handle)->extra2, __ATOMIC_ACQUIRE))

static inline struct interned_name *name_of_domain(const __itt_domain *handle)
{
    struct interned_name *const known = handle ? NAME_IN(handle) : NULL;
    return known ? known : name_adopt_domain(handle);
}

static inline struct interned_name *name_of_string(const __itt_string_handle *handle)
{
    struct interned_name *const known = handle ? NAME_IN(handle) : NULL;
    return known ? known : name_adopt_string(handle);
}

/* The handle that the target is given for a domain. Never null. */
__itt_domain *name_domain_handle(struct interned_name *name);

__itt_event name_event_create(const char *text, int length);

/* Null for an event that name_event_create did not return. */
struct interned_name *name_of_event(__itt_event event);

/* Copies the text into the segment, once. Zero if there is no room. */
seg_offset name_publish_for(struct interned_name *name, enum need need);

static inline seg_offset name_publish(struct interned_name *name)
{
    return name_publish_for(name, name == &name_other ? NEED_VITAL : NEED_PATH);
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static ALWAYS_INLINE uint64_t hash_word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static ALWAYS_INLINE uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = length, tail = 0;
    if (length >= sizeof tail) {
        for (size_t at = 0; at + sizeof tail < length; at += sizeof tail)
            hash = hash_mix(hash, hash_word_at(bytes + at));
        tail = hash_word_at(bytes + length - sizeof tail);
    } else {
        for (size_t at = 0; at < length; at++)
            tail = tail << 8 | (unsigned char)bytes[at];
    }
    return hash_mix(hash_mix(hash, tail), 0);
}
