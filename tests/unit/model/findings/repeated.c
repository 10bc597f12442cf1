#include "unit/model/findings/scene.h"

SCENE_SUITE(repeated);

/* The parent's instances end with the time of their parts, so that it has a histogram. */
static void pages_with(uint64_t pages, uint64_t parts_each, enum scene_state state)
{
    const struct path *const page = task_path("page");
    measured("page/load user", pages * parts_each, state, 950);
    VEC_EACH (change, &scene_update()->changes)
        if (change->path == page)
            change->totals = (struct totals){0};
    measured("page", pages, state, 1000);
}

Test(repeated, counts_the_parts_of_each_instance)
{
    pages_with(10, 120, SCENE_BLOCKED);
    assert_has(verdict(), "repeated: each page makes 120 × load user, 95% of its time");
    assert_is(scene_findings()->count, 1);
}

Test(repeated, a_few_parts_give_none)
{
    pages_with(50, 4, SCENE_BLOCKED);
    assert_lacks(verdict(), "repeated");
}

Test(repeated, a_main_loop_gives_none)
{
    pages_with(1, 1000, SCENE_BLOCKED);
    assert_lacks(verdict(), "repeated");
}

Test(repeated, a_short_loop_that_computes_gives_none)
{
    pages_with(10, 16, SCENE_RUNNING);
    assert_lacks(verdict(), "repeated");
}
