/* Waits for ever for a std::mutex, beneath the standard library's wrappers. */
#include <ittscope.h>

#include <mutex>

static std::mutex table;

static void look_up()
{
    const std::lock_guard<std::mutex> guard(table);
}

int main()
{
    ITT_TASK("query");
    table.lock();
    look_up();
}
