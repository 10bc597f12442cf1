#include "store/write/flight/trigger_evaluator.h"

#include "model/findings/judge.h"

enum { SESSION_BYTES = 1 << 20, WARNING_CHECK_NS = 500 * NS_PER_MS };

/* Identifies an instance by its start time, which is the same for its open task and its span. */
struct instance_key {
    uint64_t process, condition;
    const struct path *flat; /* its name, without ancestors */
    int64_t begin_ns;
};

/* An open instance that has fired. */
struct fired_instance {
    int64_t seen_ns; /* the last poll at which it was open */
    bool has_ended;
};

/*
 * How many instances of one name have fired and ended, but have not yet appeared in a histogram.
 * That may take until the next poll, since the reader copies counts before spans and open tasks.
 */
struct uncounted_firings {
    uint64_t previous_poll, this_poll;
};

struct warning_key {
    uint64_t process, condition;
    const struct path *path;
};

void evaluator_open(struct trigger_evaluator *evaluator)
{
    VEC_EACH (condition, evaluator->conditions)
        evaluator->watches_warnings |= !condition->glob;
    evaluator->has_matched = xzalloc(evaluator->conditions->count, sizeof *evaluator->has_matched);
    session_set_long_running(evaluator->session);
    evaluator->session->keep_dead_ns = 0;
    evaluator->session->history_budget = evaluator->session->span_budget = SESSION_BYTES;
    evaluator->session->sample_budget = evaluator->session->slow_budget = SESSION_BYTES / 4;
    window_open(&evaluator->window, evaluator->session);
}

void evaluator_close(struct trigger_evaluator *evaluator)
{
    window_close(&evaluator->window);
    map_free(&evaluator->fired_open);
    map_free(&evaluator->uncounted);
    map_free(&evaluator->warnings);
    free(evaluator->has_matched);
}

static void note_match(struct trigger_evaluator *evaluator, size_t index, const struct path *path)
{
    if (!evaluator->has_matched[index])
        evaluator->has_matched[index] =
            condition_matches(&evaluator->conditions->items[index], path);
}

static struct uncounted_firings *uncounted_for(struct trigger_evaluator *evaluator,
                                               struct instance_key key)
{
    key.begin_ns = 0;
    return MAP_GET(struct uncounted_firings, &evaluator->uncounted, key);
}

static void fire_for(const struct trigger_evaluator *evaluator, const struct update *update,
                     struct firing firing, const char *verb, uint32_t thread, const char *metadata)
{
    const struct thread_state *const state = snapshot_thread(&update->snapshot, thread);
    char *const message = xprintf(
        "%s %s %s%s%s%s%s%s", firing.path->title, verb, format_duration(firing.duration_ns).text,
        state && state->name[0] ? " on " : "", state ? state->name : "", metadata ? " (" : "",
        metadata ? metadata : "", metadata ? ")" : "");
    firing.pid = update->identity->pid;
    firing.message = message;
    evaluator->fire(evaluator->context, &firing);
    free(message);
}

static void check_span(struct trigger_evaluator *evaluator, const struct update *update,
                       uint32_t thread, const struct span *span)
{
    const uint64_t duration_ns = (uint64_t)(span->end_ns - span->begin_ns);
    for (size_t i = 0; i < evaluator->conditions->count; i++) {
        if (span->end_ns < evaluator->first_ns ||
            duration_ns <= evaluator->conditions->items[i].limit_ns ||
            !condition_matches(&evaluator->conditions->items[i], span->path))
            continue;
        evaluator->has_matched[i] = true;
        const struct instance_key key = {update->identity->id, i, span->path->flat, span->begin_ns};
        struct fired_instance *const fired_open =
            MAP_FIND(struct fired_instance, &evaluator->fired_open, key);
        uncounted_for(evaluator, key)->this_poll += !fired_open || !fired_open->has_ended;
        if (fired_open)
            fired_open->has_ended = true;
        /* Clamp the time to this poll, since a clock domain of the program may give any time. */
        const int64_t time_ns = CLAMP(span->end_ns, evaluator->newest_ns, update->snapshot.time_ns);
        fire_for(evaluator, update,
                 (struct firing){i, time_ns, !fired_open, .path = span->path,
                                 .duration_ns = duration_ns},
                 "took", thread, metadata_text(span->metadata));
    }
}

