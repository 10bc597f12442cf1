/* The Timeline screen: what it shows, and how keys move it. timeline_draw.c draws it. */
#include "tui/view.h"

#define LEAST_CELL_NS 10
#define MOST_CELL_NS INT64_C(50000000000)

static int width_of(const struct view *view)
{
    return MAX(view->body.width - timeline_gutter(view) - 1, 1);
}

/* The next of 1, 2, 5, 10, ... that is at least this. */
static int64_t round_cell(int64_t least_ns)
{
    for (int64_t decade = LEAST_CELL_NS; decade < MOST_CELL_NS; decade *= 10)
        for (int step = 1; step <= 5; step += step == 1 ? 1 : 3)
            if (decade * step >= least_ns)
                return decade * step;
    return MOST_CELL_NS;
}

/* From the first ITT call to the moment shown, or to the end if that came before. */
static struct period life_of(const struct view *view)
{
    struct period life = {TIME_MAX, 0};
    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        if (snapshot)
            life = (struct period){MIN(life.from_ns, (*process)->identity.begin_ns),
                                   MAX(life.to_ns, snapshot->until_ns)};
    }
    return life.to_ns ? life
                      : (struct period){view->window.period.to_ns, view->window.period.to_ns};
}

/* The median of the longest of the tasks that repeat and take much of the time; or zero. */
static uint64_t usual_task_ns(const struct view *view, const struct scope *scope)
{
    enum { MUCH_IS_ONE_IN = 5 };
    uint64_t most_ns = 0, usual_ns = 0;
    struct table table;
    table_build(&table, &view->window, scope, &(struct table_options){.shape = SHAPE_FLAT});
    VEC_EACH (each, &table.rows) {
        const struct row *const row = *each;
        if (row->ended.totals.count < 2 || (most_ns && !path_is_work(row->path)))
            continue;
        most_ns = MAX(most_ns, row->total_ns);
        if (row->total_ns >= most_ns / MUCH_IS_ONE_IN)
            usual_ns = MAX(usual_ns, stats_percentile_ns(&row->ended, 0.5));
    }
    table_free(&table);
    return usual_ns;
}

/* Whether the last screenful, or many of those before it, would have had nothing on them. */
static bool is_often_blank(const struct view *view, const struct scope *scope, int64_t cell_ns)
{
    enum { SCREENFULS = 16, MOST_ROWS = 64 };
    const struct period life = life_of(view);
    const int64_t screen_ns = cell_ns * width_of(view);
    const int count = (int)MIN((life.to_ns - life.from_ns) / screen_ns, SCREENFULS);
    struct pixel pixels[SCREENFULS];
    struct timeline layout;
    unsigned used = 0;

    timeline_build(&layout, &view->window, scope, life.to_ns - count * screen_ns, screen_ns, count);
    for (int row = 0; row < MIN(layout.rows, MOST_ROWS); row++) {
        timeline_paint(&layout, row, pixels);
        for (int i = 0; i < count; i++)
            used |= (unsigned)(pixels[i].type != PIXEL_IDLE) << i;
    }
    timeline_free(&layout);
    return count > 0 && (!(used >> (count - 1)) || __builtin_popcount(used) < count * 3 / 4);
}

/* Close enough for the usual task to have its name, unless work comes in bursts that this misses.
 */
static int64_t first_cell_ns(const struct view *view, const struct scope *scope)
{
    enum { CELLS_FOR_A_TASK = 16, FINEST_NS = 20000, WIDEST_NS = 20 * NS_PER_MS };
    const struct period life = life_of(view);
    if (view->had_ended)
        return round_cell((life.to_ns - life.from_ns) / width_of(view) + 1);

    const uint64_t usual_ns = usual_task_ns(view, scope);
    int64_t cell_ns = round_cell(
        usual_ns ? (int64_t)CLAMP(usual_ns / CELLS_FOR_A_TASK, FINEST_NS, WIDEST_NS) : WIDEST_NS);
    while (cell_ns < WIDEST_NS && is_often_blank(view, scope, cell_ns))
        cell_ns = round_cell(cell_ns + 1);
    return cell_ns;
}

static void put_cursor_on(struct timeline_state *state, const struct span *sought)
{
    const struct timeline *const layout = &state->layout;
    VEC_EACH (lane, &layout->lanes) {
        VEC_EACH (mark, &lane->marks) {
            if (mark->span->path != sought->path || mark->span->begin_ns != sought->begin_ns)
                continue;
            const int64_t begin_ns = MAX(sought->begin_ns, layout->begin_ns);
            const int64_t end_ns =
                MIN(sought->end_ns, layout->begin_ns + layout->width * layout->cell_ns);
            state->cursor_row = lane->first_row + mark->row;
            state->cursor_x =
                (int)((begin_ns + (end_ns - begin_ns) / 2 - layout->begin_ns) / layout->cell_ns);
            return;
        }
    }
}

