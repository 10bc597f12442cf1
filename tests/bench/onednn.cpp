// `onednn [LAYERS]` prints the median and the mean nanoseconds of one small layer, a matmul and a
// ReLU, in oneDNN. Only the mean shows rare interruptions.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <vector>

using namespace dnnl;

int main(int argc, char **argv)
try {
    constexpr long n = 128;
    const size_t layers = argc > 1 ? std::stoul(argv[1]) : 300;
    const engine cpu(engine::kind::cpu, 0);
    stream queue(cpu);
    const memory::desc md({n, n}, memory::data_type::f32, memory::format_tag::ab);
    const memory a(md, cpu), b(md, cpu), c(md, cpu);
    for (const memory &input : {a, b})
        std::fill_n(static_cast<float *>(input.get_data_handle()), n * n, 1.0F);

    const auto kind = prop_kind::forward_inference;
#if DNNL_VERSION_MAJOR >= 3
    const matmul multiply(matmul::primitive_desc(cpu, md, md, md));
    const eltwise_forward relu(
        eltwise_forward::primitive_desc(cpu, kind, algorithm::eltwise_relu, md, md, 0.F, 0.F));
#else
    const matmul multiply(matmul::primitive_desc(matmul::desc(md, md, md), cpu));
    const eltwise_forward relu(eltwise_forward::primitive_desc(
        eltwise_forward::desc(kind, algorithm::eltwise_relu, md), cpu));
#endif

    std::vector<long> times_ns(layers);
    for (long &time_ns : times_ns) {
        const auto start = std::chrono::steady_clock::now();
        multiply.execute(queue, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
        relu.execute(queue, {{DNNL_ARG_SRC, c}, {DNNL_ARG_DST, c}});
        queue.wait();
        time_ns = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(times_ns.begin(), times_ns.end());
    std::printf("%ld %f\n", times_ns[layers / 2],
                std::accumulate(times_ns.begin(), times_ns.end(), 0.0) /
                    static_cast<double>(layers));
} catch (const std::exception &problem) {
    std::puts(problem.what());
    return 1;
}
