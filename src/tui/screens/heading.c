#include "tui/screens/heading.h"

#include "tui/view/label.h"

void heading_draw(const struct page *page, struct rect rect, const char *figures)
{
    const struct view *const view = page->view;
    const struct path *const path = view->place.subject.path;
    struct pen pen = pen_at(rect, 0);
    pen_print(&pen, theme(ROLE_BOLD), " %s", page->screen->name);
    pen_put(&pen, theme(ROLE_DIM), glyphs->crumb);
    if (drawn_width(figures) <= pen_room(&pen) * 2 / 3) {
        pen_put_right(&pen, 0, " ");
        pen_put_right(&pen, 0, figures);
        pen_put_right(&pen, 0, "  ");
    }
    if (path)
        label_put_path(&pen, path, false);
    else if (view_process(view))
        pen_put(&pen, theme(ROLE_ACCENT),
                process_thread(view_process(view), view->place.subject.thread)->state.name);
}

char *heading_figures(const struct page *page, const struct row *row)
{
    const uint64_t count = row ? row->ended.totals.count : 0;
    if (!count)
        return row ? xprintf("%s in all", format_duration(row->total_ns).text) : xstrcopy("");
    return xprintf("%s instance%s  mean %s  p99 %s", format_count(count).text, plural(count),
                   column_format(column_with_key("mean"), &page->table, row).text,
                   column_format(column_with_key("p99"), &page->table, row).text);
}
