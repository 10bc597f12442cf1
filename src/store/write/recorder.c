#include "store/write/recorder.h"

#include <pthread.h>

#include "store/write/cap/compact.h"

/* If the disk falls this far behind, the caller waits, and memory stays bounded. */
enum { MAX_JOBS = 128 };

struct write_job {
    enum { JOB_MOMENT, JOB_BACKFILL, JOB_TRIGGER, JOB_PROBLEM, JOB_STOP } kind;
    struct backfill backfill; /* also holds the updates and the time of a JOB_MOMENT */
    int64_t trigger_id;
    struct trigger trigger;
    struct problem problem;
};

struct recorder {
    /* Only the caller's thread changes these. */
    bool is_capped, has_thread;
    pthread_t thread;
    struct merger statistics, spans; /* the sink's updates of this moment, unless written at once */

    /* Only the writer thread changes these, once it has started. */
    struct appender *file; /* compaction replaces it */
    struct merger waiting; /* under a cap, updates wait here until it is known whether they fit */
    int64_t waiting_ns;    /* their newest moment, or zero */
    _Atomic bool has_failed;

    pthread_mutex_t lock; /* guards the queue */
    pthread_cond_t queue_changed;
    VEC(struct write_job) jobs; /* the running job stays first until it is done */
};

static int64_t spare_bytes(const struct recorder *recorder)
{
    return recorder->file->writer.table_bytes - writer_used_bytes(&recorder->file->writer);
}

static void write_waiting(struct recorder *recorder)
{
    owned_updates updates = merger_take(&recorder->waiting);
    if (appender_moment_bytes(&updates) > spare_bytes(recorder))
        recorder->file = compact(recorder->file, &updates, recorder->waiting_ns);
    else
        appender_write_all(recorder->file, &updates, recorder->waiting_ns);
    recorder->waiting_ns = 0;
    owned_updates_free(&updates);
}

static void write_moment(struct recorder *recorder, const owned_updates *updates, int64_t time_ns)
{
    if (!recorder->is_capped) {
        appender_write_all(recorder->file, updates, time_ns);
        return;
    }
    VEC_EACH (owned, updates)
        merger_add(&recorder->waiting, &(*owned)->update, MERGE_STATISTICS | MERGE_STACKS);
    recorder->waiting_ns = time_ns;
    /* While a reader keeps the write-ahead log from being emptied, moments merge in memory. */
    if (writer_flush_if_needed(&recorder->file->writer))
        write_waiting(recorder);
}

/* Compacts the file if that helps. Returns how many bytes the backfill may take. */
static int64_t make_space(struct recorder *recorder, const struct backfill *backfill)
{
    if (!recorder->is_capped)
        return INT64_MAX;
    /* A compaction gains little while most of the space that the last one freed is unused. */
    const int64_t freed_bytes =
        recorder->file->writer.table_bytes - recorder->file->writer.copy_bytes;
    if (spare_bytes(recorder) < MIN(backfill_bytes(backfill), freed_bytes * 3 / 4))
        recorder->file = compact(recorder->file, &(owned_updates){0}, 0);
    return spare_bytes(recorder);
}

static void write_backfill(struct recorder *recorder, struct backfill *backfill)
{
    struct merger by_process = {0};
    VEC_EACH (owned, &backfill->updates)
        merger_add(&by_process, &(*owned)->update, MERGE_SPANS | MERGE_STACKS);
    owned_updates_free(&backfill->updates);
    backfill->updates = merger_take(&by_process);
    if (!backfill_bytes(backfill) || !writer_flush_if_needed(&recorder->file->writer))
        return;
    const int64_t max_bytes = make_space(recorder, backfill);
    backfill_write(backfill, &recorder->file->encoder, max_bytes);
    writer_commit(&recorder->file->writer);
}

static void run_job(struct recorder *recorder, struct write_job job)
{
    if (job.kind == JOB_MOMENT)
        write_moment(recorder, &job.backfill.updates, job.backfill.time_ns);
    else if (job.kind == JOB_BACKFILL)
        write_backfill(recorder, &job.backfill);
    else if (job.kind == JOB_TRIGGER)
        appender_write_trigger(recorder->file, job.trigger_id, &job.trigger);
    else
        appender_write_problem(recorder->file, &job.problem);
    owned_updates_free(&job.backfill.updates);
    trigger_free(&job.trigger);
    free(job.problem.message);
    recorder->has_failed = recorder->file->writer.db.error != NULL;
}

static void *run_queue(void *context)
{
    for (struct recorder *const recorder = context;;) {
        pthread_mutex_lock(&recorder->lock);
        while (!recorder->jobs.count)
            pthread_cond_wait(&recorder->queue_changed, &recorder->lock);
        const struct write_job job = recorder->jobs.items[0];
        pthread_mutex_unlock(&recorder->lock);
        if (job.kind == JOB_STOP)
            return NULL;
        run_job(recorder, job);

        pthread_mutex_lock(&recorder->lock);
        vec_remove(&recorder->jobs, 0, 1);
        pthread_cond_signal(&recorder->queue_changed);
        pthread_mutex_unlock(&recorder->lock);
    }
}

