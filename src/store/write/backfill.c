#include "store/write/backfill.h"

enum { SPAN_BYTES = 30, ID_BYTES = 10, RUN_BYTES = 40, STACK_BYTES = 120, TIMED_SAMPLE_BYTES = 40 };

static int64_t span_bytes(const struct span *span)
{
    return SPAN_BYTES + (span->id || span->parent_id ? ID_BYTES : 0) +
           (span->metadata ? (int64_t)strlen(metadata_text(span->metadata)) * 9 / 8 : 0);
}

int64_t span_batch_bytes(const struct update *update, const struct span_batch *batch)
{
    int64_t size = batch->span_count ? RUN_BYTES : 0;
    for (size_t i = 0; i < batch->span_count; i++)
        size += span_bytes(&update->spans.items[batch->first_span + i]);
    return size;
}

int64_t timed_sample_bytes(const struct update *update)
{
    return (int64_t)update->samples.count * TIMED_SAMPLE_BYTES;
}

/* Adds the bytes of the spans to `by_tier`, and returns the bytes of the stacks. */
static int64_t estimate_bytes(const struct backfill *backfill, int64_t by_tier[TIERS])
{
    int64_t stack_bytes = 0;
    VEC_EACH (owned, &backfill->updates) {
        const struct update *const update = &(*owned)->update;
        stack_bytes += (int64_t)update->changes.count * STACK_BYTES;
        VEC_EACH (batch, &update->batches)
            by_tier[batch->tier] += span_batch_bytes(update, batch);
    }
    return stack_bytes;
}

int64_t backfill_bytes(const struct backfill *backfill)
{
    int64_t by_tier[TIERS] = {0};
    int64_t size = estimate_bytes(backfill, by_tier);
    for (int tier = 0; tier < TIERS; tier++)
        size += by_tier[tier];
    VEC_EACH (owned, &backfill->updates)
        size += timed_sample_bytes(&(*owned)->update);
    return size;
}

/* A gap: a row of `run` (the table of span batches) that counts the missing spans of a tier. */
struct gap_run {
    int64_t thread, tier, seq, count;
};

struct backfill_writer {
    const struct backfill *backfill;
    struct encoder *encoder;
    int64_t budget[TIERS]; /* the bytes that each tier may still take */
    int64_t sample_budget; /* the same for timed samples */
    struct span_cursor cursor;
};

/* Returns by how many spans a batch shrinks its gap. Gaps do not count the spans of facets. */
static int64_t covered_span_count(const struct update *update, const struct span_batch *batch)
{
    int64_t count = (int64_t)batch->lost.count;
    for (size_t i = 0; i < batch->span_count; i++)
        count += !path_is_facet(update->spans.items[batch->first_span + i].path);
    return count;
}

static void add_run(struct backfill_writer *state, const struct update *update, struct gap_run *gap,
                    const struct span_batch *part)
{
    gap->count -= covered_span_count(update, part);
    DATABASE_RUN(&state->encoder->writer->db,
                 gap->count > 0 ? "UPDATE run SET lost_count = ?3 WHERE sample = ?1 AND seq = ?2"
                                : "DELETE FROM run WHERE sample = ?1 AND seq = ?2",
                 state->cursor.sample, gap->seq, gap->count);
    encoder_write_run(state->encoder, &state->cursor, update, part);
}

/* Writes the batch as runs that each fit in one commit. Returns false if writing must stop. */
static bool add_batch(struct backfill_writer *state, const struct update *update,
                      struct gap_run *gap, const struct span_batch *batch)
{
    struct db_writer *const writer = state->encoder->writer;
    const size_t end = batch->first_span + batch->span_count;
    if (batch->lost.count)
        add_run(state, update, gap,
                &(struct span_batch){batch->thread, batch->tier, .lost = batch->lost});

    for (size_t next = batch->first_span; next < end;) {
        struct span_batch part = {batch->thread, batch->tier, .first_span = next};
        int64_t *const budget = &state->budget[batch->tier];
        const int64_t max_bytes = MIN(writer->commit_bytes / 2, *budget);
        if (max_bytes < span_bytes(&update->spans.items[next]))
            return true;
        int64_t size = 0;
        for (; next < end && size < max_bytes; next++, part.span_count++)
            size += span_bytes(&update->spans.items[next]);
        *budget -= size + (next == end ? RUN_BYTES : 0);
        add_run(state, update, gap, &part);
        if (!writer_flush_if_needed(writer))
            return false;
    }
    if (gap->count > 0 && state->backfill->complete_from_ns)
        DATABASE_RUN(&writer->db,
                     "UPDATE run SET lost_end_ns = max(lost_begin_ns, min(lost_end_ns, ?3)) "
                     "WHERE sample = ?1 AND seq = ?2",
                     state->cursor.sample, gap->seq, state->backfill->complete_from_ns);
    return true;
}

