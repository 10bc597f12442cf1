#include "unit/model/fixture.h"

MODEL_SUITE(barriers);

static const struct path *add_frames(struct update *update, const char *name, uint64_t ns)
{
    const struct path *const path = path_of(NULL, KIND_FRAME, name, name);
    add_instances(update, path, 10, ns);
    return path;
}

Test(barriers, only_one_that_repeats_its_region_is_hidden_and_only_on_request)
{
    struct update *const update = new_update(1, 1, 1);
    add_frames(update, "f$omp$parallel:4@/a.c:16:1", 100000);
    add_frames(update, "g$omp$parallel:4@/a.c:30:1", 100000);
    const struct path *const repeat = add_frames(update, "f$omp$barrier@/a.c:16", 99990);
    const struct path *const wait = add_frames(update, "g$omp$barrier@/a.c:30", 20000);
    const struct path *const inner = add_frames(update, "f$omp$barrier@/a.c:18", 100000);
    apply_and_look(update);

    const struct table *const table =
        table_of(NULL, (struct table_options){.hides_redundant_barriers = true});
    assert_is(table->rows.count, 4);
    cr_assert_null(table_find(table, repeat));
    cr_assert(table_find(table, wait) && table_find(table, inner));
    assert_is(table_of(NULL, (struct table_options){0})->rows.count, 5);
}
