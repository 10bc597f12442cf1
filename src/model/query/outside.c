#include "model/query/outside.h"

#include "model/query/activity.h"

struct outside outside_of(const struct window *window, const struct scope *scope)
{
    const struct filter threads_only = {.threads =
                                            scope->filter ? scope->filter->threads : (globs){0}};
    activities threads =
        activity_of_threads(window, &(struct scope){scope->process, scope->one_thread,
                                                    scope->thread, .filter = &threads_only});
    struct outside outside = {.knows_cpu = true};
    VEC_EACH (thread, &threads) {
        if (thread->thread->id == EXITED_THREADS)
            continue;
        const double ns = MAX(thread->life_ns - (thread->busy_ns - thread->barrier_ns), 0);
        outside.total_ns = amount_add(outside.total_ns, (uint64_t)ns);
        outside.knows_cpu &=
            thread->cpu_ns >= 0 && thread->busy_cpu_ns >= 0 && !thread->had_standby;
        const double cpu_ns = CLAMP(thread->cpu_ns - thread->busy_cpu_ns, 0, ns);
        const double ready_ns = CLAMP(thread->ready_ns - thread->busy_ready_ns, 0, ns - cpu_ns);
        outside.cpu_ns = amount_add(outside.cpu_ns, (uint64_t)cpu_ns);
        if (thread->busy_cpu_ns >= 0 && !thread->had_standby)
            outside.ready_ns = amount_add(outside.ready_ns, (uint64_t)ready_ns);
    }
    vec_free(&threads);
    return outside;
}

const struct path outside_path = {
    .key = {.domain = "", .name = OUTSIDE_TITLE}, .task = &outside_path, .title = OUTSIDE_TITLE};

struct row outside_as_row(const struct window *window, const struct scope *scope)
{
    const struct outside outside = outside_of(window, scope);
    const struct totals totals = {
        .sum_ns = outside.total_ns,
        .measures = {.measured_ns = outside.knows_cpu ? outside.total_ns : 0,
                     .ready_ns = outside.ready_ns,
                     .blocked_ns = outside.total_ns - outside.cpu_ns - outside.ready_ns}};
    return (struct row){&outside_path, .total_ns = totals.sum_ns, .self_ns = totals.sum_ns,
                        .total = totals, .self = totals};
}