static void build(struct view *view)
{
    struct timeline_state *const state = &view->timeline;
    const struct scope scope = view_scope(view);
    const int width = width_of(view);
    if (!view->session->processes.count)
        return;
    if (!state->cell_ns) {
        state->cell_ns = first_cell_ns(view, &scope);
        state->cursor_x = width - 1;
    }
    const int64_t end_ns = state->end_ns ? state->end_ns : life_of(view).to_ns;
    timeline_build(&state->layout, &view->window, &scope, end_ns - width * state->cell_ns,
                   state->cell_ns, width);
    if (state->sought.path)
        put_cursor_on(state, &state->sought);
    state->sought.path = NULL;
    state->cursor_x = CLAMP(state->cursor_x, 0, width - 1);
    state->cursor_row = CLAMP(state->cursor_row, 0, state->layout.rows - 1);
}

static void hold_at(struct view *view, int64_t end_ns)
{
    view->timeline.end_ns = CLAMP(end_ns, 1, TIME_MAX);
    view->is_stale = true;
}

static int64_t shown_end_ns(const struct timeline *layout)
{
    return layout->begin_ns + layout->width * layout->cell_ns;
}

static void centre_on(struct view *view, const struct span *span)
{
    view->timeline.sought = *span;
    hold_at(view, span->begin_ns + (span->end_ns - span->begin_ns) / 2 +
                      width_of(view) / 2 * view->timeline.cell_ns);
}

void timeline_show(struct view *view, const struct instance *instance)
{
    /* Every thread of its process, to see what the others did at the time. */
    const struct span *const span = &instance->span;
    view->timeline.cell_ns = round_cell((span->end_ns - span->begin_ns) / width_of(view) * 5 / 4);
    view->task_filter[0] = '\0';
    centre_on(view, span);
    view_narrow(view,
                (struct scope){.process = view->session->processes.count > 1
                                              ? instance->process->identity.id
                                              : 0,
                               .filter = view->place.scope.filter},
                SCREEN_TIMELINE);
}

/* While it follows the present, the right edge stays put; otherwise the cursor does. */
static void zoom(struct view *view, int64_t cell_ns)
{
    struct timeline_state *const state = &view->timeline;
    const int64_t half_cells_to_end = 2 * (state->layout.width - state->cursor_x) - 1;
    if (state->end_ns)
        hold_at(view, state->end_ns + half_cells_to_end * (cell_ns - state->cell_ns) / 2);
    state->cell_ns = cell_ns;
    view->is_stale = true;
}

static void pan(struct view *view, int cells)
{
    const struct timeline *const layout = &view->timeline.layout;
    const struct period life = life_of(view);
    const int64_t end_ns = shown_end_ns(layout) + cells * layout->cell_ns;
    /* User clocks can put spans anywhere, so only a little is kept in view. */
    hold_at(view, cells < 0 ? MAX(end_ns, MIN(life.from_ns + layout->cell_ns, shown_end_ns(layout)))
                            : MIN(end_ns, MAX(life.to_ns, shown_end_ns(layout))));
}

static void move_cursor(struct view *view, int cells)
{
    struct timeline_state *const state = &view->timeline;
    const int x = state->cursor_x + cells;
    if (x < 0 || x >= state->layout.width) {
        pan(view, cells * MAX(state->layout.width / 8, 1));
        return;
    }
    state->cursor_x = x;
    if (!state->end_ns)
        hold_at(view, shown_end_ns(&state->layout));
}

struct hunt {
    const struct view *view;
    const struct lane *lane; /* with no search text: the cursor's, in which only its row counts */
    int64_t from_ns;
    int direction;
    const struct span *best;
};

static void consider(struct hunt *hunt, const struct thread *thread, const struct span *span)
{
    const struct timeline_state *const state = &hunt->view->timeline;
    const struct lane *const lane = hunt->lane;
    if ((span->begin_ns - hunt->from_ns) * hunt->direction <= 0 ||
        (hunt->best && (span->begin_ns - hunt->best->begin_ns) * hunt->direction >= 0))
        return;
    const bool matches =
        !lane ? strcasestr(span->path->title, hunt->view->search) != NULL
              : lane->kind == span->path->key.kind && lane->clock == span->path->key.clock &&
                    (!lane->thread ||
                     (lane->thread == thread &&
                      (int)span->path->depth == state->cursor_row - lane->first_row));
    if (matches && scope_has_path(&state->layout.scope, span->path))
        hunt->best = span;
}

/* Goes to the next span that matches the search, or with no search to the next in the cursor's row.
 */
