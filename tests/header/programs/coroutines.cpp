/* A server whose 50 requests are all open at once, and change thread at each co_await. */
#include <coroutine>
#include <latch>

#include "service/pool.h"

struct detached {
    struct promise_type {
        detached get_return_object()
        {
            return {};
        }
        std::suspend_never initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
            std::terminate();
        }
    };
};

struct move_to : std::suspend_always {
    explicit move_to(pool &workers) : workers_(workers)
    {
    }
    void await_suspend(std::coroutine_handle<> coroutine) const
    {
        workers_.post(coroutine);
    }

  private:
    pool &workers_;
};

static detached serve(int user, pool &cpu, pool &database, std::latch &served)
{
    itt::request request("get user");
    request.tag("user", user);
    {
        ITT_TASK_OF(request, "parse");
    }
    {
        const itt::request fetch(request, "fetch");
        co_await move_to(database);
        {
            ITT_TASK_OF(fetch, "query");
            ITT_TAG("rows", 3);
        }
        co_await move_to(cpu);
    }
    ITT_TASK_OF(request, "render");
    served.count_down();
}

int main()
{
    std::latch accepted(1), served(50);
    pool cpu("cpu"), database("database");
    database.post([&] { accepted.wait(); });
    for (int user = 0; user < 50; user++)
        serve(user, cpu, database, served);
    accepted.count_down();
    served.wait();
}
