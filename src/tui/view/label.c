#include "tui/view/label.h"

#include <time.h>

#include "model/query/columns.h"
#include "util/wall_clock.h"

/* A tag that does not fit is cut short, or left out if too little of it would remain. */
static void put_tag(struct pen *pen, const char *tag)
{
    enum { PUNCTUATION = 3, MIN_LETTERS = 4 };
    const int room = pen_room(pen) - PUNCTUATION, letters = room - drawn_width(glyphs->ellipsis);
    if (*tag && drawn_width(tag) <= room)
        pen_print(pen, theme(ROLE_DIM), " (%s)", tag);
    else if (*tag && letters >= MIN_LETTERS)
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
    (path->key.kind == KIND_GROUP ? pen_elide : pen_fit)(
        pen, is_idle ? theme(ROLE_DIM) : theme_name_text(path->key.name), path->title, mark_width);
    if (sign == SIGN_WARNING)
        pen_print(pen, theme(ROLE_WARNING), " %s", glyphs->warning);
    else if (sign == SIGN_NOTE)
        pen_print(pen, theme(ROLE_DIM), " %s", glyphs->note);
    put_tag(pen, path_tag(path).text);
}

char *label_of_keys(const struct row *row)
{
    bytes text = {0};
    VEC_EACH (key, &row->keys) {
        vec_append(&text, ", ", text.count ? 2 : 0);
        vec_append(&text, *key, strlen(*key));
    }
    vec_push(&text, '\0');
    return text.items;
}

char *label_split_hint(const struct row *row, int room)
{
    char *const keys = label_of_keys(row);
    char *const hint = row->split_by      ? xprintf(" by %s", row->split_by)
                       : !row->keys.count ? xstrcopy("")
                       : drawn_width(keys) + (int)strlen(" [b: ]") <= room
                           ? xprintf(" [b: %s]", keys)
                           : xstrcopy(" [b]");
    free(keys);
    return hint;
}

void label_put_row(struct pen *pen, const struct row *row)
{
    const bool is_idle = !row->matches || (!row->total_ns && !row->ended.totals.count);
    if (row_is_group(row)) {
        struct path shortened = *row->path;
        shortened.title = row_title(row);
        label_put_name(pen, &shortened, label_sign_of(row->warnings), is_idle);
        return;
    }
    /* The name and its tag leave room for the shortest hint. */
    char *hint = label_split_hint(row, 0);
    const int spare = MIN(drawn_width(hint), pen_room(pen) / 2);
    free(hint);
    pen->right -= spare;
    label_put_name(pen, row->path, label_sign_of(row->warnings), is_idle);
    pen->right += spare;
    hint = label_split_hint(row, pen_room(pen));
    pen_fit(pen, row->split_by ? theme(ROLE_ACCENT) : theme(ROLE_DIM), hint, 0);
    free(hint);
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

static attr_t fill_of(const struct path *path, enum emphasis emphasis)
{
    if (emphasis)
        return emphasis == EMPHASIS_RELATED ? theme(ROLE_RELATED)
                                            : theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE;
    return path->key.kind == KIND_LOCK_WAIT ? theme(ROLE_BLOCKED_FILL)
                                            : theme_name_fill(path->key.name);
}

void label_put_bar(struct pen *pen, int width, const struct path *path, enum emphasis emphasis,
                   const char *start, const char *end)
{
    enum { MIN_TO_NAME = 3, MIN_TO_ELIDE = 12 };
    const bool is_wait = path->key.kind == KIND_LOCK_WAIT;
    const attr_t fill = fill_of(path, emphasis);
    const attr_t shape = emphasis == EMPHASIS_RELATED ? fill
                         : emphasis                   ? theme(ROLE_BOLD)
                         : is_wait                    ? theme(ROLE_BLOCKED)
                                                      : theme_name_shape(path->key.name);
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

    if (is_wait && pen_room(&bar) >= (int)strlen("wait"))
        pen_put(&bar, fill, label_is_barrier(path->key.domain) ? "barrier: " : "wait: ");
    /* In a few columns, an ellipsis costs more than it tells. */
    if (pen_room(&bar) >= MIN_TO_ELIDE)
        pen_fit(&bar, fill, path->title, 0);
    else if (pen_room(&bar) >= MIN(drawn_width(path->title), MIN_TO_NAME))
        pen_put(&bar, fill, path->title);
    pen_fill(&bar, fill);
}

struct word label_of_instant(int64_t time_ns)
{
    return format_word("%s.%03d", format_time_of_day(time_ns).text,
                       (int)(wall_clock_at(time_ns) / NS_PER_MS % 1000));
}

static struct word day_of(int64_t time_ns)
{
    struct word day = {0};
    struct tm local;
    if (localtime_r(&(time_t){wall_clock_at(time_ns) / NS_PER_MS / 1000}, &local))
        strftime(day.text, sizeof day.text, "%b %d ", &local);
    return day;
}

struct word label_of_day(int64_t time_ns, int64_t now_ns)
{
    const struct word day = day_of(time_ns);
    return strcmp(day.text, day_of(now_ns).text) == 0 ? (struct word){0} : day;
}

char *label_of_thread(const struct process *process, const struct thread_state *thread)
{
    MAP_EACH (const struct thread, other, &process->threads)
        if (thread->id && other->state.id != thread->id &&
            strcmp(other->state.name, thread->name) == 0)
            return xprintf("%s %d", thread->name, thread->tid);
    return xstrcopy(thread->name);
}

char *label_of_past_thread(const struct process *process, uint32_t id, const char *name)
{
    const struct thread_state *const thread = &process_thread(process, id)->state;
    return thread->id && strcmp(thread->name, name) == 0 ? label_of_thread(process, thread)
                                                         : xstrcopy(name);
}

char *label_of_process(const struct process *process, bool with_name)
{
    const struct identity *const identity = &process->identity;
    return xprintf("%s%s%s",
                   identity->label[0] ? identity->label : format_word("%d", identity->pid).text,
                   with_name ? " " : "", with_name ? identity->name : "");
}
