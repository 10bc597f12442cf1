/* The write lock is free for an instant after each commit, and another program may take it. */
#include <pthread.h>

#include "store/write/appender.h"
#include "unit/store/recordings.h"

MODEL_SUITE(write_lock);

static sqlite3 *other;
static pthread_t closer;

static void *close_later(void *db)
{
    sqlite3_sleep(50);
    sqlite3_close(db);
    return NULL;
}

/* SQLite calls this as each of the writer's statements starts. */
static int take_lock_first(unsigned event, void *context, void *statement, void *sql)
{
    (void)event, (void)context, (void)statement;
    if (!other && strcmp(sql, "BEGIN IMMEDIATE") == 0) {
        assert_is(sqlite3_open("r.db", &other), SQLITE_OK);
        assert_is(sqlite3_exec(other, sql, NULL, NULL, NULL), SQLITE_OK);
        assert_is(pthread_create(&closer, NULL, close_later, other), 0);
    }
    return 0;
}

Test(write_lock, the_recorder_waits_for_it_and_loses_no_count)
{
    struct appender *const appender = appender_create(writer_open("r.db", false));
    writer_publish(&appender->writer);
    sqlite3_trace_v2(appender->writer.db.handle, SQLITE_TRACE_STMT, take_lock_first, NULL);
    for (int64_t second = 1; second <= 2; second++) {
        struct update *const update = new_update(1, second, 1);
        add_instances(update, path_named(NULL, "task"), 1, 5);
        appender_write_update(appender, update);
        appender_write_moment(appender, second * SECOND);
    }
    cr_assert_not_null(other);
    pthread_join(closer, NULL);
    cr_assert_null(appender_close(appender));
    assert_is(sql_number("r.db", "SELECT count FROM task_total"), 2);
}
