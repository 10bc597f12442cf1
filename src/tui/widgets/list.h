/*
 * The list widget: items in rows and fields in columns, with a selection, sorting, filtering,
 * searching and scrolling. A screen rebuilds its list whenever the data changes. It adds fields and
 * items, and may then call list_filter_and_sort. Only the cursor survives a rebuild.
 */
#pragma once

#include "tui/widgets/field.h"
#include "tui/widgets/keymap.h"
#include "tui/widgets/prompt.h"
#include "util/map.h"

struct list_item {
    uint64_t key[2]; /* lets the selection follow the item across rebuilds */
    const void *data;
    bool sorts_first; /* whatever the sort order */
    bool sorts_last;  /* whatever the sort order */
};

/* The selection, the scroll position, the sort order and the filter. */
struct list_cursor {
    uint64_t key[2];
    bool has_key;      /* otherwise the selection stays at `index` */
    size_t index, top; /* of the selected item, and of the first item drawn */
    const char *sort;  /* a field's title */
    bool inverted;
    bool is_sort_chosen; /* by the user, since the viewer started */
    char filter[PROMPT_BYTES];
};

struct list {
    field_list fields;
    VEC(struct list_item) items;
    void *storage;       /* for the items' data; list_clear frees it */
    const void *context; /* for the fields' functions */
    size_t selected;
    struct list_cursor cursor;
    struct map nonblank_titles;      /* the titles of the fields that have had something to show */
    const struct map *chosen_fields; /* bool, by field_name: shown or hidden; may be null */
    struct rect rect;                /* where it was last drawn */
};

/* The keys that sort. */
extern const struct key_binding list_keys[];

void list_free(struct list *list);
/* Drops the fields and the items, and keeps the cursor. */
void list_clear(struct list *list);

struct list_item *list_add(struct list *list, const void *data, uint64_t key, uint64_t subkey);
/* Removes the items that the cursor's filter rejects, and sorts the rest. The field titled
 * `default_sort` gives the order until the user chooses another. */
void list_filter_and_sort(struct list *list, const char *default_sort);

/* Finds the selected item again by its key, and measures the fields. */
void list_finish_build(struct list *list);
void list_select(struct list *list, size_t index);
/* Ties the selection to its item, so that it follows the item when the order changes. */
void list_follow_selection(struct list *list);
/* Selects the item with the key {key, 0} at the next list_finish_build. */
void list_select_key(struct list *list, uint64_t key);
const void *list_selected(const struct list *list);

/* Moves or sorts. Returns whether the request was one of those. */
bool list_handle(struct list *list, int request);
/* Sets an order that is not the user's choice. */
void list_reset_sort(struct list *list, const char *title);
/* The new order takes effect at the next rebuild. */
void list_sort_by(struct list *list, const struct field *field);

/* Selects the nearest item that contains the text. A `step` of 0 starts at the selection, 1 after
 * it, and -1 searches backwards. Returns whether there was a match. */
bool list_search(struct list *list, const char *text, int step);

/* Whether the user wants a field shown or hidden. Null if that is left to the room there is. */
const bool *list_choice_of(const struct list *list, const struct field *field);
/* Chooses the fields that fit, and sets their positions. Drawing does so too. */
void list_lay_out(struct list *list, int width);

/* `empty_text` is shown if there are no items. */
void list_draw(struct list *list, struct rect rect, const char *empty_text);
/* Sorts by a title or selects an item. Returns whether that item was selected already. */
bool list_click(struct list *list, int line, int x);
