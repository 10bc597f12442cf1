/* Serves requests on two pools until its input ends, and says so after the first. */
#include <cstdio>
#include <future>
#include <poll.h>
#include <utility>

#include "pool.h"

static void query()
{
    ITT_FUNCTION();
}

static void run_on(pool &workers, const std::function<void()> &job)
{
    const auto task = std::make_shared<std::packaged_task<void()>>(job);
    const std::future<void> done = task->get_future();
    workers.post([task] { (*task)(); });
    done.wait();
}

int main()
{
    pool cpu("cpu"), database("database");
    pollfd input = {0, POLLIN, 0};
    bool is_first = true;
    do {
        itt::request request("get user");
        request.tag("tenant", "acme");
        run_on(cpu, [&] { ITT_TASK_OF(request, "parse"); });
        run_on(database, [&] {
            ITT_TASK_OF(request, "load");
            query();
        });
        if (std::exchange(is_first, false)) {
            std::puts("serving");
            std::fflush(stdout);
        }
    } while (poll(&input, 1, 2) == 0);
}
