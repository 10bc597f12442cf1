#include "store/write/flight/flight_recorder.h"

#include "model/data/collect.h"
#include "model/findings/instance.h"
#include "store/write/flight/trigger_evaluator.h"

enum {
    /* A ring holds 4,096 spans. Aiming this low leaves a margin for polls that come late. */
    SPANS_PER_POLL = 512,
    MIN_POLL_NS = 5 * NS_PER_MS,
    MAX_POLL_NS = 100 * NS_PER_MS,
    /* An adaptive delay grows by one step per this many rows, to write about 10 MB an hour. */
    QUIET_ROWS_PER_DELAY = 12,
    MAX_DELAY_FACTOR = 10,
    /* Write early once ended processes have this many changes, to bound memory. */
    MAX_DEAD_PROCESS_CHANGES = 20000,
    /* About 100 MB. A program that ends more spans gets a shorter period before a trigger. */
    MAX_BUFFERED_SPANS = 1500000,
    /* By this long after a firing, the samples and the parts of its instance have arrived. */
    JUDGE_AFTER_NS = 300 * NS_PER_MS,
};

struct buffered_poll {
    struct backfill backfill; /* its time is zero until the poll's moment has been written */
    int64_t time_ns;
    bool is_final; /* what no trigger needs has been dropped, and the rest is to be written */
};

/* A condition's open trigger. Firings within TRIGGER_AFTER_NS of the last are merged into it. */
struct debounced_trigger {
    int64_t id; /* zero if there is none */
    struct trigger trigger;
    bool is_written, is_announced, is_judged;
};

struct flight_recorder {
    struct flight_recorder_options options;
    struct recorder *recorder;
    struct catalog_user catalog_user;
    struct trigger_evaluator evaluator;
    VEC(struct buffered_poll) polls;    /* the pre-trigger buffer */
    struct merger spans;                /* the spans and stacks of the poll in progress */
    struct merger statistics;           /* since the last moment that was written */
    struct debounced_trigger *triggers; /* one for each condition */
    int64_t last_id, fired_ns;          /* of the newest trigger */

    int64_t newest_ns;           /* the last poll */
    int64_t captured_until_ns;   /* the end of the last captured period */
    int64_t written_ns, due_ns;  /* the last moment written, and when the next is due */
    int64_t last_active_ns;      /* the last poll in which a task ended */
    size_t dead_process_changes; /* in `statistics`, of processes that have ended */
    bool has_warned_of_stacks;
    bool must_write;         /* a moment is to be written at this poll */
    int64_t poll_ns;         /* the interval between polls */
    uint64_t max_ring_spans; /* the most spans that one ring had in this poll */
};

/* Drops the spans that ended before `from_ns`, unless they overlap the last captured period. */
static void drop_early_spans(struct update *update, int64_t from_ns, int64_t captured_until_ns)
{
    size_t count = 0;
    VEC_EACH (batch, &update->batches) {
        const size_t first = count;
        for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
            const struct span span = update->spans.items[i];
            if (span.end_ns >= from_ns || span.begin_ns < captured_until_ns)
                update->spans.items[count++] = span;
            else
                free(span.metadata);
        }
        batch->first_span = first;
        batch->span_count = count - first;
        if (batch->lost.end_ns < from_ns)
            batch->lost = (struct gap){0};
    }
    update->spans.count = count;
    vec_shrink(&update->spans);
}

/* Reduces a poll to its data from `from_ns` on. INT64_MAX means that no trigger needs the poll. */
static void finalize_poll(const struct flight_recorder *flight, struct buffered_poll *poll,
                          int64_t from_ns)
{
    const bool is_wanted = poll->time_ns >= from_ns;
    VEC_EACH (owned, &poll->backfill.updates) {
        struct update *const update = &(*owned)->update;
        drop_early_spans(update, is_wanted ? from_ns : INT64_MAX, flight->captured_until_ns);
        if (is_wanted)
            continue;
        VEC_EACH (change, &update->changes)
            free(change->metadata);
        update->changes.count = update->samples.count = 0;
    }
    poll->backfill.complete_from_ns = is_wanted ? from_ns : 0;
    poll->is_final = true;
}

/* Finalizes the polls that no future trigger can reach, and those beyond the memory limit. */
static void expire_old_polls(struct flight_recorder *flight, bool is_finishing)
{
    size_t span_count = 0;
    for (size_t i = flight->polls.count; i-- > 0 && !flight->polls.items[i].is_final;) {
        struct buffered_poll *const poll = &flight->polls.items[i];
        VEC_EACH (owned, &poll->backfill.updates)
            span_count += (*owned)->update.spans.count;
        if (is_finishing || poll->time_ns < flight->newest_ns - TRIGGER_BEFORE_NS ||
            span_count > MAX_BUFFERED_SPANS)
            finalize_poll(flight, poll, INT64_MAX);
    }
}

