#include "model/history/session.h"

#include "model/history/coarsen.h"
#include "model/history/stuck.h"

enum {
    HISTORY_BYTES = 16 << 20,
    SPAN_BYTES = 8 << 20,
    SLOW_BYTES = 8 << 20,
    MOST_MOMENTS = 4096,
    MOST_DEAD_PROCESSES = 256,
    OLD_DISCOUNT = 32,
};

/* How far back history is kept as fine as it can be. */
#define RECENT_NS INT64_C(360000000000)

void session_init(struct session *session)
{
    *session = (struct session){.pool = xzalloc(1, sizeof *session->pool),
                                .keep_spans_ns = TIME_MAX,
                                .history_budget = HISTORY_BYTES,
                                .span_budget = SPAN_BYTES};
    session->pool->unpacking.catalog = &session->catalog;
}

void session_make_light(struct session *session)
{
    session->is_light = true;
}

void session_clear(struct session *session)
{
    VEC_EACH (process, &session->processes)
        process_free(*process);
    vec_free(&session->processes);
    vec_free(&session->moments);
    map_free(&session->by_id);
    problems_free(&session->problems);
    session->clearings++;
}

void session_free(struct session *session)
{
    session_clear(session);
    vec_free(&session->pinned);
    pool_free(session->pool);
    free(session->pool);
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

struct process *session_process(const struct session *session, uint64_t id)
{
    struct process **const found = MAP_FIND(struct process *, &session->by_id, id);
    return found ? *found : NULL;
}

static struct process *add_process(struct session *session, const struct identity *identity)
{
    struct process *const process = process_new(identity, session->pool);
    *MAP_GET(struct process *, &session->by_id, identity->id) = process;
    vec_push(&session->processes, process);
    return process;
}

static void take_update(void *context, const struct update *update)
{
    struct session *const session = context;
    struct process *process = session_process(session, update->identity->id);
    if (!process)
        process = add_process(session, update->identity);
    /* A copy of a segment, or of a recording, must not count twice. */
    else if (process_now(process)->time_ns >= update->snapshot.time_ns)
        return;
    process_apply(process, update);
    stuck_mark(process);
}

static bool is_pinned(const struct session *session, int64_t time_ns)
{
    VEC_EACH (period, &session->pinned)
        if ((*period)->from_ns == time_ns || (*period)->to_ns == time_ns)
            return true;
    return false;
}

/* The moment whose loss matters least: the one between the closest neighbours, for its age. */
static size_t least_useful_moment(const struct session *session)
{
    const int64_t *const moments = session->moments.items;
    size_t least = 0;
    double least_worth = 0;

    for (size_t i = 1; i + 1 < session->moments.count; i++) {
        const int64_t age_ns = session_newest(session) - moments[i];
        const double worth = (double)(moments[i + 1] - moments[i - 1]) / (double)age_ns /
                             (age_ns > RECENT_NS ? OLD_DISCOUNT : 1);
        if ((!least || worth < least_worth) && !is_pinned(session, moments[i]))
            least = i, least_worth = worth;
    }
    return least;
}

/* The newest interval of each process is not history: it cannot be merged away. */
static size_t history_bytes(const struct session *session)
{
    size_t size = 0;
    VEC_EACH (process, &session->processes)
        for (size_t i = 0; i + 1 < (*process)->history.count; i++)
            size += interval_bytes(&(*process)->history.items[i]);
    return size;
}

static void trim_history(struct session *session)
{
    enum { FEWEST_MOMENTS = 16 };

    while (session->moments.count > MOST_MOMENTS ||
           (session->moments.count > FEWEST_MOMENTS &&
            history_bytes(session) > session->history_budget)) {
        const size_t index = least_useful_moment(session);
        const int64_t *const moment = &session->moments.items[index];
        VEC_EACH (process, &session->processes)
            coarsen_forget_moment(*process, moment[0], moment[1]);
        vec_remove(&session->moments, index, 1);
    }
}

/* Thins the tracks that are above a level, and lowers the level until all fit. */
static void trim_spans(struct session *session)
{
    for (size_t level = SIZE_MAX;;) {
        size_t total = 0, largest = 0;
        VEC_EACH (process, &session->processes) {
            MAP_EACH (struct thread, thread, &(*process)->threads) {
                for (struct track *track = thread->tracks; track < thread->tracks + TIERS;
                     track++) {
                    if (track_bytes(track) > level)
                        track_thin(track, session->keep_spans_ns);
                    total += track_bytes(track);
                    largest = MAX(largest, track_bytes(track));
                }
            }
        }
        if (total <= session->span_budget)
            return;
        level = largest / 8 * 7;
    }
}

static void trim_slow(struct session *session)
{
    size_t total = 0;
    VEC_EACH (process, &session->processes)
        total += (*process)->kept.bytes;
    if (total > SLOW_BYTES)
        VEC_EACH (process, &session->processes)
            kept_trim(&(*process)->kept, SLOW_BYTES / session->processes.count);
}

static struct process *stand_in_for(struct session *session, const struct process *dead)
{
    VEC_EACH (other, &session->processes)
        if ((*other)->identity.folded_count &&
            strcmp((*other)->identity.name, dead->identity.name) == 0 &&
            strcmp((*other)->identity.label, dead->identity.label) == 0)
            return *other;

    struct identity identity = dead->identity;
    identity.id = ~identity.id;
    identity.pid = identity.ppid = 0;
    identity.argv.count = 0;
    return add_process(session, &identity);
}

static void trim_processes(struct session *session)
{
    int64_t before_ns = session_newest(session) - (session->is_light ? 0 : RECENT_NS);
    VEC_EACH (period, &session->pinned)
        before_ns = MIN(before_ns,
                        (*period)->from_ns == WHOLE_LIFE ? (*period)->to_ns : (*period)->from_ns);
    size_t dead = 0;
    VEC_EACH (process, &session->processes)
        dead += !(*process)->identity.folded_count && process_now(*process)->state != PROCESS_ALIVE;

    for (size_t i = 0; i < session->processes.count && dead > MOST_DEAD_PROCESSES;) {
        struct process *const process = session->processes.items[i];
        const struct snapshot *const last = process_now(process);
        if (process->identity.folded_count || last->state == PROCESS_ALIVE ||
            last->time_ns > before_ns) {
            i++;
            continue;
        }
        process_fold(stand_in_for(session, process), process);
        map_remove(&session->by_id, MAP_FIND(void, &session->by_id, process->identity.id));
        vec_remove(&session->processes, i, 1);
        process_free(process);
        dead--;
    }
}

static void take_moment(void *context, int64_t time_ns)
{
    struct session *const session = context;
    vec_push(&session->moments, time_ns);
    trim_processes(session);
    trim_history(session);
    trim_spans(session);
    trim_slow(session);
}

static void take_problem(void *context, const struct problem *problem)
{
    problems_set(&((struct session *)context)->problems, problem);
}

struct sink session_sink(struct session *session)
{
    return (struct sink){take_update, take_moment, session, .problem = take_problem};
}
