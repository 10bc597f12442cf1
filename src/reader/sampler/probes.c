#include "reader/sampler/probes.h"

#include "reader/sampler/refusals.h"
#include "reader/sampler/samples.h"
#include "reader/system/timebase.h"

enum {
    /*
     * A probe fires after a random part of this in CPU time, so all that the thread runs meanwhile
     * is equally likely. Timers are too coarse for less than the minimum. We wait this long for it,
     * and up to MAX_WAITS times as long for a thread that runs in short bursts.
     */
    PROBE_NS = 300000,
    MIN_DELAY_NS = 40000,
    MAX_WAITS = 10,
    /* What a thread pays for a probe, and for each context switch during it. */
    PROBE_COST_NS = 40000,
    SWITCH_COST_NS = 1500,
    /*
     * Before its next probe, a thread must run this many times what the last one cost it. A pause
     * in wall time would let the costs of threads that share a CPU add up.
     */
    PAUSE_FACTOR = 300,
    MAX_PAUSE_NS = 200 * NS_PER_MS,
};

struct probe {
    struct sampled_thread *thread;
    struct perf_ring ring;
    int64_t opened_ns, delay_ns;
};

bool probes_cover(const struct sampled_thread *thread)
{
    return thread->process->is_perf_refused ? thread->process->sampler->interrupts
                                            : thread->switches.is_high;
}

static void delay_next_probe(struct sampled_thread *thread, int64_t cost_ns)
{
    thread->probe_pause_ns = MIN(cost_ns * PAUSE_FACTOR, MAX_PAUSE_NS);
}

/*
 * If this user may not sample the kernel, a timer that fires there is passed over, and fires again
 * later. Only the first time is fair, so a later sample shows that the thread was in the kernel.
 */
static void finish_probe(struct probe *probe)
{
    struct sampled_thread *const thread = probe->thread;
    const int64_t ran_ns = perf_stop_probe(&probe->ring), late_ns = ran_ns - probe->delay_ns;
    const int64_t now_ns = timebase_now();
    struct perf_record record;
    const bool has_sample =
        perf_next(&probe->ring, INT64_MAX, &record) && record.event == RING_SAMPLE;
    const int64_t time_ns =
        has_sample ? record.time_ns + thread->process->sampler->perf_shift_ns : now_ns;
    const bool was_in_kernel =
        !probe->ring.includes_kernel && late_ns > (has_sample ? probe->delay_ns * 3 / 4 : 0);
    perf_close(&probe->ring);

    if (was_in_kernel)
        samples_add_probe(thread, NULL, time_ns - late_ns);
    else if (has_sample)
        samples_add_probe(thread, &record.stack, time_ns);
    /* A thread that did not run has paid nothing, and may need many tries if it is starved. */
    const double switches =
        thread->switches.per_second * (double)(now_ns - probe->opened_ns) / NS_PER_SECOND;
    delay_next_probe(thread, ran_ns ? PROBE_COST_NS + (int64_t)(switches * SWITCH_COST_NS) : 0);
}

/* A thread that has not run at all may be asleep or starved for long, so it is not waited for. */
static bool is_under_way(const struct probe *probe)
{
    const int64_t ran_ns = perf_probe_ran_ns(&probe->ring);
    return ran_ns > 0 && ran_ns < probe->delay_ns;
}

static void take_interrupts(struct sampler *sampler)
{
    static struct interrupt_answer answer;
    while (sampler->interrupts && interrupter_take(&sampler->interrupter, &answer)) {
        struct sampled_process *const *const process =
            MAP_FIND(struct sampled_process *, &sampler->by_pid, answer.request.pid);
        struct sampled_thread *const thread =
            process
                ? MAP_FIND(struct sampled_thread, &(*process)->threads, answer.request.inner_tid)
                : NULL;
        if (!thread)
            continue;
        if (answer.error) {
            refusals_add(*process, REFUSED_INTERRUPT, answer.error);
            delay_next_probe(thread, MAX_PAUSE_NS);
            continue;
        }
        const int64_t age_ns = clock_read_ns(CLOCK_MONOTONIC) - answer.request.time_ns;
        samples_add_probe(thread,
                          &(struct stack_copy){answer.registers, answer.stack, .size = answer.size},
                          timebase_now() - age_ns);
    }
}

void probes_take(struct sampler *sampler)
{
    VEC(struct probe) probes = {0};
    bool has_asked = false;
    take_interrupts(sampler);
    MAP_EACH (struct sampled_process, process, &sampler->processes) {
        MAP_EACH (struct sampled_thread, thread, &process->threads) {
            if (!thread->unprobed_ticks || thread->tracker.state == RUN_ENDED ||
                !probes_cover(thread) || thread->probe_pause_ns > 0)
                continue;
            struct probe probe = {thread, .opened_ns = timebase_now(),
                                  .delay_ns = MIN_DELAY_NS + random() % (PROBE_NS - MIN_DELAY_NS)};
            if (process->is_perf_refused) {
                interrupter_ask(&sampler->interrupter,
                                (struct interrupt_request){process->access.pid, thread->tid,
                                                           thread->id.tid,
                                                           clock_read_ns(CLOCK_MONOTONIC)});
                has_asked = true;
            } else if (perf_open_probe(&probe.ring, thread->tid, probe.delay_ns)) {
                vec_push(&probes, probe);
            }
        }
    }
    for (int64_t waits_left = CLAMP(sampler->period_ns / 3 / PROBE_NS, 1, MAX_WAITS);
         probes.count || has_asked; has_asked = false) {
        nanosleep(&(struct timespec){.tv_nsec = PROBE_NS}, NULL);
        waits_left--;
        for (size_t i = probes.count; i-- > 0;) {
            if (waits_left && is_under_way(&probes.items[i]))
                continue;
            finish_probe(&probes.items[i]);
            vec_remove(&probes, i, 1);
        }
    }
    vec_free(&probes);
    take_interrupts(sampler);
}