/* How many polls make up the oldest moment. Zero until it is written and they are all final. */
static size_t count_flushable_polls(const struct flight_recorder *flight)
{
    const struct buffered_poll *const polls = flight->polls.items;
    size_t count = 0;
    for (; count < flight->polls.count && polls[count].backfill.time_ns == polls->backfill.time_ns;
         count++)
        if (!polls[count].is_final || !polls[count].backfill.time_ns)
            return 0;
    return count;
}

/* Backfills each written moment whose polls are all final. `is_finishing` finalizes every poll. */
static void flush_polls(struct flight_recorder *flight, bool is_finishing)
{
    expire_old_polls(flight, is_finishing);
    for (size_t count; (count = count_flushable_polls(flight));
         vec_remove(&flight->polls, 0, count)) {
        struct backfill backfill = {.time_ns = flight->polls.items->backfill.time_ns};
        for (struct buffered_poll *poll = flight->polls.items; poll < flight->polls.items + count;
             poll++) {
            vec_append(&backfill.updates, poll->backfill.updates.items,
                       poll->backfill.updates.count);
            if (!backfill.complete_from_ns)
                backfill.complete_from_ns = poll->backfill.complete_from_ns;
            vec_free(&poll->backfill.updates);
        }
        recorder_backfill(flight->recorder, backfill);
    }
}

static void set_finding(struct trigger *trigger, const struct finding *finding)
{
    free(trigger->finding);
    free(trigger->finding_code);
    trigger->finding = xstrcopy(finding->message ? finding->message : "");
    trigger->finding_code = xstrcopy(finding->message ? finding_code_name(finding->code) : "");
    trigger->finding_ns = finding->ns;
}

static void judge(const struct flight_recorder *flight, struct debounced_trigger *debounced)
{
    struct trigger *const trigger = &debounced->trigger;
    struct instance instance;
    if (debounced->is_judged)
        return;
    const struct finding finding =
        instance_of_trigger(flight->evaluator.session, trigger, &instance)
            ? instance_judge(&instance)
            : (struct finding){0};
    debounced->is_judged = true;
    debounced->is_written = false;
    set_finding(trigger, &finding);
    free(finding.message);
}

static void announce(const struct flight_recorder *flight, struct debounced_trigger *debounced)
{
    judge(flight, debounced);
    if (!debounced->is_announced)
        flight->options.announce(&debounced->trigger);
    debounced->is_announced = true;
}

static void write_trigger(const struct flight_recorder *flight, struct debounced_trigger *debounced)
{
    if (debounced->id && !debounced->is_written)
        recorder_put_trigger(flight->recorder, debounced->id, &debounced->trigger);
    debounced->is_written = true;
}

static void close_trigger(const struct flight_recorder *flight, struct debounced_trigger *debounced)
{
    if (!debounced->id)
        return;
    announce(flight, debounced);
    write_trigger(flight, debounced);
    trigger_free(&debounced->trigger);
    *debounced = (struct debounced_trigger){0};
}

static void on_firing(void *context, const struct firing *firing)
{
    struct flight_recorder *const flight = context;
    struct debounced_trigger *const debounced = &flight->triggers[firing->condition];
    struct trigger *const trigger = &debounced->trigger;
    if (firing->time_ns > trigger->last_ns + TRIGGER_AFTER_NS)
        close_trigger(flight, debounced);
    if (!debounced->id && !firing->count)
        return;
    if (!debounced->id) {
        debounced->id = ++flight->last_id;
        *trigger = (struct trigger){
            .time_ns = firing->time_ns,
            .condition = xstrcopy(flight->options.conditions->items[firing->condition].text)};
        flight->must_write = true;
        flight->fired_ns = firing->time_ns;
    }
    trigger->time_ns = MIN(trigger->time_ns, firing->time_ns);
    trigger->last_ns = MAX(trigger->last_ns, firing->time_ns);
    trigger->count = amount_add(trigger->count, firing->count);
    if (!trigger->message || firing->duration_ns > trigger->duration_ns) {
        free(trigger->task);
        free(trigger->message);
        trigger->pid = firing->pid;
        trigger->task = xstrcopy(firing->path ? firing->path->key.name : "");
        trigger->duration_ns = firing->duration_ns;
        trigger->message = xstrcopy(firing->message);
        trigger->worst_ns = firing->time_ns;
        set_finding(trigger, &(struct finding){0});
        debounced->is_judged = false;
    }
    debounced->is_written = false;
    for (size_t i = flight->polls.count; i-- > 0 && !flight->polls.items[i].is_final;)
        finalize_poll(flight, &flight->polls.items[i], firing->time_ns - TRIGGER_BEFORE_NS);
    flight->captured_until_ns = MAX(flight->captured_until_ns, firing->time_ns + TRIGGER_AFTER_NS);
}

