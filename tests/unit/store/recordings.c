#include "unit/store/recordings.h"

#include <sys/stat.h>

#include "store/read/player.h"

struct recorder *start_file(const char *path)
{
    char *error;
    struct recorder *const recorder = recorder_prepare(path, false, &error);
    cr_assert(recorder != NULL, "%s", error);
    return recorder;
}

void record(struct recorder *recorder, const struct update *update)
{
    recorder_sink(recorder).update(recorder, update);
    recorder_sink(recorder).moment(recorder, update->snapshot.time_ns);
}

int64_t finish_file(struct recorder *recorder, const char *path)
{
    char *const error = recorder_close(recorder);
    cr_assert(error == NULL, "%s", error);
    struct stat status;
    cr_assert(stat(path, &status) == 0);
    return status.st_size;
}

static int print_row(void *out, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    return 0;
}

const char *sql_rows(const char *path, const char *sql)
{
    sqlite3 *db;
    char *rows;
    size_t length;
    FILE *const out = open_memstream(&rows, &length);
    cr_assert(sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
    cr_assert(sqlite3_exec(db, sql, print_row, out, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    fclose(out);
    rows[length ? length - 1 : 0] = '\0';
    keep_until_teardown(rows, free);
    return rows;
}

int64_t sql_number(const char *path, const char *sql)
{
    return strtoll(sql_rows(path, sql), NULL, 10);
}

void play_file(const char *path, struct sink sink)
{
    struct player player;
    player_open(&player, &session.catalog, (char *[]){strdupa(path)}, 1);
    while (player_next_ns(&player))
        player_step(&player, &sink);
    cr_assert(player.error == NULL, "%s", player.error);
    player_close(&player);
}

void load_file(const char *path)
{
    session_clear(&session);
    play_file(path, session_sink(&session));
    window_move(&window, WHOLE_LIFE, session_newest(&session));
}

const struct problem *loaded_problem(enum problem_kind kind)
{
    VEC_EACH (problem, &session.problems)
        if (problem->kind == kind)
            return problem;
    cr_assert_fail("no problem has the code %s", problem_code(kind));
    return NULL;
}
