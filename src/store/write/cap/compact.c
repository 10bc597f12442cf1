#include "store/write/cap/compact.h"

#include "store/read/recording.h"
#include "store/write/backfill.h"
#include "store/write/cap/downsample.h"

enum {
    /* Downsample aggressively rather than keep fewer moments than this. */
    MIN_MOMENTS = 16,
    /* These always stay: the first moment, the last, and the one that reports count from. */
    FIXED_MOMENTS = 3,
    /* Each category of names (see survey.h) may take the copy's size divided by one of these. */
    CATEGORY_DIVISOR = 10,
    AGGRESSIVE_CATEGORY_DIVISOR = 40,
    MIN_CATEGORY_BYTES = 500,
    SPAN_MARGIN_BYTES = 2 * PAGE_BYTES,
};

struct compaction {
    struct appender *full; /* writes the file that has reached its cap */
    struct catalog catalog;
    struct recording recording; /* reads the full file */
    owned_updates *last_updates;
    int64_t last_ns; /* the moment of `last_updates`; or zero */
    struct survey survey;
    int64_t copy_bytes; /* the maximum size of the copy */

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

/* Gives the sink the file, and then `last_updates`. Stops early if a non-null `writer` fails. */
static void replay(struct compaction *compaction, struct sink sink, const struct db_writer *writer)
{
    struct recording *const recording = &compaction->recording;
    recording_rewind(recording, 0, 0);
    VEC_EACH (moment, &recording->moments) {
        if (writer && writer->db.error)
            return;
        recording_read_moment(recording, moment->time_ns, &sink);
        sink.moment(sink.context, moment->time_ns);
    }
    VEC_EACH (problem, &compaction->full->problems)
        sink_tell_problem(&sink, problem);
    VEC_EACH (owned, compaction->last_updates)
        sink.update(sink.context, &(*owned)->update);
    if (compaction->last_ns)
        sink.moment(sink.context, compaction->last_ns);
}

/* Triggers keep their ids, since the flight recorder may still update them. */
static void copy_triggers(struct database *input, struct db_writer *writer)
{
    INPUT_EACH (union trigger_row, row, input, TABLE_TRIGGER, INT64_MIN, INT64_MAX)
        writer_add_to(writer, TABLE_TRIGGER, 0, input_id(input, TABLE_TRIGGER), row.all);
}

static void take_spans(void *merger, const struct update *update)
{
    if (merger && update_has_timeline(update))
        merger_add(merger, update, MERGE_SPANS);
}

/* Backfills the copy with as many spans as fit in `total_bytes`. */
static void copy_spans(struct compaction *compaction, struct appender *copy,
                       const bool *is_written_moment, int64_t total_bytes)
{
    struct recording *const recording = &compaction->recording;
    survey_set_span_budgets(&compaction->survey, &compaction->recording.triggers, total_bytes);
    struct merger merger = {0};
    int64_t max_bytes = 0;
    recording_rewind(recording, 0, 0);
    for (size_t i = 0; i < recording->moments.count; i++) {
        const int64_t time_ns = recording->moments.items[i].time_ns;
        const int64_t budget = compaction->survey.moments.items[i].span_budget;
        recording->spans_from_ns = budget ? 0 : INT64_MAX;
        recording_read_moment(recording, time_ns,
                              &(struct sink){take_spans, .context = budget ? &merger : NULL});
        max_bytes += budget;
        if (!max_bytes || (!is_written_moment[i] && i + 1 < recording->moments.count))
            continue;
        struct backfill backfill = {merger_take(&merger), .time_ns = time_ns};
        backfill_write(&backfill, &copy->encoder, max_bytes);
        owned_updates_free(&backfill.updates);
        max_bytes = 0;
    }
}

/* Returns null if the copy does not fit. Any other failure also stops the full file's writer. */
static struct appender *try_copy(struct compaction *compaction, struct resolution resolution)
{
    struct db_writer *const full = &compaction->full->writer;
    struct appender *const copy = appender_create(writer_open_copy(full, compaction->copy_bytes));
    struct db_writer *const writer = &copy->writer;

    /* Spans are dropped before moments are merged, but up to a third is still reserved for them. */
    const bool is_coarsest = resolution.moment_count == 0;
    const int64_t free_bytes = compaction->copy_bytes - writer_used_bytes(writer);
    const int64_t span_bytes = MIN(compaction->survey.span_bytes, free_bytes / 3);
    writer_limit_size(writer, compaction->copy_bytes - (is_coarsest ? 0 : span_bytes));
    copy_triggers(&full->db, writer);

