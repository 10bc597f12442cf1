#include "tui/view/label.h"

#include <time.h>

#include "model/query/columns.h"
#include "model/query/locks.h"
#include "model/rules/warnings.h"
#include "util/wall_clock.h"

/* A remark, such as "overlapped", is cut to fit, or left out if too little of it would remain. */
static void put_remark(struct pen *pen, const char *remark)
{
    enum { PUNCTUATION = 3, MIN_LETTERS = 4 };
    const int room = pen_remaining(pen) - PUNCTUATION,
              letters = room - display_width(glyphs->ellipsis);
    if (*remark && display_width(remark) <= room)
        pen_printf(pen, theme(ROLE_DIM), " (%s)", remark);
    else if (*remark && letters >= MIN_LETTERS)
        pen_printf(pen, theme(ROLE_DIM), " (%.*s%s)", letters, remark, glyphs->ellipsis);
}

enum badge label_badge_of(const struct row *row)
{
    for (enum warning code = 0; code < WARNINGS; code++)
        if (row_has_warning(row, code) && !warning_is_note(code))
            return BADGE_WARNING;
    return row_has_any_warning(row) ? BADGE_NOTE : BADGE_NONE;
}

struct short_text label_remark(const struct row *row)
{
    return row->is_idle && !row_is_group(row) ? format_short("idle") : path_remark(row->path);
}

static void put_name(struct pen *pen, const struct path *path, enum badge badge, bool is_dim)
{
    const int badge_width = badge ? 2 : 0;
    (path->key.kind == KIND_GROUP ? pen_elide : pen_shorten)(
        pen, is_dim ? theme(ROLE_DIM) : theme_name_text(path->key.name), path->title, badge_width);
    if (badge == BADGE_WARNING)
        pen_printf(pen, theme(ROLE_WARNING), " %s", glyphs->warning);
    else if (badge == BADGE_NOTE)
        pen_printf(pen, theme(ROLE_DIM), " %s", glyphs->note);
}

void label_put_name(struct pen *pen, const struct path *path, enum badge badge, bool is_dim)
{
    put_name(pen, path, badge, is_dim);
    put_remark(pen, path_remark(path).text);
}

const char *label_split_hint(const struct row *row, int room)
{
    if (row->split_by)
        return scratch_printf(" by %s", row->split_by);
    if (!row->keys.count)
        return "";
    const char *keys = row->keys.items[0];
    for (size_t i = 1; i < row->keys.count; i++)
        keys = scratch_printf("%s, %s", keys, row->keys.items[i]);
    const char *const hint = scratch_printf(" [b: %s]", keys);
    return display_width(hint) <= room ? hint : " [b]";
}

void label_put_row(struct pen *pen, const struct row *row)
{
    const bool is_dim =
        row->is_idle || !row->matches || (!row->total_ns && !row->ended.totals.count);
    if (row_is_group(row)) {
        struct path shortened = *row->path;
        shortened.title = row_title(row);
        label_put_name(pen, &shortened, label_badge_of(row), is_dim);
        return;
    }
    /* The name and its remark leave room for the shortest hint. */
    const int spare = MIN(display_width(label_split_hint(row, 0)), pen_remaining(pen) / 2);
    pen->right -= spare;
    put_name(pen, row->path, label_badge_of(row), is_dim);
    put_remark(pen, label_remark(row).text);
    pen->right += spare;
    pen_shorten(pen, theme(row->split_by ? ROLE_ACCENT : ROLE_DIM),
                label_split_hint(row, pen_remaining(pen)), 0);
}

static void put_ancestors(struct pen *pen, const struct path *path, int room)
{
    if (!path)
        return;
    const int left = room - display_width(path->title) - display_width(glyphs->separator);
    const int elided = display_width(glyphs->ellipsis) + display_width(glyphs->separator);
    if (left >= (path->key.parent ? elided : 0)) {
        put_ancestors(pen, path->key.parent, left);
        pen_printf(pen, theme(ROLE_DIM), "%s%s", path->title, glyphs->separator);
    } else if (room >= elided) {
        pen_printf(pen, theme(ROLE_DIM), "%s%s", glyphs->ellipsis, glyphs->separator);
    }
}

void label_put_path(struct pen *pen, const struct path *path, bool warned)
{
    put_ancestors(pen, path->key.parent,
                  pen_remaining(pen) - display_width(path->title) - (warned ? 2 : 0));
    label_put_name(pen, path, warned ? BADGE_WARNING : BADGE_NONE, false);
}