static void on_problem(void *context, const struct problem *problem)
{
    const struct sink sink = recorder_sink(((struct flight_recorder *)context)->recorder);
    sink_tell_problem(&sink, problem);
}

static void warn_of_partial_stacks(struct flight_recorder *flight)
{
    char message[] = "stacks were kept only around triggers, and as far as there was room, so they "
                     "leave out the rest of the time";
    if (!flight->has_warned_of_stacks)
        on_problem(flight, &(struct problem){PROBLEM_STACKS_CUT, 1, message});
    flight->has_warned_of_stacks = true;
}

static void on_update(void *context, const struct update *update)
{
    struct flight_recorder *const flight = context;
    merger_add(&flight->statistics, update, MERGE_STATISTICS);
    flight->dead_process_changes +=
        update->snapshot.state != PROCESS_ALIVE ? update->changes.count : 0;
    flight->must_write |= flight->dead_process_changes > MAX_DEAD_PROCESS_CHANGES;
    merger_add(&flight->spans, update, MERGE_SPANS | MERGE_STACKS);
    evaluator_add_update(&flight->evaluator, update);
    VEC_EACH (change, &update->changes) {
        if (change_is_stack(change))
            warn_of_partial_stacks(flight);
        else
            flight->last_active_ns = update->snapshot.time_ns;
    }
    VEC_EACH (batch, &update->batches)
        flight->max_ring_spans = MAX(flight->max_ring_spans, batch->span_count + batch->lost.count);
}

static void write_moment(struct flight_recorder *flight, bool is_uncaptured)
{
    const int64_t time_ns = flight->newest_ns;
    if (time_ns == flight->written_ns)
        return;
    owned_updates updates = merger_take(&flight->statistics);
    size_t rows = 0;
    flight->dead_process_changes = 0;
    VEC_EACH (owned, &updates) {
        struct update *const update = &(*owned)->update;
        rows += update->changes.count;
        if (is_uncaptured)
            VEC_EACH (thread, &update->snapshot.threads)
                thread->stack = NULL;
    }
    for (size_t i = 0; i < flight->options.conditions->count; i++)
        write_trigger(flight, &flight->triggers[i]);
    recorder_put_moment(flight->recorder, updates, time_ns);
    VEC_EACH (poll, &flight->polls)
        if (!poll->backfill.time_ns)
            poll->backfill.time_ns = time_ns;

    /* Keep a fixed schedule, unless this moment was written off schedule. */
    const int64_t delay_ns = flight->options.delay_ns;
    const bool adapts = flight->options.is_delay_adaptive && time_ns >= flight->captured_until_ns;
    const size_t factor =
        CLAMP((rows + QUIET_ROWS_PER_DELAY - 1) / QUIET_ROWS_PER_DELAY, 1, MAX_DELAY_FACTOR);
    const bool is_on_schedule =
        llabs(time_ns - flight->due_ns) <= MIN(flight->poll_ns, delay_ns / 2);
    flight->due_ns =
        (is_on_schedule ? flight->due_ns : time_ns) + delay_ns * (adapts ? (int64_t)factor : 1);
    flight->written_ns = time_ns;
}

/* The interval shrinks at once when spans come faster, and grows again slowly. */
static void adjust_poll_interval(struct flight_recorder *flight, int64_t elapsed_ns)
{
    const double wanted_ns =
        (double)elapsed_ns * SPANS_PER_POLL / (double)MAX(flight->max_ring_spans, 1);
    const int64_t max_ns = MIN(MIN(flight->poll_ns * 9 / 8, MAX_POLL_NS), flight->options.delay_ns);
    flight->poll_ns = (int64_t)CLAMP(wanted_ns, MIN_POLL_NS, (double)max_ns);
    flight->max_ring_spans = 0;
    /* A stall is often followed by a burst, as the program works off its backlog. */
    if (flight->newest_ns < flight->fired_ns + TRIGGER_AFTER_NS)
        flight->poll_ns = MIN_POLL_NS;
}

