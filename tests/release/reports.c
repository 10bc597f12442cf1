/*
 * The reports of release 0.1.0. That release made the fixtures, both recordings and reports. Every
 * key, column and series in them must keep its value, and more may be added.
 */
#include "support/outputs.h"

SUITE(reports);

#define IN_FIXTURES "cd \"$SOURCE/tests/fixtures\" && "

static void assert_holds(json_t *found, json_t *released, const char *where);

static void assert_holds_member(json_t *found, json_t *released, const char *key, const char *where)
{
    cr_assert(found != NULL, "%s is gone", where);
    /* The wording of a message is for people, and may improve. */
    if (strcmp(key, "message") == 0)
        cr_assert(json_string_length(found) > 0, "%s is empty", where);
    else
        assert_holds(found, released, where);
}

static void assert_holds(json_t *found, json_t *released, const char *where)
{
    const char *key;
    json_t *value;
    size_t index;

    if (json_is_object(released)) {
        json_object_foreach (released, key, value)
            assert_holds_member(json_object_get(found, key), value, key, text("%s.%s", where, key));
    } else if (json_is_array(released)) {
        cr_assert(json_is_array(found) && json_array_size(found) == json_array_size(released),
                  "%s has another length", where);
        json_array_foreach (released, index, value)
            assert_holds(json_array_get(found, index), value, text("%s[%zu]", where, index));
    } else {
        cr_assert(json_equal(found, released), "%s is %s, and was %s", where,
                  json_dumps(found, JSON_ENCODE_ANY), json_dumps(released, JSON_ENCODE_ANY));
    }
}

static json_t *released_json(const char *name)
{
    return parse(run_ok(IN_FIXTURES "cat %s.json", name));
}

Test(reports, json_keeps_every_key_and_value)
{
    static const char *const names[] = {"v1", "v1-processes", "v1-window", "v1-live"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *const file = text("\"$SOURCE/tests/fixtures/%s.db\"", names[i]);
        assert_holds(report("%s", file), released_json(names[i]), names[i]);
        run_ok("itt-top record --force -o copy.db %s", file);
        assert_holds(report("copy.db"), released_json(names[i]), text("a copy of %s", names[i]));
    }
}

/*
 * The last release that wrote format 2 made these reports, of groups, stacks, slow instances and
 * triggers. Culprits are left out of them, since those are verdicts and not stored figures.
 */
Test(reports, format_2_opens_whole_and_so_does_a_copy)
{
    run_ok("cat \"$SOURCE/tests/fixtures/v2.db\" > v2.db; itt-top record -o copy.db v2.db");
    static const char *const files[] = {"v2.db", "copy.db"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_holds(report("--slow 1 --by key %s", files[i]), released_json("v2"), files[i]);
        run_ok("itt-top report -f folded %s | diff \"$SOURCE/tests/fixtures/v2.folded\" - >&2",
               files[i]);
    }
}

Test(reports, sums_of_processes_and_of_open_tasks_keep_their_counts)
{
    run_ok("cat " FIXTURE " > folded.db");
    query("folded.db", "UPDATE process SET folded_count = 3; UPDATE open_task SET count = 2");
    json_t *const process = only_process(report("folded.db"));
    assert_is(number(process, "folded_count"), 3);
    assert_is(number(element(thread_named(process, "main"), "open", 0), "count"), 2);
}

/* Rows that changed alike come in no particular order, so this keys them by their paths. */
static json_t *with_rows_by_path(json_t *diff)
{
    json_t *const rows = json_object();
    for (size_t i = 0; i < length(diff, "rows"); i++) {
        char *const path = json_dumps(json_object_get(element(diff, "rows", i), "path"), 0);
        cr_assert_not_null(path);
        json_object_set(rows, path, element(diff, "rows", i));
        free(path);
    }
    assert_is(json_object_size(rows), length(diff, "rows"));
    json_object_set_new(diff, "rows", rows);
    return diff;
}

Test(reports, a_diff_keeps_every_key_and_value)
{
    static const char *const inputs[] = {"v1-window.db v1-processes.db",
                                         "v1-window.json v1-processes.json"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        json_t *const diff =
            parse(run_ok(IN_FIXTURES "itt-top diff -f json --min-count 1 %s", inputs[i]));
        assert_holds(with_rows_by_path(diff), with_rows_by_path(released_json("v1-diff")),
                     inputs[i]);
    }
}

Test(reports, csv_gains_columns_only_at_the_end)
{
    const char *released = run_ok(IN_FIXTURES "cat v1-processes.csv");
    const char *found = run_ok(IN_FIXTURES "itt-top report -f csv v1-processes.db");
    for (; *released; released = strchr(released, '\n') + 1, found = strchr(found, '\n') + 1) {
        const size_t length = strcspn(released, "\r\n");
        cr_assert(strncmp(found, released, length) == 0 && strchr(",\r\n", found[length]),
                  "no line starts with %.*s", (int)length, released);
    }
    cr_assert_str_empty(found);
}

Test(reports, prometheus_keeps_every_series_with_its_type_and_labels)
{
    cr_assert_str_empty(run(IN_FIXTURES "grep -v '^# HELP' v1-live.prom | grep -vFx -f "
                                        "<(itt-top report -f prometheus v1-live.db) 2>&1")
                            .out);
}

Test(reports, folded_stacks_stay_as_they_are)
{
    run_ok(IN_FIXTURES "itt-top report -f folded v1-processes.db | diff v1-processes.folded -");
}

/* Notes the keys under a value, as ".outer.inner". An array stands for any of its elements. */
static void note_keys(json_t *keys, json_t *parent, const char *where)
{
    const char *key;
    json_t *value;
    size_t index;
    json_object_foreach (parent, key, value) {
        json_object_set(keys, text("%s.%s", where, key), json_true());
        note_keys(keys, value, text("%s.%s", where, key));
    }
    json_array_foreach (parent, index, value)
        note_keys(keys, value, where);
}

Test(reports, a_trace_keeps_every_key)
{
    static const char *const released[] = {".displayTimeUnit",           ".otherData.complete",
                                           ".otherData.format",          ".otherData.spans_missing",
                                           ".otherData.start_time",      ".traceEvents.args.app",
                                           ".traceEvents.args.clock",    ".traceEvents.args.count",
                                           ".traceEvents.args.for_ns",   ".traceEvents.args.kind",
                                           ".traceEvents.args.metadata", ".traceEvents.args.name",
                                           ".traceEvents.args.open",     ".traceEvents.cat",
                                           ".traceEvents.dur",           ".traceEvents.id",
                                           ".traceEvents.name",          ".traceEvents.ph",
                                           ".traceEvents.pid",           ".traceEvents.s",
                                           ".traceEvents.tid",           ".traceEvents.ts"};
    json_t *const keys = parse("{}");
    json_t *const trace = parse(run_ok(IN_FIXTURES "itt-top report -f trace v1-processes.db"));
    note_keys(keys, trace, "");
    note_keys(keys, parse(run_ok(IN_FIXTURES "itt-top report -f trace v1-live.db")), "");
    for (size_t i = 0; i < COUNT_OF(released); i++)
        cr_assert(json_object_get(keys, released[i]), "%s is gone", released[i]);
    assert_is(count_matching(trace, "traceEvents", "name", "request", "ph", "X"), 26);
}
