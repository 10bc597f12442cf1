#include "collector/core/group_values.h"

#include <string.h>

#include "collector/base/collector_state.h"

enum { SET_HEADS_LOG2 = 5 };

/* Roughly a value's memory, besides its text: its nodes, a histogram and its slowest metadata. */
enum { VALUE_BYTES = 1536 };

/* The memory and the number of values that one key has, over all rows. */
struct key_usage {
    size_t bytes, values;
    _Atomic size_t repeated_values;
};

/*
 * The values of one key on one row. Chains grow at the head, under the lock. Each key also has a
 * set on NO_ROW, which has no values and holds the key's usage.
 */
struct value_set {
    struct value_set *chain;
    uint64_t row;
    struct key_usage *usage, usage_storage;
    unsigned count;
    _Atomic bool is_closed; /* it takes no new value ever again, so "(other)" stays consistent */
    struct group_value other;
    struct interned_name *_Atomic heads[1 << SET_HEADS_LOG2];
};

#define NO_ROW UINT64_C(0)

static struct value_set *_Atomic *set_head(uint64_t row, const struct interned_name *key)
{
    return &collector_state->value_sets[hash_mix(row, key->hash) % VALUE_SET_HEADS];
}

static struct value_set *find_set(uint64_t row, const struct interned_name *key)
{
    struct value_set *set = seg_load(*set_head(row, key));
    while (set && (set->row != row || set->other.key != key))
        set = set->chain;
    return set;
}

/* Call it with the lock held. `usage` is null for the set on NO_ROW. */
static struct value_set *get_set(uint64_t row, struct interned_name *key, struct key_usage *usage)
{
    struct value_set *set = find_set(row, key);
    if (set)
        return set;

    const uint64_t key_offset = name_publish_for(key, PRIORITY_GROUP_ESSENTIAL);
    if (!key_offset || !(set = memory_private(sizeof *set, PRIORITY_GROUP_ESSENTIAL)))
        return NULL;

    struct value_set *_Atomic *const head = set_head(row, key);
    set->chain = seg_load_relaxed(*head);
    set->row = row;
    set->usage = usage ? usage : &set->usage_storage;
    set->other =
        (struct group_value){.name = {.text = overflow_name.text,
                                      .length = overflow_name.length,
                                      .published = seg_load(overflow_name.published)},
                             .key = key,
                             .text_offsets = key_offset << 32 | name_publish(&overflow_name),
                             .other = &set->other};
    seg_store(*head, set);
    return set;
}

static struct interned_name *_Atomic *value_head(struct value_set *set, uint64_t hash)
{
    return &set->heads[hash_index(hash, SET_HEADS_LOG2)];
}

static struct group_value *find_value(struct value_set *set, const char *text, size_t length,
                                      uint64_t hash)
{
    struct interned_name *name = seg_load(*value_head(set, hash));
    while (name && !value_equals(name, text, length, hash))
        name = name->chain;

    struct group_value *const value = (struct group_value *)name;
    if (value && !seg_load_relaxed(value->has_repeated) &&
        !atomic_exchange(&value->has_repeated, true))
        atomic_fetch_add(&set->usage->repeated_values, 1);
    return value;
}

/*
 * A key gets new values while it uses less than a quarter of the memory that is still free. Once a
 * quarter of its values have repeated, which unique ids never do, it may use twice the free memory.
 * Either way some memory stays free for other keys.
 */
static bool may_take_more(const struct key_usage *usage)
{
    const size_t left = memory_left_for_groups(PRIORITY_NEW_VALUE);
    const bool repeats = seg_load_relaxed(usage->repeated_values) * 4 > usage->values;
    return usage->bytes < (repeats ? left * 2 : left / 4);
}

/* Call it with the lock held. Returns null if the set may have no more values. */
static struct group_value *add_value(struct value_set *set, const char *text, size_t length,
                                     uint64_t hash)
{
    struct group_value *const value =
        set->count < LIMIT_VALUES && may_take_more(set->usage)
            ? memory_private(sizeof *value + length + 1, PRIORITY_NEW_VALUE)
            : NULL;
    if (!value)
        return NULL;
    struct interned_name *_Atomic *const head = value_head(set, hash);
    value->name = (struct interned_name){.text = memcpy(value + 1, text, length),
                                         .chain = seg_load_relaxed(*head),
                                         .hash = hash,
                                         .length = (uint32_t)length};
    const seg_offset offset = name_publish_for(&value->name, PRIORITY_GROUP);
    if (!offset)
        return NULL;

    value->key = set->other.key;
    value->text_offsets = (set->other.text_offsets & ~(uint64_t)UINT32_MAX) | offset;
    value->other = &set->other;
    set->count++;
    set->usage->values++;
    set->usage->bytes += VALUE_BYTES + 2 * length;
    seg_store(*head, &value->name);
    return value;
}

struct group_value *values_find(const struct path_node *task, struct interned_name *key,
                                const char *text, size_t length)
{
    const uint64_t row = task->merged_hash | 1, hash = value_hash(text, length);
    struct value_set *set = find_set(row, key);
    if (set) {
        /* This is loaded first, with acquire, so that a closed set shows all its values. */
        const bool is_closed = seg_load(set->is_closed);
        struct group_value *const value = find_value(set, text, length, hash);
        if (value || is_closed)
            return value ? value : &set->other;
    } else if (memory_left_for_groups(PRIORITY_GROUP_ESSENTIAL) < sizeof *set + SEG_ALIGN) {
        return NULL;
    }

    if (!lock_take(&collector_state->values_lock))
        return NULL;
    const struct value_set *const of_key = get_set(NO_ROW, key, NULL);
    set = of_key ? get_set(row, key, of_key->usage) : NULL;
    struct group_value *value = set ? find_value(set, text, length, hash) : NULL;
    if (set && !value && (set->is_closed || !(value = add_value(set, text, length, hash)))) {
        seg_store(set->is_closed, true);
        value = &set->other;
    }
    lock_release(&collector_state->values_lock);
    return value;
}