/* A lengthened delay ends early when the program goes idle, so that a kill then loses nothing. */
static bool is_due(const struct flight_recorder *flight, int64_t time_ns)
{
    const int64_t delay_ns = flight->options.delay_ns;
    return time_ns + flight->poll_ns / 2 >= flight->due_ns ||
           (time_ns - flight->written_ns > delay_ns &&
            time_ns - flight->last_active_ns > delay_ns / 2);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct flight_recorder *const flight = context;
    const int64_t previous_poll_ns = flight->newest_ns;
    evaluator_add_moment(&flight->evaluator, time_ns);
    const bool is_captured = previous_poll_ns < flight->captured_until_ns;
    vec_push(&flight->polls,
             (struct buffered_poll){{merger_take(&flight->spans),
                                     .complete_from_ns = is_captured ? previous_poll_ns : 0},
                                    time_ns,
                                    is_captured});
    flight->newest_ns = time_ns;
    adjust_poll_interval(flight, time_ns - previous_poll_ns);

    /* Write a moment when a captured period ends, so that its spans can follow at once. */
    if (flight->must_write || is_due(flight, time_ns) ||
        (is_captured && time_ns >= flight->captured_until_ns))
        write_moment(flight, !is_captured);
    flight->must_write = false;
    flush_polls(flight, false);

    /* Announce a trigger once its worst firing is known, or after a while if it keeps firing. */
    for (struct debounced_trigger *debounced = flight->triggers;
         debounced < flight->triggers + flight->options.conditions->count; debounced++) {
        if (debounced->id && time_ns > debounced->trigger.worst_ns + JUDGE_AFTER_NS)
            judge(flight, debounced);
        if (time_ns > debounced->trigger.last_ns + TRIGGER_AFTER_NS)
            close_trigger(flight, debounced);
        else if (debounced->id && time_ns > debounced->trigger.time_ns + 2 * TRIGGER_AFTER_NS)
            announce(flight, debounced);
    }
}

struct sink flight_recorder_sink(struct flight_recorder *flight)
{
    return (struct sink){on_update, on_moment, flight, .problem = on_problem};
}

static void mark_paths(void *context, struct catalog *catalog)
{
    struct flight_recorder *const flight = context;
    owned_updates pending = merger_take(&flight->statistics);
    VEC_EACH (owned, &pending) {
        catalog_mark_update(catalog, &(*owned)->update);
        merger_add(&flight->statistics, &(*owned)->update, MERGE_STATISTICS);
    }
    owned_updates_free(&pending);
    VEC_EACH (poll, &flight->polls)
        VEC_EACH (owned, &poll->backfill.updates)
            catalog_mark_update(catalog, &(*owned)->update);
}

struct flight_recorder *flight_recorder_create(const struct flight_recorder_options *options,
                                               struct session *session, struct recorder *recorder)
{
    struct flight_recorder *const flight = xzalloc(1, sizeof *flight);
    *flight = (struct flight_recorder){
        *options,
        recorder,
        {flight, .mark = mark_paths},
        .evaluator = {options->conditions, session, on_firing, .context = flight},
        .triggers = xzalloc(options->conditions->count, sizeof *flight->triggers),
        .poll_ns = MIN_POLL_NS};
    evaluator_open(&flight->evaluator);
    catalog_add_user(&session->catalog, &flight->catalog_user);
    return flight;
}

void flight_recorder_flush(struct flight_recorder *flight)
{
    write_moment(flight, flight->newest_ns >= flight->captured_until_ns);
}

int64_t flight_recorder_poll_ns(const struct flight_recorder *flight)
{
    return flight->poll_ns;
}

uint64_t flight_recorder_trigger_count(const struct flight_recorder *flight)
{
    return (uint64_t)flight->last_id;
}

bool flight_recorder_has_matched(const struct flight_recorder *flight, size_t condition)
{
    return flight->evaluator.has_matched[condition];
}

void flight_recorder_finish(struct flight_recorder *flight)
{
    evaluator_finish(&flight->evaluator);
    flight_recorder_flush(flight);
    flush_polls(flight, true);
    for (size_t i = 0; i < flight->options.conditions->count; i++)
        close_trigger(flight, &flight->triggers[i]);

    catalog_remove_user(&flight->evaluator.session->catalog, &flight->catalog_user);
    evaluator_close(&flight->evaluator);
    vec_free(&flight->polls);
    merger_free(&flight->spans);
    merger_free(&flight->statistics);
    free(flight->triggers);
    free(flight);
}