static bool add_spans(struct backfill_writer *state, const struct update *update)
{
    bool can_write = true;
    numbers runs = DATABASE_QUERY(&state->encoder->writer->db,
                                  "SELECT thread, tier, seq, lost_count FROM run "
                                  "WHERE sample = ?1 AND lost_count > 0 ORDER BY seq DESC",
                                  state->cursor.sample);
    struct map gaps = {0}; /* struct gap_run, by thread and tier */
    NUMBERS_EACH (struct gap_run, run, &runs) {
        const int64_t key[] = {run->thread, run->tier};
        *MAP_GET(struct gap_run, &gaps, key) = *run;
    }
    VEC_EACH (batch, &update->batches) {
        const int64_t key[] = {batch->thread, batch->tier};
        struct gap_run *const gap = MAP_FIND(struct gap_run, &gaps, key);
        struct gap_run none = {.seq = -1};
        if (can_write && (gap ? gap->count : 0) >= covered_span_count(update, batch))
            can_write = add_batch(state, update, gap ? gap : &none, batch);
    }
    map_free(&gaps);
    vec_free(&runs);
    return can_write;
}

static bool add_stacks(struct backfill_writer *state, const struct update *update)
{
    struct db_writer *const writer = state->encoder->writer;
    int64_t seq = database_number(&writer->db,
                                  "SELECT max(seq) + 1 FROM stored_facet_change WHERE sample = ?1",
                                  state->cursor.sample);
    VEC_EACH (change, &update->changes) {
        encoder_write_change(state->encoder, state->cursor.sample, seq++, update, change);
        if (!writer_flush_if_needed(writer))
            return false;
    }
    return true;
}

/* A downsampled file may lack a sample's stack. Each function of it then takes a row of its own. */
static bool add_timed_samples(struct backfill_writer *state, const struct update *update)
{
    struct db_writer *const writer = state->encoder->writer;
    VEC_EACH (sample, &update->samples) {
        if ((state->sample_budget -= TIMED_SAMPLE_BYTES) < 0)
            break;
        const int64_t last_facet = writer->last_ids[TABLE_FACET];
        encoder_write_stack_sample(state->encoder, &state->cursor, sample);
        state->sample_budget -= (writer->last_ids[TABLE_FACET] - last_facet) * STACK_BYTES;
        if (!writer_flush_if_needed(writer))
            return false;
    }
    return true;
}

struct sample_of_process {
    int64_t process; /* its identity's id */
    struct span_cursor cursor;
};

/* The samples of the first moment that is no earlier than a time, in order. */
static numbers samples_at(struct db_writer *writer, int64_t time_ns)
{
    return DATABASE_QUERY(
        &writer->db,
        "WITH earlier(id) AS (SELECT coalesce((SELECT id FROM moment WHERE time_ns < ?1"
        " ORDER BY id DESC LIMIT 1), 0)) "
        "SELECT from_hex(uid), sample.id, until_ns,"
        " (SELECT max(seq) + 1 FROM run WHERE sample = sample.id),"
        " (SELECT max(seq) + 1 FROM facet_span WHERE sample = sample.id),"
        " (SELECT max(seq) + 1 FROM stack_sample WHERE sample = sample.id) "
        "FROM sample CROSS JOIN process ON process.id = sample.process WHERE sample.id >"
        " coalesce((SELECT last_sample FROM moment WHERE id = (SELECT id FROM earlier)), 0)"
        " AND sample.id <= (SELECT last_sample FROM moment WHERE id = (SELECT id + 1 FROM earlier))"
        " ORDER BY sample.id",
        time_ns);
}

void backfill_write(const struct backfill *backfill, struct encoder *encoder, int64_t max_bytes)
{
    struct backfill_writer state = {backfill, .encoder = encoder};
    const int64_t stack_bytes = estimate_bytes(backfill, state.budget);
    const bool stacks_fit = stack_bytes <= max_bytes;
    max_bytes -= stacks_fit ? stack_bytes : 0;
    VEC_EACH (owned, &backfill->updates)
        state.sample_budget += stacks_fit ? timed_sample_bytes(&(*owned)->update) : 0;
    state.sample_budget = CLAMP(max_bytes, 0, state.sample_budget);
    max_bytes -= state.sample_budget;
    for (int tier = TIERS; tier-- > 0; max_bytes -= state.budget[tier])
        state.budget[tier] = CLAMP(max_bytes, 0, state.budget[tier]);
    state.sample_budget += stacks_fit ? MAX(max_bytes, 0) : 0;

    struct map by_process = {0};
    VEC_EACH (owned, &backfill->updates)
        if (update_has_timeline(&(*owned)->update) || (*owned)->update.changes.count)
            *MAP_GET(const struct update *, &by_process, (*owned)->identity.id) = &(*owned)->update;

    /* A process has no sample if cap/compact.c has merged it with other dead processes. */
    numbers samples = samples_at(encoder->writer, backfill->time_ns);
    NUMBERS_EACH (struct sample_of_process, sample, &samples) {
        const struct update **const update =
            MAP_FIND(const struct update *, &by_process, sample->process);
        if (!update || sample->cursor.sample < encoder->last_backfilled_sample)
            continue;
        state.cursor = sample->cursor;
        encoder->last_backfilled_sample = sample->cursor.sample;
        if (!add_spans(&state, *update) || (stacks_fit && !add_stacks(&state, *update)) ||
            !add_timed_samples(&state, *update))
            break;
    }
    encoder_release_paths(encoder);
    vec_free(&samples);
    map_free(&by_process);
}
