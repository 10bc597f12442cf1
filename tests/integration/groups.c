/* Rows split by the values of their metadata. */
#include "integration/both.h"
#include "support/outputs.h"

SUITE(groups);

#define MS INT64_C(1000000)

static json_t *split(const char *settings, const char *key, const char *commands)
{
    return only_process(
        parse(run_ok("%s itt-top report -f json --by %s -- script '%s'", settings, key, commands)));
}

static json_t *group(json_t *process, const char *path, const char *value)
{
    return the_one(row(process, path), "groups", "value", value);
}

/* Sums a figure over the groups that have a value. */
static int64_t grouped(json_t *task, const char *figure)
{
    int64_t sum = 0;
    for (size_t i = 0; i < length(task, "groups"); i++)
        if (json_is_string(json_object_get(element(task, "groups", i), "value")))
            sum += number(element(task, "groups", i), figure);
    return sum;
}

Test(groups, the_slow_tenant_is_named_with_its_cause)
{
    json_t *const process = split(
        "", "tenant",
        "9* begin d a, note d tenant quick, end d, begin d a, note d tenant slow, sleep 5, end d");
    json_t *const slow = group(process, "a", "slow");
    assert_is(number(slow, "count"), 9);
    cr_assert_geq(number(slow, "p50_ns"), 4 * MS);
    cr_assert_geq(number(slow, "blocked_ns"), 40 * MS);
    assert_between(number(group(process, "a", "quick"), "blocked_ns"), 0, MS);
    assert_no_warnings(process);
}

Test(groups, numbers_formats_and_a_key_given_twice)
{
    static const char commands[] =
        "3* begin d a, note d k old, numbers d n, format d %25s:%25d, note d k new, end d";
    assert_is(number(group(split("", "n", commands), "a", "-3,4"), "count"), 3);
    assert_is(number(group(split("", "text", commands), "a", "text:-42"), "count"), 3);
    json_t *const process = split("", "k", commands);
    assert_is(number(group(process, "a", "new"), "count"), 3);
    assert_is(grouped(row(process, "a"), "count"), 3);
}

Test(groups, long_values_that_differ_at_the_end)
{
    json_t *const process =
        split("", "k", text("2* begin d a, note d j %0300d, note d k %0490d#, end d", 0, 0));
    assert_is(number(group(process, "a", text("%0490d2", 0)), "count"), 1);
}

Test(groups, values_past_the_limit_stay_apart_and_say_that_they_are_cut)
{
    const char *const values[] = {text("%0600d#", 0), text("%0400d#%0400d", 0, 0)};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const char *const round = text("3* begin d a, note d k %s, end d", values[i]);
        json_t *const task =
            row(only_process(report("--by k --slow 1 -- script '%s; %s'", round, round)), "a");
        assert_is(length(task, "groups"), 3);
        for (size_t j = 0; j < 3; j++) {
            assert_is(number(element(task, "groups", j), "count"), 2);
            assert_has(string(element(task, "groups", j), "value"), "0[cut ");
        }
    }
}

Test(groups, a_group_has_only_its_own_instances_live_and_in_a_recording)
{
    static const char commands[] = "begin d a; note d type text/html; sleep 2; end d;"
                                   "begin d a; note d type text/html%3B%20utf-8; sleep 9; end d;"
                                   "begin d a; format d type=text/html; sleep 20; end d";
    run_ok("itt-top record -o r.db -- script '%s'", commands);
    const char *const sources[] = {text("-- script '%s'", commands), "r.db"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        json_t *const process = only_process(report("--by type --slow 9 %s", sources[i]));
        assert_is(length(group(process, "a", "text/html"), "slow"), 1);
        cr_assert_str_eq(
            string(element(group(process, "a", "text/html; utf-8"), "slow", 0), "metadata"),
            "type=text/html; utf-8");
    }
}

