#include "store/write/trigger_table.h"

/* A trigger takes about 150 bytes, so triggers get about a twentieth of the file. */
enum { TABLE_BYTES_PER_TRIGGER = 2500, MAX_MERGED_AT_ONCE = 500 };

struct trigger_pair {
    int64_t earlier, later;
};

/*
 * Finds the neighbouring triggers that are closest together for their age. A condition's newest
 * trigger may still be updated, so it is left out.
 */
static const char closest_pairs[] =
    "SELECT id, next FROM (SELECT id, lead(id) OVER same AS next, lead(id, 2) OVER same AS third,"
    "  (lead(last_ns) OVER same - time_ns) * 1.0 / (max(last_ns) OVER () - time_ns + 1) AS spread"
    " FROM trigger WINDOW same AS (PARTITION BY condition ORDER BY id)) "
    "WHERE third ORDER BY spread LIMIT ?1";

/* Keeps the row with the longer duration. Does nothing if either row has been merged away. */
static const char merge_pair[] =
    "UPDATE trigger SET (time_ns, last_ns, count) ="
    " (SELECT min(time_ns), max(last_ns), sum(count) FROM trigger WHERE id IN (?1, ?2)) "
    "WHERE id IN (?1, ?2);"
    "DELETE FROM trigger WHERE id ="
    " (SELECT id FROM trigger WHERE id IN (?1, ?2) ORDER BY duration_ns DESC, id LIMIT 1 OFFSET 1)";

static void merge_excess_triggers(struct db_writer *writer)
{
    const int64_t max_count = writer->table_bytes / TABLE_BYTES_PER_TRIGGER;
    const int64_t count = WRITER_NUMBER(writer, "SELECT count(*) FROM trigger", 0);
    if (count <= max_count)
        return;
    numbers pairs = WRITER_QUERY(writer, closest_pairs,
                                 count - max_count + MIN(max_count / 8, MAX_MERGED_AT_ONCE));
    NUMBERS_EACH (struct trigger_pair, pair, &pairs)
        if (writer_flush_if_needed(writer))
            WRITER_RUN(writer, merge_pair, pair->earlier, pair->later);
    vec_free(&pairs);
}

void trigger_table_put(struct db_writer *writer, int64_t id, const struct trigger *trigger)
{
    const union trigger_row row = {.time_ns = sql_integer(trigger->time_ns),
                                   .last_ns = sql_integer(trigger->last_ns),
                                   .count = sql_amount(trigger->count),
                                   .condition = sql_text(trigger->condition),
                                   .pid = sql_integer(trigger->pid),
                                   .task = sql_if(trigger->task[0], sql_text(trigger->task)),
                                   .duration_ns = sql_nonzero((int64_t)trigger->duration_ns),
                                   .message = sql_text(trigger->message)};
    WRITER_RUN(writer, "DELETE FROM trigger WHERE id = ?1", id);
    writer_add_to(writer, TABLE_TRIGGER, 0, id, row.all);
    if (writer->cap_bytes)
        merge_excess_triggers(writer);
}
