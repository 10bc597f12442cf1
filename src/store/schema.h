/* The recording format: a SQLite database. itt-top-recording(5) is its contract. */
#pragma once

#include <sqlite3.h>

/* A new version needs a way to read each earlier one; tests/fixtures holds an example of each. */
enum { RECORDING_APPLICATION_ID = 0x49545474 /* "ITTt" */, RECORDING_VERSION = 1 };

enum recording_table {
    TABLE_MOMENT,
    TABLE_PROCESS,
    TABLE_PATH,
    TABLE_SPAN,
    TABLE_SAMPLE, /* the rows of those that follow belong to an update */
    TABLE_THREAD,
    TABLE_CHANGE,
    TABLE_OPEN_TASK,
    TABLE_RUN,
    TABLE_COUNTER,
    TABLE_WARNING,
    TABLES
};

/* Rows are written and read by position, in the order of `definition`. */
struct table_schema {
    const char *name;
    int column_count;
    const char *definition;
};

extern const struct table_schema schema_tables[TABLES];
extern const char schema_extras[];

/* SQLite's message, with the system's where that says more. Allocated. */
char *schema_error(sqlite3 *db);

/* Opens a file that exists; for writing if it can, since a killed recorder leaves work to undo. */
int schema_open(const char *path, sqlite3 **db);
