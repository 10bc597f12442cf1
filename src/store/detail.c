#include "store/detail.h"

enum { SPAN_BYTES = 30, ID_BYTES = 10, RUN_BYTES = 40, STACK_BYTES = 120 };

static int64_t span_bytes(const struct span *span)
{
    return SPAN_BYTES + (span->id || span->parent_id ? ID_BYTES : 0) +
           (span->metadata ? (int64_t)strlen(metadata_text(span->metadata)) * 9 / 8 : 0);
}

int64_t detail_batch_bytes(const struct update *update, const struct span_batch *batch)
{
    int64_t size = batch->span_count ? RUN_BYTES : 0;
    for (size_t i = 0; i < batch->span_count; i++)
        size += span_bytes(&update->spans.items[batch->first_span + i]);
    return size;
}

/* Returns what the stacks need. */
static int64_t add_up(const struct detail *detail, int64_t by_tier[TIERS])
{
    int64_t stack_bytes = 0;
    VEC_EACH (owned, &detail->updates) {
        const struct update *const update = &(*owned)->update;
        stack_bytes += (int64_t)update->changes.count * STACK_BYTES;
        VEC_EACH (batch, &update->batches)
            by_tier[batch->tier] += detail_batch_bytes(update, batch);
    }
    return stack_bytes;
}

int64_t detail_bytes(const struct detail *detail)
{
    int64_t by_tier[TIERS] = {0};
    int64_t size = add_up(detail, by_tier);
    for (int tier = 0; tier < TIERS; tier++)
        size += by_tier[tier];
    return size;
}

/* A run that counts the missing spans of a thread and a tier. */
struct gap_run {
    int64_t thread, tier, seq, count;
};

struct adding {
    const struct detail *detail;
    struct encoder *encoder;
    int64_t room[TIERS]; /* bytes */
    struct span_place place;
};

/* How many of a gap's spans a batch accounts for. Those of facets are not counted as missing. */
static int64_t gap_share(const struct update *update, const struct span_batch *batch)
{
    int64_t count = (int64_t)batch->lost.count;
    for (size_t i = 0; i < batch->span_count; i++)
        count += !path_is_facet(update->spans.items[batch->first_span + i].path);
    return count;
}

static void add_run(struct adding *adding, const struct update *update, struct gap_run *gap,
                    const struct span_batch *part)
{
    gap->count -= gap_share(update, part);
    WRITER_DO(adding->encoder->writer,
              gap->count > 0 ? "UPDATE run SET lost_count = ?3 WHERE sample = ?1 AND seq = ?2"
                             : "DELETE FROM run WHERE sample = ?1 AND seq = ?2",
              adding->place.sample, gap->seq, gap->count);
    encoder_write_run(adding->encoder, &adding->place, update, part);
}

/* Writes it as runs that each fit the log. False if it must stop. */
static bool add_batch(struct adding *adding, const struct update *update, struct gap_run *gap,
                      const struct span_batch *batch)
{
    struct writer *const writer = adding->encoder->writer;
    const size_t end = batch->first_span + batch->span_count;
    if (batch->lost.count)
        add_run(adding, update, gap,
                &(struct span_batch){batch->thread, batch->tier, .lost = batch->lost});

    for (size_t next = batch->first_span; next < end;) {
        struct span_batch part = {batch->thread, batch->tier, .first_span = next};
        int64_t *const room = &adding->room[batch->tier];
        const int64_t most_bytes = MIN(writer_step_bytes(writer) / 2, *room);
        if (most_bytes < span_bytes(&update->spans.items[next]))
            return true;
        int64_t size = 0;
        for (; next < end && size < most_bytes; next++, part.span_count++)
            size += span_bytes(&update->spans.items[next]);
        *room -= size + (next == end ? RUN_BYTES : 0);
        add_run(adding, update, gap, &part);
        if (!writer_keep_log_short(writer))
            return false;
    }
    if (gap->count > 0 && adding->detail->whole_from_ns)
        WRITER_DO(writer,
                  "UPDATE run SET lost_end_ns = max(lost_begin_ns, min(lost_end_ns, ?3)) "
                  "WHERE sample = ?1 AND seq = ?2",
                  adding->place.sample, gap->seq, adding->detail->whole_from_ns);
    return true;
}

