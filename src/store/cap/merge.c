#include "store/cap/merge.h"

#include "model/data/overview.h"
#include "store/cap/stale.h"

enum {
    SLOWEST_OF_A_PATH = 3,
    SLOWEST_WHEN_SHORT_OF_ROOM = 8,
    LATENCIES_WHEN_SHORT_OF_ROOM = 6,
    MOST_BRIEF_PROCESSES = 4
};

/* In all of these, the rows of the sample ?1 go to the sample ?2. */

/* An instance that came again has replaced its earlier row. */
static const char thin_slow[] =
    "DELETE FROM slow WHERE sample = ?1 AND ?5 AND instance IN (SELECT instance FROM slow WHERE "
    "sample = ?2);"
    "DELETE FROM slow WHERE sample IN (?1, ?2) AND (sample, seq) IN (SELECT sample, seq FROM"
    " (SELECT sample, seq, row_number() OVER (PARTITION BY path ORDER BY duration_ns DESC) AS "
    "in_path,"
    "   row_number() OVER (ORDER BY duration_ns DESC) AS in_all FROM slow WHERE sample IN (?1, ?2))"
    " WHERE in_path > ?3 OR in_all > ?4);"
    "DELETE FROM slow_span WHERE sample IN (?1, ?2) AND NOT EXISTS"
    " (SELECT 1 FROM slow WHERE slow.sample = slow_span.sample AND slow.seq = slow_span.slow)";

static const char move_slow[] =
    "UPDATE slow SET sample = ?2, seq = seq + ?3 WHERE sample = ?1;"
    "UPDATE slow_span SET sample = ?2, slow = slow + ?3, seq = seq + ?4, parent = parent + ?4 "
    "WHERE sample = ?1";

/* The sums wait under a sample that cannot exist. */
static const char merge_runs[] = "INSERT INTO run (sample, seq, thread, tier, first_span, "
                                 "span_count, lost_count, lost_begin_ns, lost_end_ns) "
                                 "SELECT -1, row_number() OVER () - 1, own, tier, 1, 0, "
                                 "sum(lost_count), min(lost_begin_ns), max(lost_end_ns) "
                                 "FROM (SELECT *, thread * (thread IN (SELECT listed.thread FROM "
                                 "thread AS listed WHERE listed.sample = ?2)) AS own"
                                 " FROM run WHERE sample IN (?1, ?2)) GROUP BY own, tier;"
                                 "DELETE FROM run WHERE sample IN (?1, ?2);"
                                 "UPDATE run SET sample = ?2 WHERE sample = -1";

static bool is_short_of_room(const struct merging *merging)
{
    return merging->is_harsh || merging->crowd.is_crowded[0];
}

static void merge_slow(const struct merging *merging, int64_t sample, int64_t into,
                       bool is_same_process)
{
    struct writer *const writer = merging->writer;
    if (!numbers_only(
            WRITER_ASK(writer, "SELECT count(*) FROM slow WHERE sample IN (?1, ?2)", sample, into)))
        return;
    WRITER_DO(writer, thin_slow, sample, into, merging->is_harsh ? 1 : SLOWEST_OF_A_PATH,
              is_short_of_room(merging) ? SLOWEST_WHEN_SHORT_OF_ROOM : INT64_MAX, is_same_process);
    WRITER_DO(
        writer, move_slow, sample, into,
        numbers_only(WRITER_ASK(writer, "SELECT max(seq) + 1 FROM slow WHERE sample = ?1", into)),
        numbers_only(
            WRITER_ASK(writer, "SELECT max(seq) + 1 FROM slow_span WHERE sample = ?1", into)));
    if (!is_same_process)
        WRITER_DO(writer, "UPDATE slow SET instance = seq + 1, thread = 0 WHERE sample = ?1", into);
}

static void merge_changes(struct merging *merging, int64_t sample, int64_t into, int64_t moment)
{
    struct writer *const writer = merging->writer;
    struct sums sums = {0};
    struct input input;
    input_borrow(&input, writer->db);
    sums_add_sample(&sums, &input, sample);
    sums_add_sample(&sums, &input, into);
    writer_fail(writer, input_give_back(&input));
    sums_fold_threads(&sums, writer, into);
    crowd_fold(&merging->crowd, writer, &sums, into, moment);

    WRITER_DO(writer,
              "DELETE FROM stored_change WHERE sample IN (?1, ?2);"
              "DELETE FROM stored_facet_change WHERE sample IN (?1, ?2)",
              sample, into);
    int64_t written[2] = {0};
    MAP_EACH (const struct sum, sum, &sums.by_key) {
        const bool is_facet = sum_key_of(sum)->is_facet;
        union change_row row = sum_to_row(sum);
        writer_add_to(writer, change_table(is_facet), into, written[is_facet]++, row.all);
        change_row_free(&row);
    }
    sums_free(&sums);
}

