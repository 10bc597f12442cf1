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

struct state_times {
    int64_t ns[SAMPLE_STATES];
    const struct stack_sample *samples[SAMPLE_STATES];
};

/* A sample stands for the period around it. */
static void add_state(const struct timeline *timeline, const struct stack_sample *sample,
                      struct state_times *cells)
{
    const int64_t begin_ns = sample->time_ns - sample->period_ns / 2;
    const int64_t end_ns = begin_ns + (int64_t)sample_weight_ns(sample);
    for (int x = column_of(timeline, begin_ns);
         x < MIN(column_of(timeline, end_ns) + 1, timeline->width); x++) {
        const int64_t left_ns = timeline->begin_ns + x * timeline->cell_ns;
        const int64_t ns = MIN(end_ns, left_ns + timeline->cell_ns) - MAX(begin_ns, left_ns);
        if (ns > 0) {
            cells[x].ns[sample->state] += ns;
            cells[x].samples[sample->state] = sample;
        }
    }
}

void timeline_paint_states(const struct timeline *timeline, const struct lane *lane,
                           struct pixel *pixels)
{
    struct state_times *const cells = xzalloc((size_t)timeline->width + 1, sizeof *cells);
    const stack_samples samples =
        sample_store_find(&lane->process->samples, lane->thread->state.id, timeline->begin_ns,
                          timeline->begin_ns + timeline->width * timeline->cell_ns, 1);
    VEC_EACH (sample, &samples)
        add_state(timeline, sample, cells);
    for (int x = 0; x < timeline->width; x++) {
        const int64_t *const ns = cells[x].ns;
        const int64_t all_ns = ns[SAMPLE_RUNNING] + ns[SAMPLE_READY] + ns[SAMPLE_BLOCKED];
        /* Blocked is the background, so that a short run still shows at a coarse scale. */
        const enum sample_state state = ns[SAMPLE_READY] > ns[SAMPLE_RUNNING] ? SAMPLE_READY
                                        : ns[SAMPLE_RUNNING]                  ? SAMPLE_RUNNING
                                                                              : SAMPLE_BLOCKED;
        pixels[x] = (struct pixel){all_ns ? PIXEL_STATE : PIXEL_IDLE,
                                   .cover = (double)ns[state] / (double)MAX(all_ns, 1),
                                   .sample = cells[x].samples[state]};
    }
    free(cells);
}

void timeline_paint(const struct timeline *timeline, int row, struct pixel *pixels)
{
    const struct lane *const lane = timeline_lane_at(timeline, row);
    memset(pixels, 0, (size_t)timeline->width * sizeof *pixels);
    if (!lane || timeline->width < 1)
        return;

    if (lane->is_of_states) {
        timeline_paint_states(timeline, lane, pixels);
        return;
    }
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
