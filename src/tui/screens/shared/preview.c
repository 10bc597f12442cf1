#include "tui/screens/shared/preview.h"

#include "model/query/trend.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/lanes.h"
#include "tui/screens/shared/timeline_scale.h"

enum {
    MIN_LINES = 8,      /* with fewer, the timeline would show too little */
    MIN_KEPT_LINES = 6, /* the same, where it is shown even beneath a long list */
    ENOUGH_LINES = 20,  /* the detail pane gets a share of any lines beyond these */
};

/* With overlapped tasks, which no list can show, the first screen always keeps its timeline. */
static bool is_always_shown(const struct page *page)
{
    if (!page->screen->has_finding_strip || page->view->detail_size != DETAIL_NORMAL)
        return false;
    VEC_EACH (row, &page->table.rows)
        if ((*row)->path->key.kind == KIND_OVERLAPPED)
            return true;
    return false;
}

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

/* After the first moments, the scale changes only with the selection, or when far from ideal. */
static int64_t choose_scale(struct page *page, const struct scope *scope, const struct row *row,
                            int width)
{
    enum { MAX_SCALE_RATIO = 3, SETTLING_MOMENTS = 4 };
    const int64_t last_ns = page->preview_cell_ns;
    if (row) {
        const int64_t ideal_ns = scale_of_row(page->view, &page->table, row, width);
        if (page->preview_path != row->path ||
            page->view->session->moments.count <= SETTLING_MOMENTS ||
            ideal_ns > MAX_SCALE_RATIO * last_ns || last_ns > MAX_SCALE_RATIO * ideal_ns)
            page->preview_cell_ns = ideal_ns;
        page->preview_path = row->path;
    } else if (!last_ns) {
        page->preview_cell_ns = scale_initial(page->view, scope, width);
    }
    return page->preview_cell_ns;
}

static struct lanes build_lanes(struct page *page, struct preview_focus focus, struct rect rect)
{
    const struct view *const view = page->view;
    const int width = lanes_width(view, rect.width);
    struct lanes lanes = {.is_frozen = focus.instance != NULL,
                          .is_preview = true,
                          .thread = focus.thread,
                          .row = focus.row,
                          .table = &page->table};
    struct scope scope = page_scope(page);
    int64_t cell_ns, end_ns = view->summary.life.to_ns;
    scope.one_thread &= !focus.thread && !focus.instance;

    if (focus.instance) {
        const int64_t duration_ns = (int64_t)slow_duration_ns(focus.instance->slow);
        scope.process = focus.instance->process->identity.id;
        cell_ns = scale_round(duration_ns / width + 1);
        end_ns = focus.instance->slow->end_ns + (width * cell_ns - duration_ns) / 2;
    } else {
        cell_ns = choose_scale(page, &scope, focus.row, width);
    }
    timeline_build(&lanes.layout, &view->window, &scope, end_ns - width * cell_ns, cell_ns, width);
    timeline_fit(&lanes.layout, rect.height - LANES_RULER_LINES);
    lanes.cursor_row = find_focus(&lanes);
    return lanes;
}

/* Charts the row's p99 in each of the last intervals, in the room that a few lanes leave. */
static void draw_history(const struct page *page, const struct row *row, struct rect rect)
{
    enum { INTERVALS = 60, SCALE_WIDTH = 8 };
    const struct scope scope = page_scope(page);
    double *const all_trends =
        trend_of_rows(&page->view->window, &scope, &page->table, INTERVALS, true);
    const double *const p99_ns = all_trends + (row->number - 1) * INTERVALS;
    int first = 0;
    while (first < INTERVALS && p99_ns[first] < 0)
        first++;

    rect = detail_title(rect, "p99 over time",
                        format_short("the last %d updates", INTERVALS - first).text);
    const int width = MAX(rect.width - SCALE_WIDTH, 1),
              shown = MAX(INTERVALS - first, INTERVALS / 3);
    double *const values = scratch_alloc((size_t)width, sizeof *values);
    for (int x = 0; x < width; x++)
        values[x] = p99_ns[INTERVALS - shown + x * shown / width];
    free(all_trends);
    const double top = draw_chart((struct rect){rect.y, rect.x, rect.height, width},
                                  theme_name_bar(row->path->key.name), 0, values, 0);
    struct pen pen = pen_at(rect, 0);
    pen_put_right(&pen, theme(ROLE_DIM), format_duration((uint64_t)top).text);
}

int preview_draw_beneath(struct page *page, struct rect rect, int needed,
                         struct preview_focus focus)
{
    enum { MIN_HISTORY_LINES = 5, MAX_HISTORY_LINES = 14 };
    if (page->view->detail_size != DETAIL_NORMAL ||
        rect.height - needed < (is_always_shown(page) ? MIN_KEPT_LINES : MIN_LINES) ||
        (!focus.row && !focus.thread))
        return rect.height;

    rect = rect_below(rect, needed);
    struct lanes lanes = build_lanes(page, focus, rect);
    const int spare = MIN(rect.height - lanes_spaced_height(&lanes) - 1, MAX_HISTORY_LINES);
    if (spare >= MIN_HISTORY_LINES && focus.row && focus.row->ended.totals.count > 1 &&
        page->view->session->moments.count > 1) {
        rect.height -= spare;
        draw_history(page, focus.row,
                     (struct rect){rect.y + rect.height, rect.x, spare, rect.width});
    }
    lanes_draw(&lanes, page->view, rect);
    lanes_free(&lanes);
    return needed;
}

int preview_detail_height(const struct page *page, int room)
{
    enum { SMALL_PANE = 5, MIN_ROOM_FOR_ALL = 26 };
    const int spare = page_spare_lines(page, room);
    if (is_always_shown(page) && room < MIN_ROOM_FOR_ALL && spare < MIN_LINES)
        return room - page_list_lines(page) - SMALL_PANE < MIN_KEPT_LINES ? 0 : SMALL_PANE;
    if (is_always_shown(page) && spare < ENOUGH_LINES * 3 / 4)
        return MAX(page_default_detail_height(room) + spare - ENOUGH_LINES * 3 / 4, SMALL_PANE);
    return page_default_detail_height(room) +
           (spare < MIN_LINES ? spare / 2 : MAX(spare - ENOUGH_LINES, 0) / 3);
}

void preview_draw_list(struct page *page, struct rect rect, struct preview_focus focus)
{
    const struct list *const list = &page->list;
    const int kept = is_always_shown(page) && rect.height >= 2 * MIN_KEPT_LINES
                         ? MAX(rect.height * 2 / 5, MIN_KEPT_LINES)
                         : 0;
    const int height =
        preview_draw_beneath(page, rect, MIN(page_list_lines(page), rect.height - kept), focus);
    const bool is_cut = height < rect.height && height < page_list_lines(page) - 1;
    rect.height = height;
    struct pen pen = pen_at(rect, height - 1);
    rect.height -= is_cut;
    page_draw_list(page, rect);
    const size_t below =
        amount_subtract(list->items.count - list->cursor.top, (size_t)MAX(rect.height - 1, 0));
    if (is_cut && below)
        pen_printf(&pen, theme(ROLE_DIM), " %s %zu more", glyphs->descending, below);
}
