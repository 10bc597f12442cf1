#include "store/schema.h"

#include <string.h>

#include "util/alloc.h"

#define OF_SAMPLE "(sample INTEGER NOT NULL REFERENCES sample, seq INTEGER NOT NULL,\n "
#define IN_ORDER ",\n PRIMARY KEY (sample, seq)) WITHOUT ROWID"

/* clang-format off */
const struct table_schema schema_tables[TABLES] = {
    [TABLE_MOMENT] = {"moment", 3,
        "(id INTEGER PRIMARY KEY, time_ns INTEGER NOT NULL, baseline INTEGER NOT NULL)"},
    [TABLE_PROCESS] = {"process", 13,
        "(id INTEGER PRIMARY KEY, uid TEXT NOT NULL, pid INTEGER, ppid INTEGER, host TEXT,\n"
        " name TEXT, label TEXT, argv TEXT, begin_ns INTEGER, start_wall_ns INTEGER,\n"
        " domains TEXT, bad_settings TEXT, folded_count INTEGER)"},
    [TABLE_PATH] = {"path", 7,
        "(id INTEGER PRIMARY KEY, parent INTEGER REFERENCES path, link INTEGER REFERENCES path,\n"
        " kind TEXT NOT NULL, domain TEXT NOT NULL, name TEXT NOT NULL, clock INTEGER)"},
    /* Most of a file. What spans share is in their run, and a plain id lets pages fill up. */
    [TABLE_SPAN] = {"span", 7,
        "(id INTEGER PRIMARY KEY, path INTEGER REFERENCES path, offset_ns INTEGER,\n"
        " duration_ns INTEGER, origin INTEGER, unnested INTEGER, metadata TEXT)"},
    [TABLE_SAMPLE] = {"sample", 8,
        "(id INTEGER PRIMARY KEY, moment INTEGER NOT NULL REFERENCES moment,\n"
        " process INTEGER NOT NULL REFERENCES process, until_ns INTEGER, state TEXT,\n"
        " collection TEXT, end_estimated INTEGER, dropped INTEGER)"},
    [TABLE_THREAD] = {"thread", 9, OF_SAMPLE
        "thread INTEGER, tid INTEGER, name TEXT, begin_ns INTEGER, end_ns INTEGER,\n"
        " cpu_ns INTEGER, kernel_state TEXT" IN_ORDER},
    [TABLE_CHANGE] = {"change", 12, OF_SAMPLE
        "thread INTEGER, path INTEGER REFERENCES path, count INTEGER, sum_ns INTEGER,\n"
        " min_ns INTEGER, max_ns INTEGER, histogram TEXT, warnings TEXT, metadata TEXT,\n"
        " metadata_ns INTEGER" IN_ORDER},
    [TABLE_OPEN_TASK] = {"open_task", 8, OF_SAMPLE
        "thread INTEGER, path INTEGER REFERENCES path, begin_ns INTEGER, age_ns INTEGER,\n"
        " count INTEGER, stopped INTEGER" IN_ORDER},
    [TABLE_RUN] = {"run", 9, OF_SAMPLE
        "thread INTEGER, tier INTEGER, first_span INTEGER, span_count INTEGER,\n"
        " lost_count INTEGER, lost_begin_ns INTEGER, lost_end_ns INTEGER" IN_ORDER},
    [TABLE_COUNTER] = {"counter", 6, OF_SAMPLE
        "domain TEXT, name TEXT, type TEXT, value" IN_ORDER},
    [TABLE_WARNING] = {"warning", 4, OF_SAMPLE
        "code TEXT, count INTEGER" IN_ORDER},
};

const char schema_extras[] =
    "CREATE VIEW task_total AS\n"
    " SELECT kind, domain, name, clock, sum(count) AS count, total(sum_ns) AS sum_ns,\n"
    "  total(sum_ns) / sum(count) AS mean_ns, max(max_ns) AS max_ns\n"
    " FROM change JOIN path ON path.id = change.path GROUP BY kind, domain, name, clock;\n"
    "CREATE VIEW timeline AS\n"
    " SELECT process, thread, kind, domain, name, clock, until_ns + offset_ns AS begin_ns,\n"
    "  duration_ns, metadata\n"
    " FROM sample JOIN run ON run.sample = sample.id\n"
    "  CROSS JOIN span ON span.id BETWEEN first_span AND first_span + span_count - 1\n"
    "  CROSS JOIN path ON path.id = span.path";
/* clang-format on */

char *schema_error(sqlite3 *db)
{
    const int code = sqlite3_errcode(db);
    int cause = sqlite3_system_errno(db);
    /* After a failed commit, only the file remembers why. */
    if (code == SQLITE_IOERR && !cause)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        return xstrcopy(strerror(cause));
    return xstrcopy(sqlite3_errmsg(db));
}

int schema_open(const char *path, sqlite3 **db)
{
    /* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
    char *const literal = xprintf("%s%s", path[0] == '/' ? "" : "./", path);
    const int result =
        sqlite3_open_v2(literal, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    free(literal);
    return result;
}
