#include "tui/screens/shared/preview.h"

#include "model/query/trend.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/timeline_scale.h"

enum {
    MIN_LINES = 8,     /* with fewer, the timeline would show too little */
    ENOUGH_LINES = 20, /* the detail pane gets a share of any lines beyond these */
};

/* Returns the first timeline row that has the thread or an instance of the table's row, or 0. */
static int find_focus(const struct lanes *lanes)
{
    VEC_EACH (lane, &lanes->layout.lanes) {
        if (lanes->thread && lane->thread == lanes->thread)
            return lane->first_row;
        VEC_EACH (mark, &lane->marks)
            if (!lanes->thread && lanes_is_of_row(lanes, mark))
                return lane->first_row + mark->row;
    }
    return 0;
}

/* The scale changes only with the selection, or once it is far from the ideal scale. */
static void choose_scale(struct preview *preview, const struct page *page,
                         const struct scope *scope, struct preview_focus focus, int width)
{
    enum { MAX_DRIFT = 3 };
    const void *const wanted = focus.row ? (const void *)focus.row->path : focus.thread;
    const int64_t cell_ns = focus.row ? scale_of_row(page->view, &page->table, focus.row, width)
                            : preview->cell_ns ? preview->cell_ns
                                               : scale_initial(page->view, scope, width);
    if (preview->followed != wanted || cell_ns > MAX_DRIFT * preview->cell_ns ||
        preview->cell_ns > MAX_DRIFT * cell_ns)
        preview->cell_ns = cell_ns;
    preview->followed = wanted;
}

static void build_lanes(struct preview *preview, const struct page *page,
                        struct preview_focus focus, struct rect rect)
{
    const struct view *const view = page->view;
    const int width = lanes_width(view, rect.width);
    struct lanes *const lanes = &preview->lanes;
    struct scope scope = page_scope(page);
    int64_t end_ns = view->summary.life.to_ns;
    scope.one_thread &= !focus.thread && !focus.instance;

    if (focus.instance) {
        const struct slow_instance *const slow = focus.instance->slow;
        const int64_t duration_ns = (int64_t)slow_duration_ns(slow);
        scope.process = focus.instance->process->identity.id;
        preview->cell_ns = scale_round(duration_ns / width + 1);
        end_ns = slow->end_ns + (width * preview->cell_ns - duration_ns) / 2;
    } else {
        choose_scale(preview, page, &scope, focus, width);
    }
    if (lanes->layout.width != width || lanes->layout.cell_ns != preview->cell_ns) {
        lanes_free(lanes);
        timeline_build(&lanes->layout, &view->window, &scope, end_ns - width * preview->cell_ns,
                       preview->cell_ns, width);
        timeline_fit(&lanes->layout, rect.height - LANES_RULER_LINES);
    }
    lanes->is_preview = true;
    lanes->is_frozen = focus.instance != NULL;
    lanes->table = &page->table;
    lanes->row = focus.row;
    lanes->thread = focus.thread;
    lanes->top = 0;
    lanes->cursor_row = find_focus(lanes);
}

/* Charts the row's p99 in each of the last intervals, in the room that a few lanes leave. */
static void draw_history(struct preview *preview, const struct page *page, const struct row *row,
                         struct rect rect)
{
    enum { INTERVALS = 60, SCALE_WIDTH = 8 };
    const struct scope scope = page_scope(page);
    if (!preview->history)
        preview->history =
            trend_of_rows(&page->view->window, &scope, &page->table, INTERVALS, true);
    const double *const p99_ns = preview->history + (row->number - 1) * INTERVALS;
    int first = 0;
    while (first < INTERVALS && p99_ns[first] < 0)
        first++;

    rect = detail_title(rect, "p99 over time",
                        format_short("the last %d updates", INTERVALS - first).text);
    const int width = MAX(rect.width - SCALE_WIDTH, 1),
              shown = MAX(INTERVALS - first, INTERVALS / 3);
    double *const values = scratch_alloc((size_t)width, sizeof *values), top = 0;
    for (int x = 0; x < width; x++) {
        values[x] = p99_ns[INTERVALS - shown + x * shown / width];
        top = MAX(top, values[x]);
    }
    draw_chart((struct rect){rect.y, rect.x, rect.height, width},
               theme_name_shape(row->path->key.name), 0, values, top);
    struct pen pen = pen_at(rect, 0);
    pen_put_right(&pen, theme(ROLE_DIM), format_duration((uint64_t)top).text);
}

int preview_draw_beneath(struct page *page, struct rect rect, int needed,
                         struct preview_focus focus)
{
    enum { MIN_HISTORY_LINES = 5, MAX_HISTORY_LINES = 14 };
    struct preview *const preview = page->state;
    if (page->view->detail_size != DETAIL_NORMAL || rect.height - needed < MIN_LINES ||
        (!focus.row && !focus.thread))
        return rect.height;

    rect = rect_below(rect, needed);
    build_lanes(preview, page, focus, rect);
    const int spare =
        MIN(rect.height - lanes_spaced_height(&preview->lanes) - 1, MAX_HISTORY_LINES);
    if (spare >= MIN_HISTORY_LINES && focus.row && focus.row->ended.totals.count > 1 &&
        page->view->session->moments.count > 1) {
        rect.height -= spare;
        draw_history(preview, page, focus.row,
                     (struct rect){rect.y + rect.height, rect.x, spare, rect.width});
    }
    lanes_draw(&preview->lanes, page->view, rect);
    return needed;
}

void preview_release(struct page *page)
{
    struct preview *const preview = page->state;
    lanes_free(&preview->lanes);
    preview->lanes.layout.width = 0;
    free(preview->history);
    preview->history = NULL;
}

int preview_detail_height(const struct page *page, int room)
{
    const int spare = page_spare_lines(page, room);
    return page_default_detail_height(room) +
           (spare < MIN_LINES ? spare / 2 : MAX(spare - ENOUGH_LINES, 0) / 3);
}

void preview_draw_page(struct page *page, struct rect rect)
{
    rect.height = preview_draw_beneath(page, rect, page_list_lines(page),
                                       (struct preview_focus){.row = list_selected(&page->list)});
    page_draw_list(page, rect);
}

void preview_click(struct page *page, int line, int x)
{
    if (line >= page->list.rect.height)
        view_narrow(page->view, page->view->location.scope, SCREEN_TIMELINE);
    else if (list_click(&page->list, line, x))
        page_handle(page, REQUEST_ENTER);
}
