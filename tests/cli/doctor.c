/* itt-top doctor tells each cause from the others. */
#include <signal.h>

#include "integration/both.h"
#include "support/outputs.h"

SUITE(doctor);

static void assert_says(const char *line, const char *diagnosis, const char *advice)
{
    struct target *const target = target_start("%s", line);
    target_read_line(target);
    const struct result result = run("itt-top doctor %d", target->pid);
    assert_has(result.out, diagnosis);
    assert_has(result.out, advice);
    assert_is(result.status, strncmp(result.out, "ok", 2) != 0);
}

#define WAITS(commands) "script '" commands "; say ready; hang'"

Test(doctor, each_cause_has_its_own_answer)
{
    assert_says("itt-top exec bash -c 'echo ready; read'",
                "has no ITT in the program or its libraries", "--stacks. Add task calls");
    assert_says(WAITS("begin d a"), "INTEL_LIBITTNOTIFY64 is not set", "itt-top exec -- script");
    assert_says("env INTEL_LIBITTNOTIFY64=/no/libitt-top-collector.so " WAITS("name x"),
                "does not exist", "itt-top exec");
    assert_says("env INTEL_LIBITTNOTIFY64=libm.so.6 " WAITS("name x"), "is not itt-top's collector",
                "itt-top exec");
    assert_says("itt-top exec " WAITS("sleep 0"), "has not loaded the collector yet",
                "give it some work");
    assert_says("itt-top exec " WAITS("name x"), "has begun no tasks yet", "give it some work");
    assert_says("itt-top exec " WAITS("pause"), "collection paused", "__itt_resume");
    assert_says("itt-top exec " WAITS("detach"), "__itt_detach", "restart");
    assert_says("env ITT_TOP_DOMAINS=other itt-top exec " WAITS("begin d a"),
                "ITT_TOP_DOMAINS=other", "widen");
    assert_says("itt-top exec --dir /no/such " WAITS("begin d a") " 2>/dev/null",
                "could not make a segment in /no/such", "ITT_TOP_DIR");
    assert_says("itt-top exec " WAITS("begin d a"), "ok: process", "itt-top -p");
}

static pid_t start_and_end_main_thread(const char *prefix)
{
    struct target *const target =
        target_start("%s script '@1 begin d a; say ready; end_thread'", prefix);
    target_read_line(target);
    WAIT_UNTIL(strstr(run_ok("cat /proc/%d/stat", target->pid), ") Z "));
    return target->pid;
}

Test(doctor, a_process_still_runs_after_its_main_thread_has_ended)
{
    assert_has(run("itt-top doctor %d", start_and_end_main_thread("")).out,
               "INTEL_LIBITTNOTIFY64 is not set");

    run_ok("mkdir other");
    const pid_t pid = start_and_end_main_thread("itt-top exec --dir other");
    assert_has(run_ok("itt-top doctor %d", pid), "is publishing tasks");
    cr_assert_gt(number(only_process(report("-p %d", pid)), "rss_bytes"), 0);
}

Test(doctor, no_room_in_the_directory)
{
    require(run("unshare -m true").status == 0, "permission to make namespaces");
    assert_says("unshare -m bash -c \"mount -t tmpfs -o size=1m x $ITT_TOP_DIR; fallocate -l 1M "
                "$ITT_TOP_DIR/f;"
                "exec itt-top exec " WAITS("begin d a") " 2>/dev/null\"",
                "no room", "ITT_TOP_DIR");
}

Test(doctor, another_layout_version)
{
    struct target *const target = script_start("begin d a");
    run_ok("printf '\\143' | dd of=$(echo $ITT_TOP_DIR/*.seg) bs=1 seek=8 conv=notrunc");
    assert_has(run("itt-top doctor %d", target->pid).out, "layout version 99");
    assert_has(run("itt-top doctor").out, "use the itt-top that came with");
}

