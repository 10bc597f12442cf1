/* A list with columns, a selection, sorting, searching and scrolling. Most screens are one. */
#pragma once

#include "model/query/table.h"
#include "tui/keys.h"
#include "tui/pen.h"

struct view;

/* The key tells the item from others, and stays the same from one build to the next. */
struct item {
    uint64_t key[2];
    const void *data;
    bool pinned; /* stays first, whatever the order */
};

/* What a field shows for an item. */
struct cell_text {
    struct word word;
    char *text; /* allocated; if set, it is shown in place of the word */
    double value;
    attr_t style;
};

struct field {
    const char *title, *help;
    int width; /* at least, for one that stretches */
    int rank;  /* the lowest are kept when there is no room for all */
    bool is_text, stretches;
    /* Null for a picture, which is not sorted by. */
    struct cell_text (*get)(const struct view *view, const struct field *field, const void *data);
    /* If set, draws the cell in place of its text. */
    void (*draw)(const struct view *view, const void *data, struct pen *pen);
    const struct column *column; /* in a list of a table's rows, which the table sorts */
    int x, shown_width;          /* set by the layout; the width is zero if it does not fit */
};

struct list {
    VEC(struct field) fields;
    VEC(struct item) items;
    void *storage; /* for the items' data; freed with the list */
    size_t selected;
};

/* What a screen remembers between builds. */
struct cursor {
    uint64_t key[2];
    bool has_key; /* otherwise the selection stays at `index` */
    size_t index, top;
    const char *sort; /* a field's title */
    bool inverted;
    char filter[256];
};

void list_free(struct list *list);

/* Drops the items that the screen's own filter rejects, and sorts the rest, by `usual` at first. */
void list_arrange(struct view *view, const char *usual);

/* Finds the selection again after a build. */
void list_settle(struct view *view);
void list_select(struct view *view, size_t index);
const void *list_selected(const struct list *list);

bool list_act(struct view *view, enum request request);
void list_sort_by(struct view *view, const struct field *field);

/* Selects the next item that holds the search text, starting `step` from the selection. */
bool list_search(struct view *view, int step);

void list_draw(struct view *view, struct rect rect);
/* Returns whether it was a click on what was selected already. */
bool list_click(struct view *view, int line, int x);

static inline struct cell_text cell_number(double value, struct word word)
{
    return (struct cell_text){
        .word = word, .value = value, .style = value > 0 ? 0 : theme(ROLE_DIM)};
}

static inline struct cell_text cell_unknown(void)
{
    return cell_number(-1, format_word("-"));
}

static inline struct cell_text cell_percent(double value)
{
    return value < 0 ? cell_unknown() : cell_number(value, format_word("%.1f", value));
}

/* Takes the text. */
static inline struct cell_text cell_of_text(char *text, attr_t style)
{
    return (struct cell_text){.text = text, .style = style};
}

/* Defines the `get` of a field, given the type of its items' data and a name for that. */
#define FIELD_GETTER(name, type, item, ...)                                          \
    static struct cell_text name(const struct view *view, const struct field *field, \
                                 const void *data)                                   \
    {                                                                                \
        const type *const item = data;                                               \
        (void)view, (void)field;                                                     \
        return __VA_ARGS__;                                                          \
    }
