#include "collector/core/task_tags.h"

#include <string.h>

#include "collector/base/collector_state.h"
#include "collector/base/variables.h"
#include "collector/core/value_text.h"
#include "segment/pairs.h"

/* Room is always kept for the empty pair which says that some are missing. */
enum { EMPTY_PAIR_BYTES = 2, ROOM_BYTES = LIMIT_METADATA_BYTES - EMPTY_PAIR_BYTES };

static void put_text(struct pair_list *list, const char *text, size_t length)
{
    memcpy(list->bytes + list->length, text, length);
    list->length += length;
    list->bytes[list->length++] = '\0';
}

static void mark_missing(struct pair_list *list)
{
    const bool is_marked = list->length && list->missing_length == list->length;
    if (is_marked || list->length > ROOM_BYTES)
        return;
    list->bytes[list->length++] = PAIR_PRESENT | PAIR_IS_CUT;
    list->bytes[list->length++] = '\0';
    list->missing_length = list->length;
}

/* Drops as many of the last pairs of other domains as it takes to free `needed` bytes. */
static void make_room(struct pair_list *list, size_t needed)
{
    size_t kept = list->own_length;
    struct pair unused;
    list->bytes[list->length] = '\0';
    for (size_t at = kept; pairs_next(list->bytes, list->length, &at, &unused) &&
                           at + EMPTY_PAIR_BYTES + needed <= ROOM_BYTES;)
        kept = at;
    list->length = kept;
    list->missing_length = list->missing_length <= kept ? list->missing_length : 0;
    mark_missing(list);
}

void pair_list_add(struct pair_list *list, const struct metadata_item *item)
{
    const size_t overhead = EMPTY_PAIR_BYTES + (item->key ? item->key->length + 1 : 0);
    if (item->is_own_domain && list->own_length < list->length &&
        list->length + overhead + item->length > ROOM_BYTES)
        make_room(list, overhead + item->length);

    if (list->length + overhead <= ROOM_BYTES) {
        const size_t length =
            text_cut(item->text, item->length, ROOM_BYTES - list->length - overhead);
        list->bytes[list->length++] = (char)(PAIR_PRESENT | (item->key ? PAIR_HAS_KEY : 0) |
                                             (length < item->length ? PAIR_IS_CUT : 0));
        if (item->key)
            put_text(list, item->key->text, item->key->length);
        put_text(list, item->text, length);
    } else {
        mark_missing(list);
    }
    if (item->is_own_domain)
        list->own_length = list->length;
}

static void warn_lost(const struct path_node *task)
{
    node_warn(task, WARNING_MEMORY_LIMIT);
    node_warn(task, WARNING_GROUPS_INCOMPLETE);
}

static void clear_text(struct task_tags *tags)
{
    tags->has_text = true;
    tags->metadata.length = tags->metadata.own_length = tags->metadata.missing_length = 0;
}

static void ensure_text(struct task_tags *tags)
{
    if (tags->has_text)
        return;
    const struct group_value *const value = tags->all[0].value;
    clear_text(tags);
    pair_list_add(&tags->metadata,
                  &(struct metadata_item){value->key, value->name.text, value->name.length, true});
}

/* A key that is given again replaces its value. */
static struct task_tag *set_tag(struct task_tags *tags, const struct path_node *task,
                                const struct metadata_item *item)
{
    struct interned_name *const key = item->key ? item->key : name_of_text(FORMATTED_KEY);
    if (!settings_group_by(key->text))
        return NULL;
    unsigned index = 0;
    while (index < tags->count && tags->all[index].value->key != key)
        index++;
    if (index == LIMIT_KEYS) {
        node_warn(task, WARNING_GROUPS_INCOMPLETE);
        return NULL;
    }

    struct group_value *const value = values_find(task, key, item->text, item->length);
    if (!value) {
        warn_lost(task);
        return NULL;
    }
    tags->all[index] = (struct task_tag){.value = value};
    tags->count += index == tags->count;
    seg_store(tags->shared->groups[index], value->text_offsets);
    return &tags->all[index];
}

static struct task_tags *make_tags(enum alloc_priority priority)
{
    seg_offset offset = 0;
    struct seg_metadata *const shared = memory_shared(sizeof *shared, priority, &offset);
    struct task_tags *const tags = shared ? memory_private(sizeof *tags, priority) : NULL;
    if (tags)
        *tags = (struct task_tags){.shared = shared, .offset = offset};
    return tags;
}

static struct task_tag *add_item(struct task_tags **tags_ptr, const struct path_node *task,
                                 bool is_first, const struct metadata_item *item)
{
    /* Tags that were made after the first item was lost would look complete. */
    if (!*tags_ptr && is_first)
        *tags_ptr = make_tags(task->key.kind == KIND_TASK ? PRIORITY_NORMAL : PRIORITY_LOW);
    struct task_tags *const tags = *tags_ptr;
    if (!tags) {
        warn_lost(task);
        return NULL;
    }
    if (is_first) {
        tags->count = 0;
        clear_text(tags);
    }
    ensure_text(tags);
    pair_list_add(&tags->metadata, item);
    struct task_tag *const tag = set_tag(tags, task, item);
    seg_seqlock_string_write(&tags->shared->text, 0, tags->metadata.bytes, tags->metadata.length);
    seg_store(tags->shared->shape, tags->count | SEG_METADATA_HAS_TEXT);
    return tag;
}

struct task_tag *tags_add(struct task_tags **tags_ptr, const struct path_node *task, bool is_first,
                          bool is_own_domain, const struct tag_request *request)
{
    struct value_text value;
    value_text_start(&value);
    if (request->text)
        value_text_add(&value, request->text, strnlen(request->text, request->count));
    else if (request->arguments)
        value_text_add_formatted(&value, request->key->text, request->arguments);
    else
        value_text_add_numbers(&value, request->type, request->count, request->numbers);
    value_text_end(&value);
    return add_item(tags_ptr, task, is_first,
                    &(struct metadata_item){request->arguments ? NULL : request->key, value.bytes,
                                            value.length, is_own_domain});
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
        return NULL;
    ensure_text(tags);
    for (struct task_tag *tag = tags->all; tag < tags->all + tags->count; tag++) {
        if (!tag->group)
            tag_find_group(tag, tree, task);
        if (!tag->group)
            node_warn(task, WARNING_MEMORY_LIMIT);
    }
    return tags;
}
