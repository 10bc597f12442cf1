/*
 * Writes rows to a recording's file, so that no reader, kill or full disk loses what is committed.
 *
 * A file is temporary until it is published under its final name. From then on it has SQLite's
 * write-ahead log (WAL), so readers and the writer never block each other. Each commit is copied
 * into the main file as soon as readers allow, and closing removes the WAL.
 *
 * A size cap (--max-size) covers the file, its -wal and its -shm. The tables may use two thirds.
 * The last third is for the WAL, or for a compacted copy, which is made while the WAL is empty.
 */
#pragma once

#include "store/format/database.h"
#include "store/write/temp_file.h"

enum { PAGE_BYTES = 2048 };

struct db_writer {
    struct temp_file file;
    struct database db;
    int64_t last_ids[TABLES];
    int64_t reserved_bytes;          /* preallocated on the disk */
    int64_t cap_bytes;               /* zero for no cap */
    int64_t table_bytes, copy_bytes; /* the two parts of the cap */
    int64_t commit_bytes;            /* how much to write between commits, so that the WAL fits */
    bool is_wal_pinned;              /* a reader prevented the last attempt to truncate the WAL */
};

/* Creates a temporary file with empty tables. Check `db.error`, and close it either way. */
struct db_writer writer_open(const char *path, bool replace);
/* Gives the file its final name, and lets others read it. */
void writer_publish(struct db_writer *writer);
/* Does nothing before the file is published, since a temporary file is all or nothing. */
void writer_commit(struct db_writer *writer);
/* Leaves the file without a WAL, or removes a temporary file that failed. Returns any error. */
char *writer_close(struct db_writer *writer);

/* Adds a row to a table whose key is `id`, and returns the id. */
int64_t writer_add(struct db_writer *writer, enum recording_table table,
                   const struct sql_value *row);
/* Adds row number `seq` of an owner, such as a sample. If the table has none, `seq` is the id. */
void writer_add_to(struct db_writer *writer, enum recording_table table, int64_t owner, int64_t seq,
                   const struct sql_value *row);

static inline int64_t writer_next_moment(const struct db_writer *writer)
{
    return writer->last_ids[TABLE_MOMENT] + 1;
}

/*
 * A commit that would exceed the cap is refused, and stops the writer. To avoid that, keep the used
 * bytes below `table_bytes`, and call writer_flush_if_needed at least every `commit_bytes`.
 */
void writer_set_cap(struct db_writer *writer, int64_t cap_bytes);
int64_t writer_used_bytes(struct db_writer *writer);
/*
 * Under a cap, commits once `commit_bytes` are pending, so call it only where the rows are
 * consistent. Returns false if a reader pins the WAL or the writer has stopped: write no more then.
 */
bool writer_flush_if_needed(struct db_writer *writer);
/* Stops writing, with an error that suggests a cap large enough for `row_bytes`. */
void writer_fail_for_cap(struct db_writer *writer, int64_t row_bytes);

/* How large a copy may be, for it and the original together to stay under the cap. */
int64_t writer_max_copy_bytes(const struct db_writer *writer);
/* Creates an empty file that is to replace the original. Fails if the disk lacks `max_bytes`. */
struct db_writer writer_open_copy(const struct db_writer *original, int64_t max_bytes);
/* Makes a copy stop, with `db.is_full` set, when it would grow beyond `max_bytes`. */
void writer_limit_size(struct db_writer *writer, int64_t max_bytes);
/*
 * Gives the copy the original's name and cap, after which the original must be discarded. On
 * failure the original has the error, and the copy must be discarded.
 */
bool writer_replace(struct db_writer *original, struct db_writer *copy);
