#include "model/rules/warnings.h"
#include "unit/model/fixture.h"

MODEL_SUITE(groups);

static void add_tagged(struct update *update, const struct path *task, const char *key,
                       const char *value, uint64_t count, uint64_t ns)
{
    add_instances(update, task, count, ns);
    add_instances(update, path_of(task, KIND_GROUP, key, value), count, ns);
}

static const char *listing(const struct table *table)
{
    const char *all = "";
    VEC_EACH (row, &table->rows)
        all = text("%s%s %d %d|", all, row_title(*row), (int)(*row)->ended.totals.count,
                   (int)(*row)->total_ns);
    return all;
}

static void add_requests(void)
{
    const struct path *const request = path_named(NULL, "request");
    struct update *const update = new_update(1, 1, 1);
    add_tagged(update, request, "tenant", "acme", 2, 500);
    add_tagged(update, request, "tenant", "bolt", 5, 10);
    add_tagged(update, request, "method", "GET", 3, 30);
    add_instances(update, path_named(request, "query"), 1, 700);
    apply_and_look(update);
}

Test(groups, they_add_up_to_their_row_and_come_before_its_tasks)
{
    add_requests();
    const struct table *const table =
        table_of(NULL, (struct table_options){.split = split_all_by("tenant")});
    cr_assert_str_eq(listing(table),
                     "request 10 1140|acme 2 1000|(none) 3 90|bolt 5 50|query 1 700|");
    assert_is(table->rows.items[0]->self_ns, 440);
    assert_is(table->rows.items[2]->ended.max_ns, 30);
}

Test(groups, a_row_that_is_not_split_only_lists_its_keys)
{
    add_requests();
    const struct table *const table = table_of(NULL, (struct table_options){0});
    cr_assert_str_eq(listing(table), "request 10 1140|query 1 700|");
    assert_is(table->rows.items[0]->keys.count, 2);
    cr_assert_str_eq(table->rows.items[0]->keys.items[0], "method");
    assert_is(table->rows.items[1]->keys.count, 0);
}

Test(groups, a_filter_finds_a_value)
{
    add_requests();
    const struct scope scope = {.text = "ACME"};
    cr_assert_str_eq(listing(table_of(&scope, (struct table_options){0})), "request 10 1140|");
    cr_assert_str_eq(
        listing(table_of(&scope, (struct table_options){.split = split_all_by("tenant")})),
        "request 10 1140|acme 2 1000|");
    cr_assert_str_eq(listing(table_of(&(struct scope){.text = "!query"},
                                      (struct table_options){.split = split_all_by("tenant")})),
                     "request 10 1140|acme 2 1000|(none) 3 90|bolt 5 50|");
}

Test(groups, long_values_show_how_they_differ)
{
    const struct path *const task = path_named(NULL, "conv");
    struct update *const update = new_update(1, 1, 1);
    add_tagged(update, task, "text", "cpu,convolution,jit,forward,src:f32 wei:f32,alg:direct,kh7",
               1, 9);
    add_tagged(update, task, "text", "cpu,convolution,jit,backward,src:f32 wei:f32,alg:direct,kh3",
               1, 5);
    apply_and_look(update);
    cr_assert_str_eq(listing(table_of(NULL, (struct table_options){.split = split_all_by("text")})),
                     "conv 2 14|forward .. kh7 1 9|backward .. kh3 1 5|");
}

Test(groups, a_report_takes_a_long_word_apart_and_keeps_whole_what_no_word_tells_apart)
{
#define SHAPE(channels) "cpu,convolution,mb8_" channels "_ih32oh32kh3sh1dh0ph1_iw32ow32kw3sw1dw0pw1"
    const struct path *const task = path_named(NULL, "conv");
    struct update *const update = new_update(1, 1, 1);
    add_tagged(update, task, "text", SHAPE("ic3oc16"), 1, 9);
    add_tagged(update, task, "text", SHAPE("ic16oc64"), 1, 5);
    add_tagged(update, task, "text", SHAPE("ic1oc1") ",", 1, 2);
    add_tagged(update, task, "text", SHAPE("ic1oc1") ";", 1, 1);
    apply_and_look(update);
    cr_assert_str_eq(
        listing(table_of(NULL, (struct table_options){.split = split_all_by("text")})),
        "conv 4 17|ic3oc16 1 9|ic16oc64 1 5|" SHAPE("ic1oc1") ", 1 2|" SHAPE("ic1oc1") "; 1 1|");
}

Test(groups, the_limit_is_a_warning_only_for_the_key_that_is_asked_for)
{
    const struct path *const task = path_named(NULL, "request");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, task, 9, 5);
    add_instances(update, catalog_group(&session.catalog, task, "id", GROUP_OVERFLOW, NULL), 9, 5);
    add_instances(update, path_of(task, KIND_GROUP, "tenant", "acme"), 9, 5);
    apply_and_look(update);

    process_warnings list = {0};
    warnings_of_process(&list, &window, session.processes.items[0], &(process_warnings){0});
    warnings_of_table(&list,
                      table_of(NULL, (struct table_options){.split = split_all_by("tenant")}));
    assert_is(list.count, 0);
    warnings_of_table(&list, table_of(NULL, (struct table_options){.split = split_all_by("id")}));
    assert_is(list.count, 1);
    assert_has(list.items[0].message, "request by id");
    process_warnings_free(&list);
}
