/* The sync calls, from a program whose waits are known in advance. */
#include "runtimes/common.h"

SUITE(locks);

#define SYNCS BUILD_DIR "/tests/runtimes/syncs"
#define SYNCS_INTEL built_program("runtimes/syncs-intel", NEEDS_INTEL)

enum { ROUNDS = 10, HOLD_MS = 3, MANY = 2000000, BUCKETS = 10000 };

static json_t *play(const char *scene)
{
    return only_process(report("--locks -- " SYNCS " %s", scene));
}

static void check_contention(json_t *process, json_t *lock)
{
    assert_is(number(lock, "waits"), ROUNDS);
    assert_between(number(lock, "wait_ns"), MS * ROUNDS * HOLD_MS,
                   number(row(process, "query"), "total_ns"));
    assert_between(number(lock, "max_wait_ns"), number(lock, "wait_ns") / ROUNDS,
                   number(row(process, "query"), "max_ns"));
    assert_is(length(lock, "waiters"), 1);
    cr_assert_str_eq(first_user(lock, "waiters"), "query");
}

static void check_form(const char *syncs, const char *form)
{
    json_t *const process = only_process(report("--locks -- %s contended %s", syncs, form));
    json_t *const lock = lock_named(process, "table_lock");
    check_contention(process, lock);
    cr_assert_str_eq(string(lock, "type"), "mutex");
    cr_assert_str_eq(first_user(lock, "holders"), "compact");
    assert_between(number(element(lock, "holders", 0), "ns"), MS * ROUNDS * HOLD_MS,
                   number(row(process, "compact"), "total_ns"));
    assert_is(length(process, "locks"), 1);
    assert_is(length(process, "tasks"), 4);
    assert_no_warnings(process);
}

Test(locks, name_who_waited_and_who_held_with_our_stub)
{
    check_form(SYNCS, "sync");
    check_form(SYNCS, "fsync");
    check_form(SYNCS, "twice");
}

Test(locks, name_who_waited_and_who_held_with_intels_part)
{
    check_form(SYNCS_INTEL, "sync");
    check_form(SYNCS_INTEL, "fsync");
    check_form(SYNCS_INTEL, "older");
}

Test(locks, a_wait_and_a_hold_count_while_they_last)
{
    struct target *const target = target_start("itt-top exec --locks -- " SYNCS " hang");
    assert_has(target_read_line(target), "holding");
    json_t *const before = lock_named(only_process(report("-p %d", target->pid)), "table_lock");
    json_t *const after = lock_named(only_process(report("-p %d", target->pid)), "table_lock");
    cr_assert_gt(number(after, "wait_ns"), number(before, "wait_ns"));
    cr_assert_gt(number(after, "hold_ns"), number(before, "hold_ns"));
    cr_assert_str_eq(first_user(after, "waiters"), "query");
    cr_assert_str_eq(first_user(after, "holders"), "compact");
    assert_is(target_finish(target, 0), 0);
}

Test(locks, each_wait_is_a_span)
{
    json_t *const trace = parse(run_ok("itt-top report -f trace --locks -- " SYNCS " contended"));
    assert_is(json_array_size(events_named(trace, "table_lock")), ROUNDS);
}

Test(locks, taking_a_free_lock_is_no_wait)
{
    assert_is(number(lock_named(play("uncontended"), "table_lock"), "waits"), 0);

    json_t *const process = play("loses_cpu");
    assert_is(number(lock_named(process, "table_lock"), "waits"), 0);
    assert_is(length(process, "locks"), 1);
}

Test(locks, a_long_spin_counts_though_its_holder_announces_nothing)
{
    assert_is(number(lock_named(play("spins"), "table_lock"), "waits"), 1);
}

Test(locks, a_long_wait_counts_though_its_holder_announces_nothing)
{
    json_t *const lock = lock_named(play("held_elsewhere"), "table_lock");
    assert_is(number(lock, "waits"), ROUNDS);
    cr_assert_geq(number(lock, "wait_ns"), MS * ROUNDS * HOLD_MS);
}

Test(locks, taking_a_runtimes_free_lock_is_no_wait_however_long_it_takes)
{
    json_t *const lock = lock_named(play("preempted"), "table_lock");
    assert_is(number(lock, "waits"), 0);
    assert_is(number(lock, "wait_ns"), 0);
    cr_assert_gt(number(lock, "hold_ns"), 0);
}

Test(locks, hand_overs_are_neither_waits_nor_holds)
{
    assert_is(length(play("hand_overs"), "locks"), 0);
}

Test(locks, a_wait_for_an_address_that_was_never_created_has_no_name)
{
    json_t *const lock = lock_named(play("never_created"), "(unnamed)");
    cr_assert_geq(number(lock, "wait_ns"), MS * ROUNDS * HOLD_MS);
    cr_assert_str_eq(first_user(lock, "waiters"), "query");
}