Test(doctor, another_user_can_read_nothing_and_is_told_to_use_sudo)
{
    require(geteuid() == 0, "root, to become another user");
    struct target *const target = script_start("begin d secret");
    run_ok("chmod 755 . $ITT_TOP_DIR; cp $BUILD/itt-top $BUILD/libitt-top-collector.so .");
    const char *const nobody =
        "ASAN_OPTIONS=detect_leaks=0 setpriv --reuid 65534 --regid 65534 --clear-groups";

    cr_assert_str_eq(run_ok("stat -c %%a $ITT_TOP_DIR/*.seg"), "600\n");
    assert_has(run("%s ./itt-top doctor %d", nobody, target->pid).out,
               "belongs to another user; use sudo");
    const struct result result = run("%s ./itt-top report", nobody);
    assert_has(result.err, "1 segment of other users could not be read; use sudo");
    assert_lacks(result.out, "secret");
}

Test(doctor, programs_are_searched_with_their_libraries)
{
    assert_has(run_ok("itt-top doctor script"), "script has ITT");
    assert_has(run("itt-top doctor true").out, "has no ITT");
    assert_has(run("itt-top doctor ./missing").out, "neither a process id nor a program");
    assert_has(run_ok("itt-top doctor"), "ok: segments can be made");
    require(access(BUILD_DIR "/tests/clients/onednn", X_OK) == 0, "libdnnl-dev");
    assert_has(run_ok("itt-top doctor $BUILD/tests/clients/onednn"), "libdnnl.so");
}

static void assert_obstacle(const char *program, const char *cause)
{
    const struct result result = run("itt-top doctor %s", program);
    assert_has(result.out, "problem: ");
    assert_has(result.out, cause);
    assert_is(result.status, 1);
}

#define COPY_SCRIPT "cp $BUILD/tests/programs/script "
#define PATCH(file, offset, byte) \
    "printf '" byte "' | dd of=" file " bs=1 seek=" offset " conv=notrunc"

Test(doctor, a_program_that_cannot_load_the_collector_is_never_ok)
{
    run_ok(COPY_SCRIPT "setuid; chmod u+s setuid; " COPY_SCRIPT "setgid; chmod g+s setgid");
    assert_obstacle("./setuid", "set-user-ID");
    assert_obstacle("./setgid", "set-group-ID");
    run_ok(COPY_SCRIPT "narrow; " PATCH("narrow", "4", "\\1"));
    assert_obstacle("./narrow", "32-bit");
    run_ok(COPY_SCRIPT "foreign; " PATCH("foreign", "18", "\\363"));
    assert_obstacle("./foreign", "another architecture");

    run_ok("echo 'const char *name = \"INTEL_LIBITTNOTIFY64\"; int main(void) { return 0; }' >a.c;"
           "cc a.c -static -o static && cc a.c -static-pie -o static-pie &&"
           "cc a.c -Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1 -o musl &&"
           "cc a.c -Wl,--dynamic-linker=/no/ld.so -o lost");
    assert_obstacle("./static", "linked statically");
    assert_obstacle("./static-pie", "linked statically");
    assert_obstacle("./musl", "linked with musl");
    assert_obstacle("./lost", "needs the loader /no/ld.so");
    assert_has(run("itt-top report -- nice ./static").err, "./static is linked statically");

    run_ok("echo '#!/usr/bin/env ./setuid' >a.sh; echo '#!/no/python' >a.py; chmod +x a.sh a.py");
    assert_obstacle("./a.sh", "is run by ./setuid, which is set-user-ID");
    assert_obstacle("./a.py", "is run by /no/python, which cannot be found");
    assert_has(run_ok("itt-top doctor $BUILD/tests/programs/plugin.so"), "ok: ");

    require(geteuid() == 0, "root, to set capabilities");
    require_program("setcap");
    run_ok(COPY_SCRIPT "capable; setcap cap_net_bind_service=p capable");
    assert_obstacle("./capable", "file capabilities");
}

