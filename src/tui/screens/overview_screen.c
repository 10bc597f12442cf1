/*
 * The Overview screen shows a whole recording: its triggers, and for each of its main tasks a chart
 * of the slowest instance over time. Enter seeks to the time under the cursor.
 */
#include "model/query/instances.h"
#include "tui/screens/screens.h"
#include "tui/view/label.h"
#include "tui/view/time_control.h"

enum { REQUEST_PLAY = REQUEST_PRIVATE, SCALE_WIDTH = 8, FINDING_LINES = 2 };

/* A line of the list: a trigger, a series (one task's durations over the run), or both. */
struct overview_line {
    const struct trigger *trigger;
    const struct latency_series *series;
};

/* The screen's state is the cursor's time, or zero while it is on the line's slowest instance. */
static int64_t *cursor_of(const struct page *page)
{
    return page->state;
}

static const struct overview *overview_of(const struct page *page)
{
    return page->view->feed->overview;
}

static int chart_column(const struct overview *overview, int64_t time_ns, int width)
{
    const double share = (double)(time_ns - overview->first_ns) /
                         (double)MAX(overview->last_ns - overview->first_ns, 1);
    return (int)CLAMP(share * width, 0, width - 1);
}

/* The time of day, with the date if the run spans several days. */
static struct short_text format_run_time(const struct overview *overview, int64_t time_ns)
{
    const struct short_text day = label_of_day(time_ns, overview->first_ns);
    return format_short("%s%s",
                        day.text[0] ? day.text : label_of_day(time_ns, overview->last_ns).text,
                        format_time_of_day(time_ns).text);
}

static void draw_latency_chart(struct rect rect, attr_t highlight,
                               const struct latency_series *series)
{
    double *const values = scratch_alloc((size_t)MAX(rect.width, 0), sizeof *values);
    for (int x = 0; x < rect.width; x++)
        values[x] = (double)overview_cell(series, x, rect.width).max_ns;
    draw_chart(rect, theme_name_bar(series->path->key.name), highlight, values,
               (double)series->whole.max_ns);
}

static void draw_ruler(struct pen pen, const struct overview *overview)
{
    enum { GAP = 7 };
    const int width = pen_remaining(&pen);
    const int step = display_width(format_run_time(overview, overview->first_ns).text) + GAP;
    for (int x = 0; x + step - GAP < width; x += step) {
        const int64_t time_ns =
            overview->first_ns + (overview->last_ns - overview->first_ns) / MAX(width, 1) * x;
        pen_printf(&(struct pen){pen.y, pen.x + x, .right = pen.right}, theme(ROLE_DIM), "%s%s",
                   glyphs->thin_bar, format_run_time(overview, time_ns).text);
    }
}

static void put_trigger(struct pen pen, const struct overview *overview,
                        const struct trigger *trigger)
{
    const int first = chart_column(overview, trigger->time_ns, pen_remaining(&pen));
    const int last = chart_column(overview, trigger->last_ns, pen_remaining(&pen));
    pen_reserve(&pen, first);
    pen_repeat(&pen, theme(ROLE_WARNING), glyphs->instant, last - first + 1);
}

static int64_t time_of(const struct overview_line *line)
{
    if (line->trigger)
        return line->trigger->time_ns;
    const struct latency worst = line->series->whole;
    return worst.from_ns + (worst.till_ns - worst.from_ns) / 2;
}

static struct field_value value_worst(const struct overview_line *line)
{
    const uint64_t ns = line->trigger ? line->trigger->duration_ns : line->series->whole.max_ns;
    return ns ? value_number((double)ns, format_short("%s%s", line->trigger ? "" : "~",
                                                      format_duration(ns).text))
              : value_unknown();
}

static struct field_value value_what(const struct overview_line *line)
{
    const struct trigger *const trigger = line->trigger;
    return trigger ? value_text(scratch_printf("%s %s", glyphs->instant, trigger->message),
                                theme(ROLE_WARNING))
                   : value_text(line->series->path->title,
                                theme_name_text(line->series->path->key.name));
}

FIELD_GETTER(get_what, struct overview_line, line, value_what(line))
FIELD_GETTER(get_worst, struct overview_line, line, value_worst(line))
FIELD_GETTER(get_time, struct overview_line, line,
             value_number((double)time_of(line),
                          format_run_time(overview_of(context), time_of(line))))

