#include "store/write/writer_thread.h"

#include <pthread.h>

/* If the disk falls this far behind, the caller waits, and memory stays bounded. */
enum { MAX_JOBS = 128 };

struct write_job {
    enum { JOB_MOMENT, JOB_BACKFILL, JOB_TRIGGER, JOB_PROBLEM, JOB_STOP } kind;
    struct backfill backfill; /* also holds the updates and the time of a JOB_MOMENT */
    int64_t trigger_id;
    struct trigger trigger;
    struct problem problem;
};

struct scribe {
    struct recorder *recorder;
    bool is_started;
    pthread_t thread;
    struct merger arriving; /* the updates that the sink has had since the last moment */

    pthread_mutex_t lock; /* guards the fields below */
    pthread_cond_t has_changed;
    VEC(struct write_job) jobs; /* the running job stays first until it is done */
    bool has_failed;
};

static void merge_by_process(owned_updates *updates)
{
    struct merger merger = {0};
    VEC_EACH (owned, updates)
        merger_add(&merger, &(*owned)->update, MERGE_SPANS | MERGE_STACKS);
    owned_updates_free(updates);
    *updates = merger_take(&merger);
}

static void run_job(struct scribe *scribe, struct write_job *job)
{
    const struct sink sink = recorder_sink(scribe->recorder);
    if (job->kind == JOB_MOMENT) {
        VEC_EACH (owned, &job->backfill.updates)
            sink.update(sink.context, &(*owned)->update);
        sink.moment(sink.context, job->backfill.time_ns);
    } else if (job->kind == JOB_BACKFILL) {
        merge_by_process(&job->backfill.updates);
        recorder_backfill(scribe->recorder, &job->backfill);
    } else if (job->kind == JOB_TRIGGER) {
        recorder_put_trigger(scribe->recorder, job->trigger_id, &job->trigger);
    } else {
        sink_tell_problem(&sink, &job->problem);
    }
    owned_updates_free(&job->backfill.updates);
    trigger_free(&job->trigger);
    free(job->problem.message);

    pthread_mutex_lock(&scribe->lock);
    scribe->has_failed = recorder_problem(scribe->recorder) != NULL;
    pthread_mutex_unlock(&scribe->lock);
}

static void *run_queue(void *context)
{
    for (struct scribe *const scribe = context;;) {
        pthread_mutex_lock(&scribe->lock);
        while (!scribe->jobs.count)
            pthread_cond_wait(&scribe->has_changed, &scribe->lock);
        struct write_job job = scribe->jobs.items[0];
        pthread_mutex_unlock(&scribe->lock);
        if (job.kind == JOB_STOP)
            return NULL;
        run_job(scribe, &job);

        pthread_mutex_lock(&scribe->lock);
        vec_remove(&scribe->jobs, 0, 1);
        pthread_cond_signal(&scribe->has_changed);
        pthread_mutex_unlock(&scribe->lock);
    }
}

static void enqueue(struct scribe *scribe, struct write_job job)
{
    if (!scribe->is_started) {
        run_job(scribe, &job);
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

/* If no thread can be created, the caller does the work, and spans that it misses are counted. */
void scribe_start(struct scribe *scribe)
{
    scribe->is_started = pthread_create(&scribe->thread, NULL, run_queue, scribe) == 0;
}

void scribe_finish(struct scribe *scribe)
{
    if (scribe->is_started) {
        enqueue(scribe, (struct write_job){.kind = JOB_STOP});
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
    /* A queue that is always full would never release its paths, so wait for it to drain. */
    if (scribe->jobs.count >= MAX_JOBS)
        while (scribe->jobs.count)
            pthread_cond_wait(&scribe->has_changed, &scribe->lock);
    const bool holds_paths = scribe->jobs.count || recorder_holds_paths(scribe->recorder);
    pthread_mutex_unlock(&scribe->lock);
    return holds_paths;
}

void writer_thread_put_moment(struct scribe *scribe, owned_updates updates, int64_t time_ns)
{
    enqueue(scribe, (struct write_job){JOB_MOMENT, .backfill = {updates, .time_ns = time_ns}});
}

void writer_thread_backfill(struct scribe *scribe, struct backfill backfill)
{
    enqueue(scribe, (struct write_job){JOB_BACKFILL, .backfill = backfill});
}

void writer_thread_put_trigger(struct scribe *scribe, int64_t id, const struct trigger *trigger)
{
    enqueue(scribe,
            (struct write_job){JOB_TRIGGER, .trigger_id = id, .trigger = trigger_copy(trigger)});
}

static void on_problem(void *scribe, const struct problem *problem)
{
    enqueue(scribe, (struct write_job){JOB_PROBLEM, .problem = {problem->kind, problem->count,
                                                                xstrcopy(problem->message)}});
}

static void on_update(void *context, const struct update *update)
{
    merger_add(&((struct scribe *)context)->arriving, update,
               MERGE_STATISTICS | MERGE_SPANS | MERGE_STACKS);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct scribe *const scribe = context;
    writer_thread_put_moment(scribe, merger_take(&scribe->arriving), time_ns);
}

struct sink scribe_sink(struct scribe *scribe)
{
    return (struct sink){on_update, on_moment, scribe, .problem = on_problem};
}