/* Finds the instances that fired while they were open, and have ended without a span. */
static void note_ended(struct trigger_evaluator *evaluator, const struct update *update)
{
    MAP_EACH (struct fired_instance, fired_open, &evaluator->fired_open) {
        const struct instance_key *const key = map_key(fired_open);
        if (key->process == update->identity->id && !fired_open->has_ended &&
            fired_open->seen_ns < update->snapshot.time_ns) {
            fired_open->has_ended = true;
            uncounted_for(evaluator, *key)->this_poll++;
        }
    }
}

/* Subtracts as much as possible from both `count` and `known`. Returns the rest of `count`. */
static uint64_t deduct(uint64_t count, uint64_t *known)
{
    const uint64_t common = MIN(count, *known);
    *known -= common;
    return count - common;
}

/* Where spans were lost, the histogram still shows an instance that was clearly too long. */
static void check_change(struct trigger_evaluator *evaluator, const struct update *update,
                         const struct change *change, bool may_fire)
{
    const struct stats stats = change_stats(update, change);
    for (size_t i = 0; i < evaluator->conditions->count; i++) {
        const struct condition *const condition = &evaluator->conditions->items[i];
        uint64_t count = 0;
        VEC_EACH (bucket, &stats.histogram)
            if ((double)bucket_ns(bucket) > (double)condition->limit_ns * (1 + PERCENTILE_ERROR))
                count += bucket->count;
        note_match(evaluator, i, change->path);
        if (!count || !condition_matches(condition, change->path))
            continue;
        struct uncounted_firings *const known = uncounted_for(
            evaluator, (struct instance_key){update->identity->id, i, change->path->flat, 0});
        count = deduct(deduct(count, &known->previous_poll), &known->this_poll);
        if (count && may_fire)
            fire_for(evaluator, update,
                     (struct firing){
                         i, update->snapshot.time_ns, count, .path = change->path,
                         .duration_ns = MIN(bucket_ns(vec_last(&stats.histogram)), change->max_ns)},
                     "took about", change->thread, NULL);
    }
}

static void check_open(struct trigger_evaluator *evaluator, const struct update *update,
                       const struct open_task *task)
{
    for (size_t i = 0; i < evaluator->conditions->count; i++) {
        const bool exceeds_limit = task->age_ns > evaluator->conditions->items[i].limit_ns &&
                                   task->count <= 1 && !path_kind(task->path)->may_be_instant;
        note_match(evaluator, i, task->path);
        if (!exceeds_limit || !condition_matches(&evaluator->conditions->items[i], task->path))
            continue;
        const struct instance_key key = {update->identity->id, i, task->path->flat, task->begin_ns};
        int64_t *const seen_ns =
            &MAP_GET(struct fired_instance, &evaluator->fired_open, key)->seen_ns;
        if (!*seen_ns)
            fire_for(evaluator, update,
                     (struct firing){i, update->snapshot.time_ns, 1, .path = task->path,
                                     .duration_ns = task->age_ns},
                     "was still open after", task->thread, metadata_text(task->metadata));
        *seen_ns = update->snapshot.time_ns;
    }
}

/* The session never frees the sums of facets, so it gets only those that a warning needs. */
static void add_to_session(const struct trigger_evaluator *evaluator, const struct update *update)
{
    struct update part = *update;
    part.changes = (__typeof__(part.changes)){0};
    VEC_EACH (change, &update->changes)
        if (!path_is_facet(change->path) ||
            (evaluator->watches_warnings && change->path->key.kind != KIND_FUNCTION))
            vec_push(&part.changes, *change);
    session_sink(evaluator->session).update(evaluator->session, &part);
    vec_free(&part.changes);
}