static void draw_latency(const void *context, const void *data, struct pen *pen)
{
    const struct overview_line *const line = data;
    if (line->trigger)
        put_trigger(*pen, overview_of(context), line->trigger);
    else
        draw_latency_chart((struct rect){pen->y, pen->x, 1, pen_remaining(pen)}, pen->highlight,
                           line->series);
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
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"WHAT", "A trigger, or one of the main tasks", 20, 0, true, .get = get_what,
         .is_metadata = true},
        {"WORST", "The duration of its slowest instance", 7, 1, .get = get_worst},
        {"AT", "The time of day of that instance",
         display_width(format_run_time(overview, overview->first_ns).text), 1, .get = get_time},
        {"LATENCY", "The slowest instance in each part of the run", COLS / 5, 0, true, true,
         .draw = draw_latency},
    };
    VEC(struct overview_line) lines = {0};
    VEC_EACH (trigger, &overview->triggers)
        vec_push(&lines, (struct overview_line){trigger, series_named(overview, trigger->task)});
    VEC_EACH (series, &overview->series)
        vec_push(&lines, (struct overview_line){.series = series});

    vec_append(&page->list.fields, fields, LENGTH(fields));
    page->list.storage = lines.items;
    VEC_EACH (line, &lines)
        list_add(&page->list, line, (uint64_t)(line - lines.items), 0)->sorts_last =
            !line->trigger && line->series->whole.count < 2;
    list_filter_and_sort(&page->list, NULL);
}

static int chart_width(const struct page *page)
{
    return MAX(page->body.width - 1 - SCALE_WIDTH, 1);
}

static int64_t cursor_time(const struct page *page, const struct overview_line *line)
{
    return *cursor_of(page) ? *cursor_of(page) : time_of(line);
}

static int cursor_column(const struct page *page, const struct overview_line *line)
{
    return chart_column(overview_of(page), cursor_time(page, line), chart_width(page));
}

/* The latency under the cursor, which Enter goes to unless a trigger is selected. */
static struct latency cursor_latency(const struct page *page, const struct overview_line *line)
{
    if (!line->series)
        return (struct latency){0};
    return *cursor_of(page)
               ? overview_cell(line->series, cursor_column(page, line), chart_width(page))
               : line->series->whole;
}

static const char *describe_cursor(const struct page *page, const struct overview_line *line)
{
    const int64_t cursor_ns = *cursor_of(page);
    const struct latency latency = cursor_latency(page, line);
    if (line->trigger && !cursor_ns)
        return scratch_own(trigger_describe(line->trigger, false));
    return latency.till_ns
               ? scratch_printf("the slowest %s%s took ~%s", line->series->path->title,
                                cursor_ns ? " here" : "", format_duration(latency.max_ns).text)
               : "none ended here";
}

/* From the top: the triggers, the latency, the ruler, and a line about the cursor. */
static void draw_chart_of(const struct page *page, const struct overview_line *line,
                          struct rect rect)
{
    const struct overview *const overview = overview_of(page);
    const struct rect chart = {rect.y, rect.x + 1, rect.height, chart_width(page)};
    struct pen pen = pen_at(chart, 0);
    VEC_EACH (trigger, &overview->triggers)
        put_trigger(pen, overview, trigger);
    pen_reserve(&pen, cursor_column(page, line));
    pen_put(&pen, theme(ROLE_BOLD), glyphs->cursor);
    if (line->series) {
        draw_latency_chart((struct rect){chart.y + 1, chart.x, chart.height - 3, chart.width}, 0,
                           line->series);
        pen = pen_at(rect, 1);
        pen_put_right(&pen, theme(ROLE_DIM),
                      scratch_printf("%s ", format_duration(line->series->whole.max_ns).text));
    }
    draw_ruler(pen_at(chart, rect.height - 2), overview);

    pen = pen_at(rect, rect.height - 1);
    pen_printf(&pen, theme(ROLE_BOLD), " %s  ",
               format_run_time(overview, cursor_time(page, line)).text);
    pen_elide(&pen, 0, describe_cursor(page, line), 1);
}

static bool has_findings(const struct overview *overview)
{
    VEC_EACH (trigger, &overview->triggers)
        if (trigger->finding[0])
            return true;
    return false;
}

