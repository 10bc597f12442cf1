// Marks in functions that run both in the compiler and in the program.
#include <ittscope.h>

constexpr int square(int value)
{
    ITT_FUNCTION();
    ITT_TAG("value", value);
    return value * value;
}

template <class Number> constexpr Number cube(Number value)
{
    ITT_TASK("cube");
    return value * square(value);
}

static_assert(cube(3) == 27, "the marks must not change the result");

template <class Number> static void fail(Number value)
{
    ITT_TASK("fail");
    throw value;
}

int main(int count, char **)
{
    try {
        fail(cube(count + 1));
    } catch (int result) {
        return result != 8;
    }
}
