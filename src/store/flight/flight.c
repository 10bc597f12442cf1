#include "store/flight/flight.h"

#include "model/data/collect.h"
#include "store/flight/hold.h"
#include "store/flight/lookout.h"

enum {
    /* A ring holds 4,096 spans. The rest of it is for the times when we are late. */
    SPANS_IN_A_LOOK = 512,
    MIN_LOOK_NS = 5 * NS_PER_MS,
    MAX_LOOK_NS = 100 * NS_PER_MS,
    /* In quiet times, statistics then take about 10 MB an hour. */
    QUIET_ROWS_IN_A_DELAY = 12,
    MAX_STRETCH = 10,
    /* Processes that come and go have rows of their own, which would pile up in a long delay. */
    MAX_ROWS_OF_THE_DEAD = 20000,
};

/* The trigger of one condition, while further firings would still join it. */
struct storm {
    int64_t id; /* zero if there is none */
    struct trigger trigger;
    bool is_written, is_announced;
};

struct flight {
    struct flight_plan plan;
    struct scribe *scribe;
    struct catalog_user catalog_user;
    struct lookout lookout;
    struct hold hold;
    struct merger statistics;  /* since the last moment that was written */
    struct storm *storms;      /* one for each condition */
    int64_t last_id, fired_ns; /* of the newest trigger */

    int64_t written_ns, due_ns;
    int64_t busy_ns;  /* the last look in which a task ended */
    size_t dead_rows; /* the changes in `statistics` of processes that have ended */
    bool has_stacks;
    bool must_write;     /* at this look */
    int64_t look_ns;     /* between looks */
    uint64_t most_spans; /* of one ring, in this look */
};

static void announce(const struct flight *flight, struct storm *storm)
{
    if (!storm->is_announced)
        flight->plan.announce(&storm->trigger);
    storm->is_announced = true;
}

static void write_storm(const struct flight *flight, struct storm *storm)
{
    if (storm->id && !storm->is_written)
        scribe_put_trigger(flight->scribe, storm->id, &storm->trigger);
    storm->is_written = true;
}

static void end_storm(const struct flight *flight, struct storm *storm)
{
    if (!storm->id)
        return;
    write_storm(flight, storm);
    announce(flight, storm);
    trigger_free(&storm->trigger);
    *storm = (struct storm){0};
}

static void take_firing(void *context, const struct firing *firing)
{
    struct flight *const flight = context;
    struct storm *const storm = &flight->storms[firing->condition];
    struct trigger *const trigger = &storm->trigger;
    if (firing->time_ns > trigger->last_ns + TRIGGER_AFTER_NS)
        end_storm(flight, storm);
    if (!storm->id && !firing->count)
        return;
    if (!storm->id) {
        storm->id = ++flight->last_id;
        *trigger = (struct trigger){
            .time_ns = firing->time_ns,
            .condition = xstrcopy(flight->plan.conditions->items[firing->condition].text)};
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
    }
    storm->is_written = false;
    hold_keep(&flight->hold, firing->time_ns - TRIGGER_BEFORE_NS,
              firing->time_ns + TRIGGER_AFTER_NS);
}

static void note_stacks(struct flight *flight)
{
    char message[] = "stacks were kept only around triggers, and as far as there was room, so they "
                     "leave out the rest of the time";
    if (!flight->has_stacks)
        scribe_tell_problem(flight->scribe, &(struct problem){PROBLEM_STACKS_CUT, 1, message});
    flight->has_stacks = true;
}

static void take_update(void *context, const struct update *update)
{
    struct flight *const flight = context;
    merger_add(&flight->statistics, update, MERGE_STATISTICS);
    flight->dead_rows += update->snapshot.state != PROCESS_ALIVE ? update->changes.count : 0;
    flight->must_write |= flight->dead_rows > MAX_ROWS_OF_THE_DEAD;
    hold_take_update(&flight->hold, update);
    lookout_take_update(&flight->lookout, update);
    VEC_EACH (change, &update->changes) {
        if (change_is_stack(change))
            note_stacks(flight);
        else
            flight->busy_ns = update->snapshot.time_ns;
    }
    VEC_EACH (batch, &update->batches)
        flight->most_spans = MAX(flight->most_spans, batch->span_count + batch->lost.count);
}

static void write_moment(struct flight *flight, bool is_quiet)
{
    const int64_t time_ns = flight->hold.newest_ns;
    if (time_ns == flight->written_ns)
        return;
    owned_updates updates = merger_take(&flight->statistics);
    size_t rows = 0;
    flight->dead_rows = 0;
    VEC_EACH (owned, &updates) {
        struct update *const update = &(*owned)->update;
        rows += update->changes.count;
        if (is_quiet)
            VEC_EACH (thread, &update->snapshot.threads)
                thread->stack = NULL;
    }
    for (size_t i = 0; i < flight->plan.conditions->count; i++)
        write_storm(flight, &flight->storms[i]);
    scribe_write_moment(flight->scribe, updates, time_ns);
    hold_note_written(&flight->hold, time_ns);

    /* Moments keep to a grid, unless this one is off it. */
    const int64_t delay_ns = flight->plan.delay_ns;
    const bool stretches = flight->plan.may_stretch && !hold_keeps_after(&flight->hold, time_ns);
    const size_t stretch =
        CLAMP((rows + QUIET_ROWS_IN_A_DELAY - 1) / QUIET_ROWS_IN_A_DELAY, 1, MAX_STRETCH);
    const bool is_on_grid = llabs(time_ns - flight->due_ns) <= MIN(flight->look_ns, delay_ns / 2);
    flight->due_ns =
        (is_on_grid ? flight->due_ns : time_ns) + delay_ns * (stretches ? (int64_t)stretch : 1);
    flight->written_ns = time_ns;
}