static void draw(struct page *page, struct rect rect)
{
    const struct overview *const overview = overview_of(page);
    const struct overview_line *const line = list_selected(&page->list);
    const int lines =
        line ? CLAMP(rect.height - page_list_lines(page) - 1, rect.height * 2 / 5, rect.height / 2)
             : 0;
    struct pen pen = pen_at(rect, 0);
    pen_put(&pen, theme(ROLE_BOLD), " The whole run");
    pen_printf(&pen, 0, "  %s to %s (%s)", format_run_time(overview, overview->first_ns).text,
               format_run_time(overview, overview->last_ns).text,
               format_uptime(overview->last_ns - overview->first_ns).text);
    if (overview->triggers.count)
        pen_printf(&pen, theme(ROLE_WARNING), "  %s %zu trigger%s", glyphs->instant,
                   overview->triggers.count, plural(overview->triggers.count));
    if (line)
        draw_chart_of(page, line, (struct rect){rect.y + 1, rect.x, lines, rect.width});
    rect = rect_below(rect, 1 + lines);
    /* The room is the same for every line, so that the list stays in place. */
    if (has_findings(overview)) {
        const bool is_shown = line && line->trigger && !*cursor_of(page);
        draw_wrapped((struct rect){rect.y, rect.x + 1, FINDING_LINES, rect.width - 2},
                     theme(ROLE_WARNING), is_shown ? line->trigger->finding : "", 0);
        rect = rect_below(rect, FINDING_LINES);
    }
    page_draw_list(page, rect);
}

static void set_cursor_column(struct page *page, int column)
{
    const struct overview *const overview = overview_of(page);
    const double share = (CLAMP(column, 0, chart_width(page) - 1) + 0.5) / chart_width(page);
    *cursor_of(page) =
        overview->first_ns + (int64_t)(share * (double)(overview->last_ns - overview->first_ns));
}

/* Opens the tree at the cursor, on the task's heaviest row. */
static void go_to_cursor(struct page *page, const void *selected)
{
    const struct overview_line *const line = selected;
    struct view *const view = page->view;
    const int64_t cursor_ns = *cursor_of(page), till_ns = cursor_latency(page, line).till_ns;
    time_go_to(view, line->trigger && !cursor_ns ? line->trigger->time_ns + TRIGGER_AFTER_NS
                     : till_ns                   ? till_ns
                                                 : cursor_ns);
    view_narrow(view, (struct scope){.filter = view->location.scope.filter}, SCREEN_TREE);
    if (line->series)
        view_select_heaviest(view, line->series->path);
}

static void ask_why(struct page *page, const void *selected)
{
    const struct trigger *const trigger = ((const struct overview_line *)selected)->trigger;
    struct view *const view = page->view;
    struct instance instance;
    if (!trigger) {
        view_message(view, "y explains a trigger. For a task, Enter goes to its row.");
        return;
    }
    time_go_to(view, trigger->worst_ns + TRIGGER_AFTER_NS);
    if (instance_of_trigger(view->session, trigger, &instance))
        view_open_subject(view, SCREEN_WHY,
                          view_subject_of_span(view, instance.process, instance.span));
    else
        view_message(view, "The recording does not hold an instance for this trigger.");
}

static bool handle(struct page *page, int request)
{
    const struct overview_line *const line = list_selected(&page->list);
    if (request == REQUEST_PLAY) {
        time_go_to(page->view, page->view->feed->first_ns);
        page->view->frozen_ns = 0;
        view_narrow(page->view, page->view->location.scope, SCREEN_TREE);
    } else if (line && (request == REQUEST_LEFT || request == REQUEST_RIGHT)) {
        set_cursor_column(page, cursor_column(page, line) + (request == REQUEST_LEFT ? -1 : 1));
    } else if (list_handle(&page->list, request)) {
        *cursor_of(page) = 0;
    } else {
        return false;
    }
    return true;
}

static void click(struct page *page, int line, int x)
{
    *cursor_of(page) = 0;
    if (page->body.y + line < page->list.rect.y)
        set_cursor_column(page, x - 1);
    else
        page_click_list(page, line, x);
}

const struct screen_type overview_screen = {
    .name = "Overview",
    .hotkey = 'O',
    .empty_text = "No task ended in this recording. 7 lists those that were open, and 1 shows any "
                  "sampled functions.",
    .filters_lines = true,
    .has_finding_strip = true,
    .state_size = sizeof(int64_t),
    .build = build,
    .handle = handle,
    .draw = draw,
    .click = click,
    .keys = {{REQUEST_ENTER, "Enter", "Go to the trigger, or to the slowest instance at the cursor",
              .act = go_to_cursor},
             {REQUEST_WHY, "y", "Ask why about the instance of the trigger", .act = ask_why},
             {REQUEST_LEFT, "Left Right", .help = "Move the cursor through the run"},
             {REQUEST_PLAY, "Space", "Play the recording from its start", .characters = " "}},
    .buttons = {"F1 Help", "Enter Go there", "y Why", "@ Time of day", "Space Play", "1 Tree",
                "F Findings", "F3 Search", "F4 Filter"},
};
