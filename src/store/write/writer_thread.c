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

struct writer_thread {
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

static void run_job(struct writer_thread *writer_thread, struct write_job *job)
{
    const struct sink sink = recorder_sink(writer_thread->recorder);
    if (job->kind == JOB_MOMENT) {
        VEC_EACH (owned, &job->backfill.updates)
            sink.update(sink.context, &(*owned)->update);
        sink.moment(sink.context, job->backfill.time_ns);
    } else if (job->kind == JOB_BACKFILL) {
        merge_by_process(&job->backfill.updates);
        recorder_backfill(writer_thread->recorder, &job->backfill);
    } else if (job->kind == JOB_TRIGGER) {
        recorder_put_trigger(writer_thread->recorder, job->trigger_id, &job->trigger);
    } else {
        sink_tell_problem(&sink, &job->problem);
    }
    owned_updates_free(&job->backfill.updates);
    trigger_free(&job->trigger);
    free(job->problem.message);

    pthread_mutex_lock(&writer_thread->lock);
    writer_thread->has_failed = recorder_error(writer_thread->recorder) != NULL;
    pthread_mutex_unlock(&writer_thread->lock);
}

static void *run_queue(void *context)
{
    for (struct writer_thread *const writer_thread = context;;) {
        pthread_mutex_lock(&writer_thread->lock);
        while (!writer_thread->jobs.count)
            pthread_cond_wait(&writer_thread->has_changed, &writer_thread->lock);
        struct write_job job = writer_thread->jobs.items[0];
        pthread_mutex_unlock(&writer_thread->lock);
        if (job.kind == JOB_STOP)
            return NULL;
        run_job(writer_thread, &job);

        pthread_mutex_lock(&writer_thread->lock);
        vec_remove(&writer_thread->jobs, 0, 1);
        pthread_cond_signal(&writer_thread->has_changed);
        pthread_mutex_unlock(&writer_thread->lock);
    }
}

static void enqueue(struct writer_thread *writer_thread, struct write_job job)
{
    if (!writer_thread->is_started) {
        run_job(writer_thread, &job);
        return;
    }
    pthread_mutex_lock(&writer_thread->lock);
    while (writer_thread->jobs.count >= MAX_JOBS)
        pthread_cond_wait(&writer_thread->has_changed, &writer_thread->lock);
    vec_push(&writer_thread->jobs, job);
    pthread_cond_signal(&writer_thread->has_changed);
    pthread_mutex_unlock(&writer_thread->lock);
}

struct writer_thread *writer_thread_create(struct recorder *recorder)
{
    struct writer_thread *const writer_thread = xzalloc(1, sizeof *writer_thread);
    *writer_thread = (struct writer_thread){recorder, .lock = PTHREAD_MUTEX_INITIALIZER,
                                            .has_changed = PTHREAD_COND_INITIALIZER};
    return writer_thread;
}

/* If no thread can be created, the caller does the work, and spans that it misses are counted. */
void writer_thread_start(struct writer_thread *writer_thread)
{
    writer_thread->is_started =
        pthread_create(&writer_thread->thread, NULL, run_queue, writer_thread) == 0;
}

void writer_thread_finish(struct writer_thread *writer_thread)
{
    if (writer_thread->is_started) {
        enqueue(writer_thread, (struct write_job){.kind = JOB_STOP});
        pthread_join(writer_thread->thread, NULL);
    }
    vec_free(&writer_thread->jobs);
    free(writer_thread);
}

bool writer_thread_has_failed(struct writer_thread *writer_thread)
{
    pthread_mutex_lock(&writer_thread->lock);
    const bool has_failed = writer_thread->has_failed;
    pthread_mutex_unlock(&writer_thread->lock);
    return has_failed;
}

bool writer_thread_holds_paths(struct writer_thread *writer_thread)
{
    pthread_mutex_lock(&writer_thread->lock);
    /* A queue that is always full would never release its paths, so wait for it to drain. */
    if (writer_thread->jobs.count >= MAX_JOBS)
        while (writer_thread->jobs.count)
            pthread_cond_wait(&writer_thread->has_changed, &writer_thread->lock);
    const bool holds_paths =
        writer_thread->jobs.count || recorder_holds_paths(writer_thread->recorder);
    pthread_mutex_unlock(&writer_thread->lock);
    return holds_paths;
}

void writer_thread_put_moment(struct writer_thread *writer_thread, owned_updates updates,
                              int64_t time_ns)
{
    enqueue(writer_thread,
            (struct write_job){JOB_MOMENT, .backfill = {updates, .time_ns = time_ns}});
}

void writer_thread_backfill(struct writer_thread *writer_thread, struct backfill backfill)
{
    enqueue(writer_thread, (struct write_job){JOB_BACKFILL, .backfill = backfill});
}

void writer_thread_put_trigger(struct writer_thread *writer_thread, int64_t id,
                               const struct trigger *trigger)
{
    enqueue(writer_thread,
            (struct write_job){JOB_TRIGGER, .trigger_id = id, .trigger = trigger_copy(trigger)});
}

static void on_problem(void *writer_thread, const struct problem *problem)
{
    enqueue(writer_thread,
            (struct write_job){JOB_PROBLEM, .problem = {problem->kind, problem->count,
                                                        xstrcopy(problem->message)}});
}

static void on_update(void *context, const struct update *update)
{
    merger_add(&((struct writer_thread *)context)->arriving, update,
               MERGE_STATISTICS | MERGE_SPANS | MERGE_STACKS);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct writer_thread *const writer_thread = context;
    writer_thread_put_moment(writer_thread, merger_take(&writer_thread->arriving), time_ns);
}

struct sink writer_thread_sink(struct writer_thread *writer_thread)
{
    return (struct sink){on_update, on_moment, writer_thread, .problem = on_problem};
}
