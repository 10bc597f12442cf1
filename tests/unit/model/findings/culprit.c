#include "model/findings/culprit.h"

#include "unit/model/fixture.h"
#include "util/units.h"

MODEL_SUITE(culprit);

static const struct path *request, *parse, *query, *wait;

/* A hundred usual requests of 30 ms: parse 5, and a query of 20 with a wait of 1 inside. */
static struct update *usual_requests(void)
{
    request = path_named(NULL, "request");
    parse = path_named(request, "parse");
    query = path_named(request, "query");
    wait = path_named(query, "wait");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, request, 100, 30 * NS_PER_MS);
    add_instances(update, parse, 100, 5 * NS_PER_MS);
    add_instances(update, query, 100, 20 * NS_PER_MS);
    add_instances(update, wait, 100, NS_PER_MS);
    return update;
}

static struct slow_instance *add_slow(struct update *update, uint64_t id, int64_t ms,
                                      struct metadata *metadata)
{
    return vec_push(&update->slow, (struct slow_instance){id, request, "t", 1, 0, ms * NS_PER_MS,
                                                          .metadata = metadata});
}

static void add_part(struct slow_instance *slow, const struct path *path, int64_t from_ms,
                     int64_t ms, uint32_t parent)
{
    vec_push(&slow->spans, (struct slow_span){path, "t", from_ms * NS_PER_MS,
                                              (from_ms + ms) * NS_PER_MS, parent, 1});
}

static retained_instances listed(const struct table *table, const struct row *row)
{
    struct slow_index index;
    slow_index_build(&index, &window, &(struct scope){0}, table, window.period);
    const retained_instances list = slow_index_list(&index, row);
    slow_index_free(&index);
    keep_until_teardown(list.items, free);
    return list;
}

static const char *explained(void)
{
    const struct table *const table = table_of(NULL, (struct table_options){0});
    const retained_instances list = listed(table, table_find(table, request));
    struct waterfall waterfall;
    waterfall_build(&waterfall, list.items);
    char *const line = culprit_explain(&waterfall, list.items->slow);
    const char *all = text("%s:", line);
    VEC_EACH (part, &waterfall.parts)
        all = text("%s %zu<%zu %s", all, part->id, part->parent_id, part->span->path->title);
    free(line);
    waterfall_free(&waterfall);
    return all;
}

Test(culprit, the_innermost_part_that_grew_is_blamed)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 230, NULL);
    add_part(slow, query, 5, 220, 0);
    add_part(slow, parse, 0, 5, 0);
    add_part(slow, wait, 6, 181, 1);
    apply_and_look(update);
    cr_assert_str_eq(explained(), "wait explains 90% of the excess: 1<0 parse 2<0 query 3<2 wait");
}

Test(culprit, many_usual_parts_in_the_place_of_one_are_blamed_together)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 80, NULL);
    for (int i = 0; i < 11; i++)
        add_part(slow, parse, 5 * (int64_t)i, 5, 0);
    add_part(slow, query, 55, 20, 0);
    apply_and_look(update);
    assert_has(explained(), "parse explains 100%");
}

Test(culprit, a_group_lists_its_own_instances_and_one_that_comes_again_counts_once)
{
    struct update *const update = usual_requests();
    add_instances(update, path_of(request, KIND_GROUP, "tenant", "ac"), 60, 30 * NS_PER_MS);
    add_slow(update, 1, 100, METADATA({"user", "7", false}, {"tenant", "ac", false}));
    add_slow(update, 1, 100, METADATA({"user", "7", false}, {"tenant", "ac", false}));
    add_slow(update, 2, 300, METADATA({"subtenant", "ac", false}));
    apply_and_look(update);

    const struct table *const table =
        table_of(NULL, (struct table_options){.split = split_all_by("tenant")});
    assert_is(listed(table, table->rows.items[0]).count, 2);
    for (size_t group = 1; group <= 2; group++) {
        const retained_instances list = listed(table, table->rows.items[group]);
        assert_is(list.count, 1);
        assert_is(list.items[0].slow->id, group);
    }
}

Test(culprit, a_part_that_outlives_its_instance_counts_only_until_that_ends)
{
    struct update *const update = usual_requests();
    const struct path *const audit = path_named(request, "audit");
    add_instances(update, audit, 100, 50 * NS_PER_MS);
    struct slow_instance *const slow = add_slow(update, 1, 130, NULL);
    add_part(slow, parse, 0, 105, 0);
    add_part(slow, query, 105, 20, 0);
    add_part(slow, audit, 130, 900, 0);
    apply_and_look(update);
    assert_has(explained(), "parse explains 100%");
}

Test(culprit, parts_that_were_not_kept_are_counted_from_their_row)
{
    request = path_named(NULL, "request");
    query = path_named(request, "query");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, request, 100, 2 * NS_PER_MS);
    add_instances(update, request, 1, 1000 * NS_PER_MS);
    add_instances(update, query, 1200, NS_PER_MS);
    struct slow_instance *const slow = add_slow(update, 1, 1000, NULL);
    for (int i = 0; i < 200; i++)
        add_part(slow, query, i, 1, 0);
    slow->spans_missing = 800;
    apply_and_look(update);
    assert_has(explained(), "query explains 99%");
}