Test(groups, values_that_read_like_our_own_groups_are_told_from_them)
{
    run_ok("itt-top record -o r.db -- script 'begin d a; note d k (other); end d;"
           "begin d a; note d k (none); end d; begin d a; end d'");
    assert_no_warnings(only_process(report("--by k r.db")));
    const char *const shown = run_ok("itt-top report --by k r.db");
    assert_has(shown, "k=\"(other)\"");
    assert_has(shown, "k=\"(none)\"");
    assert_has(shown, "k=(none)");

    json_t *const task =
        row(split("", "k", "begin d a; note d k (other); end d; 300* begin d a, note d k #, end d"),
            "a");
    for (size_t i = 0; i < length(task, "groups"); i++) {
        json_t *const each = element(task, "groups", i);
        assert_is(number(each, "count"),
                  json_is_true(json_object_get(each, "overflow")) ? 301 - 256 : 1);
    }
}

Test(groups, a_count_that_is_incomplete_for_lack_of_memory_is_marked)
{
    FILE *const commands = fopen("commands", "w");
    for (int thread = 1; thread <= 60; thread++)
        fprintf(commands, "@%d 100* begin d a, note d k t#, end d\n", thread);
    fclose(commands);
    run_ok("ITT_TOP_MEMORY=8M itt-top record -o r.db -- script < commands");

    json_t *const process = only_process(report("--by k r.db"));
    assert_between(number(group(process, "a", "t1"), "count"), 1, 59);
    cr_assert(json_is_false(json_object_get(group(process, "a", "t1"), "complete")));
    cr_assert_gt(warning_count(process, "groups_incomplete"), 0);
    assert_has(run_ok("itt-top report --by k r.db | grep k=t1"), " >");
}

Test(groups, many_spans_with_metadata_are_no_sign_of_damage)
{
    json_t *const process =
        only_process(parse(run_ok("ITT_TOP_MEMORY=1M itt-top report -f json -d 5s -- script "
                                  "'20000* begin d a, note d k v, end d'")));
    assert_is(count_of(process, "a"), 20000);
    assert_is(warning_count(process, "damaged"), 0);
}

Test(groups, a_value_has_its_own_group_on_every_thread_or_on_none)
{
    json_t *const process =
        split("", "k",
              "@1 200* begin d a, note d k x#, end d; @2 200* begin d a, note d k y#, end d;"
              "@1 200* begin d a, note d k y#, end d; @2 200* begin d a, note d k x#, end d");
    assert_is(length(row(process, "a"), "groups"), 256 + 1);
    assert_is(number(group(process, "a", "x200"), "count"), 2);
    assert_is(number(group(process, "a", "y56"), "count"), 2);
    assert_is(number(group(process, "a", "(other)"), "count"), 2 * (400 - 256));
    assert_is(warning_count(process, "group_limit"), 1);
}

Test(groups, unique_ids_displace_no_tenant_path_or_name)
{
    FILE *const commands = fopen("commands", "w");
    for (int name = 0; name < 40; name++)
        fprintf(commands, "2000* begin d r%d, note d id %d.#, end d\n", name, name);
    fputs("40* begin d late#, end d\n", commands);
    for (int round = 0; round < 3; round++)
        fprintf(commands, "50* begin d r0, note d id late%d.#, note d tenant t#, end d\n", round);
    fclose(commands);

    json_t *const process = only_process(
        parse(run_ok("ITT_TOP_MEMORY=8M itt-top report -f json --by tenant -- script < commands")));
    for (int tenant = 1; tenant <= 50; tenant++)
        assert_is(number(group(process, "r0", text("t%d", tenant)), "count"), 3);
    assert_is(count_of(process, "late40"), 1);
    assert_no_warnings(process);
}

