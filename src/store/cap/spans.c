#include "store/cap/spans.h"

int64_t spans_first_sample(struct writer *writer, struct detail_ledger *ledger)
{
    const int64_t first = numbers_only(WRITER_ASK(
        writer,
        "SELECT min(sample) FROM (SELECT min(sample) AS sample FROM facet_span UNION ALL "
        " SELECT (SELECT sample FROM run WHERE sample >= ?1 AND span_count ORDER BY sample))",
        ledger->first_sample));
    ledger->first_sample = first ? first : writer->last_ids[TABLE_SAMPLE];
    return first;
}

int64_t spans_held_bytes(struct writer *writer, const struct detail_ledger *ledger)
{
    const int64_t count = numbers_only(WRITER_ASK(
        writer, "SELECT (SELECT max(id) FROM span) - (SELECT min(id) FROM span) + 1", 0));
    return count * (ledger->bytes / MAX(ledger->count, 1));
}

/* ?1 and ?2 are the run's sample and seq, and ?3 and ?4 the ids of its first span and its last. */
static const char let_run_go[] =
    "UPDATE run SET (span_count, lost_count, lost_begin_ns, lost_end_ns) = ("
    "  SELECT 0, count(*), min(until_ns + offset_ns), max(until_ns + offset_ns + duration_ns)"
    "  FROM sample, span WHERE sample.id = ?1 AND span.id BETWEEN ?3 AND ?4)"
    " WHERE sample = ?1 AND seq = ?2;"
    "DELETE FROM span WHERE id BETWEEN ?3 AND ?4;"
    "DELETE FROM facet_span WHERE sample = ?1 AND run = ?2";

struct run {
    int64_t seq, first_span, last_span;
};

bool spans_let_go(struct writer *writer, struct detail_ledger *ledger, int64_t spare_bytes)
{
    const int64_t sample = spans_first_sample(writer, ledger);
    numbers runs = WRITER_ASK(
        writer,
        "SELECT seq, first_span, first_span + span_count - 1 FROM run WHERE sample = ?1 AND "
        "(span_count OR seq IN (SELECT run FROM facet_span WHERE sample = ?1)) ORDER BY seq",
        sample);
    const bool had_some = runs.count > 0;
    NUMBERS_EACH (struct run, run, &runs) {
        WRITER_DO(writer, let_run_go, sample, run->seq, run->first_span, run->last_span);
        if (writer_spare_bytes(writer) >= spare_bytes || !writer_keep_log_short(writer))
            break;
    }
    vec_free(&runs);
    return had_some;
}
