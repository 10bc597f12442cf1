/* Programs and threads that have no tasks, and those that only wait for work. */
#include "unit/model/findings/scene.h"
#include "unit/tui/display.h"

TestSuite(tui_functions, .init = scene_setup, .fini = display_teardown, .timeout = 240);

static void wait_for_events(const char *task, const char *stack, uint64_t ms)
{
    struct path_key key = stack_path(task, stack)->key;
    key.wait = (struct wait){.type = WAIT_ON_EVENTS};
    sampled(catalog_path(&session.catalog, &key), SCENE_BLOCKED, ms);
}

static void run_unmarked_threads(void)
{
    on_thread("main");
    ran(NULL, "main;serve;parse@parse.c:4", 300);
    ran(NULL, "main;serve;execute;sort_keys@sort.c:9", 400);
    ran(NULL, "main;serve;execute;sort_keys;sort_keys@sort.c:9", 300);
    for (int i = 0; i < 3; i++) {
        on_thread(text("helper-%d", i));
        wait_for_events(NULL, "run_helper;poll", 1000);
    }
}

TEST_AT_BOTH_SIZES(tui_functions, they_take_the_place_of_tasks_with_idle_waits_last)
{
    run_unmarked_threads();
    scene_moment(1);
    display_open(size);
    expect("Marks .* add exact counts and latencies.*\n TOTAL%%.*\n"
           "> +~100 .*▾ main › serve.*\n"
           " +~70.0 .*├─ execute › sort_keys sort.c:9 *\n"
           " +~30.0 .*└─ parse parse.c:4 *\n"
           " +~300 .*▸ threads that wait for work");
    after("End Right", "run_helper › poll");
    after("t", "~70.0 .*sort_keys sort.c:9 ← execute ← serve");
    after("t F4 p a r s e Enter", "FUNCTION.*\n.*parse parse.c:4 *\n *\n");
}

Test(tui_functions, flame_shows_them_at_once_and_zooms)
{
    run_unmarked_threads();
    scene_moment(1);
    display_open(LARGE);
    after("6",
          "The full width is 4.00s.*Enter zooms in(.*\n)+.*main .*run_helper(.*\n)+.*sort_keys");
    after("Down Enter", "The full width is 3.00s.*Esc zooms out");
    after("Escape", "The full width is 4.00s");
}

Test(tui_functions, the_file_of_a_python_function_is_named_once)
{
    on_thread("main");
    ran(NULL, "serve (app.py)@app.py:3;parse (app.py)@app.py:9", 900);
    scene_moment(1);
    display_open(SMALL);
    expect("parse \\(app.py\\) line 9");
    after("i", "i marks a task in Tree or Hot, or a thread in Threads");
}

Test(tui_functions, a_thread_without_tasks_has_them_beside_threads_with_tasks)
{
    run_unmarked_threads();
    on_thread("marked");
    ran("flush", "flush_all", 500);
    scene_moment(1);
    display_open(SMALL);
    expect("^>  flush ");
    after("2", "THREAD.*\n.* marked .*\n.* main .*\n.* helper-0 ");
    after("Down Enter", "~70.0 .*execute › sort_keys");
    expect_no("flush");
}

TEST_AT_BOTH_SIZES(tui_functions, an_idle_row_comes_last_unless_the_user_overrules)
{
    wait_for_events("poll", "main;epoll_wait", 700);
    ran("serve", "main;parse", 300);
    scene_moment(1);
    display_open(size);
    expect("^>  serve +30.0 .*\n   poll \\(idle\\) +70.0 ");
    after("Down i", "^>  poll +70.0 .*\n   serve ");
    after("i", "^   serve .*\n>  poll \\(idle\\)");
    expect("▸ serve runs");
    after("Up i", "serve \\(idle\\)");
    expect_no("serve runs");
}
