#include "model/query/timeline.h"

#include "unit/model/fixture.h"

MODEL_SUITE(timeline);

enum { WIDTH = 10, CELL_NS = 1000 };

static void add_span(struct update *update, const struct path *path, int64_t begin_ns,
                     int64_t end_ns, const char *metadata)
{
    vec_push(&update->batches,
             (struct span_batch){1, .first_span = update->spans.count, .span_count = 1});
    vec_push(&update->spans,
             (struct span){path, begin_ns, end_ns, metadata ? metadata_guess(metadata) : NULL,
                           .origin = 1});
    add_instances(update, path, 1, (uint64_t)(end_ns - begin_ns));
}

/* A line for each row, and a letter for each kind of cell. */
static const char *picture(const struct scope *scope)
{
    static const char letters[] = {[PIXEL_IDLE] = ' ',  [PIXEL_MISSING] = '?', [PIXEL_FLOOD] = '%',
                                   [PIXEL_DENSE] = '.', [PIXEL_INSTANT] = '!', [PIXEL_BAR] = '#'};
    struct timeline timeline;
    const char *lines = "";
    timeline_build(&timeline, &window, scope, 0, CELL_NS, WIDTH);
    for (int row = 0; row < timeline.rows; row++) {
        struct pixel pixels[WIDTH];
        char line[WIDTH + 1] = "";
        timeline_paint(&timeline, row, pixels);
        for (int x = 0; x < WIDTH; x++)
            line[x] = letters[pixels[x].type];
        lines = text("%s%s|", lines, line);
    }
    timeline_free(&timeline);
    return lines;
}

Test(timeline, nested_tasks_go_by_depth_and_overlapped_ones_take_the_first_free_row)
{
    const struct path *const outer = path_named(NULL, "outer"), *const request =
                                                                    path_of(NULL, KIND_OVERLAPPED,
                                                                            "d", "request");
    struct update *const update = new_update(1, 1, 1);
    add_span(update, path_named(outer, "inner"), 2000, 4000, NULL);
    add_span(update, path_named(outer, "brief"), 5100, 5200, NULL);
    add_span(update, outer, 1000, 7000, NULL);
    add_span(update, request, 0, 3000, NULL);
    add_span(update, request, 2000, 6000, NULL);
    add_span(update, request, 4000, 9000, NULL);
    add_span(update, path_of(NULL, KIND_MARKER, "d", "mark"), 8500, 8500, NULL);
    apply_and_look(update);
    cr_assert_str_eq(picture(&(struct scope){0}),
                     " ######   |  ## .    |### ##### |  ####    |        ! |");
}

Test(timeline, what_is_not_held_does_not_look_idle)
{
    struct update *const update = new_update(1, 1, 1);
    add_span(update, path_named(NULL, "a"), 8000, 9000, NULL);
    vec_push(&update->batches, (struct span_batch){1, .lost = {0, 2000, 1}});
    vec_push(&update->batches, (struct span_batch){1, .lost = {4000, 6000, 1000}});
    apply_and_look(update);
    cr_assert_str_eq(picture(&(struct scope){0}), "??  %%  # |");
}

Test(timeline, a_filter_matches_metadata)
{
    struct update *const update = new_update(1, 1, 1);
    add_span(update, path_named(NULL, "a"), 1000, 3000, "tenant=Ölwerk");
    add_span(update, path_named(NULL, "a"), 5000, 7000, "tenant=acme");
    apply_and_look(update);
    cr_assert_str_eq(picture(&(struct scope){.text = "ölwerk"}), " ##       |");
}

Test(timeline, a_barrier_that_repeats_its_region_is_left_out)
{
    const char *const names[] = {"f$omp$parallel:4@/a.c:16:1", "f$omp$barrier@/a.c:16",
                                 "f$omp$barrier@/a.c:18"};
    struct update *const update = new_update(1, 1, 1);
    add_span(update, path_of(NULL, KIND_FRAME, names[2], names[2]), 2000, 4000, NULL);
    add_span(update, path_of(NULL, KIND_FRAME, names[1], names[1]), 1000, 7000, NULL);
    add_span(update, path_of(NULL, KIND_FRAME, names[0], names[0]), 1000, 7000, NULL);
    apply_and_look(update);
    cr_assert_str_eq(picture(&(struct scope){0}), " ######   |  ##      |");
}

Test(timeline, with_too_little_room_overlapped_lanes_come_first_and_empty_ones_last)
{
    struct update *const update = new_update(1, 1, 1);
    thread_state_set_name(update->snapshot.threads.items, "worker");
    thread_state_set_name(vec_push(&update->snapshot.threads, (struct thread_state){.id = 2}),
                          "idle");
    add_instances(update, path_named(NULL, "rare"), 1, 10)->thread = 2;
    add_span(update, path_named(NULL, "a"), 1000, 3000, NULL);
    add_span(update, path_of(NULL, KIND_OVERLAPPED, "d", "request"), 0, 4000, NULL);
    apply_and_look(update);

    struct timeline timeline;
    timeline_build(&timeline, &window, &(struct scope){0}, 0, CELL_NS, WIDTH);
    timeline_fit(&timeline, 3);
    cr_assert_str_eq(timeline_lane_at(&timeline, 0)->thread->state.name, "idle");
    timeline_fit(&timeline, 2);
    assert_is(timeline_lane_at(&timeline, 0)->kind, KIND_OVERLAPPED);
    cr_assert_str_eq(timeline_lane_at(&timeline, 1)->thread->state.name, "worker");
    timeline_free(&timeline);
}
