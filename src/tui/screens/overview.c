#include "tui/screens/overview.h"

#include "model/query/callers.h"
#include "tui/screens/strip.h"
#include "tui/view/time.h"
#include "tui/widgets/list_draw.h"

enum { REQUEST_PLAY = REQUEST_OWN, SCALE_WIDTH = 8 };

/* A trigger, with the series of its task if there is one; or else a series. */
struct line {
    const struct trigger *trigger;
    const struct latency_series *series;
};

struct state {
    int64_t cursor_ns; /* zero while the cursor is on the selected line's worst */
};

static const struct overview *overview_of(const struct page *page)
{
    return page->view->feed->overview;
}

static int64_t time_of(const struct line *line)
{
    if (line->trigger)
        return line->trigger->time_ns;
    const struct latency worst = line->series->whole;
    return worst.from_ns + (worst.till_ns - worst.from_ns) / 2;
}

static struct value value_worst(const struct line *line)
{
    const uint64_t ns = line->trigger ? line->trigger->duration_ns : line->series->whole.max_ns;
    return ns ? value_number((double)ns, format_word("%s%s", line->trigger ? "" : "~",
                                                     format_duration(ns).text))
              : value_unknown();
}

static struct value value_what(const struct line *line)
{
    const struct trigger *const trigger = line->trigger;
    return trigger ? value_text(xprintf("%s %s", glyphs->instant, trigger->message),
                                theme(ROLE_WARNING))
                   : value_text(xstrcopy(line->series->path->title),
                                theme_name_text(line->series->path->key.name));
}

FIELD_GETTER(get_what, struct line, line, value_what(line))
FIELD_GETTER(get_worst, struct line, line, value_worst(line))
FIELD_GETTER(get_time, struct line, line,
             value_number((double)time_of(line), strip_time(overview_of(context), time_of(line))))

static void draw_strip(const void *context, const void *data, struct pen *pen)
{
    const struct line *const line = data;
    if (line->trigger)
        strip_put_trigger(*pen, overview_of(context), line->trigger);
    else
        strip_draw((struct rect){pen->y, pen->x, 1, pen_room(pen)}, pen->cover, line->series);
}

static const struct latency_series *series_named(const struct overview *overview, const char *name)
{
    VEC_EACH (series, &overview->series)
        if (strcmp(series->path->key.name, name) == 0)
            return series;
    return overview->series.count ? overview->series.items : NULL;
}

static void build(struct page *page)
{
    const struct overview *const overview = overview_of(page);
    const struct field fields[] = {
        {"WHAT", "A trigger, or one of the main tasks", 20, 0, true, .get = get_what,
         .is_metadata = true},
        {"WORST", "The duration of its slowest instance", 7, 1, .get = get_worst},
        {"AT", "The time of day of that instance",
         drawn_width(strip_time(overview, overview->first_ns).text), 1, .get = get_time},
        {"LATENCY", "The slowest instance in each part of the run", COLS / 5, 0, true, true,
         .draw = draw_strip},
    };
    VEC(struct line) lines = {0};
    VEC_EACH (trigger, &overview->triggers)
        vec_push(&lines, (struct line){trigger, series_named(overview, trigger->task)});
    VEC_EACH (series, &overview->series)
        vec_push(&lines, (struct line){.series = series});

    vec_append(&page->list.fields, fields, LENGTH(fields));
    page->list.storage = lines.items;
    VEC_EACH (line, &lines)
        vec_push(&page->list.items,
                 (struct item){{(uint64_t)(line - lines.items)},
                               line,
                               .is_minor = !line->trigger && line->series->whole.count < 2});
    list_arrange(&page->list, NULL);
}

static int chart_width(const struct page *page)
{
    return MAX(page->body.width - 1 - SCALE_WIDTH, 1);
}

static int cursor_column(const struct page *page, const struct line *line)
{
    const int64_t cursor_ns = ((const struct state *)page->state)->cursor_ns;
    return strip_column(overview_of(page), cursor_ns ? cursor_ns : time_of(line),
                        chart_width(page));
}

/* What Enter leads to, unless that is a trigger. */
static struct latency cursor_latency(const struct page *page, const struct line *line)
{
    if (!line->series)
        return (struct latency){0};
    return ((const struct state *)page->state)->cursor_ns
               ? overview_cell(line->series, cursor_column(page, line), chart_width(page))
               : line->series->whole;
}

static char *describe_cursor(const struct page *page, const struct line *line)
{
    const int64_t cursor_ns = ((const struct state *)page->state)->cursor_ns;
    const struct latency latency = cursor_latency(page, line);
    if (line->trigger && !cursor_ns)
        return trigger_describe(line->trigger);
    return latency.till_ns ? xprintf("the slowest %s%s took ~%s", line->series->path->title,
                                     cursor_ns ? " here" : "", format_duration(latency.max_ns).text)
                           : xstrcopy("none ended here");
}

