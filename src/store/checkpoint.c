#include "store/checkpoint.h"

#include "model/data/trigger.h"

enum {
    /* A reader sums this many rows in about a tenth of a second. */
    MIN_ROWS_BETWEEN = 60000,
    /* So checkpoints stay a small part of the file. */
    TIMES_OWN_SIZE = 16,
    /* Beyond this, reading one is slow in itself. */
    MAX_ROWS = 200000,
    ROW_BYTES = 300,
    SUMS_BEFORE_FOLDING = 256,
};

/* A flight recorder may yet add stacks to a moment that is younger than this. */
#define SETTLED_NS (2 * TRIGGER_BEFORE_NS)

/* Sums what a file holds up to a moment, from the last checkpoint on. */
struct summing {
    struct input *input;
    struct map *lives;
    /* If there is a writer, each process that has ended goes into its checkpoint and is freed. */
    struct writer *writer;
    int64_t moment, most_rows, rows;
};

/* Past `most_rows` the checkpoint is of no use, so further rows are only counted. */
static void write_row(struct summing *summing, const union checkpoint_row *row)
{
    if (summing->rows < summing->most_rows)
        writer_add_to(summing->writer, TABLE_CHECKPOINT, summing->moment, summing->rows, row->all);
    summing->rows++;
}

static void write_and_forget(struct summing *summing, struct life *life)
{
    union checkpoint_row row = {.process = value_integer(*(const int64_t *)map_key(life)),
                                .sample = value_integer(life->sample)};
    sums_fold_threads(&life->sums, summing->writer, life->sample);
    if (!map_count(&life->sums.by_key))
        write_row(summing, &row);
    MAP_EACH (const struct sum, sum, &life->sums.by_key) {
        union change_row change = sum_to_row(sum);
        row.is_facet = value_integer(sum_key_of(sum)->is_facet);
        memcpy(row.all + CHECKPOINT_OWN_COLUMNS, change.all, sizeof change);
        write_row(summing, &row);
        change_row_free(&change);
    }
    sums_free(&life->sums);
    map_remove(summing->lives, life);
}

/* A sum of dead processes may have further samples. They become more rows, which a reader adds. */
static void write_if_ended(struct summing *summing, struct life *life)
{
    if (summing->writer && life &&
        numbers_only(INPUT_ASK(summing->input, "SELECT state != 'alive' FROM sample WHERE id = ?1",
                               life->sample)))
        write_and_forget(summing, life);
}

static int64_t checkpoint_before(struct input *input, int64_t moment)
{
    return input->version < 2
               ? 0
               : numbers_only(INPUT_ASK(
                     input, "SELECT max(moment) FROM checkpoint WHERE moment <= ?1", moment));
}

/* Returns the last sample that it covers. */
static int64_t read_checkpoint(struct summing *summing)
{
    struct input *const input = summing->input;
    const int64_t at = checkpoint_before(input, summing->moment);
    struct life *life = NULL;
    int64_t last_sample = 0;

    input_select(input, TABLE_CHECKPOINT, at, at);
    for (union checkpoint_row row; input_next(input, TABLE_CHECKPOINT, row.all);) {
        const int64_t process = value_id(row.process);
        if (life && process != *(const int64_t *)map_key(life))
            write_if_ended(summing, life);
        life = MAP_GET(struct life, summing->lives, process);
        life->sample = value_clamped(row.sample, 0, INT64_MAX / 2);
        last_sample = MAX(last_sample, life->sample);

        union change_row change;
        memcpy(change.all, row.all + CHECKPOINT_OWN_COLUMNS, sizeof change);
        if (change.path.type)
            sums_add_row(&life->sums, input, &change, value_id(row.is_facet) != 0);
    }
    write_if_ended(summing, life);
    return last_sample;
}

/* Processes and threads that come and go would otherwise pile up in memory. */
static void forget_what_ended(struct summing *summing, struct life *life,
                              const union sample_row *row)
{
    if (strcmp(value_string(row->state), process_state_name(PROCESS_ALIVE)) != 0) {
        write_and_forget(summing, life);
    } else if (map_count(&life->sums.by_key) > 2 * life->folded_sums + SUMS_BEFORE_FOLDING) {
        sums_fold_threads(&life->sums, summing->writer, life->sample);
        life->folded_sums = map_count(&life->sums.by_key);
    }
}

