#include "reader/sampler/sampler.h"

#include "reader/sampler/sampled_process.h"
#include "segment/ticks.h"

enum { FIRST_STACKS_NS = 250 * NS_PER_MS, MIN_MISSED_THREADS = 10 };

struct sampler {
    struct followed_processes all;
    struct catalog_user catalog_user;
    int64_t started_ns, due_ns;
    struct refusals explained;
    char *refusal;
    bool has_told_of_holders;
    problem_list told;
};

static void mark_paths(void *context, struct catalog *catalog)
{
    const struct sampler *const sampler = context;
    MAP_EACH (const struct followed_process, process, &sampler->all.by_segment)
        process_mark_samples(process, catalog);
}

static void recount_paths(void *context, const struct catalog *catalog)
{
    (void)catalog;
    stacks_recount(&((struct sampler *)context)->all.sampling.stacks);
}

struct sampler *sampler_create(struct catalog *catalog)
{
    struct sampler *const sampler = xzalloc(1, sizeof *sampler);
    sampler->all.sampling.stacks.catalog = catalog;
    sampler->all.monotonic_offset_ns = clock_offsets_read().monotonic_ns;
    sampler->due_ns = INT64_MAX;
    sampler->catalog_user = (struct catalog_user){sampler, mark_paths, recount_paths};
    catalog_add_user(catalog, &sampler->catalog_user);
    return sampler;
}

void sampler_tick(struct sampler *sampler)
{
    const int64_t period_ns = sampler->all.sampling.period_ns;
    if (!period_ns)
        return;
    MAP_EACH (struct followed_process, process, &sampler->all.by_segment)
        processes_sample(&sampler->all, process, false);
    sampler->due_ns = (timebase_now() / period_ns + 1) * period_ns;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    return sampler->due_ns;
}

void sampler_set_rate(struct sampler *sampler, unsigned hz)
{
    const int64_t period_ns = hz ? NS_PER_SECOND / MIN(hz, SAMPLER_MAX_HZ) : 0;
    if (period_ns == sampler->all.sampling.period_ns)
        return;
    sampler_tick(sampler);
    MAP_EACH (struct followed_process, process, &sampler->all.by_segment)
        processes_stop(&sampler->all, process);
    sampler->all.sampling.period_ns = period_ns;
    sampler->started_ns = 0;
    sampler->due_ns = INT64_MAX;
    sampler_tick(sampler);
}

void sampler_add(struct sampler *sampler, struct segment *segment)
{
    processes_get(&sampler->all, segment);
}

void sampler_remove(struct sampler *sampler, struct segment *segment)
{
    struct followed_process *const process =
        MAP_FIND(struct followed_process, &sampler->all.by_segment, segment);
    if (process)
        processes_remove(&sampler->all, process);
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    for (struct followed_process *process; (process = map_first(&sampler->all.by_segment));)
        processes_remove(&sampler->all, process);
    catalog_remove_user(sampler->all.sampling.stacks.catalog, &sampler->catalog_user);
    vec_free(&sampler->all.users);
    free(sampler->refusal);
    problems_free(&sampler->told);
    free(sampler);
}

/* A report that takes one look has only this update, so running threads get a moment to show. */
static void await_first_stacks(struct sampler *sampler, struct followed_process *process)
{
    while (process_awaits_first_stack(process) &&
           sampler->all.sampling.now_ns - sampler->started_ns < FIRST_STACKS_NS) {
        nanosleep(&(struct timespec){.tv_nsec = 2 * NS_PER_MS}, NULL);
        sampler_tick(sampler);
    }
}

static void tell(struct sampler *sampler, const struct sink *sink, enum problem_kind kind,
                 uint64_t count, const char *message)
{
    struct problem problem = {kind, count, xstrcopy(message)};
    if (problems_set(&sampler->told, &problem))
        sink_tell_problem(sink, &problem);
    free(problem.message);
}

static void tell_problems(struct sampler *sampler, const struct followed_process *process,
                          const struct sink *sink)
{
    const struct sampling *const sampling = &sampler->all.sampling;
    if (memcmp(&sampler->explained, &sampling->refusals, sizeof sampler->explained) != 0) {
        if (sampler->refusal)
            tell(sampler, sink, PROBLEM_STACKS_REFUSED, 0, sampler->refusal);
        free(sampler->refusal);
        sampler->explained = sampling->refusals;
        sampler->refusal = refusals_explain(&sampling->refusals);
        tell(sampler, sink, PROBLEM_STACKS_REFUSED, 1, sampler->refusal);
    }
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->stacks.too_deep,
         "Some stacks were too deep to take whole. Their inner functions are under " STACK_CUT
         ", and their time counts in full.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->stacks.too_many,
         "There are more distinct stacks than itt-top keeps, so new ones end in " STACK_TOO_MANY
         ". Sample fewer processes, or for a shorter time.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampling->overflows,
         "Some samples were lost because itt-top was late to take them, so stacks cover less time "
         "than passed. Give --stacks a lower rate, or itt-top more CPU.");
    if (sampling->missed_threads >= MIN_MISSED_THREADS)
        tell(sampler, sink, PROBLEM_STACKS_MISSED, sampling->missed_threads,
             "Some threads or processes were too brief to sample. Their kind has stacks only from "
             "those that were alive at a tick, and may be undercounted. Give --stacks a higher "
             "rate.");
    tell(sampler, sink, PROBLEM_STACKS_MISSED, sampling->switching_threads,
         "Some threads switch so often that their switches are not recorded, and their waits are "
         "estimated. Sampling still slows them by about 2 microseconds for each switch.");
    VEC_EACH (problem, &process->sampled.space.problems)
        tell(sampler, sink, PROBLEM_SYMBOLS_UNREAD, 1, *problem);
    if (process->sampled.space.generated.is_full || process->sampled.space.generated.has_lost)
        tell(sampler, sink, PROBLEM_STACKS_CUT, 1,
             "A process has more names of generated code than itt-top keeps. Some of it shows "
             "as " STACK_GENERATED ", or by the name of what was there before.");
}

/* The first process that refuses stands for all. */
static void tell_of_holders(struct sampler *sampler, const struct sampled_process *process,
                            const struct sink *sink)
{
    const struct wait_access *const access = &process->access;
    struct refusal refusal = {0};
    if (sampler->has_told_of_holders || !(access->file_error || access->memory_error))
        return;
    refusal_note(&refusal, access->file_error ? access->file_error : access->memory_error,
                 process->space.pid);
    char *const message = refusal_explain_holders(&refusal);
    tell(sampler, sink, PROBLEM_HOLDERS_REFUSED, 1, message);
    sampler->has_told_of_holders = true;
    free(message);
}

void sampler_decorate(struct sampler *sampler, struct segment *segment, struct update *update,
                      const struct sink *sink)
{
    struct followed_process *const process = processes_get(&sampler->all, segment);
    if (segment->lineage.alive && segment->lineage.pid)
        waits_fill(segment, &update->snapshot, &process->sampled.access);
    tell_of_holders(sampler, &process->sampled, sink);

    if (sampler->all.sampling.period_ns) {
        processes_sample(&sampler->all, process, true);
        sampler->started_ns =
            sampler->started_ns ? sampler->started_ns : sampler->all.sampling.now_ns;
        await_first_stacks(sampler, process);
    }
    process_add_samples(process, update);
    stacks_request_collection(&sampler->all.sampling.stacks, sampler->all.sampling.now_ns);
    tell_problems(sampler, process, sink);
}
