#include "store/write/checkpoint.h"

#include "model/data/trigger.h"
#include "store/read/seek.h"
#include "store/write/encoder.h"

enum {
    /* A reader sums this many rows in about a tenth of a second. */
    MIN_ROWS_BETWEEN = 60000,
    /* To save space, the next checkpoint waits for this many new rows per row of the last one. */
    ROWS_BETWEEN_PER_ROW = 16,
    /* A larger checkpoint is itself slow to read. */
    MAX_ROWS = 200000,
    ESTIMATED_ROW_BYTES = 300,
    MIN_SUMS_TO_PRUNE = 256,
};

struct checkpoint_writer {
    struct db_writer *writer;
    struct seek_sums sums;
    int64_t moment, rows, max_rows;
};

/* Merges the sums of threads that the process's last sample does not list into EXITED_THREADS. */
static void prune_threads(struct db_writer *writer, struct seek_process *process)
{
    numbers threads =
        DATABASE_QUERY(&writer->db, "SELECT thread FROM thread WHERE sample = ?1", process->sample);
    struct map listed = {0}, pruned = {0};
    struct update scratch = {0};
    VEC_EACH (thread, &threads)
        MAP_GET(char, &listed, (uint32_t){(uint32_t)*thread});
    MAP_EACH (const struct change_sum, sum, &process->sums) {
        struct change_key key = *(const struct change_key *)map_key(sum);
        if (!MAP_FIND(char, &listed, key.thread))
            key.thread = EXITED_THREADS;
        change_sums_add(&pruned, key, &scratch, change_sum_export(sum, &scratch));
    }
    change_sums_free(&process->sums);
    process->sums = pruned;
    process->count_after_pruning = map_count(&pruned);
    update_free(&scratch);
    map_free(&listed);
    vec_free(&threads);
}

/* A checkpoint that exceeds `max_rows` will be deleted, so further rows are only counted. */
static void write_row(struct checkpoint_writer *checkpoint, const union checkpoint_row *row)
{
    if (checkpoint->rows < checkpoint->max_rows)
        writer_add_to(checkpoint->writer, TABLE_CHECKPOINT, checkpoint->moment, checkpoint->rows,
                      row->all);
    checkpoint->rows++;
}

static void write_and_free(struct checkpoint_writer *checkpoint, struct seek_process *process)
{
    union checkpoint_row row = {.process = sql_integer(process->process),
                                .sample = sql_integer(process->sample)};
    struct update scratch = {0};
    prune_threads(checkpoint->writer, process);
    if (!map_count(&process->sums))
        write_row(checkpoint, &row);
    MAP_EACH (const struct change_sum, sum, &process->sums) {
        const struct change_key *const key = map_key(sum);
        row.is_facet = sql_integer(key->is_facet);
        row.change =
            change_to_row(&scratch, change_sum_export(sum, &scratch), sql_integer(key->path));
        write_row(checkpoint, &row);
        change_row_free(&row.change);
    }
    update_free(&scratch);
    change_sums_free(&process->sums);
    map_remove(&checkpoint->sums.processes, process);
}

/*
 * Keeps processes and threads that have ended from piling up in memory. An entry that sums up
 * several dead processes may have later samples. Those become more rows, which a reader adds up.
 */
static void release_ended(void *context, struct seek_process *process, bool has_ended)
{
    struct checkpoint_writer *const checkpoint = context;
    if (has_ended)
        write_and_free(checkpoint, process);
    else if (map_count(&process->sums) > 2 * process->count_after_pruning + MIN_SUMS_TO_PRUNE)
        prune_threads(checkpoint->writer, process);
}

/* Returns how many rows the checkpoint needs. It is left out if they do not fit in one commit. */
static int64_t write_checkpoint(struct db_writer *writer, int64_t moment)
{
    struct checkpoint_writer checkpoint = {writer,
                                           {&writer->db, release_ended, .context = &checkpoint},
                                           moment,
                                           .max_rows = writer->commit_bytes / ESTIMATED_ROW_BYTES};
    input_begin(&writer->db);
    seek_sum_up_to(&checkpoint.sums, moment);
    input_end(&writer->db);
    while (map_count(&checkpoint.sums.processes))
        write_and_free(&checkpoint, map_first(&checkpoint.sums.processes));
    map_free(&checkpoint.sums.processes);
    if (checkpoint.rows > checkpoint.max_rows)
        DATABASE_RUN(&writer->db, "DELETE FROM checkpoint WHERE moment = ?1", moment);
    writer_commit(writer);
    return checkpoint.rows;
}

void checkpoint_write_if_due(struct checkpoint_schedule *schedule, struct db_writer *writer,
                             int64_t now_ns)
{
    if (schedule->moment && now_ns >= schedule->due_ns && writer_flush_if_needed(writer)) {
        schedule->last_rows = write_checkpoint(writer, schedule->moment);
        schedule->moment = 0;
    }
    if (!schedule->moment && schedule->last_rows <= MAX_ROWS &&
        schedule->new_rows >= MAX(schedule->last_rows * ROWS_BETWEEN_PER_ROW, MIN_ROWS_BETWEEN)) {
        /* Wait before summing, since the flight recorder may still add stacks to this moment. */
        schedule->moment = writer->last_ids[TABLE_MOMENT];
        schedule->due_ns = now_ns + 2 * TRIGGER_BEFORE_NS;
        schedule->new_rows = 0;
    }
}