/* The pace quickens at once, and slackens slowly. */
static void set_pace(struct flight *flight, int64_t elapsed_ns)
{
    const double wanted_ns =
        (double)elapsed_ns * SPANS_IN_A_LOOK / (double)MAX(flight->most_spans, 1);
    const int64_t most_ns = MIN(MIN(flight->look_ns * 9 / 8, MAX_LOOK_NS), flight->plan.delay_ns);
    flight->look_ns = (int64_t)CLAMP(wanted_ns, MIN_LOOK_NS, (double)most_ns);
    flight->most_spans = 0;
    /* A stall is often followed by a burst, as the program works off its backlog. */
    if (flight->hold.newest_ns < flight->fired_ns + TRIGGER_AFTER_NS)
        flight->look_ns = MIN_LOOK_NS;
}

/* A stretched delay ends when the program comes to rest, so that a kill then costs nothing. */
static bool is_due(const struct flight *flight, int64_t time_ns)
{
    const int64_t delay_ns = flight->plan.delay_ns;
    return time_ns + flight->look_ns / 2 >= flight->due_ns ||
           (time_ns - flight->written_ns > delay_ns && time_ns - flight->busy_ns > delay_ns / 2);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct flight *const flight = context;
    const int64_t before_ns = flight->hold.newest_ns;
    lookout_take_moment(&flight->lookout, time_ns);
    hold_take_moment(&flight->hold, time_ns);
    set_pace(flight, time_ns - before_ns);

    /* A moment ends where a trigger's period does, so that its spans need not wait. */
    const bool is_kept = hold_keeps_after(&flight->hold, before_ns);
    if (flight->must_write || is_due(flight, time_ns) ||
        (is_kept && !hold_keeps_after(&flight->hold, time_ns)))
        write_moment(flight, !is_kept);
    flight->must_write = false;
    hold_release(&flight->hold, flight->scribe, false);

    /* A line waits to say how things ended, but not for the end of a long storm. */
    for (struct storm *storm = flight->storms;
         storm < flight->storms + flight->plan.conditions->count; storm++) {
        if (time_ns > storm->trigger.last_ns + TRIGGER_AFTER_NS)
            end_storm(flight, storm);
        else if (time_ns > storm->trigger.time_ns + 2 * TRIGGER_AFTER_NS)
            announce(flight, storm);
    }
}

static void take_problem(void *context, const struct problem *problem)
{
    scribe_tell_problem(((struct flight *)context)->scribe, problem);
}

struct sink flight_sink(struct flight *flight)
{
    return (struct sink){take_update, take_moment, flight, .problem = take_problem};
}

static void mark_paths(void *context, struct catalog *catalog)
{
    struct flight *const flight = context;
    merger_mark(&flight->statistics, catalog);
    VEC_EACH (look, &flight->hold.looks)
        VEC_EACH (owned, &look->detail.updates)
            catalog_mark_update(catalog, &(*owned)->update);
    lookout_release_paths(&flight->lookout);
}

struct flight *flight_create(const struct flight_plan *plan, struct session *session,
                             struct scribe *scribe)
{
    struct flight *const flight = xzalloc(1, sizeof *flight);
    *flight =
        (struct flight){*plan,
                        scribe,
                        {flight, .mark = mark_paths},
                        .lookout = {plan->conditions, session, take_firing, .context = flight},
                        .storms = xzalloc(plan->conditions->count, sizeof *flight->storms),
                        .look_ns = MIN_LOOK_NS};
    lookout_open(&flight->lookout);
    catalog_add_user(&session->catalog, &flight->catalog_user);
    return flight;
}

void flight_flush(struct flight *flight)
{
    write_moment(flight, !hold_keeps_after(&flight->hold, flight->hold.newest_ns));
}

int64_t flight_look_ns(const struct flight *flight)
{
    return flight->look_ns;
}

uint64_t flight_trigger_count(const struct flight *flight)
{
    return (uint64_t)flight->last_id;
}

bool flight_has_matched(const struct flight *flight, size_t condition)
{
    return flight->lookout.has_matched[condition];
}

void flight_finish(struct flight *flight)
{
    lookout_take_last_look(&flight->lookout);
    flight_flush(flight);
    hold_release(&flight->hold, flight->scribe, true);
    for (size_t i = 0; i < flight->plan.conditions->count; i++)
        end_storm(flight, &flight->storms[i]);

    catalog_remove_user(&flight->lookout.session->catalog, &flight->catalog_user);
    lookout_close(&flight->lookout);
    hold_free(&flight->hold);
    merger_free(&flight->statistics);
    free(flight->storms);
    free(flight);
}
