#include "store/checkpoint.h"

#include "model/data/trigger.h"

enum {
    /* A reader sums this many rows in about a tenth of a second. */
    LEAST_ROWS_BETWEEN = 60000,
    /* So checkpoints stay a small part of the file. */
    TIMES_OWN_SIZE = 16,
    /* Beyond this, reading one is slow in itself, and making it takes much memory. */
    MOST_ROWS = 200000,
    ROW_BYTES = 300,
};

/* A flight recorder may yet add stacks to a moment that is younger than this. */
#define SETTLED_NS (2 * TRIGGER_BEFORE_NS)

/* Returns the last sample that it covers. */
static int64_t read_checkpoint(struct map *lives, struct input *input, int64_t moment)
{
    numbers found = {0};
    if (input->version >= 2)
        found = INPUT_ASK(input, "SELECT max(moment) FROM checkpoint WHERE moment <= ?1", moment);
    const int64_t at = numbers_only(found);
    int64_t last_sample = 0;

    input_select(input, TABLE_CHECKPOINT, at, at);
    for (union checkpoint_row row; input_next(input, TABLE_CHECKPOINT, row.all);) {
        const int64_t process = value_id(row.process);
        struct life *const life = MAP_GET(struct life, lives, process);
        life->sample = value_clamped(row.sample, 0, INT64_MAX / 2);
        last_sample = MAX(last_sample, life->sample);

        union change_row change;
        memcpy(change.all, row.all + CHECKPOINT_OWN_COLUMNS, sizeof change);
        if (change.path.type)
            sums_add_row(&life->sums, input, &change, value_id(row.is_facet) != 0);
    }
    return last_sample;
}

struct summed {
    int64_t moment, rows;
};

/* Stops early, at the end of a moment, once it has read `enough_rows` past the checkpoint. */
static struct summed sum_up_to(struct map *lives, struct input *input, int64_t moment,
                               int64_t enough_rows)
{
    struct summed done = {0};
    input_select(input, TABLE_SAMPLE, read_checkpoint(lives, input, moment) + 1, INT64_MAX - 1);
    for (union sample_row row; input_next(input, TABLE_SAMPLE, row.all);) {
        const int64_t next = value_id(row.moment), process = value_id(row.process);
        if (next > moment || (next != done.moment && done.rows >= enough_rows))
            break;
        struct life *const life = MAP_GET(struct life, lives, process);
        life->sample = input_id(input, TABLE_SAMPLE);
        done.moment = next;
        done.rows += 1 + sums_add_sample(&life->sums, input, life->sample);
    }
    return done;
}

void lives_read(struct map *lives, struct input *input, int64_t moment)
{
    sum_up_to(lives, input, moment, INT64_MAX);
}

void lives_free(struct map *lives)
{
    MAP_EACH (struct life, life, lives)
        sums_free(&life->sums);
    map_free(lives);
}

static int64_t rows_between(const struct checkpoints *checkpoints)
{
    return MAX(checkpoints->last_rows * TIMES_OWN_SIZE, LEAST_ROWS_BETWEEN);
}

bool checkpoint_is_due(const struct checkpoints *checkpoints, int64_t now_ns)
{
    return checkpoints->unsummed_rows >= rows_between(checkpoints) &&
           checkpoints->last_rows <= MOST_ROWS && now_ns >= checkpoints->due_ns;
}

static void write_lives(struct writer *writer, const struct map *lives, int64_t moment)
{
    int64_t seq = 0;
    MAP_EACH (const struct life, life, lives) {
        union checkpoint_row row = {.process = value_integer(*(const int64_t *)map_key(life)),
                                    .sample = value_integer(life->sample)};
        if (!map_count(&life->sums.by_key))
            writer_add_to(writer, TABLE_CHECKPOINT, moment, seq++, row.all);
        MAP_EACH (const struct sum, sum, &life->sums.by_key) {
            union change_row change = sum_to_row(sum);
            row.is_facet = value_integer(sum_key_of(sum)->is_facet);
            memcpy(row.all + CHECKPOINT_OWN_COLUMNS, change.all, sizeof change);
            writer_add_to(writer, TABLE_CHECKPOINT, moment, seq++, row.all);
            change_row_free(&change);
        }
    }
}

void checkpoint_write(struct checkpoints *checkpoints, struct writer *writer, int64_t now_ns,
                      int64_t most_bytes)
{
    const int64_t enough_rows = rows_between(checkpoints);
    const int64_t settled = numbers_only(
        WRITER_ASK(writer, "SELECT id FROM moment WHERE time_ns <= ?1 ORDER BY id DESC LIMIT 1",
                   now_ns - SETTLED_NS));
    struct map lives = {0};
    struct input input;
    input_borrow(&input, writer->db);
    const struct summed done = sum_up_to(&lives, &input, settled, enough_rows);
    writer_fail(writer, input_give_back(&input));

    if (done.rows < enough_rows / 2) {
        checkpoints->unsummed_rows = done.rows;
        checkpoints->due_ns = now_ns + SETTLED_NS;
    } else {
        checkpoints->unsummed_rows -= done.rows;
        checkpoints->last_rows = 0;
        MAP_EACH (struct life, life, &lives) {
            sums_fold_threads(&life->sums, writer, life->sample);
            checkpoints->last_rows += 1 + (int64_t)map_count(&life->sums.by_key);
        }
        if (checkpoints->last_rows * ROW_BYTES <= most_bytes)
            write_lives(writer, &lives, done.moment);
    }
    lives_free(&lives);
}

bool checkpoints_remove(struct checkpoints *checkpoints, struct writer *writer, int64_t first,
                        int64_t last)
{
    for (int64_t moment;
         (moment = numbers_only(WRITER_ASK(
              writer, "SELECT max(moment) FROM checkpoint WHERE moment BETWEEN ?1 AND ?2", first,
              last)));) {
        WRITER_DO(writer, "DELETE FROM checkpoint WHERE moment = ?1", moment);
        checkpoints->unsummed_rows += last == INT64_MAX ? rows_between(checkpoints) : 0;
        if (!writer_keep_log_short(writer))
            return false;
    }
    return true;
}
