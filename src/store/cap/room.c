#include "store/cap/room.h"

#include "store/cap/merge.h"
#include "store/cap/spans.h"
#include "store/cap/triggers.h"

/* Generous sizes of rows. */
enum { SAMPLE_BYTES = 400, STATE_BYTES = 60, CHANGE_BYTES = 120, BUCKET_BYTES = 4, RUN_BYTES = 60 };
enum { SLOW_BYTES = 300, SLOW_SPAN_BYTES = 60, MOMENT_BYTES = 6000 };

/* Room is made for a while ahead, but not so much at once that the next update is late. */
enum { PARTS_AHEAD = 32, MOST_BYTES_AHEAD = 500000 };

/*
 * A moment's worth is how long the update would be that merging it away makes, as a share of its
 * age. Spans go before a moment above the first of these, and above the second, detail is thinned.
 */
#define WORTH_MORE_THAN_SPANS 0.03
#define WORTH_OF_A_CROWDED_FILE 0.25

struct moment {
    int64_t id, time_ns, last_sample, is_baseline, has_checkpoint;
};

struct candidate {
    const struct moment *moment;
    double worth;
};

typedef VEC(struct candidate) candidates;

static int by_worth(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)a)->worth, ((const struct candidate *)b)->worth);
}

/* The first moment and the baseline are where windows start, so they stay. */
static candidates rank(const numbers *moments, int64_t first_with_spans)
{
    enum { LEAST_BETWEEN_CHECKPOINTS = 16 };
    const struct moment *const all = (const struct moment *)moments->items;
    const size_t count = moments->count * sizeof *moments->items / sizeof *all;
    candidates list = {0};
    size_t last_checkpoint = 0;
    for (size_t i = 1; i + 1 < count && all[i + 1].last_sample < first_with_spans; i++) {
        const bool is_needed =
            all[i].has_checkpoint && i - last_checkpoint >= LEAST_BETWEEN_CHECKPOINTS;
        last_checkpoint = is_needed ? i : last_checkpoint;
        if (!is_needed && !all[i].is_baseline)
            vec_push(&list, (struct candidate){
                                &all[i], (double)(all[i + 1].time_ns - all[i - 1].time_ns) /
                                             (double)(all[count - 1].time_ns - all[i].time_ns)});
    }
    vec_sort(&list, by_worth);
    return list;
}

/* Each merge changes what its neighbours are worth, so those wait for the next round. */
static bool take_with_neighbours(struct map *taken, const struct moment *moment)
{
    if (MAP_FIND(char, taken, moment->id))
        return false;
    MAP_GET(char, taken, moment[-1].id);
    MAP_GET(char, taken, moment[1].id);
    return true;
}

/* Merges the moments of least worth, until so much is spare. False if it merged none. */
static bool merge_some(const struct room *room, int64_t spare_bytes)
{
    struct writer *const writer = room->encoder->writer;
    const int64_t first_with_spans = spans_first_sample(writer, room->ledger);
    numbers moments =
        WRITER_ASK(writer,
                   "SELECT id, time_ns, last_sample, baseline, "
                   "EXISTS (SELECT 1 FROM checkpoint WHERE moment = id) FROM moment ORDER BY id",
                   0);
    candidates list = rank(&moments, first_with_spans ? first_with_spans : INT64_MAX);
    struct merging merging = {writer, .checkpoints = room->checkpoints};
    struct map taken = {0};
    if (list.count)
        crowd_open(&merging.crowd, room->encoder);

    VEC_EACH (candidate, &list) {
        const struct moment *const moment = candidate->moment;
        if (candidate->worth > 2 * list.items->worth ||
            (first_with_spans && candidate->worth > WORTH_MORE_THAN_SPANS) ||
            writer_spare_bytes(writer) >= spare_bytes || !writer_keep_log_short(writer))
            break;
        merging.is_harsh = candidate->worth > WORTH_OF_A_CROWDED_FILE;
        if (take_with_neighbours(&taken, moment))
            merge_moment(&merging,
                         &(struct moment_pair){moment[-1].id, moment->id, moment[1].id,
                                               moment[-1].last_sample, moment->last_sample,
                                               moment[1].last_sample});
    }
    const bool has_merged = map_count(&taken) > 0;
    crowd_close(&merging.crowd, room->encoder);
    map_free(&taken);
    vec_free(&list);
    vec_free(&moments);
    return has_merged;
}

static void make_room(const struct room *room, int64_t wanted_bytes, bool is_for_spans)
{
    struct writer *const writer = room->encoder->writer;
    const int64_t table_bytes = writer_table_bytes(writer);
    const int64_t ahead_bytes = MIN(table_bytes / PARTS_AHEAD, MOST_BYTES_AHEAD);
    if (writer_spare_bytes(writer) >= wanted_bytes)
        return;
    triggers_thin(writer);

    for (int64_t spare;
         (spare = writer_spare_bytes(writer)) < wanted_bytes && writer_keep_log_short(writer);) {
        const int64_t not_counts = spare + spans_held_bytes(writer, room->ledger);
        const int64_t goal = MIN(wanted_bytes, spare + table_bytes / 3 - not_counts) + ahead_bytes;
        if (not_counts < table_bytes / 3 && merge_some(room, goal))
            continue;
        if (!spans_let_go(writer, room->ledger, wanted_bytes + ahead_bytes) &&
            (is_for_spans || !merge_some(room, wanted_bytes + ahead_bytes)))
            break;
    }
}

static int64_t text_bytes(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

static int64_t update_bytes(const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    const size_t state_count = snapshot->threads.count + snapshot->open.count +
                               snapshot->open_facets.count + snapshot->counters.count;
    int64_t size =
        (int64_t)(SAMPLE_BYTES + state_count * STATE_BYTES + update->changes.count * CHANGE_BYTES +
                  update->buckets.count * BUCKET_BYTES + update->batches.count * RUN_BYTES);
    VEC_EACH (change, &update->changes)
        size += text_bytes(metadata_text(change->metadata));
    VEC_EACH (slow, &update->slow)
        size += SLOW_BYTES + text_bytes(metadata_text(slow->metadata)) +
                (int64_t)slow->spans.count * SLOW_SPAN_BYTES;
    return size;
}

void room_make_for_counts(const struct room *room, const owned_updates *updates)
{
    struct writer *const writer = room->encoder->writer;
    int64_t size = MOMENT_BYTES;
    VEC_EACH (owned, updates)
        size += update_bytes(&(*owned)->update);
    make_room(room, size, false);
    writer_keep_log_short(writer);
}

int64_t room_make_for_spans(const struct room *room, int64_t wanted_bytes)
{
    make_room(room, wanted_bytes + MOMENT_BYTES, true);
    return writer_spare_bytes(room->encoder->writer) - MOMENT_BYTES;
}
