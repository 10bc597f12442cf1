#include "reader/sampler/stack_paths.h"

#include <criterion/criterion.h>

#include "model/data/collect.h"

static void recount(void *stacks, const struct catalog *catalog)
{
    (void)catalog;
    stacks_recount(stacks);
}

Test(sampler_stacks, the_paths_of_discarded_samples_make_room_for_new_ones)
{
    struct catalog catalog = {.survivors = MAX_FUNCTION_PATHS};
    struct stacks stacks = {.catalog = &catalog};
    const struct catalog_user user = {&stacks, .forget = recount};
    catalog_add_user(&catalog, &user);
    const struct path *const kept = stacks_pseudo_path(&stacks, (struct task_at){0}, STACK_NONE);
    catalog_pin(&catalog, kept);
    for (int i = 0; i < MAX_FUNCTION_PATHS; i++)
        stacks_add_holder(&stacks, kept, format_word("%d", i).text, "early");
    cr_assert_eq(stacks_add_holder(&stacks, kept, "keeper", "late"), kept);

    stacks_request_collection(&stacks, 1);
    catalog_collect(&catalog);
    cr_assert_eq(stacks.path_count, 1);
    cr_assert_str_eq(stacks_add_holder(&stacks, kept, "keeper", "late")->key.name,
                     "[held by keeper, in late]");
    catalog_free(&catalog);
}
