#include "tui/screens/scale.h"

#include "model/query/timeline.h"

#define LEAST_CELL_NS 10
#define MOST_CELL_NS INT64_C(500000000000000) /* nearly six days */

int64_t scale_round(int64_t least_ns)
{
    for (int64_t decade = LEAST_CELL_NS; decade < MOST_CELL_NS; decade *= 10)
        for (int step = 1; step <= 5; step += step == 1 ? 1 : 3)
            if (decade * step >= least_ns)
                return decade * step;
    return MOST_CELL_NS;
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
static bool is_often_blank(const struct view *view, const struct scope *scope, int64_t cell_ns,
                           int width)
{
    enum { SCREENFULS = 16, MOST_ROWS = 64 };
    const struct period life = view->summary.life;
    const int64_t screen_ns = cell_ns * width;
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
int64_t scale_first(const struct view *view, const struct scope *scope, int width)
{
    enum { CELLS_FOR_A_TASK = 16, FINEST_NS = 20000, WIDEST_NS = 20 * NS_PER_MS };
    const struct period life = view->summary.life;
    if (view->has_ended)
        return scale_round((life.to_ns - life.from_ns) / width + 1);

    const uint64_t usual_ns = usual_task_ns(view, scope);
    int64_t cell_ns = scale_round(
        usual_ns ? (int64_t)CLAMP(usual_ns / CELLS_FOR_A_TASK, FINEST_NS, WIDEST_NS) : WIDEST_NS);
    while (cell_ns < WIDEST_NS && is_often_blank(view, scope, cell_ns, width))
        cell_ns = scale_round(cell_ns + 1);
    return cell_ns;
}

int64_t scale_of_life(const struct view *view, int width)
{
    return scale_round((view->summary.life.to_ns - view->summary.life.from_ns) / width + 1);
}
