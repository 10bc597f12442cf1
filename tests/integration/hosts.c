/* Emulators, limits and sandboxes: the collector counts all, or says what stopped it. */
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>

#include "integration/both.h"
#include "segment/layout.h"
#include "support/outputs.h"

SUITE(hosts);

static void assert_works_under(const char *emulator, const char *script)
{
    skip_under_sanitizers();
    json_t *const document = report(
        "-- %s $BUILD/tests/programs/%s '3000* begin d n#, end d; @1 begin_fn d own; @1 end d;"
        "fork; 500* begin d c#, end d; exit'",
        emulator, script);
    json_t *const parent = element(document, "processes", 0);
    assert_is(length(parent, "tasks"), 3001);
    assert_is(count_of(parent, "a_static_function"), 1);
    assert_is(length(element(document, "processes", 1), "tasks"), 500);
    assert_no_warnings(parent);
    assert_no_warnings(element(document, "processes", 1));
}

BOTH(hosts, valgrind)
{
    require_program("valgrind");
    assert_works_under("valgrind -q --error-exitcode=1", script);
}

BOTH(hosts, qemu_user)
{
    require_program("qemu-x86_64");
    assert_works_under("qemu-$(uname -m)", script);
}

/* The child waits for its input to end, and the parent is killed while it waits for the child. */
Test(hosts, under_qemu_a_child_does_not_keep_its_parent_alive)
{
    skip_under_sanitizers();
    require_program("qemu-x86_64");
    struct target *const target =
        target_start("itt-top exec qemu-$(uname -m) $BUILD/tests/programs/script");
    script_do(target, "2000* begin d n#, end d; fork");
    run_ok("kill -KILL %d", target->pid);
    WAIT_UNTIL(strcmp(string(only_process(report("--all --task n1")), "state"), "terminated") == 0);
}

static void assert_cause(json_t *process, const char *cause)
{
    cr_assert_gt(warning_count(process, "memory_limit"), 0);
    assert_is(warning_count(process, cause), 1);
    assert_is((int64_t)length(process, "warnings") - warning_count(process, "starved"), 2);
    for (size_t i = 0; i < 2; i++)
        assert_lacks(string(element(process, "warnings", i), "message"), "ITT_TOP_MEMORY");
}

#define MANY_NAMES "script '5000* begin d n#, end d'"

Test(hosts, a_segment_that_cannot_grow_names_the_cause)
{
    skip_under_sanitizers();
    assert_cause(only_process(report("-- corners no_mappings")), "mapping_refused");
    assert_cause(only_process(report("-- prlimit --fsize=300000 " MANY_NAMES)), "resource_limit");
    assert_cause(only_process(report("-- prlimit --as=30000000 " MANY_NAMES)), "resource_limit");

    json_t *const process = only_process(report("-- env ITT_TOP_MEMORY=1m " MANY_NAMES));
    assert_has(string(the_one(process, "warnings", "code", "memory_limit"), "message"),
               "ITT_TOP_MEMORY");
    assert_is((int64_t)length(process, "warnings") - warning_count(process, "starved"), 1);
}

static void assert_no_space(const char *taken, const char *emulator)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    run_ok(
        "unshare -m sh -c \"mount -t tmpfs -o size=2m x $ITT_TOP_DIR && fallocate -l %s "
        "$ITT_TOP_DIR/f && itt-top report -f json -o report -- %s $BUILD/tests/programs/" MANY_NAMES
        "\"",
        taken, emulator);
    assert_cause(only_process(parse(run_ok("cat report"))), "no_space");
}

Test(hosts, a_directory_that_is_small_or_fills_up_is_named_as_the_cause)
{
    assert_no_space("1", "");
    assert_no_space("1800K", "");
}

Test(hosts, a_full_directory_does_not_kill_an_emulated_target)
{
    skip_under_sanitizers();
    require_program("valgrind");
    require_program("qemu-x86_64");
    assert_no_space("1800K", "valgrind -q");
    assert_no_space("1800K", "qemu-$(uname -m)");
}

static void assert_two_were_jailed(const char *file, size_t offset)
{
    struct seg_failures failures;
    const int fd = open(file, O_RDONLY | O_CLOEXEC);
    assert_is(pread(fd, &failures, sizeof failures, (off_t)offset), sizeof failures);
    close(fd);
    assert_is(failures.causes[0].processes, 2);
    assert_is(failures.causes[0].error, ENOENT);
    cr_assert_gt(failures.causes[0].first_pid, 0);
    assert_is(failures.causes[1].processes, 0);
}

BOTH(hosts, a_process_without_a_segment_tells_its_launcher_or_its_parents_viewer)
{
    skip_under_sanitizers();
    require(run("chroot / true").status == 0, "permission to chroot");
    struct target *const target = target_start("itt-top exec %s jailed . wait", CORNERS);
    target_read_line(target);
    assert_two_were_jailed(run_ok("printf %%s $ITT_TOP_DIR/*.seg"),
                           offsetof(struct seg_header, failures));

    const char *const launcher = run_ok("printf %%s $ITT_TOP_DIR/itt-top.%016d.launcher", 1);
    run_ok("head -c %zu /dev/zero > %s && ITT_TOP_LAUNCHER=1 itt-top exec %s jailed .",
           sizeof(struct seg_failures), launcher, CORNERS);
    assert_two_were_jailed(launcher, 0);
}

/* Prints each system call that has the collector in its stack, from the output of strace -k. */
#define COLLECTORS_CALLS                                             \
    "awk '/^[a-z_0-9]+\\(/ { call = $0; sub(/\\(.*/, \"\", call) } " \
    "/^ > .*libitt-top-collector/ { print call }' trace.* | sort -u"

Test(hosts, the_manual_lists_the_collectors_system_calls)
{
    skip_under_sanitizers();
    require_program("strace");
    /* The killed process leaves a stale segment, which the traced process then removes. */
    run("itt-top exec script 'begin d a; kill'");
    run_ok(
        "ITT_TOP_DIR=$(realpath --relative-to . $ITT_TOP_DIR) strace -ff -k -o trace "
        "-E \"$(itt-top env --plain | grep INTEL_LIBITTNOTIFY)\" script '100* begin d n#, end d; "
        "@1 begin_fn d own; join 1; @2 pause; fork; begin d a; exit'");

    const char *const listed =
        run_ok("sed -n '/^.SH SYSTEM CALLS/,/^.SH EX/s/^.BR \\([a-z_0-9]*\\) (2).*/ \\1 /p' "
               "$SOURCE/man/ittnotify.3");
    const char *const made = run_ok("%s", COLLECTORS_CALLS);
    assert_has(made, "mremap");
    for (const char *call = made; *call; call += strcspn(call, "\n") + 1)
        assert_has(listed, text(" %.*s ", (int)strcspn(call, "\n"), call));
}
