#include "store/read/overview_index.h"

/* Estimates this moment's longest instance from the histogram, since max_ns is for all time. */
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

static void add_latency(struct map *latencies, const struct path *path, struct latency more)
{
    struct task_latency *const task = MAP_GET(struct task_latency, latencies, path->flat);
    task->path = path;
    task->latency.count = amount_add(task->latency.count, more.count);
    task->latency.sum_ns = amount_add(task->latency.sum_ns, more.sum_ns);
    task->latency.max_ns = MAX(task->latency.max_ns, more.max_ns);
}

void task_latencies_add(void *latencies, const struct update *update)
{
    VEC_EACH (change, &update->changes) {
        const struct path *const path = change->path;
        if (!path_is_facet(path) && !path_kind(path)->is_instant && !path->repeats_name)
            add_latency(latencies, path,
                        (struct latency){change->totals.count, change->totals.sum_ns,
                                         .max_ns = slowest_ns(update, change)});
    }
}

static void read_stored(struct recording *recording, int64_t moment, struct map *latencies)
{
    INPUT_EACH (union latency_row, row, recording->input, TABLE_LATENCY, moment, moment) {
        const struct path *const path = decoder_path(&recording->decoder, row.path, false);
        if (path)
            add_latency(latencies, path,
                        (struct latency){sql_to_amount(row.count), sql_to_amount(row.sum_ns),
                                         .max_ns = sql_to_amount(row.max_ns)});
    }
}

void overview_read_latency(struct recording *recording, struct overview *overview)
{
    /* Format 1 has no such table, so it is played, by a second reader that leaves out the spans. */
    struct recording format_1 = {0};
    if (recording->input->version == 1) {
        recording_open(&format_1, recording->decoder.catalog, recording->path, recording->input);
        format_1.spans_from_ns = INT64_MAX;
    }
    input_begin(recording->input);
    decoder_load_new_paths(&recording->decoder);
    VEC_EACH (moment, &recording->moments) {
        struct map latencies = {0};
        if (format_1.next_moment < format_1.moments.count)
            recording_read_moment(&format_1, moment->time_ns,
                                  &(struct sink){task_latencies_add, .context = &latencies});
        else
            read_stored(recording, moment->id, &latencies);
        /* The first moment holds everything from before the recording, so it is left out. */
        const bool is_first = moment == recording->moments.items;
        MAP_EACH (struct task_latency, task, &latencies) {
            task->latency.from_ns = moment[is_first ? 0 : -1].time_ns;
            task->latency.till_ns = moment->time_ns;
            if (task->latency.count && (!is_first || recording->moments.count == 1))
                overview_add(overview, task->path->flat, task->latency);
        }
        map_free(&latencies);
    }
    input_end(recording->input);
    recording_close(&format_1);
}