/* From the top: the triggers, the latency, the ruler, and a line about the cursor. */
static void draw_chart_of(const struct page *page, const struct line *line, struct rect rect)
{
    const struct overview *const overview = overview_of(page);
    const int64_t cursor_ns = ((const struct state *)page->state)->cursor_ns;
    const struct rect chart = {rect.y, rect.x + 1, rect.height, chart_width(page)};
    struct pen pen = pen_at(chart, 0);
    VEC_EACH (trigger, &overview->triggers)
        strip_put_trigger(pen, overview, trigger);
    pen_take(&pen, cursor_column(page, line));
    pen_put(&pen, theme(ROLE_BOLD), glyphs->cursor);
    if (line->series) {
        strip_draw((struct rect){chart.y + 1, chart.x, chart.height - 3, chart.width}, 0,
                   line->series);
        pen = pen_at(rect, 1);
        pen_put_right(&pen, theme(ROLE_DIM),
                      format_word("%s ", format_duration(line->series->whole.max_ns).text).text);
    }
    strip_draw_ruler(pen_at(chart, rect.height - 2), overview);

    char *const text = describe_cursor(page, line);
    pen = pen_at(rect, rect.height - 1);
    pen_print(&pen, theme(ROLE_BOLD), " %s  ",
              strip_time(overview, cursor_ns ? cursor_ns : time_of(line)).text);
    pen_elide(&pen, 0, text, 1);
    free(text);
}

static void draw(struct page *page, struct rect rect)
{
    const struct overview *const overview = overview_of(page);
    const struct line *const line = list_selected(&page->list);
    const int lines =
        line ? CLAMP(rect.height - page_list_lines(page) - 1, rect.height * 2 / 5, rect.height / 2)
             : 0;
    struct pen pen = pen_at(rect, 0);
    pen_put(&pen, theme(ROLE_BOLD), " The whole run");
    pen_print(&pen, 0, "  %s to %s (%s)", strip_time(overview, overview->first_ns).text,
              strip_time(overview, overview->last_ns).text,
              format_uptime(overview->last_ns - overview->first_ns).text);
    if (overview->triggers.count)
        pen_print(&pen, theme(ROLE_WARNING), "  %s %zu trigger%s", glyphs->instant,
                  overview->triggers.count, plural(overview->triggers.count));
    if (line)
        draw_chart_of(page, line, (struct rect){rect.y + 1, rect.x, lines, rect.width});
    page_draw_list(page,
                   (struct rect){rect.y + 1 + lines, rect.x, rect.height - 1 - lines, rect.width});
}

static void put_cursor(struct page *page, int column)
{
    const struct overview *const overview = overview_of(page);
    const double share = (CLAMP(column, 0, chart_width(page) - 1) + 0.5) / chart_width(page);
    ((struct state *)page->state)->cursor_ns =
        overview->first_ns + (int64_t)(share * (double)(overview->last_ns - overview->first_ns));
}

/* Opens the tree at the cursor, on the task's heaviest row. */
static void go_there(struct page *page, const struct line *line)
{
    struct view *const view = page->view;
    const int64_t cursor_ns = ((struct state *)page->state)->cursor_ns,
                  till_ns = cursor_latency(page, line).till_ns;
    list_keep_selection(&page->list);
    time_go_to(view, line->trigger && !cursor_ns ? line->trigger->time_ns + TRIGGER_AFTER_NS
                     : till_ns                   ? till_ns
                                                 : cursor_ns);
    view_narrow(view, (struct scope){.filter = view->place.scope.filter}, SCREEN_TREE);
    if (line->series) {
        struct neighbours found =
            neighbours_find(&view->window, &view->place.scope, line->series->path);
        view->focus.path = found.heaviest ? found.heaviest->merged : NULL;
        neighbours_free(&found);
    }
}

static bool act(struct page *page, int request)
{
    const struct line *const line = list_selected(&page->list);
    if (request == REQUEST_PLAY) {
        time_play_from_start(page->view);
        view_narrow(page->view, page->view->place.scope, SCREEN_TREE);
    } else if (line && request == REQUEST_ENTER) {
        go_there(page, line);
    } else if (line && (request == REQUEST_LEFT || request == REQUEST_RIGHT)) {
        put_cursor(page, cursor_column(page, line) + (request == REQUEST_LEFT ? -1 : 1));
    } else if (list_act(&page->list, request)) {
        ((struct state *)page->state)->cursor_ns = 0;
    } else {
        return false;
    }
    return true;
}

static void click(struct page *page, int line, int x)
{
    const int in_list = page->body.y + line - page->list.rect.y;
    if (in_list < 0) {
        put_cursor(page, x - 1);
        return;
    }
    ((struct state *)page->state)->cursor_ns = 0;
    if (list_click(&page->list, in_list, x))
        act(page, REQUEST_ENTER);
}

/* clang-format off */
static const struct binding keys[] = {
    {REQUEST_ENTER, "Enter", "Go to the trigger, or to the slowest instance at the cursor", "", 0},
    {REQUEST_LEFT, "Left Right", "Move the cursor through the run", "", 0},
    {REQUEST_PLAY, "Space", "Play the recording from its start", " ", 0},
    {0}};
static const struct button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"Enter", "Go there", '\r'}, {"@", "Time of day", '@'},
    {"Space", "Play", ' '}, {"1", "Tree", '1'}, {"F3", "Search", '/'}, {"F4", "Filter", '\\'}, {0}};
/* clang-format on */

const struct screen overview_screen = {
    .name = "Overview",
    .digit = 'O',
    .nothing = "No task ended in this recording. 7 lists those that were open.",
    .filters_lines = true,
    .state_size = sizeof(struct state),
    .build = build,
    .act = act,
    .draw = draw,
    .click = click,
    .keys = keys,
    .buttons = buttons,
};
