#include "tui/screens/shared/activity_fields.h"

static double share_of_window(const struct page *page, double amount)
{
    return amount < 0 ? -1 : amount / (double)MAX(page->table.window_ns, 1);
}

/* `window_ns` leaves out standby, but the kernel's times include it, so use the full length. */
static double kernel_share(const struct page *page, const struct activity *line, double ns)
{
    const struct period times = scope_times(&page->view->window, &page->view->location.scope);
    return line->had_standby && ns >= 0 ? ns / (double)MAX(times.to_ns - times.from_ns, 1)
                                        : share_of_window(page, ns);
}

static struct field_value value_percent(double share)
{
    return share < 0 ? value_unknown()
                     : value_number(100 * share, format_short("%.1f", 100 * share));
}

static struct field_value value_time(double ns)
{
    return value_number(ns, format_duration_if_known(ns));
}

static struct field_value value_quantity(double value)
{
    return value_number(value, format_quantity(value));
}

FIELD_GETTER(get_busy_share, struct activity, line,
             value_percent(share_of_window(context, line->busy_ns)))
FIELD_GETTER(get_cpu_share, struct activity, line,
             value_percent(kernel_share(context, line, line->cpu_ns)))
FIELD_GETTER(get_ready_share, struct activity, line,
             value_percent(kernel_share(context, line, line->ready_ns)))
FIELD_GETTER(get_busy, struct activity, line, value_time(line->busy_ns))
FIELD_GETTER(get_cpu, struct activity, line, value_time(line->cpu_ns))
FIELD_GETTER(get_rate, struct activity, line,
             value_quantity(1e9 * share_of_window(context, line->count)))
FIELD_GETTER(get_open, struct activity, line, value_quantity((double)line->open_count))

static double bar_ns(const struct page *page, const struct activity *line)
{
    return page->view->summary.instrumented ? line->busy_ns : line->cpu_ns;
}

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct page *const page = context;
    double top_ns = (double)MAX(page->table.window_ns, 1);
    VEC_EACH (item, &page->list.items)
        top_ns = MAX(top_ns, bar_ns(page, item->data));
    pen_bar(pen, theme(ROLE_ACCENT) & ~A_BOLD, bar_ns(page, data) / top_ns, pen_remaining(pen));
}

void activity_add_fields(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"BUSY%", "Wall time inside any task, as a share of one thread's time", 6, 1,
         .get = get_busy_share},
        {"", "", COLS >= 110 ? 12 : 6, 7, true, .draw = draw_bar},
        {"CPU%", "CPU time, as a share of one core; far below BUSY% means waiting", 5, 2,
         .get = get_cpu_share},
        {"READY%", "Time on the run queue, waiting for a CPU", 6, 4, .get = get_ready_share},
        {"WALL", "Wall time inside any task", 6, 10, .get = get_busy},
        {"CPU", "CPU time", 6, 10, .get = get_cpu},
        {"TASKS/s", "Instances that ended, each second", 8, 5, .get = get_rate},
        {"OPEN", "Instances that have begun and not ended", 5, 12, .get = get_open},
    };
    for (const struct field *field = fields; field < fields + LENGTH(fields); field++) {
        const bool is_of_tasks = field->get == get_busy_share || field->get == get_busy ||
                                 field->get == get_rate || field->get == get_open;
        vec_push(&page->list.fields, *field)->is_blank =
            is_of_tasks && !page->view->summary.instrumented;
    }
}
