#include "store/cap/compact.h"

#include "store/cap/downsample.h"
#include "store/detail.h"

enum {
    /* Rather than keep fewer moments than this, detail is thinned harshly. */
    MIN_MOMENTS = 16,
    /* The first moment, the baseline and the last. */
    FIXED_MOMENTS = 3,
    /* The names of one class may take such a part of the copy. */
    CLASS_PARTS = 10,
    CLASS_PARTS_WHEN_HARSH = 40,
    MIN_CLASS_BYTES = 500,
    SPAN_MARGIN_BYTES = 2 * PAGE_BYTES,
};

struct compaction {
    struct appender *full;
    struct catalog catalog;
    struct recording recording; /* reads the full file */
    owned_updates *last_updates;
    int64_t last_ns; /* their moment, which is not in the file; or zero */
    struct survey survey;
    struct overview overview; /* has the triggers */
    int64_t room_bytes;

    /* The outcome of the last attempt. */
    size_t fitting_moments;
    int64_t largest_moment_bytes;
};

/* The survey tells paths apart by their addresses, so all must be of one catalog. */
static void adopt_paths(struct catalog *catalog, struct update *update)
{
    VEC_EACH (change, &update->changes)
        change->path = catalog_adopt(catalog, change->path);
    VEC_EACH (task, &update->snapshot.open)
        task->path = catalog_adopt(catalog, task->path);
    VEC_EACH (facet, &update->snapshot.open_facets)
        facet->path = catalog_adopt(catalog, facet->path);
    VEC_EACH (slow, &update->slow)
        slow->path = catalog_adopt(catalog, slow->path);
}

/* Gives the sink every moment. It stops early if `writer` is not null, and has failed. */
static void replay(struct compaction *compaction, struct sink sink, const struct writer *writer)
{
    struct recording *const recording = &compaction->recording;
    recording_rewind(recording, 0, 0);
    VEC_EACH (moment, &recording->moments) {
        if (writer && writer->problem)
            return;
        recording_read_moment(recording, moment->time_ns, &sink);
        sink.moment(sink.context, moment->time_ns);
    }
    writer_fail(&compaction->full->writer, xstrcopy(recording->input.problem));
    VEC_EACH (problem, &compaction->full->problems)
        sink_tell_problem(&sink, problem);
    VEC_EACH (owned, compaction->last_updates)
        sink.update(sink.context, &(*owned)->update);
    if (compaction->last_ns)
        sink.moment(sink.context, compaction->last_ns);
}

/* They keep their ids, since the flight recorder may yet replace one. */
static void copy_triggers(struct input *input, struct writer *writer)
{
    input_select(input, TABLE_TRIGGER, INT64_MIN, INT64_MAX);
    for (union trigger_row row; input_next(input, TABLE_TRIGGER, row.all);)
        writer_add_to(writer, TABLE_TRIGGER, 0, input_id(input, TABLE_TRIGGER), row.all);
}

static void take_spans(void *merger, const struct update *update)
{
    if (update->spans.count)
        merger_add(merger, update, MERGE_SPANS);
}

/* Puts back as many spans as fit in so many bytes. */
static void copy_spans(struct compaction *compaction, struct appender *copy, const bool *is_kept,
                       int64_t total_bytes)
{
    struct recording *const recording = &compaction->recording;
    int64_t *const shares =
        survey_share_span_bytes(&compaction->survey, &compaction->overview.triggers, total_bytes);
    struct merger merger = {0};
    int64_t most_bytes = 0;
    recording_rewind(recording, 0, 0);
    for (size_t i = 0; i < recording->moments.count; i++) {
        const int64_t time_ns = recording->moments.items[i].time_ns;
        if (shares[i])
            recording_read_moment(recording, time_ns,
                                  &(struct sink){take_spans, .context = &merger});
        else
            recording_skip_moment(recording);
        most_bytes += shares[i];
        if (!most_bytes || (!is_kept[i] && i + 1 < recording->moments.count))
            continue;
        struct detail detail = {merger_take(&merger), .time_ns = time_ns};
        detail_write(&detail, &copy->encoder, most_bytes);
        owned_updates_free(&detail.updates);
        most_bytes = 0;
    }
    free(shares);
}

/* Returns null if that does not fit, or on any other failure, which stops the full file's writer.
 */
static struct appender *try_copy(struct compaction *compaction, struct resolution resolution)
{
    struct writer *const full = &compaction->full->writer;
    struct appender *const copy = appender_create(writer_open_copy(full, compaction->room_bytes));
    struct writer *const writer = &copy->writer;