    struct downsampler downsampler = {resolution,
                                      &compaction->survey,
                                      &compaction->recording.triggers,
                                      compaction->recording.baseline_ns,
                                      &compaction->catalog,
                                      .output = copy};
    downsampler_open(&downsampler);
    /* The coarsest copy goes on after it overflows, to measure how large a cap it would need. */
    replay(compaction, downsampler_sink(&downsampler), is_coarsest ? NULL : writer);
    compaction->fitting_moments = downsampler.written_count;
    compaction->largest_moment_bytes = downsampler.largest_moment_bytes;

    writer_limit_size(writer, compaction->copy_bytes);
    /* Span sizes are only estimates, so after failed tries, use only half of the spare bytes. */
    const int64_t spare_bytes = compaction->copy_bytes - writer_used_bytes(writer);
    if (!writer->db.error && !is_coarsest)
        copy_spans(compaction, copy, downsampler.is_written_moment,
                   (spare_bytes - SPAN_MARGIN_BYTES) / (resolution.is_aggressive ? 2 : 1));
    downsampler_close(&downsampler);

    if (!writer->db.is_full)
        database_fail(&full->db, xstrcopy(writer->db.error));
    if (!writer->db.error && !full->db.error)
        return copy;
    appender_discard(copy);
    return NULL;
}

/*
 * Tries copies with ever fewer moments, down to `min_moments`. Each attempt has slightly fewer
 * moments than fitted in the previous one.
 */
static struct appender *try_copies(struct compaction *compaction, int64_t category_bytes,
                                   bool is_aggressive, size_t min_moments)
{
    size_t count = compaction->survey.moments.count;
    struct appender *copy = NULL;
    do {
        copy = try_copy(compaction, (struct resolution){count, category_bytes, is_aggressive});
        count = MIN(compaction->fitting_moments, count) * 7 / 8;
    } while (!copy && count >= min_moments && !compaction->full->writer.db.error);
    return copy;
}

static struct appender *make_copy(struct compaction *compaction)
{
    struct db_writer *const full = &compaction->full->writer;
    const int64_t copy_bytes = compaction->copy_bytes;
    struct appender *copy = NULL;
    if (writer_used_bytes(full) - compaction->survey.span_bytes < copy_bytes)
        copy = try_copies(compaction, INT64_MAX, false, SIZE_MAX);
    if (!copy && !full->db.error)
        copy = try_copies(compaction, copy_bytes / CATEGORY_DIVISOR, false, MIN_MOMENTS);
    if (!copy && !full->db.error)
        copy =
            try_copies(compaction, copy_bytes / AGGRESSIVE_CATEGORY_DIVISOR, true, FIXED_MOMENTS);
    if (!copy && !full->db.error)
        copy = try_copy(compaction, (struct resolution){0, MIN_CATEGORY_BYTES, true});
    /* However long the run, the coarsest copy has only the fixed moments. */
    if (!copy)
        writer_fail_for_cap(full, FIXED_MOMENTS * compaction->largest_moment_bytes);
    return copy;
}

struct appender *compact(struct appender *full, owned_updates *updates, int64_t time_ns)
{
    if (full->writer.db.error)
        return full;
    struct compaction compaction = {full, .last_updates = updates, .last_ns = time_ns,
                                    .copy_bytes = writer_max_copy_bytes(&full->writer)};
    recording_open(&compaction.recording, &compaction.catalog, full->writer.file.path,
                   &full->writer.db);
    VEC_EACH (owned, updates)
        adopt_paths(&compaction.catalog, &(*owned)->update);
    replay(&compaction, survey_sink(&compaction.survey), &full->writer);
    survey_rank_names(&compaction.survey);

    const bool can_copy = !full->writer.db.error && compaction.survey.moments.count;
    struct appender *const copy = can_copy ? make_copy(&compaction) : NULL;
    recording_close(&compaction.recording);
    survey_free(&compaction.survey);
    catalog_free(&compaction.catalog);
    if (!copy)
        return full;

    const bool is_replaced = writer_replace(&full->writer, &copy->writer);
    appender_discard(is_replaced ? full : copy);
    return is_replaced ? copy : full;
}
