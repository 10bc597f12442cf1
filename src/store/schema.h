/* The tables of a recording, and the SQL that creates, writes and reads them in any format. */
#pragma once

#include "store/rows.h"

/* tests/fixtures holds an example of each earlier version, which must still open. */
enum { RECORDING_APPLICATION_ID = 0x49545474 /* "ITTt" */, RECORDING_VERSION = 3 };

enum recording_table {
    TABLE_MOMENT,
    TABLE_PROCESS,
    TABLE_PATH,
    TABLE_FACET,
    TABLE_PROBLEM,
    TABLE_TRIGGER,
    TABLE_LATENCY,
    TABLE_CHECKPOINT,
    TABLE_SAMPLE,
    TABLE_CHANGE,
    TABLE_FACET_CHANGE,
    TABLE_RUN,
    TABLE_SPAN,
    TABLE_FACET_SPAN,
    TABLE_SLOW,
    TABLE_SLOW_SPAN,
    TABLE_LIST_PART,
    /* The rest hold state. See lists.h. */
    TABLE_THREAD,
    TABLE_OPEN_TASK,
    TABLE_OPEN_FACET,
    TABLE_COUNTER,
    TABLE_WARNING,
    TABLES,
    FIRST_STATE_TABLE = TABLE_THREAD,
    STATE_TABLES = TABLES - FIRST_STATE_TABLE
};

struct column_schema {
    const char *name, *type;
    int since;            /* the format that brought it */
    const char *fallback; /* the SQL value that it has in older files */
    bool is_measure;
};

struct table_schema {
    const char *name;
    int since;
    /* If set, the key is this column and `seq`, a row's place among its owner's. Else it is `id`.
     */
    const char *owner;
    /* From format 2 on, the table is "stored_NAME", and a view gives its rows under NAME. */
    bool is_behind_view;
    const struct column_schema *columns;
    int column_count;
};

extern const struct table_schema schema_tables[TABLES];

/* Each of these three gives SQL for sqlite3_free. */
char *schema_create(enum recording_table which);

/* The parameters are the columns, then the id or the `seq`, and then the owner if there is one. */
char *schema_insert(enum recording_table which);

/*
 * Selects the columns and then the id or the `seq`, from a file of that format; null if it has no
 * such table. ?1 and ?2 are the first and the last id, or the first and the last owner.
 */
char *schema_select(enum recording_table which, int version);

/* The column of a sample that names the list of a state table's rows. */
struct value *schema_list_of(union sample_row *sample, enum recording_table table);
