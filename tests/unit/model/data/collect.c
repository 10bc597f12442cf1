/* Names and paths that nothing uses are freed, and no count goes with them. */
#include "model/data/collect.h"
#include "unit/model/fixture.h"

MODEL_SUITE(collect);

enum { NAMES_OF_A_PROCESS = 100 };

/* A process that has exited, with tasks whose names no other has, and `parse` beneath each. */
static void add_process(int64_t number)
{
    struct update *const update = new_update((uint64_t)number, number, 1);
    update->snapshot.state = PROCESS_EXITED;
    for (int i = 0; i < NAMES_OF_A_PROCESS; i++) {
        const struct path *const order =
            path_named(NULL, format_short("order %ld.%d", (long)number, i).text);
        add_instances(update, order, 1, 1000);
        add_instances(update, path_named(order, "parse"), 1, 500);
    }
    apply_and_look(update);
    catalog_collect(&session.catalog);
}

Test(collect, memory_levels_off_while_names_keep_changing)
{
    enum { PROCESSES = 1500 };
    session_set_long_running(&session);
    const struct path *const parse = path_named(NULL, "parse");
    catalog_pin(&session.catalog, parse);
    for (int64_t number = 1; number <= PROCESSES; number++)
        add_process(number);

    cr_assert_gt(session.catalog.paths_made, UINT64_C(2) * PROCESSES * NAMES_OF_A_PROCESS);
    assert_between(catalog_path_count(&session.catalog), 1, PROCESSES * NAMES_OF_A_PROCESS);
    assert_between(map_count(&session.catalog.names), 1, PROCESSES * NAMES_OF_A_PROCESS / 2);

    uint64_t count = 0;
    const struct table *const table = table_of(NULL, (struct table_options){.shape = SHAPE_FLAT});
    VEC_EACH (row, &table->rows)
        count += (*row)->ended.totals.count;
    assert_is(count, 2 * PROCESSES * NAMES_OF_A_PROCESS);
    assert_is(table_find(table, parse)->ended.totals.count, PROCESSES * NAMES_OF_A_PROCESS);

    uint64_t renamed = 0;
    VEC_EACH (process, &session.processes)
        renamed += process_now(*process)->warnings[WARNING_NAME_LIMIT];
    cr_assert_gt(renamed, 0);
}

static void forget(void *context, const struct catalog *catalog)
{
    const struct path **const path = context;
    *path = catalog_is_marked(catalog, *path) ? *path : NULL;
}

Test(collect, only_what_is_used_stays)
{
    const struct path *const used = path_named(path_named(NULL, "outer"), "inner");
    const struct path *unused = path_named(NULL, "unused");
    const struct catalog_user user = {&unused, .forget = forget};
    catalog_add_user(&session.catalog, &user);
    struct update *const update = new_update(1, 1, 1);
    add_instances(update, used, 1, 5);
    apply_and_look(update);
    for (int i = 0; i < 30000; i++)
        path_named(NULL, format_short("%d", i).text);

    catalog_collect(&session.catalog);
    cr_assert_null(unused);
    assert_between(map_count(&session.catalog.paths), 2, 4);
    cr_assert_eq(path_named(path_named(NULL, "outer"), "inner"), used);
}
