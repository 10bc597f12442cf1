// Begins a task for each of several functions that have the same short name, or seem to.
#include <ittnotify.h>

static __itt_domain *domain;

template <typename Function> static void task(Function *function)
{
    __itt_task_begin_fn(domain, __itt_null, __itt_null, reinterpret_cast<void *>(function));
    __itt_task_end(domain);
}

namespace text
{
int parse(int number)
{
    return number + 1;
}

int parse(const char *word)
{
    return word[0];
}

int alone(int number)
{
    return number + 2;
}

template <typename Value> int scale(Value value)
{
    return static_cast<int>(value * 3);
}

template <typename Value> int scale(Value value, int by)
{
    return static_cast<int>(value * by);
}
} // namespace text

int main()
{
    domain = __itt_domain_create("d");
    task<int(int)>(text::parse);
    task<int(const char *)>(text::parse);
    task(text::alone);
    task<int(long)>(text::scale<long>);
    task<int(short)>(text::scale<short>);
    task<int(short, int)>(text::scale<short>);
}
