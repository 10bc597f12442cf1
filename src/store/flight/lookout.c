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

/* An open instance that has fired. */
struct overdue_instance {
    int64_t seen_ns;
    bool has_ended;
};

/*
 * How many instances of one name have fired and ended, but were not yet met in a histogram. That
 * may take until the next look, since the reader copies counts before spans and open tasks.
 */
struct uncounted {
    uint64_t earlier, now;
};

struct warning_key {
    uint64_t process, condition;
    const struct path *path;
};

void lookout_open(struct lookout *lookout)
{
    VEC_EACH (condition, lookout->conditions)
        lookout->watches_warnings |= !condition->glob;
    lookout->has_matched = xzalloc(lookout->conditions->count, sizeof *lookout->has_matched);
    session_make_light(lookout->session);
    lookout->session->keep_dead_ns = 0;
    lookout->session->history_budget = lookout->session->span_budget = SESSION_BYTES;
    window_open(&lookout->window, lookout->session);
}

void lookout_release_paths(struct lookout *lookout)
{
    MAP_EACH (struct path_limits, limits, &lookout->limits)
        vec_free(&limits->conditions);
    map_free(&lookout->limits);
}

void lookout_close(struct lookout *lookout)
{
    window_close(&lookout->window);
    lookout_release_paths(lookout);
    map_free(&lookout->overdue);
    map_free(&lookout->uncounted);
    map_free(&lookout->warnings);
    free(lookout->has_matched);
}

static const indexes *limits_of(struct lookout *lookout, const struct path *path)
{
    static const indexes none;
    if (path_is_facet(path))
        return &none;
    struct path_limits *const limits = MAP_GET(struct path_limits, &lookout->limits, path);
    for (size_t i = 0; !limits->is_known && i < lookout->conditions->count; i++) {
        if (condition_limits(&lookout->conditions->items[i], path)) {
            vec_push(&limits->conditions, i);
            lookout->has_matched[i] = true;
        }
    }
    limits->is_known = true;
    return &limits->conditions;
}

static struct uncounted *uncounted_like(struct lookout *lookout, struct instance_key key)
{
    key.begin_ns = 0;
    return MAP_GET(struct uncounted, &lookout->uncounted, key);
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

static void check_span(struct lookout *lookout, const struct update *update, uint32_t thread,
                       const struct span *span)
{
    const uint64_t duration_ns = (uint64_t)(span->end_ns - span->begin_ns);
    VEC_EACH (condition, limits_of(lookout, span->path)) {
        if (duration_ns <= limit_ns(lookout, *condition) || span->end_ns < lookout->first_ns)
            continue;
        const struct instance_key key = {update->identity->id, *condition, span->path->flat,
                                         span->begin_ns};
        struct overdue_instance *const overdue =
            MAP_FIND(struct overdue_instance, &lookout->overdue, key);
        uncounted_like(lookout, key)->now += !overdue || !overdue->has_ended;
        if (overdue)
            overdue->has_ended = true;
        /* A clock of the program's own may say anything. */
        const int64_t time_ns = CLAMP(span->end_ns, lookout->newest_ns, update->snapshot.time_ns);
        fire_for(lookout, update,
                 (struct firing){*condition, time_ns, !overdue, .path = span->path,
                                 .duration_ns = duration_ns},
                 "took", thread, metadata_text(span->metadata));
    }
}

/* Finds the instances that fired while they were open, and have ended without a span. */
static void note_ended(struct lookout *lookout, const struct update *update)
{
    MAP_EACH (struct overdue_instance, overdue, &lookout->overdue) {
        const struct instance_key *const key = map_key(overdue);
        if (key->process == update->identity->id && !overdue->has_ended &&
            overdue->seen_ns < update->snapshot.time_ns) {
            overdue->has_ended = true;
            uncounted_like(lookout, *key)->now++;
        }
    }
}

/* Takes as much as it can of `count` from `known`, and returns the rest. */
static uint64_t set_off(uint64_t count, uint64_t *known)
{
    const uint64_t common = MIN(count, *known);
    *known -= common;
    return count - common;
}

/* Where spans were lost, the histogram still shows an instance that was clearly too long. */
static void check_change(struct lookout *lookout, const struct update *update,
                         const struct change *change, bool may_fire)
{
    const struct stats stats = change_stats(update, change);
    VEC_EACH (condition, limits_of(lookout, change->path)) {
        uint64_t count = 0;
        VEC_EACH (bucket, &stats.histogram)
            if ((double)bucket_ns(bucket) >
                (double)limit_ns(lookout, *condition) * (1 + PERCENTILE_ERROR))
                count += bucket->count;
        if (!count)
            continue;
        struct uncounted *const known =
            uncounted_like(lookout, (struct instance_key){update->identity->id, *condition,
                                                          change->path->flat, 0});
        count = set_off(set_off(count, &known->earlier), &known->now);
        if (count && may_fire)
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
    VEC_EACH (condition, limits_of(lookout, task->path)) {
        if (task->count > 1 || path_kind(task->path)->may_be_instant ||
            task->age_ns <= limit_ns(lookout, *condition))
            continue;
        const struct instance_key key = {update->identity->id, *condition, task->path->flat,
                                         task->begin_ns};
        int64_t *const seen_ns = &MAP_GET(struct overdue_instance, &lookout->overdue, key)->seen_ns;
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

    bool lacks_spans = false;
    VEC_EACH (batch, &update->batches) {
        lacks_spans |= batch->lost.count > 0;
        for (size_t i = 0; i < batch->span_count; i++)
            check_span(lookout, update, batch->thread, &update->spans.items[batch->first_span + i]);
    }
    VEC_EACH (task, &update->snapshot.open)
        check_open(lookout, update, task);
    note_ended(lookout, update);
    /* The first moment has all that ended before we came. */
    VEC_EACH (change, &update->changes)
        check_change(lookout, update, change, lacks_spans && lookout->newest_ns);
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

static void forget_old_instances(struct lookout *lookout)
{
    /* An instance's span may come one look after it was last seen open. */
    for (struct overdue_instance *each = map_first(&lookout->overdue), *next; each; each = next) {
        next = map_next(each);
        if (each->seen_ns < lookout->newest_ns)
            map_remove(&lookout->overdue, each);
    }
    for (struct uncounted *each = map_first(&lookout->uncounted), *next; each; each = next) {
        next = map_next(each);
        *each = (struct uncounted){.earlier = each->now};
        if (!each->earlier)
            map_remove(&lookout->uncounted, each);
    }
}

void lookout_take_moment(struct lookout *lookout, int64_t time_ns)
{
    forget_old_instances(lookout);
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
