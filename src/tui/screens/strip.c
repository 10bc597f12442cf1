#include "tui/screens/strip.h"

#include "tui/view/label.h"

int strip_column(const struct overview *overview, int64_t time_ns, int width)
{
    const double share = (double)(time_ns - overview->first_ns) /
                         (double)MAX(overview->last_ns - overview->first_ns, 1);
    return (int)CLAMP(share * width, 0, width - 1);
}

struct word strip_time(const struct overview *overview, int64_t time_ns)
{
    const struct word day = label_of_day(time_ns, overview->first_ns);
    return format_word("%s%s",
                       day.text[0] ? day.text : label_of_day(time_ns, overview->last_ns).text,
                       format_time_of_day(time_ns).text);
}

void strip_draw(struct rect rect, attr_t cover, const struct latency_series *series)
{
    double *const values = xzalloc((size_t)MAX(rect.width, 0), sizeof *values);
    for (int x = 0; x < rect.width; x++)
        values[x] = (double)overview_cell(series, x, rect.width).max_ns;
    /* One line stays short of its full height, so that neighbouring lines do not run together. */
    draw_chart(rect, theme_name_shape(series->path->key.name), cover, values,
               (double)series->whole.max_ns * (rect.height > 1 ? 1 : 4.0 / 3));
    free(values);
}

void strip_draw_ruler(struct pen pen, const struct overview *overview)
{
    enum { GAP = 7 };
    const int width = pen_room(&pen);
    const int step = drawn_width(strip_time(overview, overview->first_ns).text) + GAP;
    for (int x = 0; x + step - GAP < width; x += step) {
        const int64_t time_ns =
            overview->first_ns + (overview->last_ns - overview->first_ns) / MAX(width, 1) * x;
        pen_print(&(struct pen){pen.y, pen.x + x, .right = pen.right}, theme(ROLE_DIM), "%s%s",
                  glyphs->tick, strip_time(overview, time_ns).text);
    }
}

void strip_put_trigger(struct pen pen, const struct overview *overview,
                       const struct trigger *trigger)
{
    const int first = strip_column(overview, trigger->time_ns, pen_room(&pen));
    const int last = strip_column(overview, trigger->last_ns, pen_room(&pen));
    pen_take(&pen, first);
    pen_repeat(&pen, theme(ROLE_WARNING), glyphs->instant, last - first + 1);
}
