/*
 * Interns the names of domains and tasks, so that equal texts have one record and can be compared
 * by address. Records are permanent. A look-up takes no lock, and is safe in a signal handler.
 */
#pragma once

#include "collector/base/allocator.h"
#include "collector/base/hash.h"

struct interned_name {
    const char *text;
    struct interned_name *chain; /* the next in its hash bucket */
    uint64_t hash;
    uint32_t length;
    uint8_t type;               /* enum seg_text_type */
    bool hidden;                /* a domain that ITT_TOP_DOMAINS leaves out */
    _Atomic uint64_t published; /* epoch << 32 | offset of its seg_text */
    void *_Atomic handle;       /* for a source whose API prescribes what a handle looks like */
};

/* "(other)", which replaces any domain or name that is past a limit. */
extern struct interned_name overflow_name;

/* None of these returns null or changes errno. Null text becomes "(unnamed)". */
struct interned_name *name_of_text(const char *text);
struct interned_name *name_of_bytes(const char *bytes, size_t length, enum seg_text_type type);
struct interned_name *name_of_domain_text(const char *text);

/*
 * Interns the name of a lock or of a part of a flow graph. A program may have millions of these, so
 * their limit is separate from that of task names.
 */
struct interned_name *name_of_object(const char *bytes, size_t length);

/* Copies the text into the segment, once, and returns its offset. Zero if there is no room. */
seg_offset name_publish_for(struct interned_name *name, enum alloc_priority priority);

static inline seg_offset name_publish(struct interned_name *name)
{
    return name_publish_for(name, name == &overflow_name ? PRIORITY_ESSENTIAL : PRIORITY_NORMAL);
}
