#include "screen/scene.h"

#include <signal.h>

#include "support/report.h"

static bool open_tasks_dominate(void)
{
    json_t *const now = report("%s", "");
    const int64_t others_ns = number(row(now, "serve"), "self_ns") +
                              number(row(now, "serve/reply"), "total_ns") +
                              number(row(now, "flush"), "total_ns");
    return number(row(now, "serve/query"), "total_ns") > 20 * others_ns;
}

struct target *scene_start(void)
{
    struct target *const target = script_start(
        "@1 name alpha; @2 name beta; @2 inc net depth 42;"
        "@1 3* begin net serve, begin db query, end db, begin net reply, end net, end net;"
        "@2 7* begin disk flush, end disk;"
        "@1 begin net serve; @1 begin db query; @2 open net upload 1; sleep 20");
    WAIT_UNTIL(open_tasks_dominate());
    return target;
}

static struct target *show(struct size size, const char *delay)
{
    struct target *const target = scene_start();
    pane_start(size, "itt-top --no-stacks -d %s", delay);
    expect("^>.*serve");
    return target;
}

struct target *scene_watch(struct size size)
{
    return show(size, "100ms");
}

struct target *scene_look(struct size size)
{
    return show(size, "1h");
}

void scene_look_back(struct size size, const char *commands)
{
    struct target *const target = script_start(commands);
    target_finish(target, SIGKILL);
    pane_start(size, "itt-top --no-stacks -p %d", target->pid);
    expect("terminated");
}

void scene_look_at_many(struct size size)
{
    script_start("clock 1 1000 0; 120* begin_ex d task# 1 0, end_ex d 1 #");
    pane_start(size, "itt-top --no-stacks -d 1h");
    expect("^> +task120 ");
}
