#include "tui/screens/shared/timeline_scale.h"

#include "model/query/timeline.h"

#define MIN_CELL_NS 10
#define MAX_CELL_NS INT64_C(500000000000000) /* nearly six days */

int64_t scale_round(int64_t min_ns)
{
    for (int64_t decade = MIN_CELL_NS; decade < MAX_CELL_NS; decade *= 10)
        for (int step = 1; step <= 5; step += step == 1 ? 1 : 3)
            if (decade * step >= min_ns)
                return decade * step;
    return MAX_CELL_NS;
}

enum { FINEST_NS = 1000, DEFAULT_CELL_NS = 20 * NS_PER_MS };

int64_t scale_of_life(const struct view *view, int width)
{
    return scale_round((view->summary.life.to_ns - view->summary.life.from_ns) / width + 1);
}

/* The scale at which a task has room for its name. */
static int64_t scale_of_task(uint64_t task_ns, int width)
{
    const uint64_t cells = (uint64_t)MAX(width / 5, 16);
    return scale_round((int64_t)MAX(task_ns / cells, FINEST_NS));
}

/* The longest median duration among the tasks that repeat and have at least a fifth of the time of
 * the busiest task. Zero if there is none. */
static uint64_t typical_task_ns(const struct view *view, const struct scope *scope)
{
    uint64_t max_ns = 0, typical_ns = 0;
    struct table table;
    table_build(&table, &view->window, scope, &(struct table_options){.shape = SHAPE_FLAT});
    VEC_EACH (each, &table.rows) {
        const struct row *const row = *each;
        if (max_ns && !path_is_ordinary_task(row->path))
            continue;
        /* In a finished run, a task that ran only once may have been the main work. */
        if (row->ended.totals.count > 1 || view->has_ended)
            max_ns = MAX(max_ns, row->total_ns);
        if (row->ended.totals.count > 1 && row->total_ns >= max_ns / 5)
            typical_ns = MAX(typical_ns, stats_percentile_ns(&row->ended, 0.5));
    }
    table_free(&table);
    return typical_ns;
}

/* Whether the timeline would be empty now or, at a fine scale, was empty for a quarter of the
 * recent past. It lays out a coarse timeline in which each cell stands for one screenful. */
static bool is_often_blank(const struct view *view, const struct scope *scope, int64_t cell_ns,
                           int width, bool tasks_repeat)
{
    enum { SCREENFULS = 16, MAX_ROWS = 64 };
    const struct period life = view->summary.life;
    const int64_t screen_ns = cell_ns * width;
    const int count = (int)MIN((life.to_ns - life.from_ns) / screen_ns, SCREENFULS);
    struct pixel pixels[SCREENFULS];
    struct timeline layout;
    unsigned used = 0; /* a bit for each screenful that shows a task */

    timeline_build(&layout, &view->window, scope, life.to_ns - count * screen_ns, screen_ns, count);
    for (int row = 0; row < MIN(layout.rows, MAX_ROWS); row++) {
        timeline_paint(&layout, row, pixels);
        for (int i = 0; i < count; i++) {
            /* A bar that fills a screenful, such as a main loop, is not a repeating task. */
            const struct span *const bar =
                pixels[i].type == PIXEL_BAR ? pixels[i].mark->span : NULL;
            const bool is_filled = bar && bar->end_ns - bar->begin_ns >= screen_ns;
            const bool is_empty = pixels[i].type == PIXEL_IDLE ||
                                  (tasks_repeat && pixels[i].type == PIXEL_STATE) ||
                                  (tasks_repeat && is_filled);
            used |= (unsigned)!is_empty << i;
        }
    }
    timeline_free(&layout);
    const bool is_patchy = cell_ns < DEFAULT_CELL_NS && __builtin_popcount(used) < count * 3 / 4;
    return count > 0 && (!(used >> (count - 1)) || is_patchy);
}

/* Threads of a pool take turns, so the scale widens until most of their lanes show a task. */
static int64_t widen_for_pool(const struct view *view, const struct scope *scope, int64_t cell_ns,
                              int64_t max_ns, int width)
{
    for (;; cell_ns = scale_round(cell_ns + 1)) {
        struct timeline layout;
        size_t used = 0, lanes = 0;
        timeline_build(&layout, &view->window, scope, view->summary.life.to_ns - width * cell_ns,
                       cell_ns, width);
        VEC_EACH (lane, &layout.lanes) {
            used += lane->marks.count > 0;
            lanes += !lane->is_of_states;
        }
        timeline_free(&layout);
        if (lanes < TIMELINE_POOL_LANES || used >= lanes * 3 / 4 || cell_ns >= max_ns)
            return cell_ns;
    }
}

int64_t scale_initial(const struct view *view, const struct scope *scope, int width)
{
    const int64_t life_ns = scale_of_life(view, width);
    const uint64_t typical_ns = typical_task_ns(view, scope);
    if (view->has_ended && typical_ns < 2 * (uint64_t)FINEST_NS)
        return life_ns; /* no scale would show single tasks */
    int64_t cell_ns = typical_ns ? scale_of_task(typical_ns, width) : DEFAULT_CELL_NS;

    /* Work may come in bursts, or have stopped a while ago. */
    while (cell_ns < life_ns && is_often_blank(view, scope, cell_ns, width, typical_ns != 0))
        cell_ns = scale_round(cell_ns + 1);
    cell_ns = widen_for_pool(view, scope, cell_ns, MIN((int64_t)typical_ns, life_ns), width);
    return view->has_ended ? MIN(cell_ns, life_ns) : cell_ns;
}

int64_t scale_of_row(const struct view *view, const struct table *table, const struct row *row,
                     int width)
{
    enum { INSTANCES_IN_VIEW = 2 };
    const uint64_t count = row->ended.totals.count;
    if (!count)
        return scale_round(MAX(table->window_ns, (int64_t)row->oldest_open_ns) / width + 1);

    const uint64_t spacing_ns = (uint64_t)MAX(table->window_ns, 0) / count;
    const uint64_t median_ns = stats_percentile_ns(&row->ended, 0.5);
    /* Where slow instances take most of the time, a scale for the usual ones would show little
     * else. */
    const bool is_skewed = row->ended.totals.sum_ns / count > median_ns + median_ns / 2;
    const uint64_t task_ns = is_skewed ? median_ns / 2 * 5 : median_ns;
    const int64_t cell_ns =
        MAX(scale_of_task(task_ns, width),
            scale_round((int64_t)(spacing_ns / (uint64_t)width * INSTANCES_IN_VIEW)));
    return MIN(cell_ns, scale_of_life(view, width));
}