static void sum_lives(struct summing *summing)
{
    struct input *const input = summing->input;
    input_select(input, TABLE_SAMPLE, read_checkpoint(summing) + 1, INT64_MAX - 1);
    for (union sample_row row;
         input_next(input, TABLE_SAMPLE, row.all) && value_id(row.moment) <= summing->moment;) {
        const int64_t process = value_id(row.process);
        struct life *const life = MAP_GET(struct life, summing->lives, process);
        life->sample = input_id(input, TABLE_SAMPLE);
        sums_add_sample(&life->sums, input, life->sample);
        if (summing->writer)
            forget_what_ended(summing, life, &row);
    }
}

void lives_read(struct map *lives, struct input *input, int64_t moment)
{
    sum_lives(&(struct summing){input, lives, .moment = moment});
}

void lives_free(struct map *lives)
{
    MAP_EACH (struct life, life, lives)
        sums_free(&life->sums);
    map_free(lives);
}

static int64_t rows_between(const struct checkpoints *checkpoints)
{
    return MAX(checkpoints->last_rows * TIMES_OWN_SIZE, MIN_ROWS_BETWEEN);
}

bool checkpoint_is_due(const struct checkpoints *checkpoints, int64_t now_ns)
{
    return checkpoints->unsummed_rows >= rows_between(checkpoints) &&
           checkpoints->last_rows <= MAX_ROWS && now_ns >= checkpoints->due_ns;
}

/* The moment of the next checkpoint, and the rows between the last one and it. */
struct stretch {
    int64_t moment, rows;
};

/* It ends once it has `enough_rows`, or else with the last moment that is settled. */
static struct stretch next_stretch(struct writer *writer, int64_t now_ns, int64_t enough_rows)
{
    const int64_t last_sample = numbers_only(WRITER_ASK(
        writer, "SELECT last_sample FROM moment WHERE time_ns <= ?1 ORDER BY id DESC LIMIT 1",
        now_ns - SETTLED_NS));
    numbers found = WRITER_ASK(
        writer,
        "SELECT moment, so_far FROM (SELECT id, moment, sum(1"
        " + (SELECT count(*) FROM stored_change WHERE sample = id)"
        " + (SELECT count(*) FROM stored_facet_change WHERE sample = id))"
        " OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) AS so_far FROM sample WHERE id <= ?1 AND id >"
        " (SELECT coalesce(max(sample), 0) FROM checkpoint"
        "  WHERE moment = (SELECT max(moment) FROM checkpoint))) "
        "WHERE so_far >= ?2 OR id = (SELECT max(id) FROM sample WHERE id <= ?1) LIMIT 1",
        last_sample, enough_rows);
    struct stretch stretch = {0};
    NUMBERS_EACH (struct stretch, only, &found)
        stretch = *only;
    vec_free(&found);
    return stretch;
}

/* Returns how many rows it needs. If that is more than `most_rows`, none stays. */
static int64_t write_lives(struct writer *writer, int64_t moment, int64_t most_rows)
{
    struct map lives = {0};
    struct input input;
    struct summing summing = {&input, &lives, writer, moment, .most_rows = most_rows};
    input_borrow(&input, writer->db);
    sum_lives(&summing);
    writer_fail(writer, input_give_back(&input));
    while (map_count(&lives))
        write_and_forget(&summing, map_first(&lives));
    map_free(&lives);
    if (summing.rows > most_rows)
        WRITER_DO(writer, "DELETE FROM checkpoint WHERE moment = ?1", moment);
    return summing.rows;
}

void checkpoint_write(struct checkpoints *checkpoints, struct writer *writer, int64_t now_ns,
                      int64_t most_bytes)
{
    const int64_t enough_rows = rows_between(checkpoints);
    const struct stretch stretch = next_stretch(writer, now_ns, enough_rows);
    if (stretch.rows < enough_rows / 2) {
        checkpoints->unsummed_rows = stretch.rows;
        checkpoints->due_ns = now_ns + SETTLED_NS;
    } else {
        checkpoints->unsummed_rows -= stretch.rows;
        checkpoints->last_rows = write_lives(writer, stretch.moment, most_bytes / ROW_BYTES);
    }
}
