/* Reduces a row of a timeline to the cells of a terminal. */
#include "model/query/timeline.h"

enum { FLOOD_PER_CELL = 4 }; /* so many missing spans in a cell make it PIXEL_FLOOD */

/* The column in which a time falls, clamped to between zero and the width. */
static int column_of(const struct timeline *timeline, int64_t time_ns)
{
    return (int)CLAMP((time_ns - timeline->begin_ns) / timeline->cell_ns, 0, timeline->width);
}

static int64_t length_of(const struct mark *mark)
{
    return mark->span->end_ns - mark->span->begin_ns;
}

static void paint_mark(const struct timeline *timeline, const struct mark *mark,
                       struct pixel *pixels)
{
    const int64_t length_ns = length_of(mark), half_ns = timeline->cell_ns / 2;
    const enum kind kind = mark->span->path->key.kind;
    const bool is_instant =
        kind_table[kind].is_instant || (kind_table[kind].may_be_instant && length_ns == 0);
    const bool is_bar = !is_instant && (length_ns >= timeline->cell_ns || mark->is_open);
    const enum pixel_type type = is_bar ? PIXEL_BAR : is_instant ? PIXEL_INSTANT : PIXEL_DENSE;

    int first = column_of(timeline, mark->span->begin_ns + (is_bar ? half_ns : length_ns / 2));
    first = MIN(first, timeline->width - 1);
    const int end = is_bar ? column_of(timeline, mark->span->end_ns + half_ns) : 0;
    for (struct pixel *pixel = pixels + first; pixel < pixels + MAX(end, first + 1); pixel++) {
        if (type > pixel->type || (type == pixel->type && length_ns > length_of(pixel->mark))) {
            pixel->type = type;
            pixel->mark = mark;
        }
        pixel->count++;
        pixel->cover += (double)length_ns / (double)timeline->cell_ns;
    }
}

/* The tiers in which a thread has ended tasks that belong in a row, a bit for each. */
static unsigned tiers_of(const struct timeline *timeline, const struct lane *lane,
                         const struct thread *thread, int row)
{
    /* Tier limits are in clock ticks, and a nanosecond may be from one to eight ticks. */
    unsigned tiers = 0;
    MAP_EACH (const struct path_stats, path_stats, &thread->tasks) {
        if (!lane_holds(lane, thread, path_stats->path) || (int)path_stats->path->depth != row ||
            !scope_has_path(&timeline->scope, path_stats->path))
            continue;
        for (unsigned tier = 0; tier < TIERS; tier++) {
            const uint64_t top = UINT64_C(1) << (TIER_FIRST_LOG2 + TIER_STEP_LOG2 * tier);
            if ((tier == TIERS - 1 || stats_min_ns(&path_stats->life) < top) &&
                (tier == 0 || path_stats->life.max_ns >= top >> (TIER_STEP_LOG2 + 3)))
                tiers |= 1U << tier;
        }
    }
    return tiers;
}

static void paint_gap(const struct timeline *timeline, const struct gap *gap, bool can_flood,
                      struct pixel *pixels)
{
    const int64_t cells = (gap->end_ns - gap->begin_ns) / timeline->cell_ns + 1;
    const enum pixel_type type = can_flood && gap->count / (uint64_t)MAX(cells, 1) >= FLOOD_PER_CELL
                                     ? PIXEL_FLOOD
                                     : PIXEL_MISSING;
    const int end = column_of(timeline, gap->end_ns + timeline->cell_ns - 1);

    for (struct pixel *pixel = pixels + column_of(timeline, gap->begin_ns); pixel < pixels + end;
         pixel++) {
        if (pixel->type < type) {
            pixel->type = type;
            pixel->gap = gap;
        } else if (pixel->type == PIXEL_DENSE && type == PIXEL_FLOOD) {
            /* The few spans that remain must not make a flood of missing ones look quiet. */
            pixel->cover = MAX(pixel->cover, 0.5);
            pixel->gap = gap;
        }
    }
}

void timeline_paint(const struct timeline *timeline, int row, struct pixel *pixels)
{
    const struct lane *const lane = timeline_lane_at(timeline, row);
    memset(pixels, 0, (size_t)timeline->width * sizeof *pixels);
    if (!lane || timeline->width < 1)
        return;

    row -= lane->first_row;
    VEC_EACH (mark, &lane->marks)
        if (mark->row == row)
            paint_mark(timeline, mark, pixels);
    MAP_EACH (const struct thread, thread, &lane->process->threads) {
        if ((lane->thread && lane->thread != thread) ||
            !scope_has_thread(&timeline->scope, &thread->state))
            continue;
        const unsigned tiers = tiers_of(timeline, lane, thread, row);
        for (int tier = 0; tier < TIERS; tier++)
            if (tiers >> tier & 1)
                VEC_EACH (gap, &thread->tracks[tier].gaps)
                    paint_gap(timeline, gap, lane->thread != NULL, pixels);
    }
}
