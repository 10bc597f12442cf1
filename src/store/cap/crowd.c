#include "store/cap/crowd.h"

enum { CROWDED_PARTS = 8 };

/* Rows of one `class` and one parent fold into the same "(other)". A facet's parent is its task. */
struct stored_row {
    int64_t id, parent, class, is_other;
};

struct crowd_row {
    struct stored_row stored;
    int64_t last_moment; /* in which it was used */
};

#define BYTES "total(length(name) + length(domain) + 40)"
#define SIZE_OF(table) "SELECT " BYTES " FROM " table
#define KEY_OF_A_GROUP "CASE kind WHEN 'group' THEN domain ELSE '(other)' END"

/* The smallest classes, up to ?1 bytes in all, are spared: many stacks cost no lock its name. */
#define IS_OF_A_LARGE_CLASS                                                                     \
    "(kind, " KEY_OF_A_GROUP ") IN (SELECT kind, key FROM (SELECT kind, key,"                   \
    " sum(bytes) OVER (ORDER BY bytes, kind, key) AS so_far FROM (SELECT kind, " KEY_OF_A_GROUP \
    " AS key, " BYTES " AS bytes FROM facet GROUP BY 1, 2)) WHERE so_far > ?1)"

/* For paths, and for facets. */
static const struct {
    enum recording_table table;
    const char *size, *list, *add_other, *unnamed, *remove;
} queries[2] = {
    {TABLE_PATH, SIZE_OF("path"),
     "SELECT id, parent, dense_rank() OVER (ORDER BY kind, clock), name = '(other)' AND "
     "domain = '(other)' AND link IS NULL FROM path",
     "INSERT INTO path (id, parent, kind, domain, name, clock) "
     "SELECT ?2, nullif(?3, 0), kind, '(other)', '(other)', clock FROM path WHERE id = ?1",
     "SELECT id FROM path EXCEPT SELECT parent FROM path EXCEPT SELECT link FROM path "
     "EXCEPT SELECT task FROM facet EXCEPT SELECT path FROM stored_change "
     "EXCEPT SELECT path FROM span EXCEPT SELECT path FROM stored_open_task "
     "EXCEPT SELECT path FROM slow EXCEPT SELECT path FROM slow_span "
     "EXCEPT SELECT path FROM latency EXCEPT SELECT path FROM checkpoint WHERE NOT is_facet",
     "DELETE FROM path WHERE id = ?1"},
    {TABLE_FACET, SIZE_OF("facet"),
     "SELECT id, task, dense_rank() OVER (ORDER BY kind, clock, " KEY_OF_A_GROUP "), "
     "name = '(other)' AND parent IS NULL FROM facet WHERE " IS_OF_A_LARGE_CLASS,
     "INSERT INTO facet (id, task, kind, domain, name, clock, is_overflow) "
     "SELECT ?2, nullif(?3, 0), kind, " KEY_OF_A_GROUP
     ", '(other)', clock, kind = 'group' FROM facet WHERE id = ?1",
     "SELECT id FROM facet EXCEPT SELECT parent FROM facet EXCEPT SELECT path FROM "
     "stored_facet_change "
     "EXCEPT SELECT path FROM facet_span EXCEPT SELECT path FROM stored_open_facet "
     "EXCEPT SELECT stack FROM stored_thread EXCEPT SELECT facet FROM slow_span "
     "EXCEPT SELECT path FROM checkpoint WHERE is_facet",
     "DELETE FROM facet WHERE id = ?1"}};

static int64_t *other_under(struct crowd *crowd, bool is_facet, int64_t parent, int64_t class)
{
    const int64_t key[] = {is_facet, parent, class};
    return MAP_GET(int64_t, &crowd->others, key);
}

