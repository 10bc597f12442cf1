// A fine-grained parallel_for, for the benchmark. Prints the nanoseconds that a chunk took in the
// best round. Usage: tbb-grain [THREADS]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <vector>

constexpr int chunks = 16384, grain = 64, rounds = 30;

int main(int argc, char **argv)
{
    const long threads = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    std::vector<float> values(std::size_t{chunks} * grain, 1);
    const auto scale = [&](const tbb::blocked_range<int> &range) {
        for (int i = range.begin(); i < range.end(); i++)
            values[i] = values[i] / 3 + 1;
    };

    auto best = std::chrono::duration<double, std::nano>::max();
    for (int round = 0; round < rounds; round++) {
        const auto start = std::chrono::steady_clock::now();
        tbb::parallel_for(tbb::blocked_range<int>(0, chunks * grain, grain), scale,
                          tbb::simple_partitioner());
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    std::printf("%.2f\n", best.count() / chunks);
    return values.back() < 1;
}
