#include "model/query/idle.h"

#include "unit/model/findings/waited.h"

SCENE_SUITE(idle);

/* The idle rows, and then the idle threads, each followed by a space. */
static const char *idle_names(const struct scope *scope)
{
    struct wait_survey survey;
    struct table table;
    const char *names = "";
    scene_findings();
    wait_survey_build(&survey, &window, scope);
    table_build(&table, &window, scope,
                &(struct table_options){.idle = idle_rule_of(&survey), .sorts_idle_last = true});
    VEC_EACH (row, &table.rows) {
        cr_assert((*row)->parent || !(*row)->next_sibling ||
                  (*row)->is_idle <= (*row)->next_sibling->is_idle);
        names = (*row)->is_idle ? text("%s%s ", names, (*row)->path->title) : names;
    }
    MAP_EACH (const struct thread, thread, &session.processes.items[0]->threads)
        names = thread_is_idle(&survey, thread) ? text("%s%s ", names, thread->state.name) : names;
    table_free(&table);
    wait_survey_free(&survey);
    return names;
}

Test(idle, a_poll_is_idle_and_the_loop_around_it_is_not)
{
    waited("loop/poll", "main;epoll_wait" LIBC, 700, WAIT_ON_EVENTS);
    ran("loop/poll", "[in the kernel]@", 200);
    ran("loop/handle", "main;handle", 150);
    cr_assert_str_eq(idle_names(&(struct scope){0}), "poll ");
}

Test(idle, workers_of_a_runtime_are_idle_even_while_they_spin)
{
    const int32_t tid = busy_thread("solver", "solve");
    on_thread("omp");
    ran(NULL, "start_thread" LIBC ";gomp_thread_start@libgomp.so.1", 1000);
    on_thread("main");
    waited(NULL, "main;pthread_join" LIBC, 1000, WAIT_ON_JOIN, .object = "solver", .id = tid);
    cr_assert_str_eq(idle_names(&(struct scope){0}), "main omp ");
}

Test(idle, a_task_that_usually_works_is_not_idle_when_it_hangs)
{
    measured("request", 100, SCENE_RUNNING, 1000);
    scene_moment(1);
    waited("request", "main;await", 900, WAIT_ON_CONDITION);
    on_thread("worker");
    waited("take", "run;await", 900, WAIT_ON_CONDITION);
    cr_assert_str_eq(idle_names(&(struct scope){0}), "take worker ");
}

Test(idle, the_last_glob_that_matches_wins_and_a_mark_overrules_them)
{
    waited("poll", "main;epoll_wait" LIBC, 1000, WAIT_ON_EVENTS);
    on_thread("spinner");
    ran("spin/pause", "run;pause", 1000);
    struct filter filter = {.idle = {(const char *[]){"*", "!p*ll"}, 2, 2}};
    cr_assert_str_eq(idle_names(&(struct scope){.filter = &filter}), "spin pause spinner ");

    struct map marks = {0};
    *(bool *)map_get(&marks, "poll", strlen("poll"), sizeof(bool)) = true;
    cr_assert_str_eq(idle_names(&(struct scope){.filter = &filter, .idle_marks = &marks}),
                     "poll spin pause main spinner ");
    map_free(&marks);
}