static attr_t fill_of(const struct path *path, enum bar_emphasis emphasis)
{
    if (emphasis)
        return emphasis == EMPHASIS_RELATED ? theme(ROLE_RELATED)
                                            : theme(ROLE_BOLD) | A_REVERSE | A_UNDERLINE;
    return path->key.kind == KIND_LOCK_WAIT ? theme(ROLE_BLOCKED_FILL)
                                            : theme_name_fill(path->key.name);
}

void label_put_bar(struct pen *pen, int width, const struct path *path, enum bar_emphasis emphasis,
                   const char *start, const char *end)
{
    enum { MIN_WIDTH_FOR_NAME = 3, MIN_WIDTH_FOR_ELLIPSIS = 12 };
    const bool is_wait = path->key.kind == KIND_LOCK_WAIT;
    const attr_t fill = fill_of(path, emphasis);
    const attr_t shape = emphasis == EMPHASIS_RELATED ? fill
                         : emphasis                   ? theme(ROLE_BOLD)
                         : is_wait                    ? theme(ROLE_BLOCKED)
                                                      : theme_name_bar(path->key.name);
    struct pen bar = pen_reserve(pen, width);

    if (width == 1) {
        pen_put(&bar, shape, end == glyphs->bar_open ? end : glyphs->bar_whole);
        return;
    }
    if (start)
        pen_put(&bar, shape, start);
    /* The name may overwrite the end glyph, since the next bar's start still separates the two. */
    if (end == glyphs->bar_open)
        pen_put_right(&bar, fill, end);
    else if (end && display_width(path->title) < pen_remaining(&bar))
        pen_put_right(&bar, shape, end);

    if (is_wait && pen_remaining(&bar) >= (int)strlen("wait"))
        pen_put(&bar, fill, lock_type_is_barrier(path->key.domain) ? "barrier: " : "wait: ");
    /* In a narrow bar the name is cut plainly, since an ellipsis would leave too few letters. */
    if (pen_remaining(&bar) >= MIN_WIDTH_FOR_ELLIPSIS)
        pen_shorten(&bar, fill, path->title, 0);
    else if (pen_remaining(&bar) >= MIN(display_width(path->title), MIN_WIDTH_FOR_NAME))
        pen_put(&bar, fill, path->title);
    pen_fill(&bar, fill);
}

struct short_text label_of_time_ms(int64_t time_ns)
{
    return format_short("%s.%03d", format_time_of_day(time_ns).text,
                        (int)(wall_clock_at(time_ns) / NS_PER_MS % 1000));
}

static struct short_text day_of(int64_t time_ns)
{
    struct short_text day = {0};
    struct tm local;
    if (localtime_r(&(time_t){wall_clock_at(time_ns) / NS_PER_MS / 1000}, &local))
        strftime(day.text, sizeof day.text, "%b %d ", &local);
    return day;
}

struct short_text label_of_day(int64_t time_ns, int64_t now_ns)
{
    const struct short_text day = day_of(time_ns);
    return strcmp(day.text, day_of(now_ns).text) == 0 ? (struct short_text){0} : day;
}

const char *label_of_thread(const struct process *process, const struct thread_state *thread)
{
    MAP_EACH (const struct thread, other, &process->threads)
        if (thread->id && other->state.id != thread->id &&
            strcmp(other->state.name, thread->name) == 0)
            return scratch_printf("%s %d", thread->name, thread->tid);
    return thread->name;
}

const char *label_of_past_thread(const struct process *process, uint32_t id, const char *name)
{
    const struct thread_state *const thread = &process_thread(process, id)->state;
    return thread->id && strcmp(thread->name, name) == 0 ? label_of_thread(process, thread) : name;
}

const char *label_of_process(const struct process *process, bool with_name)
{
    const struct identity *const identity = &process->identity;
    return scratch_printf(
        "%s%s%s", identity->label[0] ? identity->label : format_short("%d", identity->pid).text,
        with_name ? " " : "", with_name ? identity->name : "");
}

const char *label_of_stack(const struct path *stack)
{
    char *text = xstrcopy("");
    for (; stack && path_is_facet(stack); stack = stack->key.parent)
        xappendf(&text, "%s%s", *text ? glyphs->called_by : "", stack->title);
    return scratch_own(text);
}
