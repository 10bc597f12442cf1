#include "store/write/cap/downsample.h"

#include "model/history/aggregate.h"

enum { SLOWEST_PER_PATH = 3, MAX_SLOW_WHEN_AGGRESSIVE = 8, MAX_SHORT_LIVED = 4 };

static const char other_name[] = "(other)";

/*
 * Chooses the moments to write, and returns their number. Neighbours are merged while the merged
 * interval is shorter than `age_fraction` of its age, so recent moments keep more detail.
 */
static size_t choose_moments(const struct downsampler *downsampler, double age_fraction)
{
    const struct surveyed_moment *const all = downsampler->survey->moments.items;
    const size_t last = downsampler->survey->moments.count - 1;
    size_t count = 0;
    for (size_t i = 0, previous = 0; i <= last; i++) {
        downsampler->is_written_moment[i] =
            i == 0 || i == last || all[i].time_ns == downsampler->baseline_ns ||
            (double)(all[i + 1].time_ns - all[previous].time_ns) >=
                age_fraction * (double)(all[last].time_ns - all[i].time_ns);
        previous = downsampler->is_written_moment[i] ? i : previous;
        count += downsampler->is_written_moment[i];
    }
    return count;
}

void downsampler_open(struct downsampler *downsampler)
{
    downsampler->is_written_moment = xzalloc(downsampler->survey->moments.count, sizeof(bool));
    double age_fraction = 0;
    while (choose_moments(downsampler, age_fraction) > downsampler->resolution.moment_count &&
           age_fraction < 1e9)
        age_fraction = age_fraction * 1.1 + 1e-6;
}

void downsampler_close(struct downsampler *downsampler)
{
    free(downsampler->is_written_moment);
    merger_free(&downsampler->merger);
    map_free(&downsampler->paths);
}

/* Returns the path under which `path` is written: with "(other)" in place of each rare name. */
static const struct path *output_path(struct downsampler *downsampler, const struct path *path);

/* Returns the path with its own name kept, and its ancestors replaced by their output paths. */
static const struct path *with_own_name(struct downsampler *downsampler, const struct path *path)
{
    struct path_key key = path->key;
    key.parent = key.parent && path_is_facet(key.parent) ? with_own_name(downsampler, key.parent)
                                                         : output_path(downsampler, key.parent);
    key.link = output_path(downsampler, key.link);
    return catalog_set_source(downsampler->catalog, catalog_path(downsampler->catalog, &key),
                              path->source);
}

static void warn_of_merged_name(struct appender *output, enum kind kind)
{
    struct problem problem = {kind == KIND_GROUP      ? PROBLEM_VALUES_MERGED
                              : kind == KIND_FUNCTION ? PROBLEM_STACKS_CUT
                                                      : PROBLEM_NAMES_MERGED,
                              .count = 1};
    problem.message = xprintf("to stay under --max-size, the %s that took least time count as "
                              "(other) in a part of the recording",
                              kind == KIND_GROUP      ? "values of metadata"
                              : kind == KIND_FUNCTION ? "stacks"
                                                      : "tasks or locks");
    appender_write_problem(output, &problem);
    free(problem.message);
}

static const struct path *as_other(struct downsampler *downsampler, const struct path *path)
{
    warn_of_merged_name(downsampler->output, path->key.kind);
    const struct path *const parent =
        output_path(downsampler, path_is_facet(path) ? path->task : path->key.parent);
    if (path->key.kind == KIND_GROUP)
        return catalog_group(downsampler->catalog, parent, path->key.domain, GROUP_OVERFLOW, NULL);
    const char *const name = catalog_name(downsampler->catalog, other_name, SIZE_MAX);
    return catalog_path(downsampler->catalog,
                        &(struct path_key){parent, .domain = name, .name = name,
                                           .clock = path->key.clock, .kind = path->key.kind});
}

static const struct path *output_path(struct downsampler *downsampler, const struct path *path)
{
    if (!path)
        return NULL;
    const struct path **const known = MAP_GET(const struct path *, &downsampler->paths, path);
    if (!*known)
        *known =
            survey_keeps_name(downsampler->survey, path, downsampler->resolution.category_bytes)
                ? with_own_name(downsampler, path)
                : as_other(downsampler, path);
    return *known;
}

