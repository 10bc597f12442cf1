#include "collector/state/tags.h"

#include <string.h>

#include "collector/base/live.h"
#include "collector/base/settings.h"
#include "segment/textbox.h"

#define SEPARATOR "; "
#define FORMATTED_KEY "text"

struct tags tags_refused;

struct tags *tags_make(enum need need)
{
    seg_offset offset = 0;
    struct seg_metadata *const shared = memory_shared(sizeof *shared, need, &offset);
    struct tags *const tags = shared ? memory_private(sizeof *tags, need) : NULL;
    if (tags) {
        tags->shared = shared;
        tags->offset = offset;
    }
    return tags;
}

void tags_clear(struct tags *tags)
{
    tags->count = 0;
    tags->has_text = true;
    tags->metadata.length = tags->metadata.own_length = 0;
}

static void append(struct metadata *metadata, const struct piece *piece)
{
    if (metadata->length)
        metadata_add_text(metadata, SEPARATOR, strlen(SEPARATOR));
    if (piece->key) {
        metadata_add_text(metadata, piece->key->text, piece->key->length);
        metadata_add_text(metadata, "=", 1);
    }
    metadata_add_text(metadata, piece->text, piece->length);
}

/* Text that other domains added after the task's own is cut, as far as is needed to make room. */
static void add_text(struct metadata *metadata, const struct piece *piece)
{
    if (piece->is_own && metadata->own_length < metadata->length) {
        const size_t needed =
            strlen(SEPARATOR) + (piece->key ? piece->key->length + 1 : 0) + piece->length;
        const size_t room = needed < LIMIT_METADATA_BYTES ? LIMIT_METADATA_BYTES - needed : 0;
        const size_t kept = text_cut(metadata->text, metadata->length, room);
        metadata->length = kept > metadata->own_length ? kept : metadata->own_length;
    }
    append(metadata, piece);
    if (piece->is_own)
        metadata->own_length = metadata->length;
}

static void write_out(struct tags *tags)
{
    if (tags->has_text)
        return;
    const struct value *const value = tags->all[0].value;
    tags->has_text = true;
    tags->metadata.length = tags->metadata.own_length = 0;
    add_text(&tags->metadata,
             &(struct piece){value->key, value->name.text, value->name.length, true});
}

/* A key that is given again replaces its value. */
static struct tag *set_tag(struct tags *tags, const struct node *task, const struct piece *piece)
{
    struct name *const key = piece->key ? piece->key : name_of_text(FORMATTED_KEY);
    unsigned index = 0;
    while (index < tags->count && tags->all[index].value->key != key)
        index++;
    if (index == LIMIT_KEYS || !settings_split_by(key->text))
        return NULL;

    struct value *const value = values_find(task, key, piece->text, piece->length);
    if (!value) {
        node_warn(task, WARNING_MEMORY_LIMIT);
        return NULL;
    }
    tags->all[index] = (struct tag){.value = value};
    tags->count += index == tags->count;
    seg_store(tags->shared->groups[index], value->shown);
    return &tags->all[index];
}

struct tag *tags_add(struct tags *tags, const struct node *task, const struct piece *piece)
{
    write_out(tags);
    add_text(&tags->metadata, piece);
    struct tag *const tag = set_tag(tags, task, piece);
    seg_textbox_write(&tags->shared->text, 0, tags->metadata.text, tags->metadata.length);
    seg_store(tags->shared->shape, tags->count | SEG_METADATA_HAS_TEXT);
    return tag;
}

static struct node *group_of(struct tree *tree, const struct node *task, struct value *value)
{
    const struct node_key key = {
        .domain = value->key, .name = &value->name, .clock = task->key.clock, .kind = KIND_GROUP};
    return tree_node(tree, task, &key);
}

void tag_place(struct tag *tag, struct tree *tree, const struct node *task)
{
    tag->group = group_of(tree, task, tag->value);
    if (!tag->group)
        tag->group = group_of(tree, task, tag->value->other);
}

void tags_finish(struct tags *tags, struct tree *tree, const struct node *task)
{
    if (tags == &tags_refused)
        return;
    write_out(tags);
    for (struct tag *tag = tags->all; tag < tags->all + tags->count; tag++) {
        if (!tag->group)
            tag_place(tag, tree, task);
        if (!tag->group)
            node_warn(task, WARNING_MEMORY_LIMIT);
    }
}

void recent_groups_add(struct node ***recent, struct node *group)
{
    const struct value *const value = (const struct value *)group->key.name;
    if (!seg_own(value->has_repeated))
        return;
    if (!*recent)
        *recent = memory_private(sizeof(struct node *) << RECENT_GROUPS_LOG2, NEED_NEW_VALUE);
    if (*recent)
        *recent_groups_entry(*recent, group->parent, value->key, value->name.hash) = group;
}
