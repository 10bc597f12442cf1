#include "store/outline.h"

#include "store/changes.h"
#include "util/text.h"

struct named {
    const struct path *path; /* any that has the name */
    struct latency latency;
};

/* A change has the maximum of a whole life, which may well have been earlier. */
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

static void add_change(struct outline *outline, const struct update *update,
                       const struct change *change)
{
    if (path_is_facet(change->path) || path_kind(change->path)->is_instant ||
        change->path->repeats_name)
        return;
    struct named *const named = MAP_GET(struct named, &outline->by_name, change->path->flat);
    struct latency *const latency = &named->latency;
    const uint64_t max_ns = slowest_ns(update, change);
    named->path = change->path;
    latency->count = amount_add(latency->count, change->totals.count);
    latency->sum_ns = amount_add(latency->sum_ns, change->totals.sum_ns);
    latency->max_ns = MAX(latency->max_ns, max_ns);
}

void outline_add(struct outline *outline, const struct update *update)
{
    VEC_EACH (change, &update->changes)
        add_change(outline, update, change);
}

static int busiest_first(const void *a, const void *b)
{
    return COMPARE(((const struct named *)b)->latency.sum_ns,
                   ((const struct named *)a)->latency.sum_ns);
}

void outline_write(struct outline *outline, struct encoder *encoder)
{
    VEC(struct named) all = {0};
    uint64_t max_ns = 0;
    MAP_EACH (const struct named, named, &outline->by_name) {
        if (named->latency.count) {
            vec_push(&all, *named);
            max_ns = MAX(max_ns, named->latency.max_ns);
        }
    }
    vec_sort(&all, busiest_first);

    int64_t seq = 0;
    bool has_slowest = false;
    VEC_EACH (named, &all) {
        const struct latency *const latency = &named->latency;
        if (seq >= OVERVIEW_MAX_SERIES && (has_slowest || latency->max_ns < max_ns))
            continue;
        has_slowest |= latency->max_ns == max_ns;
        const union latency_row row = {.path = encoder_path_id(encoder, named->path),
                                       .count = value_amount(latency->count),
                                       .sum_ns = value_amount(latency->sum_ns),
                                       .max_ns = value_amount(latency->max_ns)};
        writer_add_to(encoder->writer, TABLE_LATENCY, writer_next_moment(encoder->writer), seq++,
                      row.all);
    }
    vec_free(&all);
    map_free(&outline->by_name);
}

void outline_write_trigger(struct writer *writer, int64_t id, const struct trigger *trigger)
{
    const union trigger_row row = {.time_ns = value_integer(trigger->time_ns),
                                   .last_ns = value_integer(trigger->last_ns),
                                   .count = value_amount(trigger->count),
                                   .condition = value_text(trigger->condition),
                                   .pid = value_integer(trigger->pid),
                                   .task = value_if(trigger->task[0], value_text(trigger->task)),
                                   .duration_ns = value_nonzero((int64_t)trigger->duration_ns),
                                   .message = value_text(trigger->message)};
    WRITER_DO(writer, "DELETE FROM trigger WHERE id = ?1", id);
    writer_add_to(writer, TABLE_TRIGGER, 0, id, row.all);
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct trigger *)a)->time_ns, ((const struct trigger *)b)->time_ns);
}

void outline_read_triggers(struct recording *recording, struct overview *overview)
{
    struct input *const input = &recording->input;
    input_begin(input);
    input_select(input, TABLE_TRIGGER, INT64_MIN, INT64_MAX);
    for (union trigger_row row; input_next(input, TABLE_TRIGGER, row.all);) {
        const int64_t time_ns = value_to_time(row.time_ns);
        vec_push(&overview->triggers,
                 (struct trigger){
                     time_ns, value_clamped(row.last_ns, time_ns, TIME_MAX),
                     value_to_amount(row.count), text_repair(value_string(row.condition), SIZE_MAX),
                     value_to_pid(row.pid), text_repair(value_string(row.task), SIZE_MAX),
                     value_to_amount(row.duration_ns),
                     text_repair(value_string(row.message), SIZE_MAX)});
    }
    input_end(input);
    vec_sort(&overview->triggers, by_time);
}

static void read_stored(struct recording *recording, int64_t moment, struct latency latency,
                        struct overview *overview)
{
    input_select(&recording->input, TABLE_LATENCY, moment, moment);
    for (union latency_row row; input_next(&recording->input, TABLE_LATENCY, row.all);) {
        const struct path *const path = references_path(&recording->references, row.path, false);
        latency.count = value_to_amount(row.count);
        latency.sum_ns = value_to_amount(row.sum_ns);
        latency.max_ns = value_to_amount(row.max_ns);
        if (path)
            overview_add(overview, path->flat, latency);
    }
}

/* Format 1 has no table of latency, so its changes are read. Returns the next moment's sample. */
static int64_t read_changes(struct recording *recording, int64_t moment, int64_t sample,
                            struct latency latency, struct overview *overview)
{
    struct input *const input = &recording->input;
    struct outline outline = {0};
    struct update update = {0};
    input_select(input, TABLE_SAMPLE, sample, INT64_MAX - 1);
    for (union sample_row row;
         input_next(input, TABLE_SAMPLE, row.all) && value_id(row.moment) <= moment;
         update_clear(&update)) {
        sample = MIN(input_id(input, TABLE_SAMPLE), INT64_MAX - 1);
        decoder_read_changes(&recording->references, sample++, &update);
        if (!input->problem && overview)
            outline_add(&outline, &update);
    }
    MAP_EACH (struct named, named, &outline.by_name) {
        named->latency.from_ns = latency.from_ns;
        named->latency.till_ns = latency.till_ns;
        if (named->latency.count && overview)
            overview_add(overview, named->path->flat, named->latency);
    }
    map_free(&outline.by_name);
    update_free(&update);
    return sample;
}

void outline_read_latency(struct recording *recording, struct overview *overview)
{
    int64_t sample = 0;
    input_begin(&recording->input);
    references_load_new_paths(&recording->references);
    VEC_EACH (moment, &recording->moments) {
        /* The first moment has all that came before the run, which is no part of its picture. */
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
