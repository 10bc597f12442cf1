#include "collector/core/task_tags.h"

#include <string.h>

#include "collector/base/collector_state.h"
#include "collector/base/variables.h"
#include "segment/pairs.h"

struct task_tags tags_refused;

struct task_tags *tags_make(enum need need)
{
    seg_offset offset = 0;
    struct seg_metadata *const shared = memory_shared(sizeof *shared, need, &offset);
    struct task_tags *const tags = shared ? memory_private(sizeof *tags, need) : NULL;
    if (tags) {
        tags->shared = shared;
        tags->offset = offset;
    }
    return tags;
}

void tags_warn_lost(const struct path_node *task)
{
    node_warn(task, WARNING_MEMORY_LIMIT);
    node_warn(task, WARNING_GROUPS_INCOMPLETE);
}

void tags_clear(struct task_tags *tags)
{
    tags->count = 0;
    tags->has_text = true;
    pair_list_clear(&tags->metadata);
}

static void add_pair(struct task_tags *tags, const struct metadata_item *item)
{
    const struct interned_name *const key = item->key;
    pair_list_add(&tags->metadata, &(struct new_pair){key ? key->text : NULL, key ? key->length : 0,
                                                      item->text, item->length, item->is_own});
}

static void write_out(struct task_tags *tags)
{
    if (tags->has_text)
        return;
    const struct group_value *const value = tags->all[0].value;
    tags->has_text = true;
    pair_list_clear(&tags->metadata);
    add_pair(tags, &(struct metadata_item){value->key, value->name.text, value->name.length, true});
}

/* A key that is given again replaces its value. */
static struct task_tag *set_tag(struct task_tags *tags, const struct path_node *task,
                                const struct metadata_item *item)
{
    struct interned_name *const key = item->key ? item->key : name_of_text(FORMATTED_KEY);
    unsigned index = 0;
    while (index < tags->count && tags->all[index].value->key != key)
        index++;
    if (!settings_group_by(key->text))
        return NULL;
    if (index == LIMIT_KEYS) {
        node_warn(task, WARNING_GROUPS_INCOMPLETE);
        return NULL;
    }

    struct group_value *const value = values_find(task, key, item->text, item->length);
    if (!value) {
        tags_warn_lost(task);
        return NULL;
    }
    tags->all[index] = (struct task_tag){.value = value};
    tags->count += index == tags->count;
    seg_store(tags->shared->groups[index], value->text_offsets);
    return &tags->all[index];
}

struct task_tag *tags_add(struct task_tags *tags, const struct path_node *task,
                          const struct metadata_item *item)
{
    write_out(tags);
    add_pair(tags, item);
    struct task_tag *const tag = set_tag(tags, task, item);
    seg_seqlock_string_write(&tags->shared->text, 0, tags->metadata.bytes, tags->metadata.length);
    seg_store(tags->shared->shape, tags->count | SEG_METADATA_HAS_TEXT);
    return tag;
}

static struct path_node *group_of(struct path_tree *tree, const struct path_node *task,
                                  struct group_value *value)
{
    const struct node_key key = {
        .domain = value->key, .name = &value->name, .clock = task->key.clock, .kind = KIND_GROUP};
    return tree_node(tree, task, &key);
}

void tag_find_group(struct task_tag *tag, struct path_tree *tree, const struct path_node *task)
{
    tag->group = group_of(tree, task, tag->value);
    if (!tag->group) {
        /* The value has a group on other threads, which now lacks this instance. */
        node_warn(task, WARNING_GROUPS_INCOMPLETE);
        tag->group = group_of(tree, task, tag->value->other);
    }
}

struct task_tags *tags_finish(struct task_tags *tags, struct path_tree *tree,
                              const struct path_node *task)
{
    if (!tags)
        return &tags_refused;
    write_out(tags);
    for (struct task_tag *tag = tags->all; tag < tags->all + tags->count; tag++) {
        if (!tag->group)
            tag_find_group(tag, tree, task);
        if (!tag->group)
            node_warn(task, WARNING_MEMORY_LIMIT);
    }
    return tags;
}

void recent_groups_add(struct path_node ***recent, struct path_node *group)
{
    const struct group_value *const value = (const struct group_value *)group->key.name;
    if (!seg_load_relaxed(value->has_repeated))
        return;
    if (!*recent)
        *recent = memory_private(sizeof(struct path_node *) << RECENT_GROUPS_LOG2, NEED_NEW_VALUE);
    if (*recent)
        *recent_groups_entry(*recent, group->parent, value->key, value->name.hash) = group;
}
