#include "standby/common.h"

struct target *standby_script(const char *program, const char *commands)
{
    struct target *const target = target_start("itt-top exec --standby -- %s", program);
    script_do(target, "%s", commands);
    return target;
}

bool is_listed(enum listed column, const char *expected)
{
    return strcmp(run_ok("itt-top list | awk 'NR > 1 { printf \"%%s\", $%d }'", column),
                  expected) == 0;
}

struct target *viewer_start(const char *prefix)
{
    struct target *const viewer =
        target_start("%s itt-top report --follow -d 0.1 -o /dev/null", prefix);
    WAIT_UNTIL(is_listed(LISTED_STATE, "alive"));
    return viewer;
}

void viewer_finish(struct target *viewer, int signal_number)
{
    target_finish(viewer, signal_number);
    WAIT_UNTIL(is_listed(LISTED_STATE, "standby"));
}

json_t *whole_life(void)
{
    return only_process(report("-d 0.1"));
}
