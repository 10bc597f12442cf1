/* The rest of the ITT API: frames, regions, events, markers, counters and metadata. */
#include "integration/both.h"

SUITE(kinds);

BOTH(kinds, frames_are_named_by_their_domain)
{
    json_t *const process =
        RUN("frame f; @1 frame_end f; frame g 1; frame g 1; frame g 2; frame_end g 2;"
            "2* frame_submit h 100000");
    cr_assert_str_eq(string(row(process, "f"), "kind"), "frame");
    assert_is(count_of(process, "f"), 1);
    assert_is(count_of(process, "g"), 2);
    assert_is(count_of(process, "h"), 2);
    cr_assert_gt(number(row(process, "h"), "min_ns"), 10000);
    assert_is(sum_of(process, NULL, "open_count"), 0);
    assert_no_warnings(process);
}

BOTH(kinds, regions_markers_and_events_stay_out_of_the_stack)
{
    json_t *const process = RUN(
        NS_CLOCK "begin d a; region d r 1; region d - 2; marker d m; marker_ex d x 1 5;"
                 "event pairX; sleep 2; event_end pairY; 3* event onceX; region_end d 1; end d");
    assert_is(number(row(process, "a"), "self_ns"), number(row(process, "a"), "total_ns"));
    cr_assert_str_eq(string(row(process, "r"), "kind"), "region");
    assert_is(number(row(process, "(unnamed)"), "open_count"), 1);
    cr_assert_str_eq(string(row(process, "m"), "kind"), "marker");
    assert_is(count_of(process, "m") + count_of(process, "x"), 2);
    assert_is(sum_of(process, "m", "total_ns") + sum_of(process, "x", "total_ns"), 0);
    assert_is(count_of(process, "pair"), 1);
    cr_assert_geq(number(row(process, "pair"), "min_ns"), 1990000);
    assert_is(count_of(process, "once"), 3);
    assert_is(number(row(process, "once"), "total_ns") + number(row(process, "once"), "open_count"),
              0);
    assert_no_warnings(process);
}

static double counter(json_t *process, const char *name)
{
    for (size_t i = 0;; i++)
        if (strcmp(string(element(process, "counters", i), "name"), name) == 0)
            return json_number_value(json_object_get(element(process, "counters", i), "value"));
}

BOTH(kinds, counters_take_every_type_and_form)
{
    json_t *const process = RUN(
        "inc d n 10; inc d n; dec d n 3; dec d n; inc_v3 d n 100; inc_v3 d n; dec_v3 d n 20;"
        "@1 dec_v3 d n; set d u64 1 5000000000; set d s64 2 -5000000000; set d u32 3 4000000000;"
        "set d s32 4 -7; set_ex d u16 5 65000; set d s16 6 -9; set d float 7 1.5; set_v3 d double "
        "8 -2.25");
    static const struct {
        const char *name;
        double value;
    } expected[] = {{"n", 87},      {"u64", 5e9}, {"s64", -5e9},  {"u32", 4e9},     {"s32", -7},
                    {"u16", 65000}, {"s16", -9},  {"float", 1.5}, {"double", -2.25}};
    assert_is(length(process, "counters"), COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert(counter(process, expected[i].name) == expected[i].value, "%s", expected[i].name);
}

BOTH(kinds, a_counter_from_before_the_collector_works)
{
    /* The allocator's filler shows up any use of a field that the static part leaves unset. */
    json_t *const process =
        only_process(parse(run_ok("MALLOC_PERTURB_=165 SCRIPT_EARLY_COUNTER=1 itt-top report -f "
                                  "json -- %s '3* inc_early; inc d early 4'",
                                  script)));
    assert_is(length(process, "counters"), 1);
    assert_is(counter(process, "early"), 7);
}

BOTH(kinds, the_slowest_instance_keeps_its_metadata)
{
    json_t *const process =
        RUN(NS_CLOCK "begin_ex d a 1 0; note d shape small; end_ex d 1 100;"
                     "begin_ex d a 1 0; note d shape large; numbers d dims; end_ex d 1 900000;"
                     "500* begin_ex d a 1 0, note d shape usual, end_ex d 1 800000;"
                     "begin d outer 4; begin d inner; note d by id 4; end d; end d;"
                     "open d io 9; format_open d %25s! 9; @1 close d 9");
    cr_assert_str_eq(slowest_metadata(process, "a"), "shape=large; dims=-3,4");
    assert_is(number(json_object_get(row(process, "a"), "slowest"), "duration_ns"), 900000);
    cr_assert_str_eq(slowest_metadata(process, "outer"), "by=id");
    cr_assert_null(json_object_get(row(process, "outer/inner"), "slowest"));
    cr_assert_str_eq(slowest_metadata(process, "io"), "text!");
}

BOTH(kinds, a_format_is_not_trusted)
{
    static const char *const cases[][2] = {
        {"[%25s]%20%255d%20%25.2f%20100%25%25", "[text]   -42 2.50 100%"},
        {"%25s%20%25n%20%25s", "text %n %s"},
        {"%25hhn%25s", "%hhn%s"},
        {"%252$s", "%2$s"},
        {"%25*d", "%*d"},
        {"%25999999999s", "%999999999s"},
        {"end%25", "end%"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(
            slowest_metadata(RUN(text("begin d a; format d %s; end d", cases[i][0])), "a"),
            cases[i][1]);
}

BOTH(kinds, metadata_is_bounded)
{
    json_t *const process = RUN("begin d a; 1000* note d key %E4%B8%AD#; end d");
    const char *const metadata = slowest_metadata(process, "a");
    assert_between(strlen(metadata), 490, 495 + 2 * strlen("[cut]"));
    cr_assert_str_eq(metadata + strlen(metadata) - strlen("[cut]"), "[cut]");
    assert_lacks(slowest_metadata(process, "a"), "\\x");
}
