#include "collector/core/name_table.h"

#include <errno.h>

#include "collector/base/collector_state.h"
#include "collector/base/variables.h"

#define OTHER "(other)"
#define UNNAMED "(unnamed)"

/* Chains only ever grow at the head, by one store, so neither a reader nor a fork can tear them. */
struct intern_table {
    struct interned_name *_Atomic *heads;
    unsigned limit;
    _Atomic unsigned *count;
};

enum { MAX_LOAD_FACTOR = 4, MAX_OBJECTS = 4096 };

static struct interned_name *_Atomic string_heads[LIMIT_NAMES / MAX_LOAD_FACTOR];
static struct interned_name *_Atomic domain_heads[LIMIT_DOMAINS / MAX_LOAD_FACTOR];
static struct interned_name *_Atomic object_heads[MAX_OBJECTS / MAX_LOAD_FACTOR];
static _Atomic unsigned string_count, domain_count, object_count;

static const struct intern_table strings = {string_heads, LIMIT_NAMES, &string_count};
static const struct intern_table domains = {domain_heads, LIMIT_DOMAINS, &domain_count};
static const struct intern_table objects = {object_heads, MAX_OBJECTS, &object_count};

struct interned_name overflow_name = {
    .text = OTHER, .length = sizeof OTHER - 1, .type = SEG_TEXT_OVERFLOW};

static ALWAYS_INLINE struct interned_name *find(struct interned_name *name,
                                                const struct interned_name *wanted)
{
    while (name &&
           (name->hash != wanted->hash || name->length != wanted->length ||
            name->type != wanted->type || memcmp(name->text, wanted->text, wanted->length) != 0))
        name = name->chain;
    return name;
}

static NEVER_INLINE struct interned_name *insert(const struct intern_table *table,
                                                 struct interned_name *_Atomic *head,
                                                 const struct interned_name *wanted, bool was_cut,
                                                 enum warning when_full)
{
    if (atomic_load(table->count) >= table->limit) {
        collector_warn(when_full);
        return &overflow_name;
    }
    struct interned_name *const name = memory_permanent(sizeof *name + wanted->length + 1);
    if (!name)
        return &overflow_name;
    name->text = memcpy(name + 1, wanted->text, wanted->length);
    name->length = wanted->length;
    name->type = wanted->type;
    name->hash = wanted->hash;
    const int saved_errno = errno;
    name->hidden = table == &domains && settings_hide_domain(name->text);
    errno = saved_errno;

    name->chain = seg_load(*head);
    do {
        struct interned_name *const winner = find(name->chain, wanted);
        if (winner)
            return winner;
    } while (!atomic_compare_exchange_weak(head, &name->chain, name));

    atomic_fetch_add(table->count, 1);
    if (was_cut)
        collector_warn(WARNING_NAME_LENGTH);
    return name;
}

static ALWAYS_INLINE struct interned_name *intern(const struct intern_table *table,
                                                  const char *bytes, size_t length,
                                                  enum seg_text_type type, enum warning when_full)
{
    const bool too_long = length > LIMIT_NAME_BYTES;
    struct interned_name wanted;
    wanted.text = bytes;
    wanted.length = (uint32_t)(too_long ? text_cut(bytes, length, LIMIT_NAME_BYTES) : length);
    wanted.type = (uint8_t)type;
    wanted.hash = hash_bytes(bytes, wanted.length);

    struct interned_name *_Atomic *const head =
        &table->heads[wanted.hash % (table->limit / MAX_LOAD_FACTOR)];
    struct interned_name *const known = find(seg_load(*head), &wanted);
    return likely(known) ? known : insert(table, head, &wanted, too_long, when_full);
}

struct interned_name *name_of_bytes(const char *bytes, size_t length, enum seg_text_type type)
{
    return intern(&strings, bytes, length, type, WARNING_NAME_LIMIT);
}

struct interned_name *name_of_text(const char *text)
{
    text = text ? text : UNNAMED;
    return intern(&strings, text, strlen(text), SEG_TEXT_PLAIN, WARNING_NAME_LIMIT);
}

struct interned_name *name_of_domain_text(const char *text)
{
    text = text ? text : UNNAMED;
    return intern(&domains, text, strlen(text), SEG_TEXT_PLAIN, WARNING_DOMAIN_LIMIT);
}

struct interned_name *name_of_object(const char *bytes, size_t length)
{
    return intern(&objects, bytes, length, SEG_TEXT_PLAIN, WARNING_LOCK_LIMIT);
}

seg_offset name_publish_for(struct interned_name *name, enum alloc_priority priority)
{
    const uint64_t epoch = seg_load_relaxed(collector_state->epoch);
    const uint64_t published = seg_load(name->published);
    if (published >> 32 == epoch)
        return (seg_offset)published;

    /* Two threads may both get here. That costs a second copy, which readers merge by text. */
    seg_offset offset = 0;
    struct seg_text *const text = memory_shared(sizeof *text + name->length, priority, &offset);
    if (!text)
        return 0;
    text->length = name->length;
    text->type = name->type;
    memcpy(text->bytes, name->text, name->length);
    seg_store(name->published, epoch << 32 | offset);
    return offset;
}