/* Moves all that ended in one sample to another, and removes it. Its state must be gone. */
static void absorb(struct merging *merging, int64_t sample, int64_t into, int64_t moment,
                   bool is_same_process)
{
    merge_slow(merging, sample, into, is_same_process);
    merge_changes(merging, sample, into, moment);
    WRITER_DO(merging->writer, merge_runs, sample, into);
    WRITER_DO(merging->writer, "DELETE FROM sample WHERE id = ?1", sample);
}

/* The samples of one process: in the two moments, and its last before them. */
struct succession {
    int64_t before, earlier, later;
};

static void merge_samples(struct merging *merging, const struct moment_pair *pair)
{
    numbers found = WRITER_ASK(
        merging->writer,
        "SELECT CASE WHEN first_moment > ?1 THEN 0 ELSE (SELECT id FROM sample WHERE id <= ?2 AND"
        "  process = process.id ORDER BY id DESC) END, min(sample.id), max(sample.id) "
        "FROM sample CROSS JOIN process ON process.id = sample.process "
        "WHERE sample.id > ?2 AND sample.id <= ?3 GROUP BY process.id HAVING count(*) > 1",
        pair->before, pair->before_sample, pair->later_sample);
    NUMBERS_EACH (struct succession, samples, &found) {
        stale_remove(merging->writer, samples->earlier, samples->before, samples->later);
        absorb(merging, samples->earlier, samples->later, pair->later, true);
    }
    vec_free(&found);
}

/* A process that began and ended within one moment. Those with one name have one `kin`. */
struct brief {
    int64_t sample, process, kin;
};

static void fold_process(struct merging *merging, const struct brief *brief,
                         const struct brief *into, int64_t moment)
{
    stale_fold(merging->writer, brief->sample, into->sample);
    absorb(merging, brief->sample, into->sample, moment, false);
    WRITER_DO(merging->writer,
              "UPDATE process SET pid = 0, ppid = 0, argv = '[]', name = iif(?3, name, '(other)'),"
              " label = iif(?3, label, ''), (folded_count, begin_ns, start_wall_ns) ="
              " (SELECT sum(max(folded_count, 1)), min(begin_ns), min(start_wall_ns) FROM process"
              "  WHERE id IN (?1, ?2)) WHERE id = ?2;"
              "DELETE FROM process WHERE id = ?1",
              brief->process, into->process, brief->kin == into->kin);
}

static void fold_brief_processes(struct merging *merging, const struct moment_pair *pair)
{
    numbers found = WRITER_ASK(
        merging->writer,
        "SELECT sample.id, process.id, dense_rank() OVER (ORDER BY name, label) "
        "FROM sample CROSS JOIN process ON process.id = sample.process WHERE sample.id > ?2 "
        "AND sample.id <= ?3 AND state != 'alive' AND first_moment > ?1 ORDER BY 3, 1",
        pair->before, pair->before_sample, pair->later_sample);
    const struct brief *const all = (const struct brief *)found.items, *into = all;
    const size_t count = found.count * sizeof *found.items / sizeof *all;
    for (size_t i = 1; i < count && count > MOST_BRIEF_PROCESSES; i++) {
        if (all[i].kin != into->kin &&
            !(merging->is_harsh && all[count - 1].kin > MOST_BRIEF_PROCESSES))
            into = &all[i];
        /* Later checkpoints name the samples that are about to go. */
        else if (checkpoints_remove(merging->checkpoints, merging->writer, pair->later,
                                    INT64_MAX) &&
                 writer_keep_log_short(merging->writer))
            fold_process(merging, &all[i], into, pair->later);
    }
    vec_free(&found);
}

/* The moment ?1 goes to ?2. Its samples are after ?3 and up to ?4. */
static const char move_moment[] =
    "UPDATE sample SET moment = ?2 WHERE id > ?3 AND id <= ?4;"
    "INSERT INTO latency (moment, seq, path, count, sum_ns, max_ns) "
    "SELECT -1, row_number() OVER (), * FROM (SELECT min(path), sum(count), min(total(sum_ns), "
    "9e18), max(max_ns)"
    " FROM latency CROSS JOIN path ON path.id = latency.path WHERE moment IN (?1, ?2)"
    " GROUP BY kind, domain, name, clock ORDER BY max(max_ns) DESC LIMIT ?5);"
    "DELETE FROM latency WHERE moment IN (?1, ?2);"
    "UPDATE latency SET moment = ?2 WHERE moment = -1;"
    "UPDATE problem SET moment = ?2 WHERE moment = ?1;"
    "DELETE FROM problem WHERE moment = ?2 AND id NOT IN"
    " (SELECT max(id) FROM problem WHERE moment = ?2 GROUP BY code, message);"
    "DELETE FROM moment WHERE id = ?1";

void merge_moment(struct merging *merging, const struct moment_pair *pair)
{
    if (!checkpoints_remove(merging->checkpoints, merging->writer, pair->earlier, pair->earlier))
        return;
    merge_samples(merging, pair);
    WRITER_DO(merging->writer, move_moment, pair->earlier, pair->later, pair->before_sample,
              pair->earlier_sample,
              is_short_of_room(merging) ? LATENCIES_WHEN_SHORT_OF_ROOM : OVERVIEW_MOST_SERIES);
    fold_brief_processes(merging, pair);
}
