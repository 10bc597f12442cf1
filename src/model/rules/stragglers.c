#include "model/rules/stragglers.h"

struct process_mean {
    struct row *row;
    uint64_t mean_ns;
};

void stragglers_find_slowest(const struct window *window, const struct scope *scope,
                             struct table *table)
{
    if (scope->process || window->session->processes.count < 2)
        return;
    VEC(struct process_mean) means = {0};
    VEC_EACH (process, &window->session->processes) {
        if (process_now(*process)->time_ns <= window->period.from_ns)
            continue;
        struct scope one = *scope;
        struct table own;
        one.process = (*process)->identity.id;
        table_build(&own, window, &one, &(struct table_options){.shape = table->shape});

        VEC_EACH (each, &own.rows) {
            struct row *const row = table_find(table, (*each)->path);
            const uint64_t instances = (*each)->ended.totals.count + (*each)->open_count;
            if (!row || !instances)
                continue;
            const uint64_t mean_ns = (*each)->total_ns / instances;
            vec_push(&means, (struct process_mean){row, mean_ns});
            if (!row->process_count++ || mean_ns > row->slowest_process_ns) {
                row->slowest_process = *process;
                row->slowest_process_ns = mean_ns;
            }
        }
        table_free(&own);
    }
    const double noticeable_ratio = 1.2;
    VEC_EACH (each, &means)
        each->row->far_faster_count +=
            noticeable_ratio * (double)each->mean_ns < (double)each->row->slowest_process_ns;
    vec_free(&means);
}

static double instances_of(const struct row *row)
{
    return (double)MAX(row->ended.totals.count + row->open_count, 1);
}

double stragglers_ratio_to_mean(const struct row *row)
{
    return (double)row->slowest_process_ns / MAX((double)row->total_ns / instances_of(row), 1);
}

struct lag stragglers_lag(const struct table *table, const struct process *process)
{
    struct lag worst = {0};
    VEC_EACH (each, &table->rows) {
        const struct row *const row = *each;
        if (row->slowest_process != process || 2 * row->far_faster_count < row->process_count)
            continue;
        const double lost_ns =
            (double)row->slowest_process_ns * instances_of(row) - (double)row->total_ns;
        if (lost_ns > worst.lost_ns)
            worst = (struct lag){row, lost_ns, stragglers_ratio_to_mean(row)};
    }
    return worst;
}
