/* Whatever the product has a name for is in the manual, in the section where one would look. */
#include "manual/manual.h"
#include "model/findings/finding.h"
#include "model/query/columns.h"
#include "model/rules/warnings.h"
#include "support/report.h"

SUITE(reference);

#define VIEWER "itt-top.1"
#define REPORT "itt-top-report.5"
#define RECORDING "itt-top-recording.5"

/* Of some lines of a page, the words in bold, one a line. */
static const char *bold_words(const char *page, const char *awk_program)
{
    return text("\n%s", run_ok("awk '%s' \"$SOURCE/man/%s\" | tr '\\n' ' ' | "
                               "grep -oP '\\\\fB\\K.*?(?=\\\\f)' | "
                               "sed 's/\\\\-/-/g; s/\\\\e/\\\\/g; p; s/[ *]\\+\\(.\\)/\\n\\1/g'",
                               awk_program, page));
}

/* What has an entry or a table's row of its own in the sections whose headings match. */
static const char *entries(const char *page, const char *sections)
{
    return bold_words(page, text("/^.SH/ { on = /^.SH (%s)$/ } on && (tag || /\\t/); "
                                 "{ tag = /^.T[PQ]/ }",
                                 sections));
}

/* What is named anywhere under a heading, up to the next of its rank or above. */
static const char *mentions(const char *page, const char *heading)
{
    return bold_words(page, text("/^.S[H%c]/ { on = $0 == \".%s\" } on", heading[1], heading));
}

static void expect_word(const char *words, const char *word)
{
    cr_expect(strstr(words, text("\n%s\n", word)), "the manual lacks \"%s\"", word);
}

static void expect_words(const char *words, const char *wanted, size_t min_lines)
{
    EACH_LINE (word, wanted, min_lines)
        expect_word(words, *word);
}

Test(reference, pages_pass_lint)
{
    require_program("mandoc");
    /* A page's date may be ahead of this machine's clock. */
    cr_assert_str_empty(run("mandoc -Tlint \"$SOURCE\"/man/* 2>&1 | grep -v 'in the future'").out);
}

Test(reference, commands_options_and_formats)
{
    const char *const options = entries(VIEWER, "OPTIONS");
    expect_words(entries(VIEWER, "COMMANDS"), commands_in_help(), 8);
    expect_words(options, options_in_help(), 25);
    expect_words(options, run_ok("itt-top --help | sed -nE 's/^  (-.),.*/\\1/p'"), 7);
    expect_words(mentions(VIEWER, "SS Output"),
                 run_ok("itt-top --help | sed -nE '/^Formats/,$s/^  ([a-z]+) .*/\\1/p'"), 6);
}

Test(reference, keys_and_screens)
{
    expect_words(entries(VIEWER, "KEYS"),
                 run_ok("grep -rhoP '{REQUEST_\\w+, \"\\K[^\"]+' \"$SOURCE/src/tui\" | "
                        "sed 's/\\\\\\\\/\\\\/; s/ /\\n/g'"),
                 50);
    expect_words(entries(VIEWER, "SCREENS"),
                 run_ok("grep -rhoP '^    \\.name = \"\\K\\w+' \"$SOURCE/src/tui/screens\""), 10);
}

Test(reference, columns)
{
    const char *const documented = entries(VIEWER, "COLUMNS");
    for (size_t i = 0; i < column_count; i++) {
        expect_word(documented, columns[i].title);
        expect_word(documented, columns[i].key);
    }
    /* A field starts with its title, in capitals, and its help. */
    expect_words(documented,
                 run_ok("find \"$SOURCE/src/tui\" -name '*.c' -exec cat {} + | tr -d '\\n' | "
                        "grep -oP '{\"\\K[A-Z][A-Z%% ]*(/s)?(?=\",\\s*\"[^\"]* )'"),
                 30);
}

Test(reference, warnings_and_variables)
{
    const char *const documented = entries(VIEWER, "WARNINGS|LIMITS");
    for (enum warning code = 0; code < WARNINGS; code++)
        expect_word(documented, warning_code(code));
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        expect_word(documented, problem_code(kind));
    expect_words(entries(VIEWER, "ENVIRONMENT"),
                 run_ok("grep -rhoP '\"\\KITT_TOP_\\w+(?=\")' \"$SOURCE/src\" | sort -u"), 8);
}

Test(reference, findings)
{
    const char *const documented = entries(VIEWER, "FINDINGS");
    for (enum finding_code code = 0; code < FINDING_CODES; code++)
        expect_word(documented, finding_code_name(code));
}

Test(reference, calls)
{
    /* Calls that itt-top does not act on are listed in one subsection, and have no entry each. */
    expect_words(text("%s%s", entries("ittnotify.3", "DESCRIPTION"),
                      mentions("ittnotify.3", "SS Calls for other tools")),
                 run_ok("grep -oP '^#define \\K__itt_\\w+(?=\\()' \"$SOURCE/include/ittnotify.h\""),
                 130);
}

/* Two processes with metadata, a counter, a warning and an open task, to bring out optional keys.
 */
static void record_two_processes(void)
{
    run_ok("itt-top record -o run.db -- sh -c 'script \"$0\" && script \"$0\"' "
           "'20* begin d work, note d key text, end d; close d 7; inc d items 1; begin d last'");
}

/* NOLINTNEXTLINE(misc-no-recursion): a report is only a few levels deep. */
static void expect_keys(const char *words, json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member) {
        expect_word(words, key);
        expect_keys(words, member);
    }
    json_array_foreach (value, index, member)
        expect_keys(words, member);
}

Test(reference, keys_of_reports_and_comparisons)
{
    record_two_processes();
    const char *const document = run_ok("itt-top report -f json run.db");
    EACH_LINE (key, "slowest\nslowest_process\nage_ns\nvalue\nmessage", 1)
        assert_has(document, text("\"%s\":", *key));
    expect_keys(mentions(REPORT, "SH JSON"), parse(document));
    expect_keys(mentions(REPORT, "SS As JSON"),
                parse(run_ok("itt-top diff -f json run.db run.db")));
}

Test(reference, csv_columns_and_metrics)
{
    record_two_processes();
    expect_words(entries(REPORT, "CSV"),
                 run_ok("itt-top report -f csv run.db | sed -n '1s/[,\\r]/\\n/gp'"), 25);
    expect_words(entries(REPORT, "PROMETHEUS"),
                 run_ok("itt-top report -f prometheus run.db | awk '$2 == \"TYPE\" { print $3 }'"),
                 7);
}

Test(reference, tables_and_columns_of_recordings)
{
    require_program("sqlite3");
    record_two_processes();
    /* The stored_ tables are private storage behind the documented views. */
    const char *const tables =
        run_ok("sqlite3 run.db \"SELECT name FROM sqlite_master WHERE name NOT GLOB 'stored_*'\"");
    EACH_LINE (table, tables, 13) {
        /* The table's own entry, and the columns that several share, which come before any. */
        const char *const documented = bold_words(
            RECORDING, text("/^.SH TABLES/ { on = 1 } tag { on = $0 == \"\\\\fB%s\\\\fR\" } "
                            "{ tag = /^.TP/ } on",
                            *table));
        expect_word(entries(RECORDING, "TABLES|VIEWS"), *table);
        expect_words(documented,
                     run_ok("sqlite3 run.db \"SELECT name FROM pragma_table_info('%s')\"", *table),
                     3);
    }
}
