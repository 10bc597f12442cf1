#include "reader/sampler/cpu_rivals.h"

#include <sched.h>

#include "reader/sampler/wait_objects.h"

enum { RECHECK_NS = 200 * NS_PER_MS, OFTEN_READY_PERIODS = 5 };

/* A rival that uses less of a CPU explains nothing, and the true one may be hidden from us. */
static const double MIN_RIVAL_SHARE = 0.15;

static void set_rival(struct sampled_thread *thread, struct wait rival)
{
    thread->waits.rival = catalog_wait(thread->process->sampler->paths.catalog, rival);
}

static struct short_text format_cpus(double count)
{
    return format_short("%.3g CPU%s", count, count == 1 ? "" : "s");
}

static bool is_throttled(struct sampled_process *process)
{
    struct process_waits *const known = &process->waits;
    if (process->sampler->now_ns - known->quota_ns < RECHECK_NS)
        return known->is_throttled;
    bytes membership = procfs_read(process->access.pid, "cgroup");
    const struct cpu_quota before = known->quota;
    known->quota = cpu_quota_read("/sys/fs/cgroup", membership.items);
    known->quota_ns = process->sampler->now_ns;
    known->is_throttled = 4 * amount_subtract(known->quota.throttled, before.throttled) >
                          amount_subtract(known->quota.periods, before.periods);
    vec_free(&membership);
    return known->is_throttled;
}

/* A thread of the program that takes most of this CPU. Processes of one name are one program. */
static const struct runnable_thread *main_rival(const struct sampled_thread *thread, int cpu)
{
    const struct run_queues *const queues = &thread->process->sampler->wait_caches.run_queues;
    const struct runnable_thread *rival = NULL;
    struct map shares = {0};
    double most = MIN_RIVAL_SHARE;
    VEC_EACH (each, &queues->threads) {
        if (each->cpu != cpu || each->tid == thread->tid)
            continue;
        const char *const name = each->pid == thread->process->access.pid ? "" : each->name;
        double *const share = map_get(&shares, name, strlen(name), sizeof *share);
        if ((*share += each->share) > most) {
            most = *share;
            rival = each;
        }
    }
    map_free(&shares);
    return rival;
}

/* Returns false if there is just one thread too many, since it then says more to name the rival. */
static bool blame_thread_count(struct sampled_thread *thread)
{
    cpu_set_t allowed;
    if (sched_getaffinity(thread->tid, sizeof allowed, &allowed) != 0)
        return false;
    int busy = 1;
    VEC_EACH (each, &thread->process->sampler->wait_caches.run_queues.threads)
        busy += each->pid == thread->process->access.pid && each->tid != thread->tid &&
                CPU_ISSET((size_t)each->cpu, &allowed);
    if (busy <= CPU_COUNT(&allowed) + 1)
        return false;
    set_rival(thread,
              (struct wait){format_short("%d busy threads", busy).text,
                            format_cpus(CPU_COUNT(&allowed)).text, .type = WAIT_ON_CPU_CROWD});
    return true;
}

static void find_rival(struct sampled_thread *thread)
{
    struct sampled_process *const process = thread->process;
    const pid_t pid = process->access.pid;
    if (is_throttled(process)) {
        set_rival(thread, (struct wait){format_cpus(process->waits.quota.cpus).text,
                                        .type = WAIT_ON_CPU_QUOTA});
        return;
    }
    run_queues_refresh(&process->sampler->wait_caches.run_queues, process->sampler->now_ns);
    struct proc_stat status;
    const struct runnable_thread *const rival =
        procfs_stat(pid, thread->tid, &status) ? main_rival(thread, status.cpu) : NULL;
    if (rival && rival->pid != pid) {
        set_rival(thread,
                  (struct wait){rival->name, .id = rival->pid, .type = WAIT_ON_CPU_PROCESS});
    } else if (rival && !blame_thread_count(thread)) {
        const pid_t tid =
            process->access.in_other_pid_namespace ? procfs_inner_id(pid, rival->tid) : rival->tid;
        const struct wait wait = wait_on_thread(process, WAIT_ON_CPU_THREAD, tid);
        if (wait.object)
            set_rival(thread, wait);
    }
}

const struct path *cpu_rivals_add_to_stack(struct sampled_thread *thread, const struct path *stack)
{
    struct sampler *const sampler = thread->process->sampler;
    struct thread_waits *const waits = &thread->waits;
    const bool is_often_ready =
        sampler->now_ns - waits->ready_ns <= OFTEN_READY_PERIODS * sampler->period_ns;
    waits->ready_ns = sampler->now_ns;
    if (sampler->now_ns - waits->rival_ns >= RECHECK_NS) {
        waits->rival = (struct wait){0};
        if (is_often_ready) {
            waits->rival_ns = sampler->now_ns;
            find_rival(thread);
        }
    }
    return waits->rival.type == WAIT_ON_UNKNOWN
               ? stack
               : stack_paths_add_wait(&sampler->paths, stack_without_holder(stack), waits->rival);
}
