#include "collector/core/values.h"

#include <string.h>

#include "collector/base/live.h"
#include "collector/base/lock.h"
#include "collector/base/memory.h"

enum { TABLE_HEADS = 512, SPLIT_HEADS_LOG2 = 5 };

/* About what a value takes beside its text: its nodes, a histogram and its slowest metadata. */
enum { VALUE_BYTES = 1536 };

/* What one key has taken, on all rows. */
struct key_use {
    size_t bytes, values;
    _Atomic size_t repeated_values;
};

/*
 * A split holds the values of one key on one row. Chains grow at the head, under the lock. The
 * split of a key on NO_ROW has no values, and holds the key's use.
 */
struct split {
    struct split *chain;
    uint64_t row;
    struct key_use *use, own_use;
    unsigned count;
    _Atomic bool is_closed; /* for good: a value that once counted as "(other)" always must */
    struct value other;
    struct name *_Atomic heads[1 << SPLIT_HEADS_LOG2];
};

#define NO_ROW UINT64_C(0)

struct value_table {
    struct split *_Atomic heads[TABLE_HEADS];
};

static struct split *_Atomic *split_head(struct value_table *table, uint64_t row,
                                         const struct name *key)
{
    return &table->heads[hash_mix(row, key->hash) % TABLE_HEADS];
}

static struct split *find_split(uint64_t row, const struct name *key)
{
    struct value_table *const table = seg_load(live->values);
    struct split *split = table ? seg_load(*split_head(table, row, key)) : NULL;
    while (split && (split->row != row || split->other.key != key))
        split = split->chain;
    return split;
}

/* With the lock held. `use` is null for the split that is to hold it. */
static struct split *get_split(uint64_t row, struct name *key, struct key_use *use)
{
    struct split *split = find_split(row, key);
    if (split)
        return split;

    if (!seg_own(live->values))
        seg_store(live->values, memory_private(sizeof(struct value_table), NEED_GROUP_VITAL));
    struct value_table *const table = seg_own(live->values);
    const uint64_t key_offset = table ? name_publish_for(key, NEED_GROUP_VITAL) : 0;
    if (!key_offset || !(split = memory_private(sizeof *split, NEED_GROUP_VITAL)))
        return NULL;

    struct split *_Atomic *const head = split_head(table, row, key);
    split->chain = seg_own(*head);
    split->row = row;
    split->use = use ? use : &split->own_use;
    split->other = (struct value){.name = {.text = name_other.text,
                                           .length = name_other.length,
                                           .published = seg_load(name_other.published)},
                                  .key = key,
                                  .shown = key_offset << 32 | name_publish(&name_other),
                                  .other = &split->other};
    seg_store(*head, split);
    return split;
}

static struct name *_Atomic *value_head(struct split *split, uint64_t hash)
{
    return &split->heads[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SPLIT_HEADS_LOG2)];
}

static struct value *find_value(struct split *split, const char *text, size_t length, uint64_t hash)
{
    struct name *name = seg_load(*value_head(split, hash));
    while (name && !value_is(name, text, length, hash))
        name = name->chain;

    struct value *const value = (struct value *)name;
    if (value && !seg_own(value->has_repeated) && !atomic_exchange(&value->has_repeated, true))
        atomic_fetch_add(&split->use->repeated_values, 1);
    return value;
}

/*
 * A key's allowance is a multiple of what is still free, so no key can take it all. The allowance
 * is small until a fair part of the key's values have come again, which those of an id never do.
 */
static bool may_take_more(const struct key_use *use)
{
    const size_t left = memory_left_for_groups(NEED_NEW_VALUE);
    const bool repeats = seg_own(use->repeated_values) * 4 > use->values;
    return use->bytes < (repeats ? left * 2 : left / 4);
}

/* With the lock held. */
static struct value *add_value(struct split *split, const char *text, size_t length, uint64_t hash)
{
    struct value *const value = split->count < LIMIT_VALUES && may_take_more(split->use)
                                    ? memory_private(sizeof *value + length + 1, NEED_NEW_VALUE)
                                    : NULL;
    if (!value)
        return NULL;
    struct name *_Atomic *const head = value_head(split, hash);
    value->name = (struct name){.text = memcpy(value + 1, text, length),
                                .chain = seg_own(*head),
                                .hash = hash,
                                .length = (uint32_t)length};
    const seg_offset offset = name_publish_for(&value->name, NEED_GROUP);
    if (!offset)
        return NULL;

    value->key = split->other.key;
    value->shown = (split->other.shown & ~(uint64_t)UINT32_MAX) | offset;
    value->other = &split->other;
    split->count++;
    split->use->values++;
    split->use->bytes += VALUE_BYTES + 2 * length;
    seg_store(*head, &value->name);
    return value;
}

/* With the lock held. */
static struct value *admit(uint64_t row, struct name *key, const char *text, size_t length,
                           uint64_t hash)
{
    const struct split *const of_key = get_split(NO_ROW, key, NULL);
    struct split *const split = of_key ? get_split(row, key, of_key->use) : NULL;
    if (!split)
        return NULL;

    struct value *value = find_value(split, text, length, hash);
    if (!value && (seg_own(split->is_closed) || !(value = add_value(split, text, length, hash))))
        seg_store(split->is_closed, true);
    return value ? value : &split->other;
}

struct value *values_find(const struct node *task, struct name *key, const char *text,
                          size_t length)
{
    const uint64_t row = task->merged_hash | 1, hash = value_hash(text, length);
    struct split *const split = find_split(row, key);
    if (split) {
        /* Acquire, and first: a split that is closed then shows all its values. */
        const bool is_closed = seg_load(split->is_closed);
        struct value *const value = find_value(split, text, length, hash);
        if (value || is_closed)
            return value ? value : &split->other;
    } else if (memory_left_for_groups(NEED_GROUP_VITAL) < sizeof *split + SEG_ALIGN) {
        return NULL;
    }

    if (!lock_take(&live->values_lock))
        return NULL;
    struct value *const value = admit(row, key, text, length, hash);
    lock_release(&live->values_lock);
    return value;
}
