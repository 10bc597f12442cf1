#include "reader/sampler/stack_paths.h"

#include <criterion/criterion.h>

#include "model/data/collect.h"

static void recount(void *paths, const struct catalog *catalog)
{
    (void)catalog;
    stack_paths_recount(paths);
}

static const struct path *held_by(struct stack_paths *paths, const struct path *stack,
                                  const char *thread, const char *task)
{
    return stack_paths_add_wait(paths, stack, (struct wait){thread, task, .type = WAIT_ON_MUTEX});
}

Test(sampler_stacks, the_paths_of_discarded_samples_make_room_for_new_ones)
{
    struct catalog catalog = {.survivors = MAX_FUNCTION_PATHS};
    struct stack_paths paths = {.catalog = &catalog};
    const struct catalog_user user = {&paths, .forget = recount};
    catalog_add_user(&catalog, &user);
    const struct path *const kept = stack_paths_add_pseudo(&paths, (struct task_at){0}, STACK_NONE);
    catalog_pin(&catalog, kept);
    for (int i = 0; i < MAX_FUNCTION_PATHS; i++)
        held_by(&paths, kept, format_short("%d", i).text, "early");
    cr_assert_eq(held_by(&paths, kept, "keeper", "late"), kept);

    stack_paths_request_gc(&paths, 1);
    catalog_collect(&catalog);
    cr_assert_eq(paths.count, 1);
    cr_assert_str_eq(held_by(&paths, kept, "keeper", "late")->key.name,
                     "[held by keeper, in late]");
    catalog_free(&catalog);
}
