/* The target runs on unchanged, whatever is wrong around it. */
#include "safety/hostile.h"

SUITE(surroundings);

static void require_mounts(void)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
}

/* With no segment at all, the target must not be able to tell. */
static void assert_unharmed(const char *setup)
{
    const struct result result = run("eval \"$(itt-top env)\"; %s hostile churn 100", setup);
    assert_is(result.status, 0);
    cr_assert_str_eq(result.out, run_ok("hostile churn 100"));
    cr_assert_str_eq(result.err, "");
}

Test(surroundings, the_directory_is_missing_or_no_directory)
{
    assert_unharmed("ITT_TOP_DIR=/no/such");
    assert_unharmed("ITT_TOP_DIR=/dev/null");
    assert_has(run("itt-top exec --dir /no/such hostile spin 1").err,
               "will run without collection");
}

Test(surroundings, the_directory_is_read_only_or_full)
{
    require_mounts();
    assert_unharmed("unshare -m sh -c 'mount -t tmpfs -o ro x $ITT_TOP_DIR && exec \"$@\"' -");
    assert_unharmed("unshare -m sh -c 'mount -t tmpfs -o size=1m x $ITT_TOP_DIR && fallocate -l 1M "
                    "$ITT_TOP_DIR/f && exec \"$@\"' -");
}

static json_t *report_in_tmpfs(const char *size, const char *scenario, long *begun)
{
    require_mounts();
    *begun = strtol(run_ok("unshare -m sh -c 'mount -t tmpfs -o size=%s x $ITT_TOP_DIR && "
                           "itt-top report -f json --task \"(other)\" -o report -- sh -c \"hostile "
                           "%s; du -k $ITT_TOP_DIR/*.seg > used\"'",
                           size, scenario),
                    NULL, 10);
    return only_process(parse(run_ok("cat report")));
}

Test(surroundings, half_of_a_small_directory_is_left_to_the_target)
{
    long begun;
    json_t *const process = report_in_tmpfs("16m", "paths 250", &begun);
    assert_between(strtol(run_ok("cat used"), NULL, 10), 4 << 10, 8 << 10);
    assert_between(count_of(process, "(other)"), 1, begun);
    cr_assert_gt(warning_count(process, "memory_limit"), 0);
}

Test(surroundings, the_directory_fills_up_in_mid_run)
{
    require_mounts();
    const long begun =
        strtol(run_ok("unshare -m sh -c 'mount -t tmpfs -o size=8m x $ITT_TOP_DIR && "
                      "itt-top report -f json -o report -- hostile fill_directory'"),
               NULL, 10);
    json_t *const process = only_process(parse(run_ok("cat report")));
    assert_is(accounted_for(process), begun);
    cr_assert_gt(count_of(process, "(other)"), 2000);
    cr_assert_gt(warning_count(process, "memory_limit"), 0);
}

Test(surroundings, a_file_size_limit)
{
    cr_assert_gt(warning_count(run_hostile("prlimit --fsize=300000", "names 5000"), "memory_limit"),
                 0);
    assert_unharmed("prlimit --fsize=4096");
}

Test(surroundings, an_address_space_limit)
{
    skip_under_sanitizers();
    cr_assert_gt(
        warning_count(run_hostile("prlimit --as=100000000", "address_space 70"), "memory_limit"),
        0);
}

Test(surroundings, locked_memory_stays_the_targets)
{
    skip_under_sanitizers();
    require(geteuid() == 0, "root, to set a limit on locked memory");
    assert_is(warning_count(run_hostile("", "lock_memory"), "memory_limit"), 0);

    struct target *const target = target_start("itt-top exec hostile lock_all_memory 0 wait");
    target_read_line(target);
    assert_between(segment_kib(), 512, 4096);
}

Test(surroundings, the_segment_stays_out_of_core_dumps_and_children)
{
    struct target *const target = target_start("itt-top exec hostile names 3000 wait");
    target_read_line(target);
    const char *const flags = text(
        "awk '/^[0-9a-f]+-/ {ours = /\\.seg$/} ours && /^VmFlags/' /proc/%d/smaps", target->pid);
    cr_assert_gt(strtol(run_ok("%s | wc -l", flags), NULL, 10), 3);
    cr_assert_str_eq(run_ok("%s | awk '!/ dd/'", flags), "");
    /* Children inherit only the page to which they report that they got no segment. */
    cr_assert_str_eq(run_ok("awk '/^[0-9a-f]+-/ {ours = /\\.seg$/} /^Size/ {size = $2} ours && "
                            "/^VmFlags/ && !/ dc/ {print size}' /proc/%d/smaps",
                            target->pid),
                     text("%d\n", getpagesize() >> 10));
    assert_lacks(run_ok("ls -l /proc/%d/fd", target->pid), "itt-top.");
}

Test(surroundings, it_closes_every_descriptor)
{
    assert_is(warning_count(run_hostile("", "close_descriptors"), "memory_limit"), 0);
}

Test(surroundings, it_counts_on_the_lowest_descriptor)
{
    cr_assert_gt(number(row(run_hostile("", "lowest_descriptor"), "nap"), "count"), 500);
}

Test(surroundings, it_drops_privileges)
{
    require(geteuid() == 0, "root, to have privileges to drop");
    assert_is(warning_count(run_hostile("env ASAN_OPTIONS=detect_leaks=0", "drop_privileges"),
                            "memory_limit"),
              0);
}

static void check_allocator(const char *plugins, const char *output)
{
    skip_under_sanitizers();
    assert_has(run_ok("itt-top report -f json -o report -- allocator %s", plugins), output);
    json_t *const process = only_process(parse(run_ok("cat report")));
    assert_is(count_of(process, "work"), 300);
    assert_is(count_of(process, "work/malloc"), 300);
    assert_is(sum_of(process, NULL, "open_count"), 0);
    assert_is(warning_count(process, "unmatched_end"), 0);
    assert_is(warning_count(process, "interrupted"), number(process, "dropped"));
    assert_between(length(process, "threads"), 65, 200);
}

Test(surroundings, its_allocator_is_instrumented)
{
    check_allocator("", "0 of 0");
}

Test(surroundings, static_tls_is_used_up_as_well)
{
    skip_under_sanitizers();
    run_ok("for i in $(seq 200); do cp $BUILD/tests/programs/tls-hog.so hog$i.so; done");
    assert_lacks(run_ok("allocator ./hog*.so"), "200 of 200");
    check_allocator("./hog*.so", " of 200");
}
