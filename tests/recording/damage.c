/* Files that are not recordings, or no longer are. */
#include "support/outputs.h"

SUITE(damage);

static void assert_refused(const char *making, const char *cause)
{
    run_ok("rm -rf bad.db; cp " FIXTURE " good.db; chmod u+w good.db; %s", making);
    const struct result result = run("itt-top report ./bad.db");
    assert_fails(result, 1, cause);
    assert_has(result.err, "bad.db: ");
}

static void assert_refused_after(const char *sql, const char *cause)
{
    require_program("sqlite3");
    assert_refused(text("cp good.db bad.db; sqlite3 bad.db \"%s\"", sql), cause);
    assert_fails(run("itt-top diff good.db bad.db"), 1, cause);
}

Test(damage, foreign_files_are_named_for_what_they_are)
{
    assert_refused("true", "No such file");
    assert_refused("touch bad.db", "an empty file");
    assert_refused("echo hello > bad.db", "not an itt-top recording");
    assert_refused("mkdir bad.db", "a directory");
    assert_refused("mkfifo bad.db", "a pipe");
    assert_refused("gzip < good.db > bad.db", "compressed");
    assert_refused("itt-top report -f json good.db > bad.db", "only 'itt-top diff' reads");
    assert_refused_after("PRAGMA application_id = 7", "not an itt-top recording");
}

Test(damage, a_newer_format_asks_for_an_upgrade)
{
    assert_refused_after("PRAGMA user_version = 4", "format 4 is newer");
}

Test(damage, a_cut_file_is_said_to_be_cut)
{
    static const int sizes[] = {50, 100, 4096, 20000, -4096, -1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_refused(text("head -c %d good.db > bad.db", sizes[i]), "cut short");
}

Test(damage, a_garbled_page_is_damage)
{
    assert_refused("cp good.db bad.db; head -c 4096 /dev/zero | tr '\\0' x | "
                   "dd of=bad.db bs=4096 seek=2 conv=notrunc",
                   "damaged recording");
}

Test(damage, nonsense_is_named)
{
    static const char *const cases[][2] = {
        {"DROP TABLE change", "no such table: change"},
        {"ALTER TABLE counter DROP COLUMN value", "lacks a column"},
        {"DELETE FROM moment", "the recording is empty"},
        {"UPDATE moment SET time_ns = 5", "moments are out of order"},
        {"UPDATE path SET parent = id", "a path that is not there"},
        {"DELETE FROM process", "a process that is not there"},
        {"UPDATE change SET histogram = '[1]'", "histogram"},
        {"UPDATE run SET first_span = 1", "spans are out of order"},
        {"DROP TABLE moment; CREATE VIEW moment(id, time_ns, baseline) AS WITH RECURSIVE n(i) AS "
         "(SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, i, 0 FROM n",
         "damaged recording"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused_after(cases[i][0], cases[i][1]);
}

Test(damage, nonsense_in_format_2_is_named)
{
    static const char *const cases[][2] = {
        {"DROP TABLE list_part", "no such table: list_part"},
        {"DELETE FROM list_part", "a list makes no sense"},
        {"INSERT INTO list_part SELECT list, seq + 999, first_row, row_count FROM list_part",
         "a list makes no sense"},
        {"DELETE FROM stored_open_task", "a list names a row that is not there"},
        {"UPDATE stored_change SET histogram = '#x'", "histogram"},
        {"UPDATE stored_change SET histogram = '#' || char(50000, 33)", "histogram"},
        {"UPDATE path SET kind = 'group'", "a path makes no sense"},
        {"UPDATE facet SET kind = 'task'", "a path makes no sense"},
        {"UPDATE facet SET parent = id", "a path that is not there"},
        {"UPDATE slow_span SET parent = seq", "a span of a slow instance"},
        {"DELETE FROM slow_span; WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n "
         "LIMIT 100000) INSERT INTO slow_span (sample, seq, slow, parent, path) SELECT sample, i, "
         "seq, nullif(i - 1, -1), path FROM n, (SELECT * FROM slow LIMIT 1)",
         "a span of a slow instance"},
        {"DELETE FROM slow", "a span of a slow instance"},
        {"UPDATE facet_span SET run = 999", "a span names a run that is not there"},
    };
    require_program("sqlite3");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(text("cat \"$SOURCE/tests/fixtures/v2.db\" > bad.db; sqlite3 bad.db \"%s\"",
                            cases[i][0]),
                       cases[i][1]);
}

Test(damage, what_comes_before_it_is_still_shown)
{
    run_ok("cat " FIXTURE " > r.db");
    query("r.db", "UPDATE change SET path = 999 WHERE sample = (SELECT max(sample) FROM change)");
    const struct result result = run("itt-top report -f json r.db");
    assert_fails(result, 1, "what came before that is shown");
    assert_is(count_of(parse(result.out), "request/query"), 3);
}

/* An example of each format, with enough rows that some damage lands outside the schema. */
static void spoil_each_format(const char *how)
{
    require_python("sqlite3");
    for (int version = 1; version <= 2; version++)
        run_ok("/usr/bin/python3 \"$SOURCE/tests/consumers/spoil.py\" "
               "\"$SOURCE/tests/fixtures/%s\" %s",
               version == 1 ? "v1-processes.db" : "v2.db", how);
}

Test(damage, no_value_crashes_a_report)
{
    spoil_each_format("values");
}

Test(damage, no_byte_crashes_a_report)
{
    spoil_each_format("bytes");
}