Test(locks, a_recursive_lock_is_held_until_its_last_release)
{
    cr_assert_geq(number(lock_named(play("recursive"), "table_lock"), "hold_ns"), MS * HOLD_MS);
}

Test(locks, a_wait_that_is_given_up_counts)
{
    json_t *const lock = lock_named(play("timed_out"), "table_lock");
    assert_is(number(lock, "waits"), 1);
    cr_assert_geq(number(lock, "wait_ns"), MS * HOLD_MS);
    assert_is(number(lock, "hold_ns"), 0);
}

Test(locks, a_pause_keeps_names_and_counts_no_waits)
{
    json_t *const process = play("paused");
    check_contention(process, lock_named(process, "table_lock"));
}

Test(locks, a_forked_child_knows_its_parents_locks)
{
    json_t *const child = element(report("--locks -- " SYNCS " forked"), "processes", 1);
    check_contention(child, lock_named(child, "table_lock"));
}

Test(locks, millions_of_objects_fit_in_little_memory)
{
    json_t *const process =
        only_process(report("--locks -- env ITT_TOP_MEMORY=2M " SYNCS " millions"));
    check_contention(process, lock_named(process, "table_lock"));
    cr_assert_gt(number(lock_named(process, "bucket"), "hold_ns"), MANY / 2);
    assert_is(length(process, "locks"), 3);
    assert_no_warnings(process);
}

Test(locks, a_lock_with_a_name_of_its_own_outlasts_thousands_that_share_a_name)
{
    json_t *const process =
        only_process(report("--locks -- env ITT_TOP_MEMORY=2M " SYNCS " many_buckets"));
    check_contention(process, lock_named(process, "table_lock"));
    assert_is(number(lock_named(process, "bucket"), "waits"), 2 * BUCKETS);
    assert_no_warnings(process);
}

Test(locks, unique_names_leave_room_for_those_of_tasks)
{
    json_t *const process = play("unique_names");
    assert_is(count_of(process, "afterwards"), 1);
    cr_assert_gt(number(lock_named(process, "(other)"), "hold_ns"), 0);
    cr_assert_gt(warning_count(process, "lock_limit"), 0);
    assert_is(warning_count(process, "name_limit"), 0);
}

Test(locks, the_names_of_flow_graph_nodes_have_the_same_limit)
{
    json_t *const process = play("many_nodes");
    assert_is(count_of(process, "afterwards"), 1);
    cr_assert_gt(warning_count(process, "lock_limit"), 0);
    assert_is(warning_count(process, "name_limit"), 0);
}

Test(locks, too_many_holds_at_once_raise_a_warning)
{
    json_t *const process = play("deep");
    check_contention(process, lock_named(process, "table_lock"));
    cr_assert_gt(warning_count(process, "lock_limit"), 0);
}

Test(locks, the_function_pointers_are_null_unless_asked_for)
{
    const char *const programs[] = {SYNCS, SYNCS_INTEL};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        cr_assert_str_eq(run_ok("itt-top exec -- %s slots", programs[i]), "0\n");
        cr_assert_str_eq(run_ok("itt-top exec --locks -- %s slots", programs[i]), "7\n");
    }
}

static const char *ignored_message(json_t *process)
{
    return string(member(process, "warnings", "code", "ignored_calls"), "message");
}

Test(locks, ignored_calls_are_listed_once_each)
{
    const char *const programs[] = {SYNCS, SYNCS_INTEL};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        json_t *process = only_process(report("-- %s for_other_tools", programs[i]));
        assert_is(warning_count(process, "ignored_calls"), 2);
        assert_has(ignored_message(process), "__itt_sync_create, __itt_heap_function_create");
        assert_has(ignored_message(process), "--locks");

        process = only_process(report("--locks -- %s for_other_tools", programs[i]));
        assert_is(warning_count(process, "ignored_calls"), 1);
        assert_lacks(ignored_message(process), "__itt_sync_create");
    }
}

Test(locks, a_file_is_not_taken_for_openmp_by_its_name)
{
    run_ok(
        "printf '%%s\\n' '#include <ittnotify.h>' 'int main(void);' "
        "'int main(void) { __itt_sync_create(main, 0, 0, 0); return 0; }' >plugin.c && "
        "cc -w -shared -fPIC -D_GNU_SOURCE -I$SOURCE/include -I$SOURCE/src -o libomp.so plugin.c "
        "$SOURCE/src/stub/stub.c && cc -o host $PWD/libomp.so");
    skip_under_sanitizers();
    assert_is(warning_count(only_process(report("-- ./host")), "ignored_calls"), 1);
}