static uint32_t listed_thread(const struct snapshot *snapshot, uint32_t thread)
{
    return snapshot_thread(snapshot, thread) ? thread : EXITED_THREADS;
}

/*
 * Replaces rare names by "(other)", and unlisted threads by EXITED_THREADS. Changes that become
 * equal are summed later, by the merger.
 */
static void merge_rare_keys(struct downsampler *downsampler, struct update *update)
{
    VEC_EACH (change, &update->changes) {
        change->path = output_path(downsampler, change->path);
        change->thread = listed_thread(&update->snapshot, change->thread);
    }
    VEC_EACH (batch, &update->batches)
        batch->thread = listed_thread(&update->snapshot, batch->thread);
    VEC_EACH (task, &update->snapshot.open)
        task->path = output_path(downsampler, task->path);
    VEC_EACH (facet, &update->snapshot.open_facets)
        facet->path = output_path(downsampler, facet->path);
    VEC_EACH (slow, &update->slow)
        slow->path = output_path(downsampler, slow->path);
}

static void keep_slowest(slow_instances *list, bool is_aggressive)
{
    struct map counts = {0};
    size_t count = 0;
    vec_sort_by(slow, list, DESCENDING(slow_duration_ns(slow)));
    VEC_EACH (slow, list) {
        const size_t rank = (*MAP_GET(size_t, &counts, slow->path))++;
        if (is_aggressive ? rank == 0 && count < MAX_SLOW_WHEN_AGGRESSIVE : rank < SLOWEST_PER_PATH)
            list->items[count++] = *slow;
        else
            slow_free(slow);
    }
    list->count = count;
    map_free(&counts);
}

/* Whether a process began and ended within the merged moments, and has fired no trigger. */
static bool is_short_lived(const struct downsampler *downsampler, const struct update *update)
{
    const struct moment_range *const seen =
        MAP_FIND(struct moment_range, &downsampler->survey->processes, update->identity->id);
    if (update->snapshot.state == PROCESS_ALIVE || seen->first < downsampler->first_moment ||
        seen->last > downsampler->moment)
        return false;
    VEC_EACH (trigger, downsampler->triggers)
        if (trigger->pid == update->identity->pid && !downsampler->resolution.is_aggressive)
            return false;
    return true;
}

static void replace_text(char **text, const char *replacement)
{
    free(*text);
    *text = xstrcopy(replacement);
}

/* Turns a dead process into an aggregate, which has no threads and can have others added to it. */
static void make_aggregate(struct owned_update *process)
{
    struct identity *const identity = &process->identity;
    struct snapshot sum = {process->update.snapshot.time_ns,
                           .state = process->update.snapshot.state};
    aggregate_snapshot(&sum, &process->update.snapshot);
    snapshot_free(&process->update.snapshot);
    process->update.snapshot = sum;
    VEC_EACH (slow, &process->update.slow) {
        slow->id += identity->id;
        slow->thread = EXITED_THREADS;
    }
    /* `folded_count` is how many processes an aggregate stands for, and zero for a real one. */
    identity->id = identity->folded_count ? identity->id : ~identity->id;
    identity->folded_count = MAX(identity->folded_count, 1);
    identity->pid = identity->ppid = 0;
    VEC_EACH (argument, &identity->argv)
        free(*argument);
    identity->argv.count = 0;
}

static int by_name(const void *a, const void *b)
{
    const struct identity *const first = &(*(struct owned_update *const *)a)->identity;
    const struct identity *const second = &(*(struct owned_update *const *)b)->identity;
    const int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->label, second->label);
}

