/*
 * Puts rows into a recording's file, so that no reader, kill or full disk costs what is committed.
 *
 * A published file has a write-ahead log, which lets readers and the writer ignore each other. Each
 * commit is copied from the log into the file as soon as readers allow, and closing removes the
 * log. After the first problem, nothing more is written.
 */
#pragma once

#include "store/database.h"
#include "store/draft.h"
#include "store/footprint.h"
#include "store/schema.h"

struct writer {
    struct draft draft;
    sqlite3 *db;
    sqlite3_stmt *inserts[TABLES];
    int64_t last_ids[TABLES];
    int64_t reserved_bytes; /* that the file is known to have on the disk */
    int64_t cap_bytes;      /* for the file with its side files; or zero */
    bool is_log_held;       /* by a reader, when we last tried to empty it */
    bool is_full;           /* the problem is that a copy has reached its limit */
    char *problem;
};

/* Starts a draft with empty tables. Check `problem` afterwards, and close it either way. */
struct writer writer_open(const char *path, bool replace);
/* Gives the draft its name, and lets others read it. */
void writer_publish(struct writer *writer);

/* Adds a row to a table that has ids, and returns its id. */
int64_t writer_add(struct writer *writer, enum recording_table table, const struct value *row);
/* Adds a row to a table whose rows have an owner. */
void writer_add_to(struct writer *writer, enum recording_table table, int64_t owner, int64_t seq,
                   const struct value *row);
void writer_run(struct writer *writer, const char *sql);

/* As database_ask. */
numbers writer_ask(struct writer *writer, const char *sql, const int64_t *parameters, size_t count);
#define WRITER_ASK(writer, sql, ...) writer_ask(writer, sql, DATABASE_PARAMETERS(__VA_ARGS__))
#define WRITER_DO(writer, sql, ...) free(WRITER_ASK(writer, sql, __VA_ARGS__).items)

/* Stops writing. It takes over an allocated reason, and does nothing for null. */
void writer_fail(struct writer *writer, char *problem);

static inline int64_t writer_next_moment(const struct writer *writer)
{
    return writer->last_ids[TABLE_MOMENT] + 1;
}

/*
 * Under a cap, a commit that would pass it is refused, which stops the writer. To stay clear of
 * that, keep writer_spare_bytes above zero, and call writer_keep_log_short after each step.
 */
void writer_set_cap(struct writer *writer, int64_t cap_bytes);
/* Stops writing, and advises a cap that has room for so many bytes of rows. */
void writer_fail_for_cap(struct writer *writer, int64_t row_bytes);
int64_t writer_used_bytes(struct writer *writer);

static inline int64_t writer_spare_bytes(struct writer *writer)
{
    return footprint_table_bytes(writer->cap_bytes) - writer_used_bytes(writer);
}

/* How large a copy may be, for it and the original together to stay under the cap. */
int64_t writer_room_for_copy(const struct writer *writer);
/* Starts a draft that is to take the original's place, if the disk has so much room for it. */
struct writer writer_open_copy(const struct writer *original, int64_t most_bytes);
/* A copy that would grow beyond this stops, with `is_full` set. */
void writer_limit(struct writer *writer, int64_t most_bytes);
/*
 * Gives the copy the original's name and cap; discard the original then. On failure the original
 * has the problem, and the copy is to be discarded.
 */
bool writer_replace(struct writer *original, struct writer *copy);

static inline int64_t writer_step_bytes(const struct writer *writer)
{
    return writer->cap_bytes ? footprint_step_bytes(writer->cap_bytes) : INT64_MAX;
}

/*
 * Commits if a step's worth has been written, so the rows must be true as they stand. False if
 * there is no room for another step, since a reader holds on to the log, or if it has stopped.
 */
bool writer_keep_log_short(struct writer *writer);

/* A draft is all or nothing, so for a draft this does nothing. */
void writer_commit(struct writer *writer);

/* Commits, publishes and leaves one plain file. Returns an allocated problem, or null. */
char *writer_close(struct writer *writer);
/* Closes a draft, and removes it. */
void writer_discard(struct writer *writer);
