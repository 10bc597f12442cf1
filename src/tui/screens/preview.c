#include "tui/screens/preview.h"

#include "tui/screens/lanes.h"
#include "tui/screens/scale.h"
#include "tui/widgets/list_draw.h"

enum {
    LEAST_LINES = 8,   /* with fewer, the timeline would show too little */
    ENOUGH_LINES = 20, /* of those beyond, the detail pane takes a part */
};

/* The first row of the lanes that has an instance of the table's row, or -1. */
static int find_instance(const struct lanes *lanes)
{
    VEC_EACH (lane, &lanes->layout.lanes)
        VEC_EACH (mark, &lane->marks)
            if (lanes_is_of_row(lanes, mark))
                return lane->first_row + mark->row;
    return -1;
}

static void draw(struct preview *preview, const struct page *page, const struct row *row,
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

int preview_detail_height(const struct page *page, int room)
{
    const int spare = page_spare_lines(page, room);
    return page_usual_detail_height(room) +
           (spare < LEAST_LINES ? spare / 2 : MAX(spare - ENOUGH_LINES, 0) / 3);
}

/* The lines of the body that the list keeps. The timeline has the rest. */
static int list_height(const struct page *page)
{
    const int height = page->body.height;
    const int needed = (int)MIN(page->list.items.count, (size_t)height) + 2;
    const bool is_wanted = page->view->detail_size == DETAIL_USUAL && page->list.items.count;
    return is_wanted && height - needed >= LEAST_LINES ? needed : height;
}

void preview_draw_page(struct page *page, struct rect rect)
{
    const int lines = list_height(page);
    page_draw_list(page, (struct rect){rect.y, rect.x, lines, rect.width});
    if (lines < rect.height)
        draw(page->state, page, list_selected(&page->list),
             (struct rect){rect.y + lines, rect.x, rect.height - lines, rect.width});
}

void preview_click(struct page *page, int line, int x)
{
    if (line >= list_height(page))
        view_narrow(page->view, page->view->place.scope, SCREEN_TIMELINE);
    else if (list_click(&page->list, line, x))
        page_act(page, REQUEST_ENTER);
}
