/* Standby among other users and namespaces, with many processes, and with a misbehaving viewer. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "segment/layout.h"
#include "standby/common.h"

SUITE(surroundings);

#define TASK "begin d task; end d"

static void count_one_of_three(struct target *target, const char *viewer_prefix)
{
    struct target *const viewer = viewer_start(viewer_prefix);
    script_do(target, TASK);
    viewer_finish(viewer, SIGKILL);
    script_do(target, TASK);
    json_t *const process = whole_life();
    assert_is(count_of(process, "task"), 1);
    assert_between(number(process, "standby_ns"), 1, number(process, "elapsed_ns") - 1);
}

Test(surroundings, other_pid_time_and_ipc_namespaces)
{
    const char *const unshare =
        "unshare -r --pid --ipc --time --monotonic 100000 --fork --kill-child --mount-proc";
    require(run("%s true", unshare).status == 0, "namespaces");
    count_one_of_three(standby_script(text("%s script", unshare), TASK), "");
}

Test(surroundings, root_watches_another_user)
{
    require(geteuid() == 0, "root");
    run_ok("cp $BUILD/tests/programs/script $BUILD/libitt-top-collector.so . && chmod 755 . && "
           "chmod 1777 \"$ITT_TOP_DIR\"");
    struct target *const target =
        target_start("setpriv --reuid 65534 --regid 65534 --clear-groups env ITT_TOP_STANDBY=1 "
                     "INTEL_LIBITTNOTIFY64=./libitt-top-collector.so ./script");
    script_do(target, TASK);
    count_one_of_three(target, "");
    cr_assert_str_eq(run_ok("stat -c '%%u %%a' \"$ITT_TOP_DIR\"/*"), "65534 600\n");
}

static const char *segment_path(void)
{
    return run_ok("printf %%s \"$ITT_TOP_DIR\"/*.seg");
}

Test(surroundings, a_viewer_writes_nothing)
{
    struct target *const target = standby_script("script", TASK);
    const char *const describe = "cd \"$ITT_TOP_DIR\" && stat -c '%n %s %y %z' * && cksum *";
    const char *const before = run_ok("%s", describe);
    struct target *const viewer = viewer_start("");
    cr_assert_str_eq(run_ok("awk '/[.]seg$/ { print $2 }' /proc/%d/maps | sort -u", viewer->pid),
                     "r--s\n");
    cr_assert_str_eq(run_ok("%s", describe), before);

    /* Nor does either of them need the file's name. */
    run_ok("rm %s", segment_path());
    script_do(target, TASK);
    target_finish(viewer, SIGTERM);
    assert_is(target_finish(target, 0), 0);
}

/* All that a viewer can do to its target is done with futex calls, on a read-only mapping. */
Test(surroundings, garbage_on_the_futexes_does_no_harm)
{
    struct target *const target = standby_script("script", TASK);
    const int fd = open(segment_path(), O_RDONLY);
    const struct seg_header *const header =
        mmap(NULL, sizeof *header, PROT_READ, MAP_SHARED, fd, 0);
    cr_assert(header != MAP_FAILED);
    const uint32_t *const words = &header->standby.new_viewers;

    uint64_t seed = 16;
    fputs("300* begin d a, open d o #, note d k #, begin d b, sleep 1, end d, close d #, end d\n",
          target->in);
    fflush(target->in);
    for (int i = 0; i < 3000; i++) {
        static const int operations[] = {FUTEX_WAIT,     FUTEX_WAIT,        FUTEX_WAKE,
                                         FUTEX_REQUEUE,  FUTEX_CMP_REQUEUE, FUTEX_WAKE_OP,
                                         FUTEX_UNLOCK_PI};
        const int operation = operations[random_below(&seed, COUNT_OF(operations))];
        const struct timespec timeout = {0, (long)random_below(&seed, 2000000)};
        const uint32_t *const first = words + random_below(&seed, 4);
        const uint32_t *const second = words + random_below(&seed, 4);
        const uint64_t value = random_below(&seed, 3);
        syscall(SYS_futex, first, operation, value, &timeout, second,
                random_below(&seed, UINT32_MAX));
    }
    script_do(target, "sleep 1");

    json_t *const process = whole_life();
    assert_is(length(process, "warnings"), 0);
    assert_is(sum_of(process, NULL, "open_count"), 0);
    assert_between(sum_of(process, "b", "count"), 0, 300);
    assert_is(target_finish(target, 0), 0);
}

Test(surroundings, short_processes_leave_nothing_behind)
{
    run_ok("eval \"$(itt-top env --standby)\"; for i in 1 2 3 4 5 6 7 8; do "
           "script 'begin d a; kill'; script 'begin d a; exit 256'; done; script 'begin d a'");
    cr_assert_str_eq(run_ok("ls \"$ITT_TOP_DIR\""), "");
}

Test(surroundings, one_viewer_wakes_many)
{
    enum { PROCESSES = 12 };
    struct target *targets[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        targets[i] = standby_script("script", TASK);
    struct target *const viewer = target_start("itt-top report --follow -d 0.1 -o /dev/null");
    WAIT_UNTIL(!strstr(run_ok("itt-top list"), " standby "));
    for (int i = 0; i < PROCESSES; i++)
        script_do(targets[i], TASK);
    assert_is(count_of(report("-d 0.1"), "task"), PROCESSES);
    target_finish(viewer, SIGTERM);
}
