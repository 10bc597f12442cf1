#include "collector/core/path_tree.h"

struct path_node tree_root;

static void add_to_table(struct path_tree *tree, struct path_node *node)
{
    struct path_node **const head =
        tree_head(tree, node->parent, node->key.domain, node->key.name, tree_variant(&node->key));
    node->chain = *head;
    *head = node;
}

/* Keeps chains short. Without the memory they get longer, and everything still works. */
static void grow_table(struct path_tree *tree, enum need need)
{
    const size_t size = (size_t)1 << (64 - tree->shift);
    struct path_node **const old = tree->heads;
    struct path_node **const grown =
        tree->count * 4 > size ? memory_private(size * 4 * sizeof(struct path_node *), need) : NULL;
    if (!grown)
        return;

    tree->heads = grown;
    tree->shift -= 2;
    for (size_t i = 0; i < size; i++) {
        for (struct path_node *node = old[i], *next; node; node = next) {
            next = node->chain;
            add_to_table(tree, node);
        }
    }
}

/* Completes a node whose parent, key, shared part and offset are set, and publishes it. */
static void add(struct path_tree *tree, struct path_node *node)
{
    const struct node_key *const key = &node->key;
    const struct path_node *const above = key->link ? key->link : node->parent;
    node->owner_and_variant = tree_variant(key);
    node->depth = (uint16_t)(node->parent->depth + 1);
    node->merged_depth = (uint16_t)(above->merged_depth + 1);
    node->link_count = (uint16_t)(above->link_count + (key->link != NULL));
    node->merged_hash = hash_mix(hash_mix(above->merged_hash + 1, (uintptr_t)key->domain),
                                 (uintptr_t)key->name ^ tree_variant(key));

    struct seg_node *const shared = node->shared;
    shared->parent = node->parent->offset;
    shared->link = key->link ? key->link->offset : 0;
    shared->domain = name_publish(key->domain);
    shared->name = name_publish(key->name);
    shared->kind = key->kind;
    shared->clock = key->clock;
    seg_store(shared->stats.min, UINT64_MAX);
    seg_store(*tree->list_end, node->offset);
    tree->list_end = &shared->next;
    tree->count++;
    add_to_table(tree, node);
}

void tree_start(struct path_tree *tree, _Atomic seg_offset *list, struct tree_reserve *reserve,
                struct tree_shared_reserve *shared, seg_offset shared_offset)
{
    tree->heads = reserve->heads;
    tree->shift = 64 - (unsigned)__builtin_ctz(sizeof reserve->heads / sizeof(struct path_node *));
    tree->list_end = list;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct path_node *const node = tree->others[kind] = &reserve->nodes[kind];
        node->parent = &tree_root;
        node->key = (struct node_key){.domain = &name_other, .name = &name_other, .kind = kind};
        node->shared = &shared->others[kind].node;
        node->offset = shared_offset + kind * (seg_offset)sizeof shared->others[0];
        add(tree, node);
    }
}

static struct path_node *make(struct path_tree *tree, const struct path_node *parent,
                              const struct node_key *key)
{
    if (!name_publish(key->domain) || !name_publish(key->name))
        return NULL;

    /* The group "(other)" has a higher priority than the groups of single values. */
    const enum need need = node_need(
        key, NEED_PATH, key->name->text == name_other.text ? NEED_GROUP_VITAL : NEED_GROUP);
    seg_offset offset = 0;
    struct seg_node *const shared = memory_shared(sizeof *shared, need, &offset);
    struct path_node *const node = shared ? memory_private(sizeof *node, need) : NULL;
    if (!node)
        return NULL;
    *node = (struct path_node){.parent = parent, .key = *key, .shared = shared, .offset = offset};
    add(tree, node);
    grow_table(tree, need);
    return node;
}

/* Nodes change hands one by one, on first use, so that taking over a large slot costs nothing. */
static struct path_node *take_ownership(const struct path_tree *tree, struct path_node *node)
{
    if (node->what >> 32 != tree->serial) {
        node->what = (uint64_t)tree->serial << 32 | node->offset |
                     (node->key.kind == KIND_TASK ? 0U : SEG_WHAT_ASYNC) |
                     (node->key.clock ? SEG_WHAT_USER_CLOCK : 0U);
        node->owner_and_variant = tree_variant(&node->key) ^ tree->serial;
        node_hand_over(node, tree->serial);
    }
    return node;
}

/* `parent` is const, so it is looked up again to be changed. The root is not in the table. */
static void note_child(const struct path_tree *tree, const struct path_node *parent)
{
    struct path_node *const found = tree_find(tree, parent->parent, parent->key.domain,
                                              parent->key.name, tree_variant(&parent->key));
    if (found)
        found->has_children = true;
}

struct path_node *tree_node(struct path_tree *tree, const struct path_node *parent,
                            const struct node_key *key)
{
    const uint64_t variant = tree_variant(key);
    struct path_node *node = *tree_head(tree, parent, key->domain, key->name, variant);
    while (node && (node->key.name != key->name || node->parent != parent ||
                    node->key.domain != key->domain ||
                    (node->owner_and_variant ^ node->what >> 32) != variant))
        node = node->chain;

    if (!node && key->kind == KIND_TASK)
        note_child(tree, parent);
    if (!node)
        node = make(tree, parent, key);
    if (!node && key->kind < KINDS)
        node = tree->others[key->kind];
    return node ? take_ownership(tree, node) : NULL;
}
