// Runs two lambdas that the compiler inlines, each for a fifth of a second of CPU time.
#include <ctime>

static volatile unsigned long sink;

template <typename Step> static void repeat(Step step)
{
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        for (int i = 0; i < 1000000; i++)
            step();
}

int main()
{
    repeat([] { sink = sink * 3 + 1; });
    repeat([] { sink = sink * 5 + 2; });
}