Test(groups, take_at_most_a_quarter_of_the_memory)
{
    FILE *const commands = fopen("commands", "w");
    for (int key = 0; key < 20; key++)
        fprintf(commands, "256* begin d r, note d k%d #, end d, begin d r, note d k%d #, end d\n",
                key, key);
    fputs("500* begin d late#, end d\n", commands);
    fclose(commands);

    json_t *const process = only_process(
        parse(run_ok("ITT_TOP_MEMORY=4M itt-top report -f json --by k19 -- script < commands")));
    assert_is(grouped(row(process, "r"), "count"), 512);
    cr_assert_gt(number(group(process, "r", "(other)"), "count"), 0);
    assert_is(count_of(process, "late500"), 1);
    assert_is(warning_count(process, "memory_limit"), 0);
}

Test(groups, only_the_keys_that_are_asked_for)
{
    json_t *const process =
        split("ITT_TOP_BY=k,tenant", "tenant",
              "begin d a; note d id 7; note d ten 8; note d tenant acme; end d");
    assert_is(length(row(process, "a"), "keys"), 1);
    assert_is(number(group(process, "a", "acme"), "count"), 1);
    cr_assert_str_eq(slowest_metadata(process, "a"), "id=7; ten=8; tenant=acme");
}

Test(groups, a_hang_names_its_request)
{
    struct target *const target = script_start(
        "name main; 5* begin d a, note d tenant acme, end d; begin d a; note d tenant acme;"
        "open d b 1; @1 note d tenant globex 1; @1 note d id 7 1; sleep 30");
    json_t *const process = only_process(report("--by tenant -p %d", target->pid));
    json_t *const acme = group(process, "a", "acme");
    assert_is(number(acme, "open_count"), 1);
    cr_assert_geq(number(acme, "blocked_ns"), 25 * MS);
    assert_is(number(acme, "total_ns"), number(row(process, "a"), "total_ns"));
    assert_is(number(group(process, "b", "globex"), "open_count"), 1);

    const char *const document = run_ok("itt-top report -f json -p %d", target->pid);
    assert_has(document, "\"tenant=globex; id=7\"");
    cr_assert_str_eq(
        string(the_one(thread_named(process, "main"), "open", "name", "a"), "metadata"),
        "tenant=acme");

    script_do(target, "note d id 9; end d; begin d a");
    json_t *const later = only_process(report("--by tenant -p %d", target->pid));
    cr_assert_str_eq(slowest_metadata(later, "a"), "tenant=acme; id=9");
    assert_is(number(group(later, "a", "acme"), "open_count"), 0);
}

Test(groups, survive_the_reuse_of_slots)
{
    FILE *const commands = fopen("commands", "w");
    for (int thread = 0; thread < 150; thread++)
        fputs("@1 3* begin d a, note d k v, end d; @1 begin d a; @1 note d k v; join 1\n",
              commands);
    fclose(commands);
    json_t *const found =
        group(only_process(report("--by k -d 10ms -- script < commands")), "a", "v");
    assert_is(number(found, "count"), 450);
    assert_is(number(found, "open_count"), 150);
}

Test(groups, in_a_flood_never_exceed_their_row_and_add_up_afterwards)
{
    struct target *const target = target_start("itt-top exec causes tenants");
    target_read_line(target);
    for (int i = 0; i < 10; i++) {
        json_t *const task = row(only_process(report("--by tenant -p %d", target->pid)), "request");
        assert_between(grouped(task, "count"), 1, number(task, "count"));
    }
    fputs("\n", target->in);
    fflush(target->in);
    const long each = strtol(target_read_line(target), NULL, 10);

    json_t *const process = only_process(report("--by tenant -p %d", target->pid));
    json_t *const task = row(process, "request");
    assert_is(number(task, "count"), 4 * each);
    assert_is(number(group(process, "request", "initech"), "count"), each);
    assert_is(number(group(process, "request", "umbrella corporation"), "count"), each);
    /* Each sum is rounded to nanoseconds on its own. */
    assert_between(grouped(task, "total_ns") - number(task, "total_ns"), -3, 3);
}
