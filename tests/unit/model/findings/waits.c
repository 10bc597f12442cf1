/* The rules lock, file, network, child, sleep and starved. */
#include "model/rules/warnings.h"
#include "unit/model/findings/played.h"
#include "unit/model/findings/waited.h"

SCENE_SUITE(wait_rules);

Test(wait_rules, a_lock_names_its_holder_and_then_what_the_holder_waits_on)
{
    const int32_t tid = on_thread("janitor")->tid;
    waited("compact", "run;flush;fsync" LIBC, 800, WAIT_ON_FILE, .object = "/data/table");
    on_thread("worker");
    waited("query", "run;get", 400, WAIT_ON_MUTEX, .object = "janitor", .detail = "compact",
           .id = tid);
    waited("query", "run;get", 200, WAIT_ON_MUTEX);
    blocked("query", "run;other", 400);
    cr_assert_str_eq(verdict(),
                     "lock: query waits 60% of its time for a mutex that janitor holds in compact; "
                     "compact waits 100% of its time in fsync on /data/table, under flush\n");
}

Test(wait_rules, a_task_that_sleeps_while_it_holds_a_lock_is_not_idle)
{
    waited("refresh", "main;nap;usleep" LIBC, 900, WAIT_ON_SLEEP);
    on_thread("worker");
    waited("query", "run;get", 900, WAIT_ON_RWLOCK, .object = "main", .detail = "refresh");
    assert_has(
        verdict(),
        "read-write lock that main holds in refresh; refresh sleeps 100% of its time in nap");
}

Test(wait_rules, a_lock_with_no_known_holder_is_named_by_where_it_is_taken)
{
    waited("update", "main;store;pthread_rwlock_wrlock" LIBC, 900, WAIT_ON_RWLOCK);
    cr_assert_str_eq(verdict(),
                     "lock: update waits 100% of its time in store for a read-write lock\n");
}

Test(wait_rules, a_marked_lock_is_named_once_though_its_mutex_is_sampled_too)
{
    waited("query", "main;get", 800, WAIT_ON_MUTEX, .object = "janitor", .detail = "compact");
    const struct stats stats = {{.count = 8, .sum_ns = 600 * NS_PER_MS}, .min_ns = NO_MIN};
    update_add_change(scene_update(), 1,
                      path_of(task_path("query"), KIND_LOCK_WAIT, "mutex", "table"), &stats);
    update_add_change(scene_update(), 1,
                      path_of(task_path("compact"), KIND_LOCK_HOLD, "mutex", "table"), &stats);
    cr_assert_str_eq(verdict(),
                     "lock: query waits 75% of its time for the lock table, which compact holds\n");
}

Test(wait_rules, without_stacks_snapshots_say_where_a_task_is_blocked)
{
    measured("save", 10, SCENE_BLOCKED, 900);
    struct thread_state *const thread = on_thread("main");
    thread->waits_in = catalog_name(&session.catalog, "fsync", SIZE_MAX);
    thread->wait_type = WAIT_ON_FILE;
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){task_path("save"), .count = 1, .thread = thread->id});
    cr_assert_str_eq(verdict(), "file: save is blocked for 100% of its time, and was seen in "
                                "fsync; --stacks would name the file\n");
}

Test(wait_rules, without_stacks_a_linked_task_names_the_one_holder_of_its_mutex)
{
    struct path_key key = task_path("query")->key;
    key.link = task_path("request");
    const struct path *const query = catalog_path(&session.catalog, &key);
    const struct thread_state janitor = *on_thread("janitor");
    for (int second = 1; second <= 3; second++) {
        struct thread_state *const thread = on_thread("main");
        thread->waits_in = catalog_name(&session.catalog, "futex", SIZE_MAX);
        thread->holder_tid = janitor.tid;
        const struct stats stats = {
            {10, SECOND, .measures = {.measured_ns = SECOND, .blocked_ns = SECOND}},
            .min_ns = NO_MIN};
        update_add_change(scene_update(), thread->id, query, &stats);
        vec_push(&scene_update()->snapshot.open,
                 (struct open_task){query, .count = 1, .thread = thread->id});
        vec_push(&scene_update()->snapshot.open,
                 (struct open_task){task_path("compact"), .count = 1, .thread = janitor.id});
        scene_moment(second);
    }
    assert_has(verdict(), "lock: query is blocked for 100% of its time, and was seen waiting for a "
                          "lock that janitor holds in compact");
}

Test(wait_rules, many_files_are_named_by_their_folder)
{
    for (int i = 0; i < 9; i++)
        waited("load", "main;load;read" LIBC, 100, WAIT_ON_FILE,
               .object = text("/data/set/%d/a.jpg", i));
    cr_assert_str_eq(verdict(),
                     "file: load waits 100% of its time in read on files in /data/set\n");
}

