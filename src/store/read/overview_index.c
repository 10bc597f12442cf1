#include "store/read/overview_index.h"

#include "util/text.h"

/* A change's max_ns covers the process's whole life, so the histogram gives this moment's. */
static uint64_t slowest_ns(const struct update *update, const struct change *change)
{
    struct stats stats = change_stats(update, change);
    if (!stats.histogram.count || stats.totals.count == 1)
        return stats.totals.count ? stats_mean_ns(&stats) : 0;
    const uint64_t top_ns = bucket_ns(vec_last(&stats.histogram));
    return stats.max_ns && (double)stats.max_ns < (double)top_ns * (1 + PERCENTILE_ERROR)
               ? stats.max_ns
               : top_ns;
}

void task_latencies_add(struct map *latencies, const struct update *update)
{
    VEC_EACH (change, &update->changes) {
        const struct path *const path = change->path;
        if (path_is_facet(path) || path_kind(path)->is_instant || path->repeats_name)
            continue;
        struct task_latency *const task = MAP_GET(struct task_latency, latencies, path->flat);
        const uint64_t max_ns = slowest_ns(update, change);
        task->path = path;
        task->latency.count = amount_add(task->latency.count, change->totals.count);
        task->latency.sum_ns = amount_add(task->latency.sum_ns, change->totals.sum_ns);
        task->latency.max_ns = MAX(task->latency.max_ns, max_ns);
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct trigger *)a)->time_ns, ((const struct trigger *)b)->time_ns);
}

void overview_read_triggers(struct recording *recording, struct overview *overview)
{
    struct db_input *const input = &recording->input;
    input_begin(input);
    INPUT_EACH (union trigger_row, row, input, TABLE_TRIGGER, INT64_MIN, INT64_MAX) {
        const int64_t time_ns = sql_to_time(row.time_ns);
        vec_push(&overview->triggers,
                 (struct trigger){
                     time_ns, sql_clamp(row.last_ns, time_ns, TIME_MAX), sql_to_amount(row.count),
                     text_repair(sql_to_text(row.condition), SIZE_MAX), sql_to_pid(row.pid),
                     text_repair(sql_to_text(row.task), SIZE_MAX), sql_to_amount(row.duration_ns),
                     text_repair(sql_to_text(row.message), SIZE_MAX)});
    }
    input_end(input);
    vec_sort(&overview->triggers, by_time);
}

static void read_stored(struct recording *recording, int64_t moment, struct latency latency,
                        struct overview *overview)
{
    INPUT_EACH (union latency_row, row, &recording->input, TABLE_LATENCY, moment, moment) {
        const struct path *const path = references_path(&recording->references, row.path, false);
        latency.count = sql_to_amount(row.count);
        latency.sum_ns = sql_to_amount(row.sum_ns);
        latency.max_ns = sql_to_amount(row.max_ns);
        if (path)
            overview_add(overview, path->flat, latency);
    }
}

/*
 * Format 1 has no table `latency`, so the moment's changes are summed. They start at `sample`, and
 * the next moment's first sample is returned. A null `overview` only skips the moment.
 */
static int64_t read_changes(struct recording *recording, int64_t moment, int64_t sample,
                            struct latency latency, struct overview *overview)
{
    struct db_input *const input = &recording->input;
    struct map latencies = {0};
    struct update update = {0};
    input_select(input, TABLE_SAMPLE, sample, INT64_MAX - 1);
    for (union sample_row row;
         input_next(input, TABLE_SAMPLE, row.all) && sql_to_integer(row.moment) <= moment;
         update_clear(&update)) {
        sample = MIN(input_id(input, TABLE_SAMPLE), INT64_MAX - 1);
        decoder_read_changes(&recording->references, sample++, &update);
        if (!input->error && overview)
            task_latencies_add(&latencies, &update);
    }
    MAP_EACH (struct task_latency, task, &latencies) {
        task->latency.from_ns = latency.from_ns;
        task->latency.till_ns = latency.till_ns;
        if (task->latency.count)
            overview_add(overview, task->path->flat, task->latency);
    }
    map_free(&latencies);
    update_free(&update);
    return sample;
}

void overview_read_latency(struct recording *recording, struct overview *overview)
{
    int64_t sample = 0;
    input_begin(&recording->input);
    references_load_new_paths(&recording->references);
    VEC_EACH (moment, &recording->moments) {
        /* The first moment holds everything from before the recording, so it is left out. */
        const bool is_first = moment == recording->moments.items;
        const bool counts = !is_first || recording->moments.count == 1;
        const struct latency times = {.from_ns = moment[is_first ? 0 : -1].time_ns,
                                      .till_ns = moment->time_ns};
        if (recording->input.version == 1)
            sample = read_changes(recording, moment->id, sample, times, counts ? overview : NULL);
        else if (counts)
            read_stored(recording, moment->id, times, overview);
    }
    input_end(&recording->input);
}
