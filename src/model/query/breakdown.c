#include "model/query/breakdown.h"

struct splitter {
    const struct table *table;
    const struct row *row;
    bool by_process;
    struct map parts;
};

static void split_contribution(void *context, const struct contribution *contribution)
{
    struct splitter *const splitter = context;
    if (table_row_path(splitter->table, contribution->path) != splitter->row->path ||
        table_is_repeat(splitter->table, contribution->path))
        return;
    const struct thread *const thread = splitter->by_process ? NULL : contribution->thread;
    const void *const key = thread ? (const void *)thread : contribution->process;
    struct part *const part = MAP_GET(struct part, &splitter->parts, key);
    *part = (struct part){contribution->process, thread,
                          part->total_ns + contribution_ns(contribution)};
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct part *)b)->total_ns, ((const struct part *)a)->total_ns);
}

parts breakdown_row(const struct session *session, const struct scope *scope,
                    const struct table *table, const struct row *row, bool by_process)
{
    struct splitter splitter = {table, row, by_process, {0}};
    scope_visit(session, scope, split_contribution, &splitter);

    parts list = {0};
    MAP_EACH (const struct part, part, &splitter.parts)
        if (part->total_ns > 0)
            vec_push(&list, *part);
    map_free(&splitter.parts);
    vec_sort(&list, largest_first);
    return list;
}

struct process_mean {
    const struct row *row;
    uint64_t mean_ns;
};
typedef VEC(struct process_mean) process_means;

