/* The columns of a list: what each shows for an item, and which of them fit a width. */
#pragma once

#include "tui/widgets/pen.h"
#include "util/units.h"
#include "util/vec.h"

/* What a field shows for an item. */
struct value {
    struct word word;
    char *text;    /* allocated; if set, it is shown in place of the word */
    double number; /* to sort by */
    attr_t style;
};

/* `context` is the list's, and `data` the item's. */
typedef void field_drawer(const void *context, const void *data, struct pen *pen);

struct field {
    const char *title, *help;
    int width; /* the least that it needs */
    int rank;  /* the lowest are kept when there is no room for all */
    bool is_text, stretches;
    /* Null for a picture, which cannot be sorted by. */
    struct value (*get)(const void *context, const struct field *field, const void *data);
    field_drawer *draw; /* if set, it draws the item in place of the value */
    const void *detail; /* for a `get` that serves several fields */
    bool is_metadata;   /* its text is no name, and so is not shortened as one */
    bool is_blank;      /* no item has anything to show in it */
    bool is_measured;   /* its owner has set `is_blank`, more cheaply than the list could */
    int wanted_width;   /* at which none of its text is cut; zero if unknown */
    int x, shown_width; /* set by fields_lay_out; the width is zero if it is not shown */
};
typedef VEC(struct field) field_list;

/* `sorted`, which may be null, is always shown. The others follow by rank, while they fit, unless
 * they are blank. */
void fields_lay_out(field_list *fields, const struct field *sorted, int width);

static inline const char *value_string(const struct value *value)
{
    return value->text ? value->text : value->word.text;
}

static inline struct value value_number(double number, struct word word)
{
    return (struct value){
        .word = word, .number = number, .style = number > 0 ? 0 : theme(ROLE_DIM)};
}

static inline struct value value_unknown(void)
{
    return value_number(-1, format_word("-"));
}

static inline struct value value_percent(double number)
{
    return number < 0 ? value_unknown() : value_number(number, format_word("%.1f", number));
}

static inline struct value value_duration(uint64_t ns)
{
    return value_number((double)ns, format_duration(ns));
}

/* Takes the text. */
static inline struct value value_text(char *text, attr_t style)
{
    return (struct value){.text = text, .style = style};
}

/* Defines the `get` of a field, given the type of its items' data and a name for that. */
#define FIELD_GETTER(name, type, item, ...)                                                    \
    static struct value name(const void *context, const struct field *field, const void *data) \
    {                                                                                          \
        const type *const item = data;                                                         \
        (void)context, (void)field;                                                            \
        return __VA_ARGS__;                                                                    \
    }