Test(wait_rules, a_wait_that_is_small_or_seldom_sampled_gives_none)
{
    busy_thread("main", "save");
    waited("save", "main;fsync" LIBC, 90, WAIT_ON_FILE, .object = "/wal");
    cr_assert_str_empty(verdict());
}

Test(wait_rules, a_backend_is_named_and_a_client_or_a_silent_peer_is_not)
{
    waited("request", "main;call;recv" LIBC, 500, WAIT_ON_PEER, .object = "10.0.0.7:5432",
           .outcome = OUTCOME_WOKEN);
    waited("request", "main;next;recv" LIBC, 500, WAIT_ON_CLIENT, .object = "10.0.0.1:80",
           .outcome = OUTCOME_WOKEN);
    on_thread("subscriber");
    waited("listen", "run;recv" LIBC, 1000, WAIT_ON_PEER, .object = "10.0.0.9:6379");
    cr_assert_str_eq(
        verdict(), "network: request waits 50% of its time in recv on 10.0.0.7:5432, under call\n");
}

Test(wait_rules, a_child_is_named_and_one_that_is_only_supervised_is_not)
{
    waited(NULL, "main;waitpid" LIBC, 1000, WAIT_ON_CHILD, .object = "daemon", .id = 7);
    on_thread("logger");
    waited(NULL, "log;read" LIBC, 1000, WAIT_ON_CHILD, .object = "daemon", .detail = "a pipe",
           .id = 7, .outcome = OUTCOME_WOKEN);
    on_thread("packer");
    waited(NULL, "packer;system" LIBC, 1000, WAIT_ON_CHILD, .object = "gzip",
           .outcome = OUTCOME_WOKEN);
    cr_assert_str_eq(verdict(),
                     "child: packer waits 100% of its time in system on its child gzip\n");
}

Test(wait_rules, a_sleep_in_a_request_is_named_and_a_periodic_one_is_not)
{
    waited("request/fetch", "main;again@f.c:9;sleep_ms;usleep" LIBC, 900, WAIT_ON_SLEEP,
           .id = 20000);
    ended("request", 45);
    on_thread("timer");
    waited("tick", "timer;usleep" LIBC, 1000, WAIT_ON_SLEEP, .id = 100000);
    ended("tick", 10);
    cr_assert_str_eq(verdict(), "sleep: fetch sleeps 100% of its time in again, at f.c:9\n");
}

Test(wait_rules, sleeps_that_were_not_seen_count_for_the_shortest_that_were)
{
    waited("cycle", "main;poll_often;usleep" LIBC, 50, WAIT_ON_SLEEP, .id = 56);
    waited("cycle", "main;rest_once;usleep" LIBC, 250, WAIT_ON_SLEEP, .id = 10240);
    blocked("cycle", "[sleep not seen]@", 700);
    ended("cycle", 25);
    cr_assert_str_eq(verdict(), "sleep: cycle sleeps 75% of its time in poll_often\n");
}

Test(wait_rules, a_starved_task_names_the_process_that_has_its_cpu)
{
    waited("render", "main;draw", 900, WAIT_ON_CPU_PROCESS, .object = "backup", .id = 812);
    cr_assert_str_eq(
        verdict(),
        "starved: render waits 100% of its time for a CPU, which backup (PID 812) uses\n");
}

Test(wait_rules, a_starved_task_names_a_quota)
{
    waited("render", "main;draw", 900, WAIT_ON_CPU_QUOTA, .object = "0.5 CPUs");
    assert_has(verdict(), "for a CPU, since its cgroup is throttled to a quota of 0.5 CPUs\n");
}

Test(wait_rules, a_starved_task_says_that_there_are_too_many_threads)
{
    waited("render", "main;draw", 900, WAIT_ON_CPU_CROWD, .object = "8 busy threads",
           .detail = "2 CPUs");
    assert_has(verdict(), "for a CPU, since the process has 8 busy threads on 2 CPUs\n");
}

Test(wait_rules, the_starved_warning_names_the_innermost_task_that_waited)
{
    measured("parent/child", 10, SCENE_READY, 500);
    measured("parent", 10, SCENE_READY, 1);
    scene_moment(1);
    process_warnings warnings = findings_raise_warnings(&window);
    cr_assert_eq(warnings.count, 1);
    cr_assert_eq(warnings.items[0].path, task_path("parent/child"));
    process_warnings_free(&warnings);
}

