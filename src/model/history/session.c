#include "model/history/session.h"

#include "model/history/aggregate.h"

enum {
    HISTORY_BYTES = 16 << 20,
    SPAN_BYTES = 6 << 20,   /* their arrays take up to half as much again */
    SAMPLE_BYTES = 3 << 20, /* a quarter of an hour of one busy thread, at 100 Hz */
    SLOW_BYTES = 8 << 20,
    MAX_DEAD_PROCESSES = 256,
    MAX_DEAD_IN_WINDOWS = 4096, /* beyond this, a long-running session merges even those */
    MAX_AGGREGATE_PATHS = 8192, /* of one aggregate, in a long-running session */
    MAX_PROGRAMS = 128,         /* that keep their name and label in an aggregate */
};

/* How long a long-running session waits before it merges a dead process. */
#define LONG_RUNNING_KEEP_DEAD_NS INT64_C(5000000000)

static void mark(void *context, struct catalog *catalog)
{
    VEC_EACH (process, &((const struct session *)context)->processes)
        process_mark(*process, catalog);
}

void session_init(struct session *session)
{
    *session = (struct session){.accumulator = xzalloc(1, sizeof *session->accumulator),
                                .catalog_user = {session, .mark = mark},
                                .keep_spans_ns = TIME_MAX,
                                .keep_dead_ns = RECENT_NS,
                                .history_budget = HISTORY_BYTES,
                                .span_budget = SPAN_BYTES,
                                .sample_budget = SAMPLE_BYTES,
                                .slow_budget = SLOW_BYTES};
    session->accumulator->unpacking.catalog = &session->catalog;
    catalog_add_user(&session->catalog, &session->catalog_user);
}

void session_set_long_running(struct session *session)
{
    session->is_long_running = true;
    session->keep_dead_ns = LONG_RUNNING_KEEP_DEAD_NS;
}

void session_clear(struct session *session)
{
    VEC_EACH (process, &session->processes)
        process_free(*process);
    vec_free(&session->processes);
    vec_free(&session->moments);
    map_free(&session->by_id);
    map_free(&session->aggregates);
    problems_free(&session->problems);
    session->clear_count++;
}

void session_free(struct session *session)
{
    session_clear(session);
    vec_free(&session->pinned);
    accumulator_free(session->accumulator);
    free(session->accumulator);
    catalog_free(&session->catalog);
}

int64_t session_newest(const struct session *session)
{
    return session->moments.count ? *vec_last(&session->moments) : 0;
}

size_t session_nearest_moment(const struct session *session, int64_t time_ns)
{
    const int64_t *const moments = session->moments.items;
    size_t index = session->moments.count - 1;
    while (index > 0 && time_ns < moments[index - 1] + (moments[index] - moments[index - 1]) / 2)
        index--;
    return index;
}

struct period session_enclosing_moments(const struct session *session, struct period times)
{
    struct period moments = {WHOLE_LIFE, session_newest(session)};
    VEC_EACH (moment, &session->moments) {
        if (*moment <= times.from_ns && *moment < moments.to_ns)
            moments.from_ns = *moment;
        if (*moment >= times.to_ns)
            moments.to_ns = MIN(moments.to_ns, *moment);
    }
    return moments;
}

bool session_has_moment(const struct session *session, int64_t time_ns)
{
    const size_t at = vec_partition_point(moment, &session->moments, *moment < time_ns);
    return at < session->moments.count && session->moments.items[at] == time_ns;
}

struct process *session_process(const struct session *session, uint64_t id)
{
    struct process **const found = MAP_FIND(struct process *, &session->by_id, id);
    return found ? *found : NULL;
}

static struct process *add_process(struct session *session, const struct identity *identity)
{
    struct process *const process = process_new(identity, session->accumulator);
    *MAP_GET(struct process *, &session->by_id, identity->id) = process;
    vec_push(&session->processes, process);
    return process;
}

