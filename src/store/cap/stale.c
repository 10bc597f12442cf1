#include "store/cap/stale.h"

struct part {
    int64_t first, last;
};

static void run_for(struct writer *writer, enum recording_table table, const char *format,
                    int64_t first, int64_t second)
{
    char *const sql = sqlite3_mprintf(format, schema_tables[table].name);
    WRITER_DO(writer, sql, first, second);
    sqlite3_free(sql);
}

static void remove_list(struct writer *writer, enum recording_table table, int64_t list,
                        int64_t before, int64_t after)
{
    static const char parts_of[] = "SELECT first_row, first_row + row_count - 1 FROM list_part "
                                   "WHERE list IN (?1, ?2) ORDER BY first_row";
    static const char remove[] = "DELETE FROM stored_%s WHERE id BETWEEN ?1 AND ?2";
    numbers own = WRITER_ASK(writer, parts_of, list, list);
    numbers others = WRITER_ASK(writer, parts_of, before, after);
    const struct part *const kept = (const struct part *)others.items;
    size_t next = 0;
    int64_t kept_until = 0;

    NUMBERS_EACH (struct part, part, &own) {
        for (; next < others.count / 2 && kept[next].first <= part->last; next++) {
            const int64_t first = MAX(part->first, kept_until + 1);
            if (first < kept[next].first)
                run_for(writer, table, remove, first, kept[next].first - 1);
            kept_until = MAX(kept_until, kept[next].last);
        }
        if (kept_until < part->last)
            run_for(writer, table, remove, MAX(part->first, kept_until + 1), part->last);
    }
    WRITER_DO(writer, "DELETE FROM list_part WHERE list = ?1", list);
    vec_free(&own);
    vec_free(&others);
}

/* In the order of the state tables. */
struct lists {
    int64_t ids[STATE_TABLES];
};

static struct lists lists_of(struct writer *writer, int64_t sample)
{
    struct lists lists = {0};
    numbers found = WRITER_ASK(writer,
                               "SELECT thread_list, open_task_list, open_facet_list, counter_list, "
                               "warning_list FROM sample WHERE id = ?1",
                               sample);
    NUMBERS_EACH (struct lists, only, &found)
        lists = *only;
    vec_free(&found);
    return lists;
}

void stale_remove(struct writer *writer, int64_t sample, int64_t before, int64_t after)
{
    const struct lists own = lists_of(writer, sample), earlier = lists_of(writer, before),
                       later = lists_of(writer, after);
    for (int i = 0; i < STATE_TABLES; i++)
        if (own.ids[i] && own.ids[i] != earlier.ids[i] && own.ids[i] != later.ids[i])
            remove_list(writer, (enum recording_table)(FIRST_STATE_TABLE + i), own.ids[i],
                        earlier.ids[i], later.ids[i]);
}

#define NAME_OF(name, is_time, since) ", " #name
#define SUM_OF(name, is_time, since) ", sum(" #name ")"
#define SUM_OPEN(table)                                                                            \
    "INSERT INTO stored_" table " (id, thread, path, age_ns, count, stopped" MEASURES(             \
        NAME_OF) ") "                                                                              \
                 "SELECT ?3 + row_number() OVER (), 0, path, sum(age_ns), sum(count), 1" MEASURES( \
                     SUM_OF) " FROM " table " WHERE sample IN (?1, ?2) GROUP BY path"

/* Stores the sums of two samples' rows, and returns their list; or zero if there are none. */
static int64_t add_summed_list(struct writer *writer, enum recording_table table, const char *sql,
                               int64_t sample, int64_t into)
{
    const int64_t last_row = writer->last_ids[table];
    WRITER_DO(writer, sql, sample, into, last_row);
    const int64_t count = writer->problem ? 0 : sqlite3_changes(writer->db);
    if (!count)
        return 0;
    const union list_part_row part = {.first_row = value_integer(last_row + 1),
                                      .row_count = value_integer(count)};
    writer->last_ids[table] += count;
    writer_add_to(writer, TABLE_LIST_PART, ++writer->last_ids[TABLE_LIST_PART], 0, part.all);
    return writer->last_ids[TABLE_LIST_PART];
}

void stale_fold(struct writer *writer, int64_t sample, int64_t into)
{
    const int64_t tasks =
        add_summed_list(writer, TABLE_OPEN_TASK, SUM_OPEN("open_task"), sample, into);
    const int64_t facets =
        add_summed_list(writer, TABLE_OPEN_FACET, SUM_OPEN("open_facet"), sample, into);
    const int64_t warnings =
        add_summed_list(writer, TABLE_WARNING,
                        "INSERT INTO stored_warning (id, code, count, number) "
                        "SELECT ?3 + row_number() OVER (), code, sum(count), seq FROM warning "
                        "WHERE sample IN (?1, ?2) GROUP BY seq",
                        sample, into);
    stale_remove(writer, sample, 0, 0);
    stale_remove(writer, into, 0, 0);
    WRITER_DO(
        writer,
        "UPDATE sample SET thread_list = NULL, counter_list = NULL, open_task_list = nullif(?3, 0),"
        " open_facet_list = nullif(?4, 0), warning_list = nullif(?5, 0),"
        " (until_ns, dropped, process_cpu_ns) = (SELECT max(until_ns), sum(dropped),"
        "  sum(process_cpu_ns) FROM sample WHERE id IN (?1, ?2)) WHERE id = ?2",
        sample, into, tasks, facets, warnings);
}