static bool hunt_span(struct view *view, int direction)
{
    struct timeline_state *const state = &view->timeline;
    const struct pixel under = timeline_cursor_pixel(view);
    struct hunt hunt = {
        view, view->search[0] ? NULL : timeline_lane_at(&state->layout, state->cursor_row),
        under.mark ? under.mark->span->begin_ns
                   : state->layout.begin_ns + state->cursor_x * state->cell_ns,
        direction, NULL};

    VEC_EACH (process, &view->session->processes) {
        if (!view_snapshot(view, *process) || (hunt.lane && hunt.lane->process != *process))
            continue;
        MAP_EACH (const struct thread, thread, &(*process)->threads)
            for (int tier = 0;
                 tier < TIERS && scope_has_thread(&state->layout.scope, &thread->state); tier++)
                VEC_EACH (span, &thread->tracks[tier].spans)
                    consider(&hunt, thread, span);
    }
    if (!hunt.best)
        return false;

    /* A span within one cell of the last would leave the cursor where it was. */
    if (hunt.best->end_ns - hunt.best->begin_ns < state->cell_ns)
        state->cell_ns = round_cell((hunt.best->end_ns - hunt.best->begin_ns) / 4);
    centre_on(view, hunt.best);
    return true;
}

static void move_row(struct view *view, int rows)
{
    struct timeline_state *const state = &view->timeline;
    state->cursor_row = CLAMP(state->cursor_row + rows, 0, state->layout.rows - 1);
}

static bool act_on_time(struct view *view, enum request request)
{
    struct timeline_state *const state = &view->timeline;
    const struct period life = life_of(view);

    switch (request) {
    case REQUEST_UNFOLD:
        zoom(view, round_cell(state->cell_ns * 2 / 5));
        return true;
    case REQUEST_FOLD:
        zoom(view, round_cell(state->cell_ns + 1));
        return true;
    case REQUEST_FOLD_ALL:
        state->end_ns = 0;
        zoom(view, round_cell((life.to_ns - life.from_ns) / state->layout.width + 1));
        return true;
    case REQUEST_SORT_LEFT:
    case REQUEST_SORT_RIGHT:
        pan(view, (request == REQUEST_SORT_LEFT ? -1 : 1) * MAX(state->layout.width / 2, 1));
        return true;
    case REQUEST_FIRST:
        hold_at(view, life.from_ns + state->layout.width * state->cell_ns);
        return true;
    case REQUEST_LAST:
        state->end_ns = 0;
        view->is_stale = true;
        return true;
    default:
        return false;
    }
}

static bool act(struct view *view, enum request request)
{
    const struct lane *const lane =
        timeline_lane_at(&view->timeline.layout, view->timeline.cursor_row);
    const int page = MAX(view->body.height - 2, 1);
    if (!view->timeline.layout.width)
        return false;

    switch (request) {
    case REQUEST_UP:
    case REQUEST_DOWN:
        move_row(view, request == REQUEST_UP ? -1 : 1);
        return true;
    case REQUEST_PAGE_UP:
    case REQUEST_PAGE_DOWN:
        move_row(view, request == REQUEST_PAGE_UP ? -page : page);
        return true;
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
        move_cursor(view, request == REQUEST_LEFT ? -1 : 1);
        return true;
    case REQUEST_ENTER:
        if (lane && lane->thread && !lane->thread->folded)
            view_narrow_to_thread(view, lane->process, lane->thread->state.id, SCREEN_TIMELINE);
        return true;
    case REQUEST_SEARCH: {
        const struct pixel under = timeline_cursor_pixel(view);
        if (view->search[0] &&
            !(under.mark && strcasestr(under.mark->span->path->title, view->search)) &&
            !hunt_span(view, -1))
            hunt_span(view, 1);
        return true;
    }
    case REQUEST_NEXT_MATCH:
    case REQUEST_PREVIOUS_MATCH:
        if (!hunt_span(view, request == REQUEST_NEXT_MATCH ? 1 : -1))
            view_say(view, xstrcopy("No such span is held in that direction."));
        return true;
    default:
        return act_on_time(view, request);
    }
}

static void click(struct view *view, int line, int x)
{
    struct timeline_state *const state = &view->timeline;
    if (line >= TIMELINE_RULER_LINES)
        move_row(view, timeline_row_at(view, line - TIMELINE_RULER_LINES) - state->cursor_row);
    if (x >= timeline_gutter(view) && state->layout.width)
        move_cursor(view,
                    MIN(x - timeline_gutter(view), state->layout.width - 1) - state->cursor_x);
}

/* Lanes need the lines more: a span's description takes two, and its metadata the rest. */
static int detail_height(const struct view *view, int room)
{
    (void)view;
    return CLAMP(room / 7, 4, 6);
}

const struct screen timeline_screen = {"Timeline",
                                       .build = build,
                                       .act = act,
                                       .detail = timeline_detail,
                                       .draw = timeline_draw,
                                       .click = click,
                                       .detail_height = detail_height};