Test(wait_rules, of_two_threads_that_share_a_cpu_the_one_that_uses_less_is_the_victim)
{
    const int32_t hog = busy_thread("hog", "pack");
    waited("pack", "hog;step0", 600, WAIT_ON_CPU_THREAD, .object = "main", .detail = "render",
           .id = 100);
    on_thread("main");
    waited("render", "main;draw", 500, WAIT_ON_CPU_THREAD, .object = "hog", .detail = "pack",
           .id = hog);
    cr_assert_str_eq(
        verdict(),
        "starved: render waits 100% of its time for a CPU, which its thread hog uses in pack\n");
}

Test(wait_rules, rivals_that_take_turns_are_not_named)
{
    for (int i = 0; i < 3; i++)
        waited("render", "main;draw", 300, WAIT_ON_CPU_PROCESS, .object = text("job%d", i),
               .id = i + 1);
    cr_assert_str_eq(verdict(), "starved: render waits 100% of its time for a CPU\n");
}

Test(wait_rules, a_server_without_marks_that_sleeps_in_a_handler_is_not_idle)
{
    waited(NULL, "main;serve;read_query;pause_command;nanosleep" LIBC, 1000, WAIT_ON_SLEEP,
           .id = 50000);
    on_thread("poller");
    waited(NULL, "run;poll_for_request;usleep" LIBC, 1000, WAIT_ON_SLEEP, .id = 50000);
    cr_assert_str_eq(verdict(), "sleep: main sleeps 100% of its time in pause_command\n");
}

Test(wait_rules, a_periodic_thread_is_no_handler_whatever_its_function_is_called)
{
    on_thread("stats");
    waited(NULL, "start_thread" LIBC ";update_query_stats;usleep" LIBC, 1000, WAIT_ON_SLEEP,
           .id = 50000);
    cr_assert_str_empty(verdict());
}

Test(wait_rules, a_worker_that_takes_jobs_from_a_pipe_does_not_sleep_to_pace_itself)
{
    waited(NULL, "main;read" LIBC, 300, WAIT_ON_PIPE, .object = "a pipe", .outcome = OUTCOME_WOKEN);
    waited(NULL, "main;throttle;usleep" LIBC, 700, WAIT_ON_SLEEP, .id = 15000);
    cr_assert_str_eq(verdict(), "sleep: main sleeps 70% of its time in throttle\n");
}

Test(wait_rules, a_sleep_until_the_next_frame_is_no_delay)
{
    waited("frame/vsync", "main;pace;std::this_thread::sleep_until;nanosleep" LIBC, 700,
           WAIT_ON_SLEEP, .id = 11000);
    ended("frame", 60);
    cr_assert_str_empty(verdict());
}

Test(wait_rules, a_lock_is_not_taken_in_a_system_header)
{
    const char *const stack = "main;store;__glibcxx_rwlock_wrlock@shared_mutex:81";
    catalog_set_source(&session.catalog, stack_path("update", stack),
                       "/usr/include/c++/12/shared_mutex");
    waited("update", text("%s;pthread_rwlock_wrlock" LIBC, stack), 900, WAIT_ON_RWLOCK);
    assert_has(verdict(), " of its time in store for a read-write lock");
}

Test(wait_rules, a_holder_that_was_never_named_goes_by_its_function)
{
    const int32_t tid = on_thread("shop")->tid;
    waited("compact", "janitor_main;nap;usleep" LIBC, 900, WAIT_ON_SLEEP);
    on_thread("worker");
    waited("query", "run;get", 900, WAIT_ON_MUTEX, .object = "shop", .detail = "compact",
           .id = tid);
    assert_has(verdict(), "for a mutex that janitor_main holds in compact");
}

Test(wait_rules, a_marked_pause_of_a_periodic_thread_is_no_delay)
{
    waited("cycle/pause", "start_thread" LIBC ";collect_loop;usleep" LIBC, 1000, WAIT_ON_SLEEP,
           .id = 100000);
    ended("cycle", 10);
    cr_assert_str_empty(verdict());
}

Test(wait_rules, a_thread_that_hardly_runs_is_not_said_to_have_the_cpu)
{
    const int32_t tid = on_thread("poller")->tid;
    waited(NULL, "run;epoll_wait" LIBC, 1000, WAIT_ON_EVENTS);
    on_thread("main");
    waited("render", "main;draw", 900, WAIT_ON_CPU_THREAD, .object = "poller", .id = tid);
    cr_assert_str_eq(verdict(), "starved: render waits 100% of its time for a CPU\n");
}

Test(wait_rules, a_thread_whose_lambda_has_no_frame_goes_by_its_id)
{
    const int32_t tid = on_thread("shop")->tid;
    waited(NULL, "std::thread::_State_impl<main::{lambda()#1}>::_M_run;save;fsync" LIBC, 900,
           WAIT_ON_FILE, .object = "/data/log");
    assert_has(verdict(), text("file: thread %d waits 100%% of its time in fsync", tid));
}

