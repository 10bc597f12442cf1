/* The Counters screen lists each ITT counter with its latest value and a chart of its history. */
#include <math.h>

#include "model/query/trend.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/view/label.h"

static struct field_value value_of_double(double value)
{
    return isnan(value) ? value_unknown()
                        : (struct field_value){format_quantity(value), .number = value};
}

static struct field_value value_exact(const struct counter *counter)
{
    const struct short_text exact = counter_format(counter);
    struct field_value value = value_of_double(counter_value(counter));
    if (strlen(exact.text) <= 12)
        value.word = exact;
    return value;
}

FIELD_GETTER(get_name, struct counter_history, line,
             value_text(line->counter->name, theme_name_text(line->counter->name)))
FIELD_GETTER(get_domain, struct counter_history, line,
             value_text(line->counter->domain, theme(ROLE_DIM)))
FIELD_GETTER(get_process, struct counter_history, line,
             value_text(label_of_process(line->process, true), 0))
FIELD_GETTER(get_value, struct counter_history, line, value_exact(line->counter))
FIELD_GETTER(get_min, struct counter_history, line, value_of_double(line->min))
FIELD_GETTER(get_max, struct counter_history, line, value_of_double(line->max))
FIELD_GETTER(get_change, struct counter_history, line, value_of_double(line->per_second))

/* Plots the last moments. The scale includes zero, and its two ends are stored in `scale`. */
static void plot(const struct page *page, const struct counter_history *line, struct rect rect,
                 attr_t highlight, double scale[2])
{
    const size_t last =
        session_nearest_moment(page->view->session, page->view->window.period.to_ns);
    double *const values = scratch_alloc((size_t)MAX(rect.width, 0), sizeof *values);

    /* A short history is drawn wider, rather than in a corner. */
    const int stretch = (int)CLAMP((size_t)MAX(rect.width, 0) / (last + 1), 1U, 4U);

    scale[0] = scale[1] = 0;
    for (int x = 0; x < rect.width; x++) {
        const size_t back = (size_t)((rect.width - 1 - x) / stretch);
        values[x] = back <= last
                        ? counters_value_at(line, page->view->session->moments.items[last - back])
                        : NAN;
        if (isfinite(values[x])) {
            scale[0] = fmin(scale[0], values[x]);
            scale[1] = fmax(scale[1], values[x]);
        }
    }
    const double range = scale[1] > scale[0] ? scale[1] - scale[0] : 1;
    for (int x = 0; x < rect.width; x++)
        values[x] = isfinite(values[x]) ? fmax((values[x] - scale[0]) / range, 1e-6) : -1;
    draw_chart(rect, theme_name_bar(line->counter->name), highlight, values, 1);
}

static void draw_history(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    const size_t moments =
        session_nearest_moment(page->view->session, page->view->window.period.to_ns) + 1;
    const int width = (int)MIN((size_t)pen_remaining(pen), moments);
    double scale[2];
    plot(page, data, (struct rect){pen->y, pen->x, 1, width}, pen->highlight, scale);
}

static void build(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"COUNTER", "The counter's name", CLAMP(COLS / 5, 18, 40), 0, true, .get = get_name},
        {"DOMAIN", "Its domain", 12, 6, true, .get = get_domain},
        {"VALUE", "Its latest value", 12, 1, .get = get_value},
        {"CHANGE/s", "How fast it changed over the window", 9, 3, .get = get_change},
        {"LOW", "The lowest that was seen in the window", 6, 5, .get = get_min},
        {"HIGH", "The highest that was seen in the window", 6, 5, .get = get_max},
        {"HISTORY", "Its value at each of the last moments", 16, 2, true, true,
         .draw = draw_history},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields));
    page_add_process_field(page, 2, get_process);

    const struct scope scope = page_scope(page);
    const counter_histories lines = counters_in_scope(&page->view->window, &scope);
    page->list.storage = lines.items;
    VEC_EACH (line, &lines)
        list_add(&page->list, line, line->process->identity.id, line->from_end);
    list_filter_and_sort(&page->list, "COUNTER");
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    enum { SCALE_WIDTH = 8 };
    const struct counter_history *const line = selected;
    const char *const subtitle =
        scratch_printf("[%s] now %s", line->counter->domain, counter_format(line->counter).text);
    double scale[2];
    rect = detail_title(rect, line->counter->name, subtitle);
    rect.width -= SCALE_WIDTH;
    plot(page, line, rect, 0, scale);
    for (int end = 0; end < 2; end++) {
        struct pen pen =
            pen_at((struct rect){rect.y, rect.x + rect.width + 1, rect.height, SCALE_WIDTH},
                   end ? 0 : rect.height - 1);
        pen_put(&pen, theme(ROLE_DIM), format_quantity(scale[end]).text);
    }
}

/* The chart gets the lines that the list leaves. */
static int detail_height(const struct page *page, int room)
{
    const int listed = (int)MIN(page->list.items.count, (size_t)room);
    return listed ? CLAMP(room - listed - 2, MAX(room / 4, 5), room * 3 / 5) : 0;
}

const struct screen_type counters_screen = {
    .name = "Counters",
    .hotkey = '8',
    .empty_text = "No counters. A program makes them with __itt_counter_create.",
    .build = build,
    .detail = detail,
    .detail_height = detail_height,
};
