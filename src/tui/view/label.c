#include "tui/view/label.h"

#include "model/query/columns.h"

/* A tag that does not fit is cut short, or left out if too little of it would remain. */
static void put_tag(struct pen *pen, const char *tag)
{
    enum { PUNCTUATION = 3, LEAST_LETTERS = 4 };
    const int room = pen_room(pen) - PUNCTUATION, letters = room - drawn_width(glyphs->ellipsis);
    if (*tag && drawn_width(tag) <= room)
        pen_print(pen, theme(ROLE_DIM), " (%s)", tag);
    else if (*tag && letters >= LEAST_LETTERS)
        pen_print(pen, theme(ROLE_DIM), " (%.*s%s)", letters, tag, glyphs->ellipsis);
}

enum sign label_sign_of(uint32_t warnings)
{
    for (enum warning code = 0; code < WARNINGS; code++)
        if (warnings >> code & 1 && !warning_is_note(code))
            return SIGN_WARNING;
    return warnings ? SIGN_NOTE : SIGN_NONE;
}

void label_put_name(struct pen *pen, const struct path *path, enum sign sign, bool is_idle)
{
    const int mark_width = sign ? 2 : 0;
    pen_fit(pen, is_idle ? theme(ROLE_DIM) : theme_name_text(path->key.name), path->title,
            mark_width);
    if (sign == SIGN_WARNING)
        pen_print(pen, theme(ROLE_WARNING), " %s", glyphs->warning);
    else if (sign == SIGN_NOTE)
        pen_print(pen, theme(ROLE_DIM), " %s", glyphs->note);
    put_tag(pen, path_tag(path).text);
}

static void put_ancestors(struct pen *pen, const struct path *path, int room)
{
    if (!path)
        return;
    const int left = room - drawn_width(path->title) - drawn_width(glyphs->crumb);
    const int elided = drawn_width(glyphs->ellipsis) + drawn_width(glyphs->crumb);
    if (left >= (path->key.parent ? elided : 0)) {
        put_ancestors(pen, path->key.parent, left);
        pen_print(pen, theme(ROLE_DIM), "%s%s", path->title, glyphs->crumb);
    } else if (room >= elided) {
        pen_print(pen, theme(ROLE_DIM), "%s%s", glyphs->ellipsis, glyphs->crumb);
    }
}

void label_put_path(struct pen *pen, const struct path *path, bool warned)
{
    put_ancestors(pen, path->key.parent,
                  pen_room(pen) - drawn_width(path->title) - (warned ? 2 : 0));
    label_put_name(pen, path, warned ? SIGN_WARNING : SIGN_NONE, false);
}

void label_put_bar(struct pen *pen, int width, const struct path *path, bool is_selected,
                   const char *start, const char *end)
{
    enum { LEAST_TO_NAME = 3, LEAST_TO_ELIDE = 12 };
    const attr_t shape = is_selected ? theme(ROLE_BOLD) : theme_name_shape(path->key.name);
    const attr_t fill =
        is_selected ? theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE : theme_name_fill(path->key.name);
    struct pen bar = pen_take(pen, width);

    if (width == 1) {
        pen_put(&bar, shape, end == glyphs->bar_open ? end : glyphs->bar_whole);
        return;
    }
    if (start)
        pen_put(&bar, shape, start);
    /* The name may cover the bar's end, since the start of the next bar still parts the two. */
    if (end == glyphs->bar_open)
        pen_put_right(&bar, fill, end);
    else if (end && drawn_width(path->title) < pen_room(&bar))
        pen_put_right(&bar, shape, end);

    /* In a few columns, an ellipsis costs more than it tells. */
    if (pen_room(&bar) >= LEAST_TO_ELIDE)
        pen_fit(&bar, fill, path->title, 0);
    else if (pen_room(&bar) >= MIN(drawn_width(path->title), LEAST_TO_NAME))
        pen_put(&bar, fill, path->title);
    pen_fill(&bar, fill);
}

char *label_of_thread(const struct process *process, const struct thread_state *thread)
{
    MAP_EACH (const struct thread, other, &process->threads)
        if (thread->id && other->state.id != thread->id &&
            strcmp(other->state.name, thread->name) == 0)
            return xprintf("%s %d", thread->name, thread->tid);
    return xstrcopy(thread->name);
}

char *label_of_process(const struct process *process, bool with_name)
{
    const struct identity *const identity = &process->identity;
    return xprintf("%s%s%s",
                   identity->label[0] ? identity->label : format_word("%d", identity->pid).text,
                   with_name ? " " : "", with_name ? identity->name : "");
}
