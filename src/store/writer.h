/*
 * Puts rows into a recording's file, so that no reader, kill or full disk costs what is committed.
 *
 * A published file has a write-ahead log, which lets readers and the writer ignore each other. Each
 * commit is copied from the log into the file as soon as readers allow, and closing removes the
 * log. After the first problem, nothing more is written.
 */
#pragma once

#include <sqlite3.h>

#include "store/draft.h"
#include "store/schema.h"

struct writer {
    struct draft draft;
    sqlite3 *db;
    sqlite3_stmt *inserts[TABLES];
    int64_t last_ids[TABLES];
    int64_t reserved_bytes; /* that the file is known to have on the disk */
    char *problem;
};

/* Starts a draft with empty tables. Check `problem` afterwards, and close it either way. */
void writer_open(struct writer *writer, const char *path, bool replace);
/* Gives the draft its name, and lets others read it. */
void writer_publish(struct writer *writer);

/* Adds a row to a table that has ids, and returns its id. */
int64_t writer_add(struct writer *writer, enum recording_table table, const struct value *row);
/* Adds a row to a table whose rows have an owner. */
void writer_add_to(struct writer *writer, enum recording_table table, int64_t owner, int64_t seq,
                   const struct value *row);
void writer_run(struct writer *writer, const char *sql);

/* A draft is all or nothing, so for a draft this does nothing. */
void writer_commit(struct writer *writer);

/* Commits, publishes and leaves one plain file. Returns an allocated problem, or null. */
char *writer_close(struct writer *writer);
/* Closes a draft, and removes it. */
void writer_discard(struct writer *writer);