    /* Spans go before moments merge, but once they do, a third is still lent to spans. */
    const bool is_coarsest = resolution.moment_count == 0;
    const int64_t free_bytes = compaction->room_bytes - writer_used_bytes(writer);
    const int64_t lent_bytes = MIN(compaction->survey.span_bytes, free_bytes / 3);
    writer_limit(writer, compaction->room_bytes - (is_coarsest ? 0 : lent_bytes));
    copy_triggers(&compaction->recording.input, writer);

    struct downsampler downsampler = {resolution,
                                      &compaction->survey,
                                      &compaction->overview.triggers,
                                      compaction->recording.baseline_ns,
                                      &compaction->catalog,
                                      .output = copy};
    downsampler_open(&downsampler);
    /* The coarsest goes on to the end, to learn how much room it would need. */
    replay(compaction, downsampler_sink(&downsampler), is_coarsest ? NULL : writer);
    compaction->fitting_moments = downsampler.written_count;
    compaction->largest_moment_bytes = downsampler.largest_moment_bytes;

    writer_limit(writer, compaction->room_bytes);
    /* Sizes of spans are estimates. If they proved too low before, half is now left free. */
    const int64_t spare_bytes = compaction->room_bytes - writer_used_bytes(writer);
    if (!writer->problem && !is_coarsest)
        copy_spans(compaction, copy, downsampler.is_kept,
                   (spare_bytes - SPAN_MARGIN_BYTES) / (resolution.is_harsh ? 2 : 1));
    downsampler_close(&downsampler);

    if (!writer->is_full)
        writer_fail(full, xstrcopy(writer->problem));
    if (!writer->problem && !full->problem)
        return copy;
    writer_discard(writer);
    appender_free(copy);
    return NULL;
}

/* Tries ever fewer moments, going by how many fitted the last time, but no fewer than the least. */
static struct appender *try_copies(struct compaction *compaction, int64_t class_bytes,
                                   bool is_harsh, size_t least_moments)
{
    size_t count = compaction->survey.moments.count;
    struct appender *copy = NULL;
    do {
        copy = try_copy(compaction, (struct resolution){count, class_bytes, is_harsh});
        count = MIN(compaction->fitting_moments, count) * 7 / 8;
    } while (!copy && count >= least_moments && !compaction->full->writer.problem);
    return copy;
}

static struct appender *make_copy(struct compaction *compaction)
{
    struct writer *const full = &compaction->full->writer;
    const int64_t room_bytes = compaction->room_bytes;
    struct appender *copy = NULL;
    if (writer_used_bytes(full) - compaction->survey.span_bytes < room_bytes)
        copy = try_copies(compaction, INT64_MAX, false, SIZE_MAX);
    if (!copy && !full->problem)
        copy = try_copies(compaction, room_bytes / CLASS_PARTS, false, MIN_MOMENTS);
    if (!copy && !full->problem)
        copy = try_copies(compaction, room_bytes / CLASS_PARTS_WHEN_HARSH, true, FIXED_MOMENTS);
    if (!copy && !full->problem)
        copy = try_copy(compaction, (struct resolution){0, MIN_CLASS_BYTES, true});
    /* However long the run, the coarsest copy has only the fixed moments. */
    if (!copy)
        writer_fail_for_cap(full, FIXED_MOMENTS * compaction->largest_moment_bytes);
    return copy;
}

struct appender *compact(struct appender *full, owned_updates *updates, int64_t time_ns)
{
    if (full->writer.problem)
        return full;
    struct compaction compaction = {full, .last_updates = updates, .last_ns = time_ns,
                                    .room_bytes = writer_room_for_copy(&full->writer)};
    recording_open_own(&compaction.recording, &compaction.catalog, full->writer.db);
    outline_read_triggers(&compaction.recording, &compaction.overview);
    writer_fail(&full->writer, xstrcopy(compaction.recording.input.problem));
    VEC_EACH (owned, updates)
        adopt_paths(&compaction.catalog, &(*owned)->update);
    replay(&compaction, survey_sink(&compaction.survey), &full->writer);
    survey_rank_names(&compaction.survey);

    const bool can_copy = !full->writer.problem && compaction.survey.moments.count;
    struct appender *const copy = can_copy ? make_copy(&compaction) : NULL;
    recording_close(&compaction.recording);
    survey_free(&compaction.survey);
    overview_free(&compaction.overview);
    catalog_free(&compaction.catalog);
    if (!copy)
        return full;

    const bool is_replaced = writer_replace(&full->writer, &copy->writer);
    struct appender *const unused = is_replaced ? full : copy;
    writer_discard(&unused->writer);
    appender_free(unused);
    return is_replaced ? copy : full;
}
