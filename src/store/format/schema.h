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
     * If set, the primary key is this column and `seq`, the row's position among the rows of that
     * owner. Otherwise the key is `id`.
     */
    const char *owner;
    bool has_view; /* from format 2 on, the table is "stored_NAME", and NAME is a view of it */
    const struct column_schema *columns; /* without the key */
    int column_count;
};

extern const struct table_schema schema_tables[TABLES];

/* Creates all tables and views. The SQL of these three functions is allocated. */
char *schema_create(void);

/* The parameters are the key and then the columns. */
char *schema_insert(enum recording_table which);

/*
 * Selects the columns and then the id or the `seq`, from a file of that version. Returns null if
 * the version has no such table. ?1 and ?2 are the first and the last id, or owner.
 */
char *schema_select(enum recording_table which, int version);

/* The column of a sample that holds the id of its list of rows in a state table. */
struct sql_value *schema_list_of(union sample_row *sample, enum recording_table table);
