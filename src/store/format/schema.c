#include "store/format/schema.h"

#include "store/format/encodings.h"

#define COLUMN(name, type, since, fallback) {#name, type, since, fallback, false},
#define MEASURE_COLUMN(name, is_time, since) {#name, "INTEGER", since, "0", true},
#define COLUMN_MEASURES MEASURES(MEASURE_COLUMN)
#define COLUMN_ALL_OF(name, COLUMNS) COLUMNS(COLUMN)
#define TABLE(constant, name, COLUMNS, since, owner, has_view) \
    {#name,                                                    \
     since,                                                    \
     owner,                                                    \
     has_view,                                                 \
     (const struct column_schema[]){COLUMNS(COLUMN)},          \
     sizeof(union name##_row) / sizeof(struct sql_value)},

const struct table_schema schema_tables[TABLES] = {RECORDING_TABLES(TABLE)};

_Static_assert(BUCKET_BITS == 6 && PACKED_ZERO == 32, "files, and the SQL below, rely on these");

/* clang-format off */
/* What histogram_decode and log_bucket_value do, in SQL. */
static const char histogram_as_json[] =
    "CASE WHEN substr(stored.histogram, 1, 1) = '{' THEN stored.histogram ELSE\n"
    "  (WITH RECURSIVE pair(place, bucket, amount) AS (SELECT 2, 0, NULL UNION ALL\n"
    "    SELECT place + 2, bucket + unicode(substr(stored.histogram, place, 1)) - 32,\n"
    "     unicode(substr(stored.histogram, place + 1, 1)) - 32\n"
    "    FROM pair WHERE place < length(stored.histogram))\n"
    "   SELECT json_group_object(CAST(((bucket - 64 * shift) << shift) + ((15 << shift) >> 5)\n"
    "    AS TEXT), amount)\n"
    "   FROM (SELECT *, max(bucket / 64 - 1, 0) AS shift FROM pair WHERE place > 2)) || '' END";

static const char summary_views[] =
    "CREATE VIEW task_total AS\n"
    " SELECT kind, domain, name, clock, sum(count) AS count, total(sum_ns) AS sum_ns,\n"
    "  total(sum_ns) / sum(count) AS mean_ns, max(max_ns) AS max_ns\n"
    " FROM stored_change JOIN path ON path.id = stored_change.path\n"
    " GROUP BY kind, domain, name, clock;\n"
    "CREATE VIEW timeline AS\n"
    " SELECT process, thread, kind, domain, name, clock, until_ns + offset_ns AS begin_ns,\n"
    "  duration_ns, metadata, metadata_lost\n"
    " FROM sample JOIN run ON run.sample = sample.id\n"
    "  CROSS JOIN span ON span.id BETWEEN first_span AND first_span + span_count - 1\n"
    "  CROSS JOIN path ON path.id = span.path;\n"
    "CREATE VIEW missing AS SELECT\n"
    " (SELECT coalesce(sum(lost_count), 0) FROM run) AS spans,\n"
    " (SELECT count(*) FROM span WHERE metadata_lost) +\n"
    "  (SELECT count(*) FROM facet_span WHERE metadata_lost) AS metadata,\n"
    " (SELECT coalesce(sum(dropped), 0) FROM\n"
    "  (SELECT max(dropped) AS dropped FROM sample GROUP BY process)) AS tasks";
/* clang-format on */

static void add_change_view(char **sql, const struct table_schema *table)
{
    xappendf(sql, "CREATE VIEW %s AS SELECT sample, seq", table->name);
    for (int i = 0; i < table->column_count; i++) {
        const char *const name = table->columns[i].name;
        if (strcmp(name, "histogram") == 0)
            xappendf(sql, ",\n %s AS histogram", histogram_as_json);
        else
            xappendf(sql, ", %s", name);
    }
    xappendf(sql, "\n FROM stored_%s AS stored;\n", table->name);
}

static void add_state_view(char **sql, enum recording_table which)
{
    const struct table_schema *const table = &schema_tables[which];
    /* In every format, a warning's `seq` is the number of its code, not its position. */
    xappendf(sql, "CREATE VIEW %s AS SELECT sample.id AS sample, %s AS seq", table->name,
             which == TABLE_WARNING ? "number" : "part.seq + stored.id - first_row");
    for (int i = 0; i < table->column_count; i++) {
        const char *const name = table->columns[i].name;
        /* Undo what open_figure_encode does. */
        if (table->columns[i].is_measure || strcmp(name, "age_ns") == 0)
            xappendf(sql,
                     ",\n CASE WHEN %s < 0 THEN until_ns - begin_ns + %s + 1 ELSE %s END AS %s",
                     name, name, name, name);
        else if (strcmp(name, "number") != 0)
            xappendf(sql, ", stored.%s AS %s", name, name);
    }
    xappendf(sql,
             "\n FROM sample CROSS JOIN list_part AS part ON part.list = %s_list\n"
             "  CROSS JOIN stored_%s AS stored\n"
             "  ON stored.id BETWEEN first_row AND first_row + row_count - 1;\n",
             table->name, table->name);
}

static const char *prefix_of(const struct table_schema *table, int version)
{
    return table->has_view && version >= 2 ? "stored_" : "";
}

static void add_table(char **sql, const struct table_schema *table)
{
    xappendf(sql, "CREATE TABLE %s%s (", prefix_of(table, RECORDING_VERSION), table->name);
    if (table->owner)
        xappendf(sql, "%s INTEGER NOT NULL, seq INTEGER NOT NULL", table->owner);
    else
        xappendf(sql, "id INTEGER PRIMARY KEY");
    for (int i = 0; i < table->column_count; i++)
        xappendf(sql, ",\n %s %s", table->columns[i].name, table->columns[i].type);
    if (table->owner)
        xappendf(sql, ",\n PRIMARY KEY (%s, seq)", table->owner);
    xappendf(sql, ")%s;", table->owner ? " WITHOUT ROWID" : "");
}

char *schema_create(void)
{
    char *sql = xprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;",
                        RECORDING_APPLICATION_ID, RECORDING_VERSION);
    for (enum recording_table table = 0; table < TABLES; table++) {
        add_table(&sql, &schema_tables[table]);
        if (table >= FIRST_STATE_TABLE)
            add_state_view(&sql, table);
        else if (schema_tables[table].has_view)
            add_change_view(&sql, &schema_tables[table]);
    }
    xappendf(&sql, "%s", summary_views);
    return sql;
}

char *schema_insert(enum recording_table which)
{
    const struct table_schema *const table = &schema_tables[which];
    char *sql = xprintf("INSERT INTO %s%s VALUES (%s", prefix_of(table, RECORDING_VERSION),
                        table->name, table->owner ? "?, ?" : "?");
    for (int i = 0; i < table->column_count; i++)
        xappendf(&sql, ", ?");
    xappendf(&sql, ")");
    return sql;
}

char *schema_select(enum recording_table which, int version)
{
    const struct table_schema *const table = &schema_tables[which];
    if (table->since > version)
        return NULL;

    /* In format 1 every sample owns a full copy of its state rows. */
    const char *const owner = version == 1 && which >= FIRST_STATE_TABLE ? "sample" : table->owner;
    char *sql = xstrcopy("SELECT ");
    for (int i = 0; i < table->column_count; i++) {
        const struct column_schema *const column = &table->columns[i];
        xappendf(&sql, "%s, ", column->since <= version ? column->name : column->fallback);
    }
    xappendf(&sql, "%s FROM %s%s", owner ? "seq" : "id", prefix_of(table, version), table->name);
    if (owner)
        xappendf(&sql, " WHERE %s BETWEEN ?1 AND ?2 ORDER BY %s, seq", owner, owner);
    else
        xappendf(&sql, " WHERE id BETWEEN ?1 AND ?2 ORDER BY id");
    return sql;
}

struct sql_value *schema_list_of(union sample_row *sample, enum recording_table table)
{
    struct sql_value *const lists[TABLES] = {[TABLE_THREAD] = &sample->thread_list,
                                             [TABLE_OPEN_TASK] = &sample->open_task_list,
                                             [TABLE_OPEN_FACET] = &sample->open_facet_list,
                                             [TABLE_COUNTER] = &sample->counter_list,
                                             [TABLE_WARNING] = &sample->warning_list};
    return lists[table];
}
