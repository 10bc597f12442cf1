#include "model/rules/stragglers.h"

struct process_mean {
    const struct row *row;
    uint64_t mean_ns;
};
typedef VEC(struct process_mean) process_means;

/* Also lists each process's mean for each row, unless `means` is null. */
static void compare_processes(const struct window *window, const struct scope *scope,
                              struct table *table, process_means *means)
{
    for (size_t i = 0; !scope->process && window->session->processes.count > 1 &&
                       i < window->session->processes.count;
         i++) {
        const struct process *const process = window->session->processes.items[i];
        if (process_now(process)->time_ns <= window->period.from_ns)
            continue;
        struct scope one = *scope;
        struct table own;
        one.process = process->identity.id;
        table_build(&own, window, &one, &(struct table_options){.shape = table->shape});

        VEC_EACH (each, &own.rows) {
            struct row *const row = table_find(table, (*each)->path);
            const uint64_t instances = (*each)->ended.totals.count + (*each)->open_count;
            if (!row || !instances)
                continue;
            const uint64_t mean_ns = (*each)->total_ns / instances;
            if (means)
                vec_push(means, (struct process_mean){row, mean_ns});
            if (!row->process_count++ || mean_ns > row->slowest_process_ns) {
                row->slowest_process = process;
                row->slowest_process_ns = mean_ns;
            }
        }
        table_free(&own);
    }
}

void stragglers_find_slowest(const struct window *window, const struct scope *scope,
                             struct table *table)
{
    compare_processes(window, scope, table, NULL);
}

void stragglers_find(const struct window *window, const struct scope *scope, struct table *table)
{
    const double noticeable = 1.2;
    size_t *const far_ahead = xzalloc(table->rows.count + 1, sizeof *far_ahead);
    process_means means = {0};

    compare_processes(window, scope, table, &means);
    VEC_EACH (each, &means)
        far_ahead[each->row->number] +=
            noticeable * (double)each->mean_ns < (double)each->row->slowest_process_ns;
    VEC_EACH (row, &table->rows)
        if (2 * far_ahead[(*row)->number] < (*row)->process_count)
            (*row)->slowest_process = NULL;
    vec_free(&means);
    free(far_ahead);
}

static double instances_of(const struct row *row)
{
    return (double)MAX(row->ended.totals.count + row->open_count, 1);
}

double stragglers_times_mean(const struct row *row)
{
    return (double)row->slowest_process_ns / MAX((double)row->total_ns / instances_of(row), 1);
}

struct lag stragglers_lag(const struct table *table, const struct process *process)
{
    struct lag worst = {0};
    VEC_EACH (each, &table->rows) {
        const struct row *const row = *each;
        if (row->slowest_process != process)
            continue;
        const double lost_ns =
            (double)row->slowest_process_ns * instances_of(row) - (double)row->total_ns;
        if (lost_ns > worst.lost_ns)
            worst = (struct lag){row, lost_ns, stragglers_times_mean(row)};
    }
    return worst;
}
