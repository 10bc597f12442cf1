/*
 * A field is a column of a list, as in htop. It has a title and functions that give or draw its
 * value for an item. When the terminal is too narrow for all fields, their ranks decide which are
 * shown.
 */
#pragma once

#include "tui/widgets/pen.h"
#include "util/units.h"
#include "util/vec.h"

/* What a field shows for an item. */
struct field_value {
    struct short_text word; /* a short value, such as a formatted number */
    const char *text;       /* if set, it is shown in place of `word` */
    double number;          /* to sort by */
    attr_t style;
};

struct field;
/* These are called with the list's `context` and the item's `data`. */
typedef void field_drawer(const void *context, const void *data, struct pen *pen);
typedef struct field_value field_getter(const void *context, const struct field *field,
                                        const void *data);

struct field {
    const char *title, *help;
    int width;               /* the minimum */
    int rank;                /* priority: low ranks get room first, and rank 0 always shows */
    bool is_text, stretches; /* is left-aligned and searched; takes a share of any spare width */
    field_getter *get;       /* null for a bar or a chart, which cannot be sorted by */
    field_drawer *draw;      /* if set, it draws the item in place of the value */
    const void *argument;    /* for a `get` that serves several fields */
    bool is_metadata;        /* long text loses its middle, and is not shortened as a name */
    bool is_blank;           /* no item has anything to show in it */
    bool is_measured;   /* the screen has set `is_blank`, so the list need not scan the items */
    int wanted_width;   /* the width at which no text is cut; zero if unknown */
    int x, shown_width; /* set by list_lay_out; the width is zero if it is not shown */
};
typedef VEC(struct field) field_list;

/* What menus and settings call it. Only a bar has no title. */
static inline const char *field_name(const struct field *field)
{
    return field->title[0] ? field->title : "BAR";
}

static inline const char *value_string(const struct field_value *value)
{
    return value->text ? value->text : value->word.text;
}

static inline struct field_value value_number(double number, struct short_text word)
{
    return (struct field_value){
        .word = word, .number = number, .style = number > 0 ? 0 : theme(ROLE_DIM)};
}

static inline struct field_value value_unknown(void)
{
    return value_number(-1, format_short("-"));
}

static inline struct field_value value_count(uint64_t count)
{
    return value_number((double)count, format_count(count));
}

static inline struct field_value value_duration(uint64_t ns)
{
    return value_number((double)ns, format_duration(ns));
}

static inline struct field_value value_text(const char *text, attr_t style)
{
    return (struct field_value){.text = text, .style = style};
}

/* Defines a field_getter that returns the last argument, in which `item` points to a `type`. */
#define FIELD_GETTER(name, type, item, ...)                                        \
    static struct field_value name(const void *context, const struct field *field, \
                                   const void *data)                               \
    {                                                                              \
        const type *const item = data;                                             \
        (void)context, (void)field;                                                \
        return __VA_ARGS__;                                                        \
    }
