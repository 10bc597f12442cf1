#include "store/flight/scribe.h"

#include <pthread.h>

/* If the disk falls this far behind, the caller waits, and memory stays bounded. */
enum { MAX_JOBS = 128 };

struct job {
    enum { JOB_MOMENT, JOB_DETAIL, JOB_TRIGGER, JOB_PROBLEM, JOB_STOP } kind;
    struct detail detail; /* a moment has its updates and its time here too */
    int64_t trigger_id;
    struct trigger trigger;
    struct problem problem;
};

struct scribe {
    struct recorder *recorder;
    bool is_started;
    pthread_t thread;
    struct merger arriving; /* the updates that its sink has had of the next moment */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_changed;
    VEC(struct job) jobs; /* the first stays here until it is done */
    bool has_failed;
};

static void join_by_process(owned_updates *updates)
{
    struct merger merger = {0};
    VEC_EACH (owned, updates)
        merger_add(&merger, &(*owned)->update, MERGE_DETAIL);
    owned_updates_free(updates);
    *updates = merger_take(&merger);
}

static void carry_out(struct scribe *scribe, struct job *job)
{
    const struct sink sink = recorder_sink(scribe->recorder);
    if (job->kind == JOB_MOMENT) {
        VEC_EACH (owned, &job->detail.updates)
            sink.update(sink.context, &(*owned)->update);
        sink.moment(sink.context, job->detail.time_ns);
    } else if (job->kind == JOB_DETAIL) {
        join_by_process(&job->detail.updates);
        recorder_add_detail(scribe->recorder, &job->detail);
    } else if (job->kind == JOB_TRIGGER) {
        recorder_put_trigger(scribe->recorder, job->trigger_id, &job->trigger);
    } else {
        sink_tell_problem(&sink, &job->problem);
    }
    owned_updates_free(&job->detail.updates);
    trigger_free(&job->trigger);
    free(job->problem.message);

    pthread_mutex_lock(&scribe->lock);
    scribe->has_failed = recorder_problem(scribe->recorder) != NULL;
    pthread_mutex_unlock(&scribe->lock);
}

static void *work(void *context)
{
    for (struct scribe *const scribe = context;;) {
        pthread_mutex_lock(&scribe->lock);
        while (!scribe->jobs.count)
            pthread_cond_wait(&scribe->has_changed, &scribe->lock);
        struct job job = scribe->jobs.items[0];
        pthread_mutex_unlock(&scribe->lock);
        if (job.kind == JOB_STOP)
            return NULL;
        carry_out(scribe, &job);

        pthread_mutex_lock(&scribe->lock);
        vec_remove(&scribe->jobs, 0, 1);
        pthread_cond_signal(&scribe->has_changed);
        pthread_mutex_unlock(&scribe->lock);
    }
}

static void give(struct scribe *scribe, struct job job)
{
    if (!scribe->is_started) {
        carry_out(scribe, &job);
        return;
    }
    pthread_mutex_lock(&scribe->lock);
    while (scribe->jobs.count >= MAX_JOBS)
        pthread_cond_wait(&scribe->has_changed, &scribe->lock);
    vec_push(&scribe->jobs, job);
    pthread_cond_signal(&scribe->has_changed);
    pthread_mutex_unlock(&scribe->lock);
}

struct scribe *scribe_create(struct recorder *recorder)
{
    struct scribe *const scribe = xzalloc(1, sizeof *scribe);
    *scribe = (struct scribe){recorder, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_changed = PTHREAD_COND_INITIALIZER};
    return scribe;
}

/* Without a thread all is still written, and spans that are missed meanwhile are counted. */
void scribe_start(struct scribe *scribe)
{
    scribe->is_started = pthread_create(&scribe->thread, NULL, work, scribe) == 0;
}

void scribe_finish(struct scribe *scribe)
{
    if (scribe->is_started) {
        give(scribe, (struct job){.kind = JOB_STOP});
        pthread_join(scribe->thread, NULL);
    }
    vec_free(&scribe->jobs);
    free(scribe);
}

bool scribe_has_failed(struct scribe *scribe)
{
    pthread_mutex_lock(&scribe->lock);
    const bool has_failed = scribe->has_failed;
    pthread_mutex_unlock(&scribe->lock);
    return has_failed;
}

bool scribe_holds_paths(struct scribe *scribe)
{
    pthread_mutex_lock(&scribe->lock);
    /* One that is always behind would never let go, so it is given time to catch up. */
    if (scribe->jobs.count >= MAX_JOBS)
        while (scribe->jobs.count)
            pthread_cond_wait(&scribe->has_changed, &scribe->lock);
    const bool holds_paths = scribe->jobs.count || recorder_holds_paths(scribe->recorder);
    pthread_mutex_unlock(&scribe->lock);
    return holds_paths;
}

void scribe_write_moment(struct scribe *scribe, owned_updates updates, int64_t time_ns)
{
    give(scribe, (struct job){JOB_MOMENT, .detail = {updates, .time_ns = time_ns}});
}

void scribe_add_detail(struct scribe *scribe, struct detail detail)
{
    give(scribe, (struct job){JOB_DETAIL, .detail = detail});
}

void scribe_put_trigger(struct scribe *scribe, int64_t id, const struct trigger *trigger)
{
    give(scribe, (struct job){JOB_TRIGGER, .trigger_id = id, .trigger = trigger_copy(trigger)});
}

void scribe_tell_problem(struct scribe *scribe, const struct problem *problem)
{
    give(scribe, (struct job){JOB_PROBLEM, .problem = {problem->kind, problem->count,
                                                       xstrcopy(problem->message)}});
}

static void take_update(void *context, const struct update *update)
{
    merger_add(&((struct scribe *)context)->arriving, update, MERGE_STATISTICS | MERGE_DETAIL);
}

static void take_moment(void *context, int64_t time_ns)
{
    struct scribe *const scribe = context;
    scribe_write_moment(scribe, merger_take(&scribe->arriving), time_ns);
}

static void take_problem(void *scribe, const struct problem *problem)
{
    scribe_tell_problem(scribe, problem);
}

struct sink scribe_sink(struct scribe *scribe)
{
    return (struct sink){take_update, take_moment, scribe, .problem = take_problem};
}
