#include "store/schema.h"

#include <sqlite3.h>

#include "util/alloc.h"

#define COLUMN(name, type, since, fallback) {#name, type, since, fallback, false},
#define MEASURE(name, is_time, since) {#name, "INTEGER", since, "0", true},
#define LIST(COLUMNS) ((const struct column_schema[]){COLUMNS(COLUMN, MEASURE)})
#define OF(COLUMNS) .columns = LIST(COLUMNS), .column_count = LENGTH(LIST(COLUMNS))

const struct table_schema schema_tables[TABLES] = {
    [TABLE_MOMENT] = {"moment", 1, OF(MOMENT_COLUMNS)},
    [TABLE_PROCESS] = {"process", 1, OF(PROCESS_COLUMNS)},
    [TABLE_PATH] = {"path", 1, OF(PATH_COLUMNS)},
    [TABLE_FACET] = {"facet", 2, OF(FACET_COLUMNS)},
    [TABLE_PROBLEM] = {"problem", 2, OF(PROBLEM_COLUMNS)},
    [TABLE_TRIGGER] = {"trigger", 2, OF(TRIGGER_COLUMNS)},
    [TABLE_LATENCY] = {"latency", 2, "moment", OF(LATENCY_COLUMNS)},
    [TABLE_CHECKPOINT] = {"checkpoint", 2, "moment", OF(CHECKPOINT_COLUMNS)},
    /* Ids rise with moments, so the samples of a moment are a range. */
    [TABLE_SAMPLE] = {"sample", 1, OF(SAMPLE_COLUMNS)},
    [TABLE_CHANGE] = {"change", 1, "sample", true, OF(CHANGE_COLUMNS)},
    [TABLE_FACET_CHANGE] = {"facet_change", 2, "sample", true, OF(CHANGE_COLUMNS)},
    [TABLE_RUN] = {"run", 1, "sample", OF(RUN_COLUMNS)},
    /* Spans are most of a file. A plain id lets pages fill up. */
    [TABLE_SPAN] = {"span", 1, OF(SPAN_COLUMNS)},
    [TABLE_FACET_SPAN] = {"facet_span", 2, "sample", OF(FACET_SPAN_COLUMNS)},
    [TABLE_SLOW] = {"slow", 2, "sample", OF(SLOW_COLUMNS)},
    [TABLE_SLOW_SPAN] = {"slow_span", 2, "sample", OF(SLOW_SPAN_COLUMNS)},
    [TABLE_LIST_PART] = {"list_part", 2, "list", OF(LIST_PART_COLUMNS)},
    [TABLE_THREAD] = {"thread", 1, NULL, true, OF(THREAD_COLUMNS)},
    [TABLE_OPEN_TASK] = {"open_task", 1, NULL, true, OF(OPEN_COLUMNS)},
    [TABLE_OPEN_FACET] = {"open_facet", 2, NULL, true, OF(OPEN_COLUMNS)},
    [TABLE_COUNTER] = {"counter", 1, NULL, true, OF(COUNTER_COLUMNS)},
    [TABLE_WARNING] = {"warning", 1, NULL, true, OF(WARNING_COLUMNS)},
};

_Static_assert(sizeof(union checkpoint_row) <= MAX_COLUMNS * sizeof(struct value),
               "the widest row");

static const char *prefix_of(const struct table_schema *table, int version)
{
    return table->is_behind_view && version >= 2 ? "stored_" : "";
}

char *schema_create(enum recording_table which)
{
    const struct table_schema *const table = &schema_tables[which];
    sqlite3_str *const sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE %s%s (", prefix_of(table, RECORDING_VERSION),
                        table->name);
    if (table->owner)
        sqlite3_str_appendf(sql, "%s INTEGER NOT NULL, seq INTEGER NOT NULL", table->owner);
    else
        sqlite3_str_appendf(sql, "id INTEGER PRIMARY KEY");
    for (int i = 0; i < table->column_count; i++)
        sqlite3_str_appendf(sql, ",\n %s %s", table->columns[i].name, table->columns[i].type);
    if (table->owner)
        sqlite3_str_appendf(sql, ",\n PRIMARY KEY (%s, seq)) WITHOUT ROWID", table->owner);
    else
        sqlite3_str_appendf(sql, ")");
    return sqlite3_str_finish(sql);
}

char *schema_insert(enum recording_table which)
{
    const struct table_schema *const table = &schema_tables[which];
    sqlite3_str *const sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT INTO %s%s (", prefix_of(table, RECORDING_VERSION),
                        table->name);
    for (int i = 0; i < table->column_count; i++)
        sqlite3_str_appendf(sql, "%s, ", table->columns[i].name);
    if (table->owner)
        sqlite3_str_appendf(sql, "seq, %s) VALUES (?, ?", table->owner);
    else
        sqlite3_str_appendf(sql, "id) VALUES (?");
    for (int i = 0; i < table->column_count; i++)
        sqlite3_str_appendf(sql, ", ?");
    sqlite3_str_appendf(sql, ")");
    return sqlite3_str_finish(sql);
}

char *schema_select(enum recording_table which, int version)
{
    const struct table_schema *const table = &schema_tables[which];
    if (table->since > version)
        return NULL;

    /* Format 1 wrote all state again for each sample. */
    const char *const owner = version == 1 && which >= FIRST_STATE_TABLE ? "sample" : table->owner;
    sqlite3_str *const sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "SELECT ");
    for (int i = 0; i < table->column_count; i++) {
        const struct column_schema *const column = &table->columns[i];
        sqlite3_str_appendf(sql, "%s, ",
                            column->since <= version ? column->name : column->fallback);
    }
    sqlite3_str_appendf(sql, "%s FROM %s%s", owner ? "seq" : "id", prefix_of(table, version),
                        table->name);
    if (owner)
        sqlite3_str_appendf(sql, " WHERE %s BETWEEN ?1 AND ?2 ORDER BY %s, seq", owner, owner);
    else
        sqlite3_str_appendf(sql, " WHERE id BETWEEN ?1 AND ?2 ORDER BY id");
    return sqlite3_str_finish(sql);
}

struct value *schema_list_of(union sample_row *sample, enum recording_table table)
{
    struct value *const lists[TABLES] = {[TABLE_THREAD] = &sample->thread_list,
                                         [TABLE_OPEN_TASK] = &sample->open_task_list,
                                         [TABLE_OPEN_FACET] = &sample->open_facet_list,
                                         [TABLE_COUNTER] = &sample->counter_list,
                                         [TABLE_WARNING] = &sample->warning_list};
    return lists[table];
}
