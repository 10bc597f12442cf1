#include "store/flight/lookout.h"

#include "model/query/warnings.h"

enum { SESSION_BYTES = 1 << 20, LOOK_EVERY_NS = 500 * NS_PER_MS };

typedef VEC(size_t) indexes;

struct path_limits {
    bool is_known;
    indexes conditions;
};

/* An instance is known by when it began, whether it is open or a span. */
struct instance_key {
    uint64_t process, condition;
    const struct path *flat;
    int64_t begin_ns;
};

struct warning_key {
    uint64_t process, condition;
    const struct path *path;
};

void lookout_open(struct lookout *lookout)
{
    VEC_EACH (condition, lookout->conditions)
        lookout->watches_warnings |= !condition->glob;
    session_make_light(lookout->session);
    lookout->session->history_budget = lookout->session->span_budget = SESSION_BYTES;
    window_open(&lookout->window, lookout->session);
}

void lookout_close(struct lookout *lookout)
{
    window_close(&lookout->window);
    MAP_EACH (struct path_limits, limits, &lookout->limits)
        vec_free(&limits->conditions);
    map_free(&lookout->limits);
    map_free(&lookout->overdue);
    map_free(&lookout->warnings);
}

static const indexes *limits_of(struct lookout *lookout, const struct path *path)
{
    struct path_limits *const limits = MAP_GET(struct path_limits, &lookout->limits, path);
    for (size_t i = 0; !limits->is_known && i < lookout->conditions->count; i++)
        if (condition_limits(&lookout->conditions->items[i], path))
            vec_push(&limits->conditions, i);
    limits->is_known = true;
    return &limits->conditions;
}

static uint64_t limit_ns(const struct lookout *lookout, size_t condition)
{
    return lookout->conditions->items[condition].limit_ns;
}

static void fire_for(const struct lookout *lookout, const struct update *update,
                     struct firing firing, const char *verb, uint32_t thread, const char *metadata)
{
    const struct thread_state *const state = snapshot_thread(&update->snapshot, thread);
    char *const message = xprintf(
        "%s %s %s%s%s%s%s%s", firing.path->title, verb, format_duration(firing.duration_ns).text,
        state && state->name[0] ? " on " : "", state ? state->name : "", metadata ? " (" : "",
        metadata ? metadata : "", metadata ? ")" : "");
    firing.pid = update->identity->pid;
    firing.message = message;
    lookout->fire(lookout->context, &firing);
    free(message);
}

/* `explained` counts, for each path and condition, the instances that were found too long. */
static void check_span(struct lookout *lookout, const struct update *update, uint32_t thread,
                       const struct span *span, struct map *explained)
{
    const uint64_t duration_ns = (uint64_t)(span->end_ns - span->begin_ns);
    VEC_EACH (condition, limits_of(lookout, span->path)) {
        if (duration_ns <= limit_ns(lookout, *condition) || span->end_ns < lookout->first_ns)
            continue;
        const struct instance_key key = {update->identity->id, *condition, span->path->flat,
                                         span->begin_ns};
        const struct instance_key of_thread = {thread, *condition, span->path, 0};
        ++*MAP_GET(uint64_t, explained, of_thread);
        /* A clock of the program's own may say anything. */
        const int64_t time_ns = CLAMP(span->end_ns, lookout->newest_ns, update->snapshot.time_ns);
        fire_for(lookout, update,
                 (struct firing){*condition, time_ns, !MAP_FIND(void, &lookout->overdue, key),
                                 .path = span->path, .duration_ns = duration_ns},
                 "took", thread, metadata_text(span->metadata));
    }
}

/* Where spans were lost, the histogram still shows an instance that was clearly too long. */
static void check_change(struct lookout *lookout, const struct update *update,
                         const struct change *change, const struct map *explained)
{
    const struct stats stats = change_stats(update, change);
    VEC_EACH (condition, limits_of(lookout, change->path)) {
        const struct instance_key key = {change->thread, *condition, change->path, 0};
        const uint64_t *const known = MAP_FIND(uint64_t, explained, key);
        uint64_t count = 0;
        VEC_EACH (bucket, &stats.histogram)
            if ((double)bucket_ns(bucket) >
                (double)limit_ns(lookout, *condition) * (1 + PERCENTILE_ERROR))
                count += bucket->count;
        if ((count = amount_subtract(count, known ? *known : 0)))
            fire_for(lookout, update,
                     (struct firing){
                         *condition, update->snapshot.time_ns, count, .path = change->path,
                         .duration_ns = MIN(bucket_ns(vec_last(&stats.histogram)), change->max_ns)},
                     "took about", change->thread, NULL);
    }
}