/* Finds the entry for a name and label, or adds it if there are fewer than `max_count`. */
static struct process **aggregate_entry(struct session *session, const struct identity *identity,
                                        size_t max_count)
{
    char *const key = xprintf("%zu:%s%s", strlen(identity->name), identity->name, identity->label);
    struct process **const entry =
        map_count(&session->aggregates) < max_count
            ? map_get(&session->aggregates, key, strlen(key), sizeof(struct process *))
            : map_find(&session->aggregates, key, strlen(key));
    free(key);
    return entry;
}

static void take_update(void *context, const struct update *update)
{
    struct session *const session = context;
    struct process *process = session_process(session, update->identity->id);
    /* A copy of a segment, or of a recording, must not count twice. */
    if (process && process_now(process)->time_ns >= update->snapshot.time_ns)
        return;
    /* Reserve an aggregate for the first programs, so that their Prometheus series last. */
    if (!process || process->identity.revision != update->identity->revision)
        aggregate_entry(session, update->identity, MAX_PROGRAMS);
    if (!process)
        process = add_process(session, update->identity);
    identity_refresh(&process->identity, update->identity);
    apply_update(process, update);
    session->has_summed_histograms |= process->has_summed_histograms;
}

static struct process *aggregate_for(struct session *session, const struct process *dead)
{
    static char other[] = "(other)";
    struct identity identity = dead->identity;
    identity.id = ~identity.id;
    identity.pid = identity.ppid = 0;
    identity.argv.count = 0;

    /* Labels may be job numbers and names may be random. Give up the label, then the name. */
    struct process **aggregate = aggregate_entry(session, &identity, 0);
    if (!aggregate) {
        identity.label = other;
        aggregate = aggregate_entry(session, &identity, 2 * (size_t)MAX_PROGRAMS);
    }
    if (!aggregate) {
        identity.name = other;
        aggregate = aggregate_entry(session, &identity, SIZE_MAX);
    }
    if (!*aggregate)
        *aggregate = add_process(session, &identity);
    return *aggregate;
}

static bool is_dead(const struct process *process)
{
    return !process->identity.folded_count && process_now(process)->state != PROCESS_ALIVE;
}

/*
 * Whether an open window covers the process. A whole-life window would cover every process, so it
 * protects only those that were alive at its end.
 */
static bool is_in_a_window(const struct session *session, const struct process *process)
{
    VEC_EACH (each, &session->pinned) {
        const struct period period = **each;
        if (process_at(process, period.to_ns) &&
            process_now(process)->time_ns >
                (period.from_ns == WHOLE_LIFE ? period.to_ns : period.from_ns))
            return true;
    }
    return false;
}

static bool should_aggregate(const struct session *session, const struct process *process,
                             size_t dead_count)
{
    return dead_count > MAX_DEAD_PROCESSES && is_dead(process) &&
           session_newest(session) - process_now(process)->time_ns >= session->keep_dead_ns &&
           ((session->is_long_running && dead_count > MAX_DEAD_IN_WINDOWS) ||
            !is_in_a_window(session, process));
}

static void trim_processes(struct session *session)
{
    size_t dead_count = 0, kept = 0;
    VEC_EACH (process, &session->processes)
        dead_count += is_dead(*process);

    /* The list may grow meanwhile, when an aggregate is added. */
    for (size_t i = 0; i < session->processes.count; i++) {
        struct process *const process = session->processes.items[i];
        if (!should_aggregate(session, process, dead_count)) {
            session->processes.items[kept++] = process;
            continue;
        }
        aggregate_process(aggregate_for(session, process), process, &session->catalog,
                          session->is_long_running ? MAX_AGGREGATE_PATHS : SIZE_MAX);
        map_remove(&session->by_id, MAP_FIND(void, &session->by_id, process->identity.id));
        process_free(process);
        dead_count--;
    }
    session->processes.count = kept;
}

static void take_moment(void *context, int64_t time_ns)
{
    struct session *const session = context;
    vec_push(&session->moments, time_ns);
    trim_processes(session);
    session_trim(session);
}

static void take_problem(void *context, const struct problem *problem)
{
    problems_set(&((struct session *)context)->problems, problem);
}

struct sink session_sink(struct session *session)
{
    return (struct sink){take_update, take_moment, session, take_problem};
}
