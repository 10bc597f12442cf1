/* Causes that are planted in Debian's Python are named, to a user who is not root. */
#include <unistd.h>

#include "findings/support.h"

SUITE(causes);

static json_t *judged_python(const char *scene)
{
    require(access("/usr/bin/python3", X_OK) == 0, "Debian's python3");
    run_ok("cp \"$SOURCE\"/tests/python/programs/causes.py .");
    return parse(run_ok("%s itt-top report -f json --stacks -- /usr/bin/python3 causes.py %s",
                        as_plain_user(), scene));
}

Test(causes, a_thread_that_hogs_the_gil)
{
    assert_cause(judged_python("gil"), "gil: MainThread waits *% of its time for the GIL, which "
                                       "metrics holds in summarize (causes.py)*");
}

Test(causes, garbage_collection)
{
    assert_cause(judged_python("garbage"),
                 "gc: MainThread spends *% of its time in garbage collection, mostly set off by "
                 "make_rows (causes.py)",
                 "hot_code: MainThread *", "page_faults: MainThread *");
}
