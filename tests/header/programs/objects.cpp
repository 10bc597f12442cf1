/* Uses what ittscope.h has for C++ alone: exceptions, strings, and requests that move. */
#include <ittscope.h>
#include <string>
#include <utility>
#if __cplusplus >= 201703L
#include <string_view>
#endif

enum class tier : unsigned char { gold = 2 };

template <class Value> static void throws(Value only_tagged)
{
    ITT_FUNCTION();
    ITT_TAG("value", only_tagged);
    itt::request doomed("doomed");
    throw 1;
}

static void tags_values(const std::string &tenant)
{
    ITT_TASK("tags of " + tenant);
    ITT_TAG("a", tenant);
    ITT_TAG(std::string("b"), tier::gold);
    ITT_TAG("c", true);
    ITT_TAG("d", std::pair<int, int>(3, 4).second);
#if __cplusplus >= 201703L
    const std::string_view view = std::string_view(tenant).substr(0, 2);
#else
    const std::string view = tenant.substr(0, 2);
#endif
    ITT_TAG("e", view);
    ITT_TAG("f", view.substr(0, 0));
    ITT_TASK(view);
}

static void moves()
{
    itt::request first("first");
    first.tag("tenant", std::string("acme"));
    first.tag("user", 7);
    const itt_request copy = first;
    itt::request holder(std::move(first));
    [copy] { ITT_TASK_OF(copy, "by copy"); }();
    {
        const itt::request part(holder, "part");
        ITT_TASK_OF(part, "in part");
    }
    holder = itt::request("second", "other");
    holder.end();
}

int main()
{
    try {
        throws(1.5);
    } catch (int) {
        ITT_TASK("caught");
    }
    tags_values("acme");
    moves();
}
