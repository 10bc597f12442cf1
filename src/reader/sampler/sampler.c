#include "reader/sampler/sampler.h"

#include "reader/sampler/sampled_process.h"
#include "reader/sampler/samples.h"
#include "reader/system/timebase.h"

enum { FIRST_STACKS_WAIT_NS = 250 * NS_PER_MS, MIN_MISSED_THREADS = 10 };

static void mark_paths(void *context, struct catalog *catalog)
{
    const struct sampler *const sampler = context;
    MAP_EACH (const struct sampled_process, process, &sampler->processes)
        samples_mark_paths(process, catalog);
}

static void recount_paths(void *sampler, const struct catalog *catalog)
{
    (void)catalog;
    stack_paths_recount(&((struct sampler *)sampler)->paths);
}

struct sampler *sampler_create(struct catalog *catalog)
{
    struct sampler *const sampler = xzalloc(1, sizeof *sampler);
    sampler->paths.catalog = catalog;
    sampler->namespace_shift_ns = clock_offsets_read().monotonic_ns;
    sampler->catalog_user = (struct catalog_user){sampler, mark_paths, recount_paths};
    catalog_add_user(catalog, &sampler->catalog_user);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    catalog_remove_user(sampler->paths.catalog, &sampler->catalog_user);
    free(sampler->refusals.about_stacks);
    free(sampler->refusals.about_holders);
    problems_free(&sampler->told);
    free(sampler);
}

void sampler_tick(struct sampler *sampler)
{
    if (!sampler->period_ns)
        return;
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        sampled_process_tick(process, false);
    sampler->due_ns = (timebase_now() / sampler->period_ns + 1) * sampler->period_ns;
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    return sampler->period_ns ? sampler->due_ns : INT64_MAX;
}

void sampler_set_rate(struct sampler *sampler, unsigned hz)
{
    const int64_t period_ns = hz ? NS_PER_SECOND / MIN(hz, SAMPLER_MAX_HZ) : 0;
    if (period_ns == sampler->period_ns)
        return;
    sampler_tick(sampler);
    MAP_EACH (struct sampled_process, process, &sampler->processes)
        sampled_process_stop(process);
    sampler->period_ns = period_ns;
    sampler->first_update_ns = 0;
    sampler_tick(sampler);
}

void sampler_add(struct sampler *sampler, struct segment *segment)
{
    const struct process_origin *const origin = segment_origin(segment);
    const pid_t pid = origin->pid;
    const bool is_foreign = tasks_are_in_foreign_namespace(segment);
    struct sampled_process *const process =
        MAP_GET(struct sampled_process, &sampler->processes, segment);
    *process = (struct sampled_process){
        sampler, origin, .tasks = {.segment = segment},
        .space = {.pid = pid, .inner_pid = is_foreign && pid ? procfs_inner_id(pid, pid) : pid},
        .access = {.pid = pid, .is_foreign = is_foreign}};
    if (sampler->period_ns)
        sampled_process_tick(process, true);
}

void sampler_remove(struct sampler *sampler, struct segment *segment)
{
    struct sampled_process *const process =
        MAP_FIND(struct sampled_process, &sampler->processes, segment);
    if (!process)
        return;
    sampled_process_stop(process);
    vec_free(&process->tasks.threads);
    space_free(&process->space);
    map_free(&process->access.outer_tids);
    map_free(&process->sums);
    map_remove(&sampler->processes, process);
}

static bool awaits_first_stack(const struct sampled_process *process)
{
    MAP_EACH (const struct sampled_thread, thread, &process->threads)
        if (thread->ring.page && !thread->last_stack && thread->tracker.state != RUN_ENDED)
            return true;
    return false;
}

static void tell(struct sampler *sampler, const struct sink *sink, enum problem_kind kind,
                 uint64_t count, const char *message)
{
    struct problem problem = {kind, count, xstrcopy(message)};
    if (message && problems_set(&sampler->told, &problem))
        sink_tell_problem(sink, &problem);
    free(problem.message);
}

static void tell_problems(const struct sampled_process *process, const struct sink *sink)
{
    struct sampler *const sampler = process->sampler;
    const struct refusals *const refusals = &sampler->refusals;
    /* The message grows with each kind of refusal, so the shorter one is withdrawn. */
    VEC_EACH (old, &sampler->told)
        if (old->kind == PROBLEM_STACKS_REFUSED &&
            strcmp(old->message, refusals->about_stacks) != 0)
            tell(sampler, sink, PROBLEM_STACKS_REFUSED, 0, old->message);
    tell(sampler, sink, PROBLEM_HOLDERS_REFUSED, 1, refusals->about_holders);
    tell(sampler, sink, PROBLEM_STACKS_REFUSED, 1, refusals->about_stacks);
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampler->paths.too_deep,
         "Some stacks were too deep to take whole. Their inner functions are under " STACK_CUT
         ", and their time counts in full.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampler->paths.too_many,
         "There are more distinct stacks than itt-top keeps, so new ones end in " STACK_TOO_MANY
         ". Sample fewer processes, or for a shorter time.");
    tell(sampler, sink, PROBLEM_STACKS_CUT, sampler->overflows,
         "Some samples were lost because itt-top was late to take them, so stacks cover less time "
         "than passed. Give --stacks a lower rate, or itt-top more CPU.");
    if (sampler->missed_threads >= MIN_MISSED_THREADS)
        tell(sampler, sink, PROBLEM_STACKS_MISSED, sampler->missed_threads,
             "Some threads or processes were too brief to sample. Their kind has stacks only from "
             "those that were alive at a tick, and may be undercounted. Give --stacks a higher "
             "rate.");
    tell(sampler, sink, PROBLEM_STACKS_MISSED, sampler->switching_threads,
         "Some threads switch so often that their switches are not recorded, and their waits are "
         "estimated. Sampling still slows them by about 2 microseconds for each switch.");
    MAP_EACH (const void, problem, &process->space.problems)
        tell(sampler, sink, PROBLEM_SYMBOLS_UNREAD, 1, map_key(problem));
    if (process->space.generated.is_full || process->space.generated.has_lost)
        tell(sampler, sink, PROBLEM_STACKS_CUT, 1,
             "A process has more names of generated code than itt-top keeps. Some of it shows "
             "as " STACK_GENERATED ", or by the name of what was there before.");
}

void sampler_add_to_update(struct sampler *sampler, struct segment *segment, struct update *update,
                           const struct sink *sink)
{
    struct sampled_process *const process =
        MAP_GET(struct sampled_process, &sampler->processes, segment);
    struct process_access *const access = &process->access;
    blocked_fill_snapshot(access, &update->snapshot, sampler->paths.catalog);
    if (access->syscall_error || access->memory_error)
        refusals_add(&sampler->refusals, REFUSED_HOLDERS,
                     access->syscall_error ? access->syscall_error : access->memory_error,
                     access->pid);

    if (sampler->period_ns) {
        sampled_process_tick(process, true);
        if (!sampler->first_update_ns)
            sampler->first_update_ns = sampler->now_ns;
        /* A report may have only this one update, so wait briefly for running threads' stacks. */
        while (awaits_first_stack(process) &&
               sampler->now_ns - sampler->first_update_ns < FIRST_STACKS_WAIT_NS) {
            nanosleep(&(struct timespec){.tv_nsec = 2 * NS_PER_MS}, NULL);
            sampler_tick(sampler);
        }
    }
    samples_move_to_update(process, update);
    stack_paths_request_collection(&sampler->paths, sampler->now_ns);
    tell_problems(process, sink);
}
