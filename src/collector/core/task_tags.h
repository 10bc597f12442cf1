/*
 * The metadata of one open task: its text, and a tag for each key. A tag holds the key's value, and
 * names the group that the task will count in. A group is a node beneath the task's node, in the
 * tree of the thread that ends the task. Viewers see both text and tags while the task is open.
 */
#pragma once

#include "collector/core/api.h"
#include "collector/core/group_values.h"
#include "segment/terms.h"

/* The text of the metadata, as the list of keys and values of segment/pairs.h. */
struct pair_list {
    size_t length;
    size_t own_length;     /* later pairs came through other domains, and are dropped first */
    size_t missing_length; /* the length when pairs were last marked as missing */
    char bytes[LIMIT_METADATA_BYTES + 1];
};

/* One key and value. Formatted metadata has a null key. The text needs no terminator. */
struct metadata_item {
    struct interned_name *key;
    const char *text;
    size_t length;      /* at most LIMIT_METADATA_BYTES */
    bool is_own_domain; /* it came through the task's own domain, or by its id */
};

/* What does not fit is cut, and the list then says so. */
void pair_list_add(struct pair_list *list, const struct metadata_item *item);

struct task_tag {
    struct group_value *value;
    struct path_node *group; /* in the tree that will count the task; null until that is known */
};

/* These belong to a stack entry or an async entry, and serve one task after another. */
struct task_tags {
    struct seg_metadata *shared;
    seg_offset offset;
    unsigned count;
    bool has_text; /* if not, the text is that of the only tag, and has yet to be written out */
    struct task_tag all[LIMIT_KEYS];
    struct pair_list metadata;
};

/* Adds the value to `*tags_ptr`, made if null. Returns its tag, or null if it gets no group. */
struct task_tag *tags_add(struct task_tags **tags_ptr, const struct path_node *task, bool is_first,
                          bool is_own_domain, const struct tag_request *request);

/* Finds the group of a tag, in the tree that has `task`. It stays null if there is no memory. */
void tag_find_group(struct task_tag *tag, struct path_tree *tree, const struct path_node *task);

/* Completes the text and the groups before the task is recorded. Returns `tags`, even if null. */
struct task_tags *tags_finish(struct task_tags *tags, struct path_tree *tree,
                              const struct path_node *task);

/* Gives a task its first tag, whose group is known. This writes no text, and so is quick. */
static ALWAYS_INLINE void tags_start_with(struct task_tags *tags, struct path_node *group)
{
    struct group_value *const value = (struct group_value *)group->key.name;
    tags->count = 1;
    tags->has_text = false;
    tags->all[0] = (struct task_tag){value, group};
    seg_store(tags->shared->groups[0], value->text_offsets);
    seg_store(tags->shared->shape, 1);
}

/* A slot's cache of the groups that its tasks' first tags led to. Entries may be null. */
enum { RECENT_GROUPS_LOG2 = 9 };

static ALWAYS_INLINE struct path_node **recent_groups_entry(struct path_node **recent,
                                                            const struct path_node *task,
                                                            const struct interned_name *key,
                                                            uint64_t hash)
{
    const uint64_t mixed = (uintptr_t)task * 9 + (uintptr_t)key + hash;
    return &recent[hash_index(mixed, RECENT_GROUPS_LOG2)];
}