/* Adds processes to the merger. If there are several, they are dead, and become one aggregate. */
static void add_as_one(struct downsampler *downsampler, struct owned_update *const *processes,
                       size_t count)
{
    struct identity *const identity = &processes[0]->identity;
    struct snapshot *const sum = &processes[0]->update.snapshot;
    for (size_t i = 0; i < count && count > 1; i++)
        make_aggregate(processes[i]);
    for (size_t i = 0; i < count; i++)
        merge_rare_keys(downsampler, &processes[i]->update);
    if (by_name(processes, processes + count - 1) != 0) {
        replace_text(&identity->name, other_name);
        replace_text(&identity->label, "");
    }
    for (size_t i = 1; i < count; i++) {
        const struct identity *const more = &processes[i]->identity;
        identity->folded_count += more->folded_count;
        identity->is_instrumented |= more->is_instrumented;
        identity->begin_ns = MIN(identity->begin_ns, more->begin_ns);
        identity->start_wall_ns = MIN(identity->start_wall_ns, more->start_wall_ns);
        aggregate_snapshot(sum, &processes[i]->update.snapshot);
        sum->state = MAX(sum->state, processes[i]->update.snapshot.state);
        processes[i]->update.identity = identity;
    }
    /* The merger keeps the state that it is given last, so the first process comes last. */
    for (size_t i = count; i-- > 0;)
        merger_add(&downsampler->merger, &processes[i]->update, MERGE_STATISTICS | MERGE_STACKS);
}

/* If there are many short-lived processes, those of one name become one aggregate. */
static void add_short_lived(struct downsampler *downsampler, owned_updates *short_lived)
{
    vec_sort(short_lived, by_name);
    size_t name_count = 0;
    VEC_EACH (process, short_lived)
        name_count += process == short_lived->items || by_name(process - 1, process) != 0;
    const bool ignores_names =
        downsampler->resolution.is_aggressive && name_count > MAX_SHORT_LIVED;

    for (size_t first = 0, end; first < short_lived->count; first = end) {
        for (end = first + 1; end < short_lived->count && short_lived->count > MAX_SHORT_LIVED;
             end++)
            if (!ignores_names &&
                by_name(&short_lived->items[first], &short_lived->items[end]) != 0)
                break;
        add_as_one(downsampler, &short_lived->items[first], end - first);
    }
}

static owned_updates take_coarse_updates(struct downsampler *downsampler)
{
    const bool is_aggressive = downsampler->resolution.is_aggressive;
    const bool may_reduce = is_aggressive || downsampler->first_moment < downsampler->moment;
    owned_updates fine = merger_take(&downsampler->merger), short_lived = {0};
    VEC_EACH (process, &fine) {
        if (may_reduce && is_short_lived(downsampler, &(*process)->update))
            vec_push(&short_lived, *process);
        else
            add_as_one(downsampler, process, 1);
    }
    add_short_lived(downsampler, &short_lived);
    vec_free(&short_lived);
    owned_updates_free(&fine);

    const owned_updates coarse = merger_take(&downsampler->merger);
    VEC_EACH (process, &coarse)
        if (may_reduce)
            keep_slowest(&(*process)->update.slow, is_aggressive);
    return coarse;
}

static void write_moment(struct downsampler *downsampler, int64_t time_ns)
{
    struct appender *const output = downsampler->output;
    owned_updates updates = take_coarse_updates(downsampler);
    /* Of a problem whose count changed within the moment, only the last row is needed. */
    DATABASE_RUN(&output->writer.db,
                 "DELETE FROM problem WHERE moment = ?1 AND id NOT IN"
                 " (SELECT max(id) FROM problem WHERE moment = ?1 GROUP BY code, message)",
                 writer_next_moment(&output->writer));
    appender_write_all(output, &updates, time_ns);
    if (time_ns == downsampler->baseline_ns)
        appender_set_baseline(output);

    const int64_t size = appender_moment_bytes(&updates);
    downsampler->largest_moment_bytes = MAX(downsampler->largest_moment_bytes, size);
    downsampler->written_count += !output->writer.db.error;
    owned_updates_free(&updates);
}

static void on_update(void *context, const struct update *update)
{
    merger_add(&((struct downsampler *)context)->merger, update, MERGE_STATISTICS | MERGE_STACKS);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct downsampler *const downsampler = context;
    if (downsampler->is_written_moment[downsampler->moment]) {
        write_moment(downsampler, time_ns);
        downsampler->first_moment = downsampler->moment + 1;
    }
    downsampler->moment++;
}

static void on_problem(void *context, const struct problem *problem)
{
    appender_write_problem(((struct downsampler *)context)->output, problem);
}

struct sink downsampler_sink(struct downsampler *downsampler)
{
    return (struct sink){on_update, on_moment, downsampler, .problem = on_problem};
}
