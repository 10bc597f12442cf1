/*
 * Generates the SQL that creates, writes and reads the tables of tables.h, in any format version.
 *
 * It also creates the views, which unpack the compact tables for users' queries. itt-top never
 * reads the views of a file that it opens, since a view in a hostile file could run for ever.
 */
#pragma once

#include "store/format/tables.h"

/* tests/fixtures holds an example of each earlier version, which must still open. */
enum { RECORDING_APPLICATION_ID = 0x49545474 /* "ITTt" */, RECORDING_VERSION = 3 };

struct column_schema {
    const char *name, *type;
    int since;            /* the format version that added it */
    const char *fallback; /* its SQL value in older files */
    bool is_measure;
};

struct table_schema {
    const char *name;
    int since;
    /*
     * The column that names what each row belongs to, such as "sample", or null. If set, the
     * primary key is this and `seq`, the position among that owner's rows. Otherwise it is `id`.
     */
    const char *owner;
    bool has_view; /* from format 2 on, the table is "stored_NAME", and NAME is a view of it */
    const struct column_schema *columns; /* without the key */
    int column_count;
};

extern const struct table_schema schema_tables[TABLES];

/* Returns the SQL that creates all tables and views. These three functions allocate their SQL. */
char *schema_create(void);

/* Returns an INSERT whose parameters are the table's key and then its columns. */
char *schema_insert(enum recording_table which);

/*
 * Selects the columns and then the id or the `seq`, from a file of that version. Returns null if
 * the version has no such table. ?1 and ?2 are the first and the last id, or owner.
 */
char *schema_select(enum recording_table which, int version);

/*
 * A state table holds threads, open tasks, counters or warnings. A sample (a stored update) refers
 * to its rows there by the id of a list. Returns the column of the sample that has that id.
 */
struct sql_value *schema_list_of(union sample_row *sample, enum recording_table table);
