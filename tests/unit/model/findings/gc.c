#include "unit/model/findings/scene.h"

SCENE_SUITE(gc);

Test(gc, names_the_function_that_sets_it_off_and_does_not_call_that_hot)
{
    ran("step", "train;build;[garbage collection]@", 400);
    for (int i = 0; i < 3; i++)
        ran("step", text("train;layer%d", i), 200);
    cr_assert_str_eq(verdict(), "gc: step spends 40% of its time in garbage collection, mostly set "
                                "off by build\n");
}

Test(gc, blames_no_function_if_many_set_it_off)
{
    for (int i = 0; i < 3; i++) {
        ran(NULL, text("train;layer%d;[garbage collection]@", i), 100);
        ran(NULL, text("train;layer%d", i), 200);
    }
    cr_assert_str_eq(verdict(), "gc: main spends 33% of its time in garbage collection\n");
}

Test(gc, the_little_that_runs_beside_it_is_not_hot)
{
    ran(NULL, "train;build;[garbage collection]@", 1700);
    ran(NULL, "train;forward", 300);
    assert_lacks(verdict(), "hot_code");
}

Test(gc, a_small_share_gives_none)
{
    ran(NULL, "train;build;[garbage collection]@", 150);
    for (int i = 0; i < 3; i++)
        ran(NULL, text("train;layer%d", i), 900);
    cr_assert_str_empty(verdict());
}
