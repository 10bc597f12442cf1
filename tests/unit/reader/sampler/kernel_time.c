#include "reader/sampler/kernel_time.h"

#include <criterion/criterion.h>

static const struct path compute, write_out;

/* Gives the share of the kernel's samples that go to `compute`, which never enters the kernel. */
static double share_in_compute(bool is_inference_exact)
{
    const struct task_at tasks[] = {{.path = &compute}, {.path = &write_out}};
    struct kernel_time time = {0};
    unsigned seed = 1;
    int in_kernel = 0, in_compute = 0;
    for (int sample = 0; sample < 2000; sample++) {
        const struct task_at real = tasks[rand_r(&seed) / 256 % 2];
        const struct task_at inferred = is_inference_exact ? real : tasks[rand_r(&seed) / 256 % 2];
        if (real.path == &compute) {
            kernel_time_note_error(&time, real, inferred);
            continue;
        }
        in_kernel++;
        in_compute += kernel_time_choose_task(&time, inferred, 0).path == &compute;
    }
    map_free(&time.surpluses);
    return (double)in_compute / in_kernel;
}

Test(kernel_time, a_short_task_does_not_get_half_of_its_neighbours)
{
    cr_assert_lt(share_in_compute(false), 0.1);
}

Test(kernel_time, samples_of_long_tasks_stay_where_they_are)
{
    cr_assert_eq(share_in_compute(true), 0);
}
