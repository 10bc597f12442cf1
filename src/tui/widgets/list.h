/* A list with columns, a selection, sorting, searching and scrolling. Most screens are one. */
#pragma once

#include "tui/widgets/field.h"
#include "tui/widgets/keys.h"
#include "tui/widgets/prompt.h"
#include "util/map.h"

/* The key tells the item from others, and stays the same from one build to the next. */
struct item {
    uint64_t key[2];
    const void *data;
    bool pinned;   /* stays first, whatever the order */
    bool is_minor; /* comes after the others, whatever the order */
};

/* What a list remembers while its items are built anew. */
struct cursor {
    uint64_t key[2];
    bool has_key; /* otherwise the selection stays at `index` */
    size_t index, top;
    const char *sort; /* a field's title */
    bool inverted;
    char filter[TYPED_BYTES];
};

struct list {
    field_list fields;
    VEC(struct item) items;
    void *storage;       /* for the items' data; list_clear frees it */
    const void *context; /* for the fields' functions */
    size_t selected;
    struct cursor cursor;
    struct map ever_filled; /* the titles of the fields that have had something to show */
    bool is_stale;          /* the order has changed, so its owner should build it again */
    struct rect rect;       /* where it was last drawn */
};

/* The keys that sort. */
extern const struct binding list_keys[];

/* Frees it all. */
void list_free(struct list *list);
/* Drops the fields and the items, and keeps the cursor. */
void list_clear(struct list *list);

/* Drops the items that the cursor's filter rejects, and sorts the rest. The field with the title
 * `usual` gives the order until the user chooses another. */
void list_arrange(struct list *list, const char *usual);

/* Ends a build: finds the selection again, and measures the fields. */
void list_settle(struct list *list);
void list_select(struct list *list, size_t index);
/* Ties the selection to its item, so that it follows the item when the order changes. */
void list_keep_selection(struct list *list);
/* Selects the item with the key {key, 0} once the list is settled. */
void list_select_key(struct list *list, uint64_t key);
const void *list_selected(const struct list *list);

/* Moves or sorts. Returns whether the request was one of those. */
bool list_act(struct list *list, int request);
/* Null if it is in the order in which it was built. */
const struct field *list_sorted_field(const struct list *list);
void list_sort_by(struct list *list, const struct field *field);

/* Selects the next item that holds the text, starting `step` from the selection. */
bool list_search(struct list *list, const char *text, int step);