static void submit(struct recorder *recorder, struct write_job job)
{
    if (!recorder->has_thread) {
        run_job(recorder, job);
        return;
    }
    pthread_mutex_lock(&recorder->lock);
    while (recorder->jobs.count >= MAX_JOBS)
        pthread_cond_wait(&recorder->queue_changed, &recorder->lock);
    vec_push(&recorder->jobs, job);
    pthread_cond_signal(&recorder->queue_changed);
    pthread_mutex_unlock(&recorder->lock);
}

/* If no thread can be created, the caller does the writing. Spans lost meanwhile are counted. */
void recorder_start_thread(struct recorder *recorder)
{
    recorder->has_thread = pthread_create(&recorder->thread, NULL, run_queue, recorder) == 0;
}

void recorder_put_moment(struct recorder *recorder, owned_updates updates, int64_t time_ns)
{
    submit(recorder, (struct write_job){JOB_MOMENT, .backfill = {updates, .time_ns = time_ns}});
}

void recorder_backfill(struct recorder *recorder, struct backfill backfill)
{
    submit(recorder, (struct write_job){JOB_BACKFILL, .backfill = backfill});
}

void recorder_put_trigger(struct recorder *recorder, int64_t id, const struct trigger *trigger)
{
    submit(recorder,
           (struct write_job){JOB_TRIGGER, .trigger_id = id, .trigger = trigger_copy(trigger)});
}

void recorder_copy_triggers(struct recorder *recorder, const trigger_list *triggers,
                            int64_t from_ns, int64_t to_ns)
{
    VEC_EACH (trigger, triggers)
        if (trigger->last_ns >= from_ns && trigger->time_ns <= to_ns &&
            writer_flush_if_needed(&recorder->file->writer))
            recorder_put_trigger(recorder, trigger - triggers->items + 1, trigger);
}

static void on_update(void *context, const struct update *update)
{
    struct recorder *const recorder = context;
    if (!recorder->is_capped && !recorder->has_thread) {
        appender_write_update(recorder->file, update);
        return;
    }
    merger_add(&recorder->statistics, update, MERGE_STATISTICS | MERGE_STACKS);
    if (update_has_timeline(update))
        merger_add(&recorder->spans, update, MERGE_SPANS);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct recorder *const recorder = context;
    recorder_put_moment(recorder, merger_take(&recorder->statistics), time_ns);
    recorder_backfill(recorder,
                      (struct backfill){merger_take(&recorder->spans), .time_ns = time_ns});
}

static void on_problem(void *recorder, const struct problem *problem)
{
    submit(recorder, (struct write_job){JOB_PROBLEM, .problem = {problem->kind, problem->count,
                                                                 xstrcopy(problem->message)}});
}

struct sink recorder_sink(struct recorder *recorder)
{
    return (struct sink){on_update, on_moment, recorder, .problem = on_problem};
}

void recorder_set_cap(struct recorder *recorder, int64_t max_bytes)
{
    recorder->is_capped = true;
    writer_set_cap(&recorder->file->writer, max_bytes);
}

void recorder_set_baseline(struct recorder *recorder)
{
    appender_set_baseline(recorder->file);
}

void recorder_publish(struct recorder *recorder)
{
    writer_publish(&recorder->file->writer);
}

bool recorder_holds_paths(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    /* A queue that is always full would never release its paths, so wait for it to drain. */
    if (recorder->jobs.count >= MAX_JOBS)
        while (recorder->jobs.count)
            pthread_cond_wait(&recorder->queue_changed, &recorder->lock);
    const bool holds_paths = recorder->jobs.count || recorder->waiting_ns;
    pthread_mutex_unlock(&recorder->lock);
    return holds_paths;
}

bool recorder_has_failed(const struct recorder *recorder)
{
    return recorder->has_thread ? recorder->has_failed : recorder->file->writer.db.error != NULL;
}

struct recorder *recorder_prepare(const char *path, bool replace, char **error)
{
    struct recorder *const recorder = xzalloc(1, sizeof *recorder);
    *recorder = (struct recorder){.file = appender_create(writer_open(path, replace)),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .queue_changed = PTHREAD_COND_INITIALIZER};
    if (!(*error = xstrcopy(recorder->file->writer.db.error)))
        return recorder;
    recorder_discard(recorder);
    return NULL;
}

char *recorder_close(struct recorder *recorder)
{
    if (recorder->has_thread) {
        submit(recorder, (struct write_job){.kind = JOB_STOP});
        pthread_join(recorder->thread, NULL);
    }
    if (recorder->waiting_ns)
        write_waiting(recorder);
    char *const error = appender_close(recorder->file);
    merger_free(&recorder->statistics);
    merger_free(&recorder->spans);
    merger_free(&recorder->waiting);
    vec_free(&recorder->jobs);
    free(recorder);
    return error;
}

void recorder_discard(struct recorder *recorder)
{
    database_fail(&recorder->file->writer.db, xstrcopy("discarded"));
    free(recorder_close(recorder));
}
