#include "model/rules/why.h"

#include <stdio.h>

#include "model/query/activity.h"
#include "unit/model/fixture.h"

MODEL_SUITE(why);

/* The stack is "name place name place ...", outermost first. */
static void add_samples(struct update *update, const struct path *task, const char *stack,
                        uint64_t ms)
{
    char name[64], place[64];
    for (int length = 0; sscanf(stack, "%63s %63s%n", name, place, &length) == 2; stack += length)
        task = path_of(task, KIND_FUNCTION, place, name);
    add_instances(update, task, ms, NS_PER_MS)->totals.measures.measured_ns = ms * NS_PER_MS;
}

static const char *describe(const struct why_line *line)
{
    if (line->type != WHY_FUNCTIONS)
        return line->row ? line->row->path->title : line->text;
    char *const place = call_describe_location(line->call);
    const char *const described = text("%s %s", line->call->name, place);
    free(place);
    return described;
}

/* Each line as its depth, its milliseconds and what it shows. */
static const char *lines_of(const struct row *row, enum call_order order)
{
    const struct table *const table = table_of(NULL, (struct table_options){0});
    struct why why = {&window, &(struct scope){0}, table, .order = order};
    const char *all = "";
    why_start(&why);
    why_add_row(&why, row ? row : table->rows.items[0]);
    VEC_EACH (line, &why.lines)
        all = text("%s%u %s%.0f %s|", all, line->depth, line->time == WHY_AT_LEAST ? ">=" : "",
                   (double)line->ns / NS_PER_MS, describe(line));
    why_clear(&why);
    return all;
}

Test(why, a_request_has_a_line_for_its_time_in_no_task)
{
    const struct path *const request = path_of(NULL, KIND_OVERLAPPED, "d", "request");
    struct path_key key = path_named(NULL, "handle")->key;
    key.link = request;
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, request, 2, 50 * NS_PER_MS);
    add_instances(update, catalog_path(&session.catalog, &key), 2, 14 * NS_PER_MS);
    apply_and_look(update);
    cr_assert_str_eq(lines_of(NULL, CALLS_BOTTOM_UP), "0 >=72 in no task beneath it|0 28 handle|");
}

Test(why, a_source_line_has_its_share_unless_it_has_nearly_all)
{
    const struct path *const task = path_named(NULL, "sum");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, task, 1, 150 * NS_PER_MS);
    add_samples(update, task, "main a.c:1 loops a.c:7", 35);
    add_samples(update, task, "main a.c:2 loops a.c:7", 35);
    add_samples(update, task, "main a.c:1 loops a.c:8", 30);
    add_samples(update, task, "main a.c:3 crc a.c:20", 50);
    apply_and_look(update);
    cr_assert_str_eq(lines_of(NULL, CALLS_BOTTOM_UP),
                     "0 150 its own code|1 100 loops a.c:7 (70%)|1 50 crc a.c:20|");
}

Test(why, only_top_down_goes_into_libc)
{
    const struct path *const task = path_named(NULL, "work");
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, task, 1, 100 * NS_PER_MS);
    add_samples(update, task, "main a.c:1 malloc libc.so.6 malloc_consolidate libc.so.6", 40);
    add_samples(update, task, "main a.c:1 malloc libc.so.6", 35);
    add_samples(update, task, "main a.c:1 qsort libc.so.6 msort libc.so.6 compare a.c:9", 25);
    apply_and_look(update);
    cr_assert_str_eq(lines_of(NULL, CALLS_BOTTOM_UP),
                     "0 100 its own code|1 75 malloc libc.so.6|1 25 compare a.c:9|");
    assert_has(lines_of(NULL, CALLS_TOP_DOWN), "|2 75 malloc libc.so.6|3 40 malloc_consolidate");
}

Test(why, idle_workers_come_after_the_work_in_one_line)
{
    struct update *const update = new_update(1, 1, 1);
    add_samples(update, NULL, "clone libc.so.6 [libomp] libomp.so.5 sched_yield libc.so.6", 50);
    add_samples(update, NULL, "clone libc.so.6 tbb::detail::r1::sleep rml.cpp:9", 30);
    add_samples(update, NULL, "clone libc.so.6 [libomp] libomp.so.5 solve a.c:5", 20);
    apply_and_look(update);
    const struct totals all = {.sum_ns = 100 * NS_PER_MS};
    const struct row outside = {&outside_path, .total_ns = all.sum_ns, .self_ns = all.sum_ns,
                                .total = all, .self = all};
    cr_assert_str_eq(lines_of(&outside, CALLS_BOTTOM_UP),
                     "0 100 code in no task|1 20 solve a.c:5|1 80 threads that wait for work|");
}

Test(why, a_state_has_its_share_if_the_others_matter)
{
    cr_assert_str_eq(text("%s", why_describe_state((struct split){true, 40, 6, 54}).text),
                     "54% blocked");
    cr_assert_str_eq(text("%s", why_describe_state((struct split){true, 97, 3, 0}).text),
                     "running");
}

Test(why, two_underscores_do_not_make_a_function_the_librarys)
{
    cr_assert(!call_is_library_wrapper(&(struct call){"__ocean_MOD_step", .place = "o.f90:3"}));
    cr_assert(!call_is_library_wrapper(&(struct call){"__pyx_pf_solve", .place = "solve.so"}));
    cr_assert(call_is_library_wrapper(&(struct call){"__invoke_impl", .place = "invoke.h:61"}));
    cr_assert(call_is_library_wrapper(&(struct call){"std::mutex::lock", .place = "a.out"}));
}
