#include "tui/view/splits.h"

#include "model/rules/keys.h"
#include "tui/widgets/pen.h"

struct split_choice {
    const char *key;         /* null for none */
    VEC(const char *) tried; /* since the row was last unsplit */
};

static const char *key_for(const void *context, const struct row *row)
{
    const struct splits *const splits = context;
    const struct split_choice *const choice =
        MAP_FIND(struct split_choice, &splits->choices, row->path);
    return choice ? choice->key : splits->default_key;
}

struct split_rule splits_rule(const struct splits *splits)
{
    return (struct split_rule){key_for, splits, COLS * 2 / 5 - 4, glyphs->ellipsis};
}

void splits_advance(struct splits *splits, const struct window *window, const struct scope *scope,
                    enum shape shape, const struct row *row)
{
    struct split_choice *const choice = MAP_GET(struct split_choice, &splits->choices, row->path);
    if (row->split_by)
        vec_push(&choice->tried, row->split_by);
    else
        choice->tried.count = 0;

    choice->key =
        key_most_explaining(window, scope, shape, row, choice->tried.items, choice->tried.count);
    splits->newest_key = choice->key;
}

void splits_free(struct splits *splits)
{
    MAP_EACH (struct split_choice, choice, &splits->choices)
        vec_free(&choice->tried);
    map_free(&splits->choices);
}
