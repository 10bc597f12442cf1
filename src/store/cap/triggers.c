#include "store/cap/triggers.h"

/* A trigger takes about 150 bytes. */
enum { TABLE_BYTES_FOR_EACH = 2500, MAX_JOINED_AT_ONCE = 500 };

struct neighbours {
    int64_t earlier, later;
};

/* The newest of a condition may still be growing, so it is left alone. */
static const char closest[] =
    "SELECT id, next FROM (SELECT id, lead(id) OVER same AS next, lead(id, 2) OVER same AS third,"
    "  (lead(last_ns) OVER same - time_ns) * 1.0 / (max(last_ns) OVER () - time_ns + 1) AS worth"
    " FROM trigger WINDOW same AS (PARTITION BY condition ORDER BY id)) "
    "WHERE third ORDER BY worth LIMIT ?1";

/* It does nothing if either has been joined to another meanwhile. */
static const char join[] =
    "UPDATE trigger SET (time_ns, last_ns, count) ="
    " (SELECT min(time_ns), max(last_ns), sum(count) FROM trigger WHERE id IN (?1, ?2)) "
    "WHERE id IN (?1, ?2);"
    "DELETE FROM trigger WHERE id ="
    " (SELECT id FROM trigger WHERE id IN (?1, ?2) ORDER BY duration_ns DESC, id LIMIT 1 OFFSET 1)";

void triggers_thin(struct writer *writer)
{
    const int64_t most = footprint_table_bytes(writer->cap_bytes) / TABLE_BYTES_FOR_EACH;
    const int64_t count = numbers_only(WRITER_ASK(writer, "SELECT count(*) FROM trigger", 0));
    if (count <= most)
        return;
    numbers pairs = WRITER_ASK(writer, closest, count - most + MIN(most / 8, MAX_JOINED_AT_ONCE));
    NUMBERS_EACH (struct neighbours, pair, &pairs)
        if (writer_keep_log_short(writer))
            WRITER_DO(writer, join, pair->earlier, pair->later);
    vec_free(&pairs);
}