static bool add_spans(struct adding *adding, const struct update *update)
{
    numbers runs = WRITER_ASK(adding->encoder->writer,
                              "SELECT thread, tier, seq, lost_count FROM run "
                              "WHERE sample = ?1 AND lost_count > 0 ORDER BY seq DESC",
                              adding->place.sample);
    struct map gaps = {0};
    NUMBERS_EACH (struct gap_run, run, &runs) {
        const int64_t key[] = {run->thread, run->tier};
        *MAP_GET(struct gap_run, &gaps, key) = *run;
    }
    bool goes_on = true;
    VEC_EACH (batch, &update->batches) {
        const int64_t key[] = {batch->thread, batch->tier};
        struct gap_run *const gap = MAP_FIND(struct gap_run, &gaps, key);
        struct gap_run none = {.seq = -1};
        if (goes_on && (gap ? gap->count : 0) >= gap_share(update, batch))
            goes_on = add_batch(adding, update, gap ? gap : &none, batch);
    }
    map_free(&gaps);
    vec_free(&runs);
    return goes_on;
}

static bool add_stacks(struct adding *adding, const struct update *update)
{
    struct writer *const writer = adding->encoder->writer;
    int64_t seq = numbers_only(
        WRITER_ASK(writer, "SELECT max(seq) + 1 FROM stored_facet_change WHERE sample = ?1",
                   adding->place.sample));
    VEC_EACH (change, &update->changes) {
        encoder_write_change(adding->encoder, adding->place.sample, seq++, update, change);
        if (!writer_keep_log_short(writer))
            return false;
    }
    return true;
}

struct sample_of_process {
    int64_t process; /* its identity's id */
    struct span_place place;
};

/* The samples of the first moment that is no earlier than a time, in order. */
static numbers samples_at(struct writer *writer, int64_t time_ns)
{
    return WRITER_ASK(
        writer,
        "WITH earlier(id) AS (SELECT coalesce((SELECT id FROM moment WHERE time_ns < ?1"
        " ORDER BY id DESC LIMIT 1), 0)) "
        "SELECT from_hex(uid), sample.id, until_ns,"
        " (SELECT max(seq) + 1 FROM run WHERE sample = sample.id),"
        " (SELECT max(seq) + 1 FROM facet_span WHERE sample = sample.id) "
        "FROM sample CROSS JOIN process ON process.id = sample.process WHERE sample.id >"
        " coalesce((SELECT last_sample FROM moment WHERE id = (SELECT id FROM earlier)), 0)"
        " AND sample.id <= (SELECT last_sample FROM moment WHERE id = (SELECT id + 1 FROM earlier))"
        " ORDER BY sample.id",
        time_ns);
}

void detail_write(const struct detail *detail, struct encoder *encoder, int64_t most_bytes)
{
    struct adding adding = {detail, .encoder = encoder};
    const int64_t stack_bytes = add_up(detail, adding.room);
    const bool has_stacks = stack_bytes <= most_bytes;
    most_bytes -= has_stacks ? stack_bytes : 0;
    for (int tier = TIERS; tier-- > 0; most_bytes -= adding.room[tier])
        adding.room[tier] = CLAMP(most_bytes, 0, adding.room[tier]);

    struct map by_process = {0};
    VEC_EACH (owned, &detail->updates)
        if ((*owned)->update.spans.count || (*owned)->update.changes.count)
            *MAP_GET(const struct update *, &by_process, (*owned)->identity.id) = &(*owned)->update;

    /* A process has no sample if a cap has folded it away. */
    numbers samples = samples_at(encoder->writer, detail->time_ns);
    NUMBERS_EACH (struct sample_of_process, sample, &samples) {
        const struct update **const update =
            MAP_FIND(const struct update *, &by_process, sample->process);
        if (!update || sample->place.sample < encoder->last_detail_sample)
            continue;
        adding.place = sample->place;
        encoder->last_detail_sample = sample->place.sample;
        if (!add_spans(&adding, *update) || (has_stacks && !add_stacks(&adding, *update)))
            break;
    }
    encoder_release_paths(encoder);
    vec_free(&samples);
    map_free(&by_process);
}
