#include "model/query/relatives.h"
#include "unit/model/fixture.h"

MODEL_SUITE(relatives);

/* The places of the spans that are related to one of them. */
static const char *family_of(const struct span *spans, size_t count, size_t place)
{
    const struct process *const process = session.processes.items[0];
    struct relatives relatives;
    const char *places = "";
    relatives_find(&relatives, process, &spans[place]);
    for (size_t i = 0; i < count; i++)
        if (relatives_include(&relatives, process, &spans[i]))
            places = text("%s%zu", places, i);
    relatives_free(&relatives);
    return places;
}

Test(relatives, an_id_that_is_used_again_starts_another_family)
{
    const struct path *const path = path_named(NULL, "a");
    const struct span spans[] = {
        {path, 100, 200, .id = 7},        {path, 110, 120, .id = 8, .parent_id = 7},
        {path, 112, 115, .parent_id = 8}, {path, 210, 220, .parent_id = 7},
        {path, 300, 400, .id = 7},        {path, 310, 320, .parent_id = 7},
        {path, 150, 160, .id = 0},        {path, 150, 160, .parent_id = 9},
        {path, 170, 180, .parent_id = 9},
    };
    struct update *const update = new_update(1, 1, 1);
    vec_append(&update->spans, spans, COUNT_OF(spans));
    vec_push(&update->batches, (struct span_batch){1, 0, .span_count = COUNT_OF(spans)});
    apply(update);

    cr_assert_str_eq(family_of(spans, COUNT_OF(spans), 2), "0123");
    cr_assert_str_eq(family_of(spans, COUNT_OF(spans), 5), "45");
    cr_assert_str_eq(family_of(spans, COUNT_OF(spans), 6), "");
    /* Their parent's span is not held, but they are still siblings. */
    cr_assert_str_eq(family_of(spans, COUNT_OF(spans), 7), "78");
}