void evaluator_add_update(struct trigger_evaluator *evaluator, const struct update *update)
{
    if (!evaluator->first_ns)
        evaluator->first_ns = update->snapshot.time_ns;
    add_to_session(evaluator, update);

    bool lacks_spans = false;
    VEC_EACH (batch, &update->batches) {
        lacks_spans |= batch->lost.count > 0;
        for (size_t i = 0; i < batch->span_count; i++)
            check_span(evaluator, update, batch->thread,
                       &update->spans.items[batch->first_span + i]);
    }
    VEC_EACH (task, &update->snapshot.open)
        check_open(evaluator, update, task);
    note_ended(evaluator, update);
    /* The first poll holds instances that ended before the recording began, which must not fire. */
    VEC_EACH (change, &update->changes)
        check_change(evaluator, update, change, lacks_spans && evaluator->newest_ns);
}

/* A warning fires when it appears, and when its count grows. */
static void check_warning(struct trigger_evaluator *evaluator, const struct process *process,
                          const struct process_warning *warning, struct map *counts)
{
    for (size_t i = 0; i < evaluator->conditions->count; i++) {
        const struct condition *const condition = &evaluator->conditions->items[i];
        if (condition->glob || condition->warning != warning->code)
            continue;
        const bool is_from_collector = warning->code < COLLECTOR_WARNINGS;
        const struct warning_key key = {process->identity.id, i,
                                        is_from_collector ? NULL : warning->path};
        const uint64_t *const before = MAP_FIND(uint64_t, &evaluator->warnings, key);
        const uint64_t count = *MAP_GET(uint64_t, counts, key) += warning->count;
        if (count > (before ? *before : 0) && (evaluator->checked_ns || !is_from_collector))
            evaluator->fire(evaluator->context,
                            &(struct firing){i, evaluator->newest_ns, 1, process->identity.pid,
                                             warning->path, .message = warning->message});
    }
}

static void check_warnings(struct trigger_evaluator *evaluator)
{
    struct map counts = {0};
    window_move(&evaluator->window,
                evaluator->checked_ns ? evaluator->checked_ns : evaluator->newest_ns,
                evaluator->newest_ns);
    process_warnings judged = findings_raise_warnings(&evaluator->window);
    VEC_EACH (process, &evaluator->session->processes) {
        if ((*process)->identity.folded_count ||
            process_now(*process)->time_ns <= evaluator->checked_ns)
            continue;
        process_warnings list = {0};
        warnings_of_process(&list, &evaluator->window, *process, &judged);
        VEC_EACH (warning, &list)
            check_warning(evaluator, *process, warning, &counts);
        process_warnings_free(&list);
    }
    process_warnings_free(&judged);
    map_free(&evaluator->warnings);
    evaluator->warnings = counts;
    evaluator->checked_ns = evaluator->newest_ns;
}

static void forget_old_instances(struct trigger_evaluator *evaluator)
{
    /* An instance's span may arrive one poll after the instance was last seen open. */
    for (struct fired_instance *each = map_first(&evaluator->fired_open), *next; each;
         each = next) {
        next = map_next(each);
        if (each->seen_ns < evaluator->newest_ns)
            map_remove(&evaluator->fired_open, each);
    }
    for (struct uncounted_firings *each = map_first(&evaluator->uncounted), *next; each;
         each = next) {
        next = map_next(each);
        *each = (struct uncounted_firings){.previous_poll = each->this_poll};
        if (!each->previous_poll)
            map_remove(&evaluator->uncounted, each);
    }
}

void evaluator_add_moment(struct trigger_evaluator *evaluator, int64_t time_ns)
{
    forget_old_instances(evaluator);
    evaluator->first_ns = evaluator->first_ns ? evaluator->first_ns : time_ns;
    evaluator->newest_ns = time_ns;
    session_sink(evaluator->session).moment(evaluator->session, time_ns);
    if (evaluator->watches_warnings && time_ns - evaluator->checked_ns >= WARNING_CHECK_NS)
        check_warnings(evaluator);
}

void evaluator_finish(struct trigger_evaluator *evaluator)
{
    if (evaluator->watches_warnings && evaluator->newest_ns > evaluator->checked_ns)
        check_warnings(evaluator);
}