/* A request that has `parse` as usual, then its query, and then parts of 5 ms that were not kept.
 */
static const char *explained_with_missing(int64_t ms, int64_t query_ms, uint64_t missing)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, ms, NULL);
    add_part(slow, parse, 0, 5, 0);
    add_part(slow, query, 5, query_ms, 0);
    slow->spans_missing = missing;
    apply_and_look(update);
    return explained();
}

Test(culprit, its_own_time_is_not_blamed_for_parts_that_were_not_kept)
{
    assert_has(explained_with_missing(530, 20, 100), "the cause is not known");
}

Test(culprit, its_own_time_is_blamed_if_the_missing_parts_are_too_few)
{
    assert_has(explained_with_missing(530, 20, 10), "its own time explains at least 90%");
}

Test(culprit, a_share_that_missing_parts_may_add_to_says_so)
{
    assert_has(explained_with_missing(530, 420, 20), "query explains at least 80%");
}

/* The usual request waits for a CPU for half of its 30 ms, and the slow one takes 130. */
static const char *explained_with_ready(uint64_t ready_ms)
{
    request = path_named(NULL, "request");
    struct update *const update = new_update(1, 1, 1);
    const union measures measures = {.measured_ns = 130 * NS_PER_MS,
                                     .ready_ns = ready_ms * NS_PER_MS};
    add_instances(update, request, 100, 30 * NS_PER_MS)->totals.measures =
        (union measures){.measured_ns = 3 * SECOND, .ready_ns = 3 * SECOND / 2};
    add_instances(update, request, 1, 130 * NS_PER_MS)->totals.measures = measures;
    add_slow(update, 1, 130, NULL)->measures = measures;
    apply_and_look(update);
    return explained();
}

Test(culprit, a_longer_wait_for_a_cpu_is_blamed_and_not_the_code)
{
    assert_has(explained_with_ready(105), "waiting for a CPU explains 90%");
}

Test(culprit, a_wait_for_a_cpu_that_is_near_the_usual_is_not_blamed)
{
    assert_has(explained_with_ready(55), "its own time explains 100%");
}

Test(culprit, a_part_that_did_far_more_work_is_blamed_on_a_busy_machine_too)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 930, NULL);
    slow->measures = (union measures){.measured_ns = 930 * NS_PER_MS, .ready_ns = 600 * NS_PER_MS};
    add_part(slow, parse, 0, 905, 0);
    add_part(slow, query, 905, 20, 0);
    apply_and_look(update);
    assert_has(explained(), "parse explains 100%");
}

static void add_span(struct update *update, const struct path *path, int64_t from_ms, int64_t ms)
{
    vec_push(&update->batches,
             (struct span_batch){1, .first_span = update->spans.count, .span_count = 1});
    vec_push(&update->spans,
             (struct span){path, from_ms * NS_PER_MS, (from_ms + ms) * NS_PER_MS, .origin = 1});
}

/* A frame of 106 ms, where the usual one has `physics` for 2 and `draw` for 4. */
static struct update *slow_frame(void)
{
    const struct path *const physics = path_named(NULL, "physics");
    const struct path *const draw = path_named(NULL, "draw");
    request = path_of(NULL, KIND_FRAME, "game", "game");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, request, 50, 6 * NS_PER_MS);
    add_instances(update, physics, 50, 2 * NS_PER_MS);
    add_instances(update, draw, 50, 4 * NS_PER_MS);
    add_span(update, physics, 0, 2);
    add_span(update, path_named(draw, "sort"), 2, 1);
    add_span(update, draw, 2, 104);
    add_span(update, physics, 106, 2);
    add_slow(update, 1, 106, NULL);
    return update;
}

Test(culprit, a_frame_has_the_tasks_that_its_thread_ran_meanwhile)
{
    apply_and_look(slow_frame());
    cr_assert_str_eq(explained(), "draw explains 99% of the excess: 1<0 physics 2<0 draw 3<2 sort");
}

Test(culprit, a_frame_whose_tasks_are_not_all_held_has_no_verdict)
{
    struct update *const update = slow_frame();
    vec_push(&update->batches, (struct span_batch){1, 1, .lost = {0, 50 * NS_PER_MS, 9}});
    apply_and_look(update);
    cr_assert_str_eq(explained(), "the cause is not known, since no tasks within it are known:");
}

Test(culprit, a_very_long_chain_of_different_parts_is_listed_in_order)
{
    enum { CHAIN = 100000 };
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 130, NULL);
    for (uint32_t i = 0; i < CHAIN; i++) {
        const struct path *const path = path_named(request, format_short("part %u", i).text);
        add_instances(update, path, 1, NS_PER_MS);
        add_part(slow, path, 0, 1, i);
    }
    apply(update);
    struct waterfall waterfall;
    waterfall_build(&waterfall, &(struct retained_instance){session.processes.items[0], slow});
    assert_is(waterfall.parts.count, CHAIN);
    assert_is(vec_last(&waterfall.parts)->depth, CHAIN);
    assert_is(vec_last(&waterfall.parts)->parent_id, CHAIN - 1);
    waterfall_free(&waterfall);
}