Test(wait_rules, a_task_that_waits_for_a_marked_semaphore_is_not_idle)
{
    waited("query", "main;sem_wait" LIBC, 1000, WAIT_ON_CONDITION);
    const struct stats stats = {{.count = 8, .sum_ns = 900 * NS_PER_MS}, .min_ns = NO_MIN};
    update_add_change(scene_update(), 1,
                      path_of(task_path("query"), KIND_LOCK_WAIT, "gate", "table"), &stats);
    update_add_change(scene_update(), 1,
                      path_of(task_path("compact"), KIND_LOCK_HOLD, "gate", "table"), &stats);
    assert_has(verdict(), "lock: query waits 90% of its time for the lock table");
}

Test(wait_rules, a_task_that_polls_for_jobs_is_no_delay_whatever_its_names)
{
    waited("next", "run;retry_fetch;usleep" LIBC, 950, WAIT_ON_SLEEP, .id = 2000);
    ended("next", 10);
    ran("job", "run;work", 10);
    cr_assert_str_empty(verdict());
}

Test(wait_rules, the_hot_code_of_a_starved_task_is_no_finding_of_its_own)
{
    waited("render", "main;shade", 500, WAIT_ON_CPU_PROCESS, .object = "backup", .id = 812);
    ran("render", "main;shade", 500);
    cr_assert_str_eq(verdict(),
                     "starved: render waits 50% of its time for a CPU, which backup (PID "
                     "812) uses; render runs 50% of its time in shade\n");
}

Test(wait_rules, a_share_outside_tasks_is_of_the_whole_time_of_the_thread)
{
    for (int i = 0; i < 4; i++)
        ran("work", text("main;step%d", i), 100);
    waited(NULL, "main;save;fsync" LIBC, 600, WAIT_ON_FILE, .object = "/data/log");
    assert_has(verdict(), "main waits 60% of its time in fsync");
}

static void frames_of(uint64_t first_sleep_ms, uint64_t second_sleep_ms, uint64_t second_frame_ms)
{
    add_instances(scene_update(), task_path("frame"), 30, 16 * NS_PER_MS);
    add_instances(scene_update(), task_path("frame"), 30, second_frame_ms * NS_PER_MS);
    add_instances(scene_update(), task_path("frame/present"), 30, first_sleep_ms * NS_PER_MS);
    add_instances(scene_update(), task_path("frame/present"), 30, second_sleep_ms * NS_PER_MS);
    waited("frame/present", "main;pace;usleep" LIBC, 900, WAIT_ON_SLEEP);
}

Test(wait_rules, a_sleep_for_the_rest_of_a_frame_is_no_delay)
{
    frames_of(13, 9, 16);
    cr_assert_str_empty(verdict());
}

Test(wait_rules, one_that_makes_its_frame_longer_is)
{
    frames_of(13, 17, 20);
    assert_has(verdict(), "sleep: present sleeps");
}

Test(wait_rules, a_fifo_is_a_file_within_a_job_and_otherwise_brings_work)
{
    waited("next command", "main;read" LIBC, 900, WAIT_ON_FIFO, .object = "/run/control",
           .outcome = OUTCOME_WOKEN);
    on_thread("loader");
    waited("load", "run;read" LIBC, 900, WAIT_ON_FIFO, .object = "/data/input",
           .outcome = OUTCOME_WOKEN);
    measured("load", 30, SCENE_RUNNING, 100);
    cr_assert_str_eq(verdict(),
                     "file: load waits 90% of its time in read on /data/input, under run\n");
}

Test(wait_rules, a_lock_that_holds_up_many_tasks_a_little_each_is_one_finding)
{
    for (int i = 0; i < 12; i++)
        waited(text("command %d", i), "main;get", 50, WAIT_ON_MUTEX, .object = "janitor",
               .detail = "flush");
    assert_has(verdict(), "for a mutex that janitor holds in flush (and 11 more like it)\n");
}

static void wait_for_readers(const char *at_other_times)
{
    for (int i = 0; i < 30; i++)
        PLAY("update", NULL,
             {"main;store", 70, SAMPLE_BLOCKED, {.type = WAIT_ON_RWLOCK}, "helper;scan"},
             {"main;apply", 30, .meanwhile = at_other_times});
}

Test(wait_rules, a_thread_that_runs_just_during_the_waits_for_a_lock_is_named)
{
    wait_for_readers(NULL);
    assert_has(verdict(), "for a read-write lock, while helper runs");
}

Test(wait_rules, one_that_always_runs_is_not)
{
    wait_for_readers("helper;scan");
    assert_has(verdict(), "in store for a read-write lock\n");
}