/* Also lists each process's mean for each row, unless `means` is null. */
static void compare_processes(const struct session *session, const struct scope *scope,
                              struct table *table, process_means *means)
{
    for (size_t i = 0;
         !scope->process && session->processes.count > 1 && i < session->processes.count; i++) {
        const struct process *const process = session->processes.items[i];
        struct scope one = *scope;
        struct table own;
        one.process = process->identity.id;
        table_build(&own, session, &one, &(struct table_options){.shape = table->shape});

        VEC_EACH (each, &own.rows) {
            struct row *const row = table_find(table, (*each)->path);
            const uint64_t instances = (*each)->ended.count + (*each)->open_count;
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

void breakdown_slowest_processes(const struct session *session, const struct scope *scope,
                                 struct table *table)
{
    compare_processes(session, scope, table, NULL);
}

void breakdown_stragglers(const struct session *session, const struct scope *scope,
                          struct table *table)
{
    const double noticeable = 1.2;
    size_t *const far_ahead = xzalloc(table->rows.count + 1, sizeof *far_ahead);
    process_means means = {0};

    compare_processes(session, scope, table, &means);
    VEC_EACH (each, &means)
        far_ahead[each->row->number] +=
            noticeable * (double)each->mean_ns < (double)each->row->slowest_process_ns;
    VEC_EACH (row, &table->rows)
        if (2 * far_ahead[(*row)->number] < (*row)->process_count)
            (*row)->slowest_process = NULL;
    vec_free(&means);
    free(far_ahead);
}

struct trend {
    const struct scope *scope;
    const struct table *table;
    size_t length;
    size_t *numbers; /* for each path's id, its row's number plus one; zero until it is looked up */
    double *values;
};

static void add_to_trend(const struct trend *trend, const struct path *path, size_t step,
                         double share)
{
    size_t *const number = &trend->numbers[path->id];
    if (!*number) {
        const struct row *const row = table_find(trend->table, table_row_path(trend->table, path));
        *number = 1 + (row && !table_is_repeat(trend->table, path) ? row->number : 0);
    }
    if (*number > 1)
        trend->values[(*number - 2) * trend->length + step] += share;
}

static void add_open_ages(const struct trend *trend, const struct process *process,
                          const struct snapshot *snapshot, size_t step, double weight)
{
    VEC_EACH (task, &snapshot->open)
        if (task->path->key.kind != KIND_EVENT &&
            scope_has_thread_id(trend->scope, process, task->thread))
            add_to_trend(trend, task->path, step, weight * (double)task->age_ns);
}

static void add_interval(const struct trend *trend, const struct process *process,
                         const int64_t *moment, size_t step)
{
    const struct snapshot *const end = process_at(process, moment[0]);
    const struct snapshot *const start = process_at(process, moment[-1]);
    if (!scope_has_process(trend->scope, process) || end == start)
        return;

    const double weight = 1 / (double)(moment[0] - moment[-1]);
    const struct interval *const interval = (const struct interval *)end;
    const struct packed *const changes =
        scope_has_all_threads(trend->scope) ? interval_pooled(interval) : &interval->changes;
    VEC_EACH (slice, &changes->slices) {
        if (!scope_has_thread_id(trend->scope, process, slice->thread))
            continue;
        struct unpacker change = unpacker_of_slice(changes, slice);
        while (unpack_totals(&change))
            add_to_trend(trend, change.path, step, weight * (double)change.stats.sum_ns);
    }
    add_open_ages(trend, process, end, step, weight);
    if (start)
        add_open_ages(trend, process, start, step, -weight);
}

double *breakdown_trends(const struct session *session, const struct scope *scope,
                         const struct table *table, size_t length)
{
    const struct trend trend = {scope, table, length, xzalloc(path_count() + 1, sizeof(size_t)),
                                xzalloc(table->rows.count * length, sizeof(double))};
    const size_t last = session_nearest_moment(session, session->window.to_ns);

    for (size_t step = 0; step < length; step++) {
        const size_t back = length - 1 - step;
        for (size_t i = 0; back < last && i < session->processes.count; i++)
            add_interval(&trend, session->processes.items[i], &session->moments.items[last - back],
                         step);
        for (size_t row = 0; row < table->rows.count; row++) {
            double *const value = &trend.values[row * length + step];
            *value = back < last ? MAX(*value, 0) : -1;
        }
    }
    free(trend.numbers);
    return trend.values;
}

struct span open_task_span(const struct open_task *task)
{
    const bool is_event = task->path->key.kind == KIND_EVENT;
    const int64_t age_ns = is_event ? 0 : (int64_t)MIN(task->age_ns, (uint64_t)TIME_MAX);
    return (struct span){task->path, task->begin_ns, task->begin_ns + age_ns,
                         .origin = task->thread};
}

struct search {
    const struct table *table;
    const struct path *row_path;
    struct window window;
    struct instance *best;
    bool best_is_recent;
};

static void consider(struct search *search, const struct instance *candidate, int64_t until_ns)
{
    const struct span *const span = &candidate->span, *const best = &search->best->span;
    if (table_row_path(search->table, span->path) != search->row_path || span->begin_ns > until_ns)
        return;
    const bool is_recent = span->end_ns > search->window.from_ns;
    if (!best->path || is_recent > search->best_is_recent ||
        (is_recent == search->best_is_recent &&
         span->end_ns - span->begin_ns > best->end_ns - best->begin_ns)) {
        *search->best = *candidate;
        search->best_is_recent = is_recent;
    }
}

static void search_process(struct search *search, const struct scope *scope,
                           const struct process *process)
{
    const struct snapshot *const snapshot = process_at(process, search->window.to_ns);
    if (!snapshot || !scope_has_process(scope, process))
        return;

    MAP_EACH (const struct thread, thread, &process->threads)
        for (int tier = 0; tier < TIERS && scope_has_thread(scope, &thread->state); tier++)
            VEC_EACH (span, &thread->tracks[tier].spans)
                consider(search, &(struct instance){process, thread, *span, false},
                         snapshot->until_ns);
    VEC_EACH (task, &snapshot->open) {
        const struct thread *const thread = process_thread(process, task->thread);
        if (task->begin_ns && scope_has_thread(scope, &thread->state))
            consider(search, &(struct instance){process, thread, open_task_span(task), true},
                     TIME_MAX);
    }
}

bool breakdown_slowest_held(const struct session *session, const struct scope *scope,
                            const struct table *table, const struct path *row_path,
                            struct instance *slowest)
{
    struct search search = {table, row_path, session->window, slowest, false};
    *slowest = (struct instance){0};
    VEC_EACH (process, &session->processes)
        search_process(&search, scope, *process);
    return slowest->span.path != NULL;
}
