#include "tui/screens/preview.h"

#include "tui/screens/lanes.h"
#include "tui/screens/scale.h"

/* The first row of the lanes that has an instance of the table's row, or -1. */
static int find_instance(const struct lanes *lanes)
{
    VEC_EACH (lane, &lanes->layout.lanes)
        VEC_EACH (mark, &lane->marks)
            if (lanes_is_of_row(lanes, mark))
                return lane->first_row + mark->row;
    return -1;
}

void preview_draw(struct preview *preview, const struct page *page, const struct row *row,
                  struct rect rect)
{
    enum { MOST_DRIFT = 3 };
    const struct view *const view = page->view;
    const struct scope scope = page_scope(page);
    const int width = lanes_width(view, rect.width);
    const int64_t cell_ns = scale_of_row(view, &page->table, row, width);
    if (preview->path != row->path || cell_ns > MOST_DRIFT * preview->cell_ns ||
        preview->cell_ns > MOST_DRIFT * cell_ns)
        preview->cell_ns = cell_ns;

    struct lanes lanes = {.row = row, .table = &page->table};
    timeline_build(&lanes.layout, &view->window, &scope,
                   view->summary.life.to_ns - width * preview->cell_ns, preview->cell_ns, width);
    const int found = preview->path == row->path ? -1 : find_instance(&lanes);
    if (found >= 0)
        *preview = (struct preview){row->path, preview->cell_ns, found};
    lanes.cursor_row = CLAMP(preview->lane_row, 0, lanes.layout.rows - 1);
    lanes_draw(&lanes, view, rect);
    timeline_free(&lanes.layout);
}