Test(doctor, a_wrapper_that_drops_the_environment_is_named)
{
    run_ok("printf '#!/bin/sh\\nexec env -i \"$@\"\\n' >sudo; chmod +x sudo");
    static const char *const wrappers[][2] = {
        {"./sudo", "./sudo does not pass on"},
        {"nice ./sudo", "./sudo does not pass on"},
        {"env -i", "env does not pass on"},
        {"env -u INTEL_LIBITTNOTIFY64", "env does not pass on"},
        {"env A=b", "script has ITT"},
    };
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        const struct result result =
            run("itt-top report -- %s $BUILD/tests/programs/script 'sleep 0'", wrappers[i][0]);
        assert_is(result.status, 125);
        assert_has(result.err, wrappers[i][1]);
    }
}

Test(doctor, lists_the_calls_that_are_ignored)
{
    assert_says("itt-top exec $BUILD/tests/cli/programs/other_tools",
                "__itt_sync_create, __itt_heap_function_create", "--locks");
}

Test(doctor, and_list_name_standby_without_ending_it)
{
    assert_says("itt-top exec --standby " WAITS("begin d a"), "is in standby", "itt-top -p");
    assert_has(run_ok("itt-top list"), " standby ");
    assert_has(run_ok("ITT_TOP_STANDBY=1 itt-top env --plain"), "ITT_TOP_STANDBY=0");
}

#define AS_NOBODY \
    "env ASAN_OPTIONS=detect_leaks=0 setpriv --reuid 65534 --regid 65534 --clear-groups "

static void share_with_nobody(void)
{
    require(geteuid() == 0, "root, to become another user");
    run_ok(
        "chmod 755 .; chmod 1777 $ITT_TOP_DIR; "
        "cp $BUILD/itt-top $BUILD/libitt-top-collector.so $BUILD/tests/cli/programs/offspring .");
}

Test(doctor, a_process_that_refuses_ptrace_access_is_not_taken_for_another_users)
{
    share_with_nobody();
    struct target *const target = target_start(AS_NOBODY "./itt-top exec ./offspring undumpable");
    target_read_line(target);
    const char *const operands[] = {text("%d", target->pid), ""};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        const struct result result = run(AS_NOBODY "./itt-top doctor %s", operands[i]);
        assert_has(result.out, "is publishing tasks");
        assert_has(result.out, "ptrace");
        assert_lacks(result.out, "belongs to another user");
        assert_is(result.status, 1);
    }
}

Test(doctor, a_process_that_hidepid_hides_is_not_taken_for_dead)
{
    share_with_nobody();
    require(run("unshare -m mount -t proc -o hidepid=2 proc /proc").status == 0,
            "permission to mount /proc");
    const struct target *const target = script_start("begin d a");
    const char *const commands[] = {"doctor", "report -p"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_has(run("unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc && " AS_NOBODY
                       "./itt-top %s %d' 2>&1",
                       commands[i], target->pid)
                       .out,
                   "hidepid, so use sudo");
}

Test(doctor, a_collector_that_needs_a_newer_glibc)
{
    run_ok("LC_ALL=C sed -E 's/GLIBC_2[.][0-9]{2}/GLIBC_2.99/' $BUILD/libitt-top-collector.so > "
           "libitt-top-collector.so");
    assert_says("env INTEL_LIBITTNOTIFY64=$PWD/libitt-top-collector.so " WAITS("begin d a"),
                "needs a newer glibc than the process has: 2.99", "build the collector");
    assert_has(run("cp $BUILD/itt-top . && ./itt-top doctor script").out,
               "script cannot load the collector, which needs a newer glibc");
    assert_has(run("./itt-top report -- script 'begin d a'").err, "needs a newer glibc");
}

Test(doctor, an_ended_process_may_have_left_its_last_state)
{
    struct target *const target = script_start("begin d a");
    target_finish(target, SIGKILL);
    assert_has(run("itt-top doctor %d", target->pid).out, "see its last state");
    assert_has(run("itt-top clean; itt-top doctor %d", target->pid).out, "has left nothing");
}
