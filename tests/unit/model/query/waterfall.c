#include "model/query/waterfall.h"

#include "unit/model/fixture.h"

MODEL_SUITE(waterfall);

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

static kept_instances listed(const struct table *table, const struct row *row)
{
    struct slow_index index;
    slow_index_build(&index, &window, &(struct scope){0}, table, window.period);
    const kept_instances list = slow_index_list(&index, row);
    slow_index_free(&index);
    keep_until_teardown(list.items, free);
    return list;
}

static const char *explained(void)
{
    const struct table *const table = table_of(NULL, (struct table_options){0});
    const kept_instances list = listed(table, table_find(table, request));
    struct waterfall waterfall;
    waterfall_build(&waterfall, list.items);
    char *const line = waterfall_explain(&waterfall, list.items);
    const char *all = text("%s:", line);
    VEC_EACH (part, &waterfall.parts)
        all = text("%s %zu<%zu %s", all, part->id, part->parent_id, part->span->path->title);
    free(line);
    waterfall_free(&waterfall);
    return all;
}

Test(waterfall, the_innermost_part_that_grew_is_blamed)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 230, NULL);
    add_part(slow, query, 5, 220, 0);
    add_part(slow, parse, 0, 5, 0);
    add_part(slow, wait, 6, 181, 1);
    apply_and_look(update);
    cr_assert_str_eq(explained(), "wait explains 90% of the excess: 1<0 parse 2<0 query 3<2 wait");
}

Test(waterfall, many_usual_parts_in_the_place_of_one_are_blamed_together)
{
    struct update *const update = usual_requests();
    struct slow_instance *const slow = add_slow(update, 1, 80, NULL);
    for (int i = 0; i < 11; i++)
        add_part(slow, parse, 5 * (int64_t)i, 5, 0);
    add_part(slow, query, 55, 20, 0);
    apply_and_look(update);
    assert_has(explained(), "parse explains 100%");
}

Test(waterfall, a_group_lists_its_own_instances_and_one_that_comes_again_counts_once)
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
        const kept_instances list = listed(table, table->rows.items[group]);
        assert_is(list.count, 1);
        assert_is(list.items[0].slow->id, group);
    }
}

Test(waterfall, a_part_that_outlives_its_instance_counts_only_until_that_ends)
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