static void check_open(struct lookout *lookout, const struct update *update,
                       const struct open_task *task)
{
    if (task->count > 1 || path_kind(task->path)->may_be_instant)
        return;
    VEC_EACH (condition, limits_of(lookout, task->path)) {
        if (task->age_ns <= limit_ns(lookout, *condition))
            continue;
        const struct instance_key key = {update->identity->id, *condition, task->path->flat,
                                         task->begin_ns};
        int64_t *const seen_ns = MAP_GET(int64_t, &lookout->overdue, key);
        if (!*seen_ns)
            fire_for(lookout, update,
                     (struct firing){*condition, update->snapshot.time_ns, 1, .path = task->path,
                                     .duration_ns = task->age_ns},
                     "was still open after", task->thread, metadata_text(task->metadata));
        *seen_ns = update->snapshot.time_ns;
    }
}

void lookout_take_update(struct lookout *lookout, const struct update *update)
{
    if (!lookout->first_ns)
        lookout->first_ns = update->snapshot.time_ns;
    if (lookout->watches_warnings) {
        /* No warning needs slow instances, which the session would keep. */
        struct update light = *update;
        light.slow.count = 0;
        session_sink(lookout->session).update(lookout->session, &light);
    }

    struct map explained = {0};
    bool lacks_spans = false;
    VEC_EACH (batch, &update->batches) {
        lacks_spans |= batch->lost.count > 0;
        for (size_t i = 0; i < batch->span_count; i++)
            check_span(lookout, update, batch->thread, &update->spans.items[batch->first_span + i],
                       &explained);
    }
    /* The first moment has all that ended before we came. */
    if (lacks_spans && lookout->newest_ns)
        VEC_EACH (change, &update->changes)
            check_change(lookout, update, change, &explained);
    VEC_EACH (task, &update->snapshot.open)
        check_open(lookout, update, task);
    map_free(&explained);
}

/* A warning fires when it appears, and when its count grows. */
static void check_notice(struct lookout *lookout, const struct process *process,
                         const struct notice *notice, struct map *counts)
{
    for (size_t i = 0; i < lookout->conditions->count; i++) {
        const struct condition *const condition = &lookout->conditions->items[i];
        if (condition->glob || condition->warning != notice->code)
            continue;
        const bool is_counted = notice->code < COLLECTOR_WARNINGS;
        const struct warning_key key = {process->identity.id, i, is_counted ? NULL : notice->path};
        const uint64_t *const before = MAP_FIND(uint64_t, &lookout->warnings, key);
        const uint64_t count = *MAP_GET(uint64_t, counts, key) += notice->count;
        if (count > (before ? *before : 0) && (lookout->looked_ns || !is_counted))
            lookout->fire(lookout->context,
                          &(struct firing){i, lookout->newest_ns, 1, process->identity.pid,
                                           notice->path, .message = notice->message});
    }
}

static void check_warnings(struct lookout *lookout)
{
    struct map counts = {0};
    window_move(&lookout->window, lookout->looked_ns ? lookout->looked_ns : lookout->newest_ns,
                lookout->newest_ns);
    VEC_EACH (process, &lookout->session->processes) {
        if ((*process)->identity.folded_count ||
            process_now(*process)->time_ns <= lookout->looked_ns)
            continue;
        notices list = {0};
        notices_of_process(&list, &lookout->window, *process);
        VEC_EACH (notice, &list)
            check_notice(lookout, *process, notice, &counts);
        notices_free(&list);
    }
    map_free(&lookout->warnings);
    lookout->warnings = counts;
    lookout->looked_ns = lookout->newest_ns;
}

void lookout_take_moment(struct lookout *lookout, int64_t time_ns)
{
    /* An instance's span may come one look after it was last seen open. */
    for (int64_t *seen_ns = map_first(&lookout->overdue), *next; seen_ns; seen_ns = next) {
        next = map_next(seen_ns);
        if (*seen_ns < lookout->newest_ns)
            map_remove(&lookout->overdue, seen_ns);
    }
    lookout->first_ns = lookout->first_ns ? lookout->first_ns : time_ns;
    lookout->newest_ns = time_ns;
    if (!lookout->watches_warnings)
        return;
    session_sink(lookout->session).moment(lookout->session, time_ns);
    if (time_ns - lookout->looked_ns >= LOOK_EVERY_NS)
        check_warnings(lookout);
}

void lookout_take_last_look(struct lookout *lookout)
{
    if (lookout->watches_warnings && lookout->newest_ns > lookout->looked_ns)
        check_warnings(lookout);
}
