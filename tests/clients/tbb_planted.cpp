// A oneTBB flow graph with two planted faults: the node "resize" is slow, and the bodies of "store"
// queue at the spin_mutex "index_lock". Nobody waits for "stats_lock". The work sleeps, so that the
// figures hold on a machine with few cores. Usage: tbb-planted [ROUNDS]
#include <cstdlib>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/spin_mutex.h>
#include <tbb/task_arena.h>
#include <unistd.h>

namespace flow = tbb::flow;

constexpr int threads = 4, pictures = 8, ms = 1000;

static void run_graph(long rounds)
{
    tbb::spin_mutex index_lock, stats_lock;
    flow::graph graph;
    flow::function_node<int, int> decode(graph, flow::serial, [&](int picture) {
        const tbb::spin_mutex::scoped_lock held(stats_lock);
        usleep(ms / 10);
        return picture;
    });
    flow::function_node<int, int> resize(graph, flow::unlimited, [](int picture) {
        usleep(20 * ms);
        return picture;
    });
    flow::function_node<int> store(graph, flow::unlimited, [&](int) {
        const tbb::spin_mutex::scoped_lock held(index_lock);
        usleep(2 * ms);
        return flow::continue_msg();
    });
    flow::make_edge(decode, resize);
    flow::make_edge(resize, store);

    tbb::profiling::set_name(index_lock, "index_lock");
    tbb::profiling::set_name(stats_lock, "stats_lock");
    tbb::profiling::set_name(graph, "thumbnails");
    tbb::profiling::set_name(decode, "decode");
    tbb::profiling::set_name(resize, "resize");
    tbb::profiling::set_name(store, "store");

    for (long round = 0; round < rounds; round++) {
        for (int picture = 0; picture < pictures; picture++)
            decode.try_put(picture);
        graph.wait_for_all();
    }
}

int main(int argc, char **argv)
{
    const long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 5;
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute([&] { run_graph(rounds); });
}