void crowd_open(struct crowd *crowd, const struct encoder *encoder)
{
    struct writer *const writer = encoder->writer;
    const int64_t spared_bytes = writer_table_bytes(writer) / CROWDED_PARTS / 2;
    for (int is_facet = 0; is_facet <= 1; is_facet++) {
        /* A path cannot go while it has facets. */
        crowd->is_crowded[is_facet] =
            crowd->is_crowded[0] || numbers_only(WRITER_ASK(writer, queries[is_facet].size, 0)) >
                                        writer_table_bytes(writer) / CROWDED_PARTS;
        if (!crowd->is_crowded[is_facet])
            continue;
        numbers rows =
            WRITER_ASK(writer, queries[is_facet].list, crowd->is_crowded[0] ? 0 : spared_bytes);
        NUMBERS_EACH (struct stored_row, row, &rows) {
            MAP_GET(struct crowd_row, &crowd->rows[is_facet], row->id)->stored = *row;
            if (row->is_other)
                *other_under(crowd, is_facet, row->parent, row->class) = row->id;
        }
        vec_free(&rows);
    }
    if (!crowd->is_crowded[1])
        return;
    MAP_EACH (const struct encoded_path, path, &encoder->paths) {
        struct crowd_row *const row =
            MAP_FIND(struct crowd_row, &crowd->rows[path->is_facet], path->id);
        if (row)
            row->last_moment = path->last_moment;
    }
}

struct folding {
    struct crowd *crowd;
    struct writer *writer;
    int64_t moment;
    struct map spared; /* ids of paths */
};

static int64_t folded_id(const struct folding *folding, int64_t id, bool is_facet)
{
    const struct crowd_row *const row =
        MAP_FIND(struct crowd_row, &folding->crowd->rows[is_facet], id);
    if (!row || row->last_moment > folding->moment ||
        (!is_facet && MAP_FIND(char, &folding->spared, id)))
        return id;
    const int64_t parent = folded_id(folding, row->stored.parent, false);
    int64_t *const other = other_under(folding->crowd, is_facet, parent, row->stored.class);
    if (!*other) {
        *other = ++folding->writer->last_ids[queries[is_facet].table];
        WRITER_DO(folding->writer, queries[is_facet].add_other, id, *other, parent);
    }
    return *other;
}

void crowd_fold(struct crowd *crowd, struct writer *writer, struct sums *sums, int64_t sample,
                int64_t moment)
{
    if (!crowd->is_crowded[1])
        return;
    struct folding folding = {crowd, writer, .moment = moment};
    numbers spared =
        WRITER_ASK(writer,
                   "WITH RECURSIVE up(id) AS (SELECT path FROM slow WHERE sample = ?1 "
                   "UNION SELECT parent FROM path JOIN up USING (id)) SELECT id FROM up",
                   sample);
    VEC_EACH (id, &spared)
        MAP_GET(char, &folding.spared, *id);

    for (struct sum *sum = map_first(&sums->by_key), *next; sum; sum = next) {
        next = map_next(sum);
        struct sum_key key = *sum_key_of(sum);
        key.path = folded_id(&folding, key.path, key.is_facet);
        if (key.path != sum_key_of(sum)->path)
            sums_move(sums, sum, key);
    }
    map_free(&folding.spared);
    vec_free(&spared);
}

/* Only rows without children go, so a deep path takes some rounds. */
static void remove_unnamed(struct encoder *encoder, bool is_facet)
{
    struct map removed = {0};
    numbers ids = WRITER_ASK(encoder->writer, queries[is_facet].unnamed, 0);
    VEC_EACH (id, &ids) {
        if (!writer_keep_log_short(encoder->writer))
            break;
        WRITER_DO(encoder->writer, queries[is_facet].remove, *id);
        MAP_GET(char, &removed, *id);
    }
    for (struct encoded_path *path = map_first(&encoder->paths), *next; path; path = next) {
        next = map_next(path);
        if (path->is_facet == is_facet && MAP_FIND(char, &removed, path->id))
            map_remove(&encoder->paths, path);
    }
    map_free(&removed);
    vec_free(&ids);
}

void crowd_close(struct crowd *crowd, struct encoder *encoder)
{
    for (int is_facet = 1; is_facet >= 0; is_facet--) {
        if (crowd->is_crowded[is_facet])
            remove_unnamed(encoder, is_facet);
        map_free(&crowd->rows[is_facet]);
    }
    map_free(&crowd->others);
}
