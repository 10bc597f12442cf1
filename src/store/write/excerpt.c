#include "store/write/excerpt.h"

#include "model/history/session.h"
#include "model/query/table.h"
#include "store/write/recorder.h"

struct excerpt {
    const struct window *window;
    const struct scope *scope;
    bool shows_all_paths;
    struct table shown; /* the rows in scope; unused if `shows_all_paths` */
    struct recorder *recorder;
    struct sink sink;
};

static bool is_shown(const struct excerpt *excerpt, const struct path *path)
{
    return excerpt->shows_all_paths ||
           (path->task && table_find(&excerpt->shown, table_row_path(&excerpt->shown, path->task)));
}

/* The path under which the file counts `path`, or null if it is left out. */
static const struct path *output_path(const struct excerpt *excerpt, const struct path *path)
{
    if (is_shown(excerpt, path))
        return path;
    if (path_is_facet(path) || !path->key.parent || !is_shown(excerpt, path->key.parent))
        return NULL;
    struct catalog *const catalog = &excerpt->window->session->catalog;
    const char *const rest = catalog_name(catalog, EXCERPT_REST, SIZE_MAX);
    return catalog_path(catalog, &(struct path_key){.parent = path->key.parent,
                                                    .domain = path->key.parent->key.domain,
                                                    .name = rest,
                                                    .clock = path->key.clock,
                                                    .kind = path->key.kind});
}

static open_tasks narrow_open(const struct excerpt *excerpt, const struct process *process,
                              const open_tasks *tasks)
{
    open_tasks narrowed = {0};
    VEC_EACH (task, tasks) {
        struct open_task copy = *task;
        copy.path = output_path(excerpt, task->path);
        copy.metadata = copy.path == task->path ? task->metadata : NULL;
        if (copy.path && scope_has_thread_id(excerpt->scope, process, task->thread))
            vec_push(&narrowed, copy);
    }
    return narrowed;
}

static void narrow_snapshot(const struct excerpt *excerpt, const struct process *process,
                            const struct snapshot *whole, struct snapshot *part)
{
    *part = *whole;
    part->threads = (__typeof__(part->threads)){0};
    part->counters = (__typeof__(part->counters)){0};
    part->open = narrow_open(excerpt, process, &whole->open);
    part->open_facets = narrow_open(excerpt, process, &whole->open_facets);
    VEC_EACH (thread, &whole->threads)
        if (scope_has_thread_id(excerpt->scope, process, thread->id))
            vec_push(&part->threads, *thread)->stack =
                thread->stack && is_shown(excerpt, thread->stack) ? thread->stack : NULL;
    VEC_EACH (counter, &whole->counters)
        if (scope_has_name(excerpt->scope, counter->domain, counter->name))
            vec_push(&part->counters, *counter);
}

static void narrow_ended(const struct excerpt *excerpt, const struct process *process,
                         const struct update *whole, struct update *part)
{
    VEC_EACH (change, &whole->changes) {
        struct change copy = *change;
        copy.path = output_path(excerpt, change->path);
        copy.metadata = copy.path == change->path ? change->metadata : NULL;
        if (copy.path && scope_has_thread_id(excerpt->scope, process, change->thread))
            vec_push(&part->changes, copy);
    }
    VEC_EACH (batch, &whole->batches) {
        if (!scope_has_thread_id(excerpt->scope, process, batch->thread))
            continue;
        struct span_batch *const narrowed = vec_push(&part->batches, *batch);
        narrowed->first_span = part->spans.count;
        for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++)
            if (is_shown(excerpt, whole->spans.items[i].path))
                vec_push(&part->spans, whole->spans.items[i]);
        narrowed->span_count = part->spans.count - narrowed->first_span;
    }
    VEC_EACH (slow, &whole->slow)
        if (is_shown(excerpt, slow->path) &&
            scope_has_thread_id(excerpt->scope, process, slow->thread))
            vec_push(&part->slow, *slow);
    VEC_EACH (sample, &whole->samples)
        if (is_shown(excerpt, sample->stack) &&
            scope_has_thread_id(excerpt->scope, process, sample->thread))
            vec_push(&part->samples, *sample);
}

static void on_update(void *context, const struct update *update)
{
    const struct excerpt *const excerpt = context;
    const struct process *const process =
        session_process(excerpt->window->session, update->identity->id);
    if (!scope_has_process(excerpt->scope, process))
        return;

    /* The part borrows the update's histograms and metadata. */
    struct update part = {update->identity, .buckets = update->buckets};
    narrow_snapshot(excerpt, process, &update->snapshot, &part.snapshot);
    narrow_ended(excerpt, process, update, &part);
    excerpt->sink.update(excerpt->sink.context, &part);

    vec_free(&part.snapshot.threads);
    vec_free(&part.snapshot.open);
    vec_free(&part.snapshot.open_facets);
    vec_free(&part.snapshot.counters);
    vec_free(&part.changes);
    vec_free(&part.batches);
    vec_free(&part.spans);
    vec_free(&part.slow);
    vec_free(&part.samples);
}

static void on_moment(void *context, int64_t time_ns)
{
    const struct excerpt *const excerpt = context;
    excerpt->sink.moment(excerpt->sink.context, time_ns);
    /* This moment holds all that preceded the window, so reports must count from it on. */
    if (time_ns == excerpt->window->period.from_ns)
        recorder_set_baseline(excerpt->recorder);
}

static void on_problem(void *context, const struct problem *problem)
{
    sink_tell_problem(&((const struct excerpt *)context)->sink, problem);
}

char *excerpt_write(const struct window *window, const struct scope *scope,
                    const trigger_list *triggers, const char *path)
{
    char *error;
    const bool has_filter =
        scope->filter && (scope->filter->domains.count || scope->filter->tasks.count);
    struct excerpt excerpt = {window, scope,
                              .shows_all_paths = !scope->domain && !scope->text && !has_filter,
                              .recorder = recorder_prepare(path, false, &error)};
    if (!excerpt.recorder)
        return error;

    excerpt.sink = recorder_sink(excerpt.recorder);
    if (!excerpt.shows_all_paths)
        table_build(&excerpt.shown, window, scope,
                    &(struct table_options){.shape = SHAPE_TREE, .keep_inactive = true});
    session_replay(window->session, window->period,
                   &(struct sink){on_update, on_moment, &excerpt, .problem = on_problem});
    if (triggers)
        recorder_copy_triggers(excerpt.recorder, triggers, window->period.from_ns,
                               window->period.to_ns);
    table_free(&excerpt.shown);
    return recorder_close(excerpt.recorder);
}
