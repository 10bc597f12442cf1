#include "model/findings/profile.h"

#include <ctype.h>

#include "model/data/pseudo.h"
#include "model/findings/site.h"
#include "model/query/activity.h"

/* What is known of a sampled thread while its pool is being chosen. */
struct pool_member {
    const struct thread *thread;
    struct thread_pool *pool;
    const struct path *main_stack; /* the one with the most samples */
    uint64_t main_count, sampled_ns, cpu_ns, outside_cpu_ns;
};

/* The name with a "*" in place of each number. Allocated. */
static char *name_pattern(const char *name)
{
    char *const pattern = xstrcopy(name), *end = pattern;
    for (; *name; name++)
        if (!isdigit((unsigned char)name[0]))
            *end++ = *name;
        else if (!isdigit((unsigned char)name[1]))
            *end++ = '*';
    *end = '\0';
    return pattern;
}

bool thread_is_unnamed(const struct process *process, const struct thread *thread)
{
    enum { KERNEL_NAME_BYTES = 15 };
    const char *const name = thread->state.name;
    return !thread_is_main(process, thread) &&
           strncmp(process->identity.name, name, MAX(strlen(name), KERNEL_NAME_BYTES)) == 0;
}

/* A thread that was never named goes by the function in which it started. */
static void join_pool(struct profile *profile, struct pool_member *member)
{
    const struct thread_state *const state = &member->thread->state;
    const struct path *const entry = stack_entry_function(member->main_stack);
    const bool is_unnamed = entry && thread_is_unnamed(profile->process, member->thread);
    const bool goes_by_id = is_unnamed && function_holds_lambda(entry);
    const struct short_text id = format_short("thread %d", state->tid);
    const char *const name = goes_by_id ? id.text : is_unnamed ? entry->key.name : state->name;
    char *const pattern =
        is_unnamed ? xstrcopy(goes_by_id ? "thread-*" : name) : name_pattern(name);
    char *const key = xprintf("%s\n%s", pattern, entry ? entry->key.name : "");

    struct thread_pool *const pool = map_get(&profile->pools, key, strlen(key), sizeof *pool);
    if (!pool->name || strcmp(pool->name, name) != 0) {
        const char *const shown = pool->name ? pattern : name;
        free(pool->name);
        pool->name = xstrcopy(shown);
    }
    vec_push(&pool->threads, member->thread);
    pool->cpu_ns += member->cpu_ns;
    member->pool = pool;
    free(key);
    free(pattern);
}

static void find_pools(struct profile *profile, const contributions *stacks)
{
    struct pool_member *member = NULL;
    VEC_EACH (each, stacks) {
        const struct totals *const samples = &each->ended->totals;
        if (!member || member->thread != each->thread)
            member = MAP_GET(struct pool_member, &profile->pool_by_thread, each->thread);
        member->thread = each->thread;
        member->sampled_ns += samples->sum_ns;
        member->cpu_ns += totals_split(samples).cpu_ns;
        if (!each->path->task)
            member->outside_cpu_ns += totals_split(samples).cpu_ns;
        if (!member->main_stack ||
            (samples->count > member->main_count && stack_entry_function(each->path))) {
            member->main_count = stack_entry_function(each->path) ? samples->count : 0;
            member->main_stack = each->path;
        }
    }
    MAP_EACH (struct pool_member, each, &profile->pool_by_thread)
        join_pool(profile, each);
}

static const struct pool_member *member_of(const struct profile *profile,
                                           const struct thread *thread)
{
    return MAP_FIND(struct pool_member, &profile->pool_by_thread, thread);
}

static struct rule_subject *subject_of_task(const struct profile *profile, const struct path *task)
{
    const struct row *const row = table_find(&profile->table, task->merged);
    return row ? &profile->subjects.items[row->number - 1] : NULL;
}

static struct rule_subject *subject_of_pool(const struct profile *profile,
                                            const struct thread_pool *pool)
{
    return &profile->subjects.items[profile->table.rows.count + pool->index];
}

static void add_subjects(struct profile *profile)
{
    VEC_EACH (row, &profile->table.rows)
        vec_push(&profile->subjects,
                 (struct rule_subject){profile->process, (*row)->path->title, *row,
                                       .total_ns = (*row)->total_ns, .self = (*row)->self,
                                       .is_idle = (*row)->is_idle});
    MAP_EACH (struct thread_pool, pool, &profile->pools) {
        const struct thread *busiest = pool->threads.items[0];
        bool is_idle = true;
        VEC_EACH (thread, &pool->threads)
            is_idle &= thread_is_idle_outside_tasks(profile->waits, *thread);
        VEC_EACH (thread, &pool->threads)
            if (member_of(profile, *thread)->outside_cpu_ns >
                member_of(profile, busiest)->outside_cpu_ns)
                busiest = *thread;
        pool->index = profile->subjects.count - profile->table.rows.count;
        vec_push(&profile->subjects,
                 (struct rule_subject){profile->process, pool->name, .pool = pool,
                                       .thread = busiest, .is_idle = is_idle});
    }
}

static bool covers_short_tasks(const struct rule_subject *subject)
{
    VEC_EACH (stack, &subject->stacks) {
        const struct path *outermost = stack->path;
        while (outermost->key.parent != outermost->task)
            outermost = outermost->key.parent;
        if (strcmp(outermost->key.name, STACK_TASK_UNKNOWN) == 0)
            return true;
    }
    return false;
}

static void add_stacks(struct profile *profile, const contributions *stacks)
{
    VEC_EACH (each, stacks) {
        const struct thread_pool *const pool = member_of(profile, each->thread)->pool;
        struct rule_subject *const subject = each->path->task
                                                 ? subject_of_task(profile, each->path->task)
                                                 : subject_of_pool(profile, pool);
        if (subject) {
            vec_push(&subject->stacks,
                     (struct sampled_stack){each->path, each->thread, pool, each->ended->totals});
            totals_add(&subject->sampled, &each->ended->totals);
        }
    }
    VEC_EACH (subject, &profile->subjects) {
        if (subject->row) {
            subject->has_short_tasks = covers_short_tasks(subject);
            subject->estimate =
                estimate_from_samples(subject->row, &subject->sampled, subject->has_short_tasks);
        } else {
            subject->self = subject->sampled;
            VEC_EACH (thread, &subject->pool->threads)
                subject->total_ns += member_of(profile, *thread)->sampled_ns;
            subject->estimate = (struct estimate){1, .blocked = 1};
        }
    }
}

static void add_times(struct profile *profile)
{
    SCOPE_EACH_THREAD (thread, &profile->scope, profile->process) {
        const struct thread_time *const owner = wait_survey_thread(profile->waits, thread);
        const struct pool_member *const member = member_of(profile, thread);
        if (!owner)
            continue;
        MAP_EACH (const struct task_time, time, &owner->tasks) {
            struct rule_subject *const subject = time->task ? subject_of_task(profile, time->task)
                                                 : member   ? subject_of_pool(profile, member->pool)
                                                            : NULL;
            if (subject)
                vec_push(&subject->times, time);
        }
    }
}

static const struct rule_subject *busiest_subject(const struct profile *profile)
{
    const struct rule_subject *busiest = profile->subjects.items;
    VEC_EACH (subject, &profile->subjects)
        if (totals_split(&subject->self).cpu_ns > totals_split(&busiest->self).cpu_ns)
            busiest = subject;
    return busiest;
}

static void index_titles(struct profile *profile)
{
    for (size_t i = 0; i < profile->table.rows.count; i++) {
        const struct rule_subject *const subject = &profile->subjects.items[i];
        const struct rule_subject **const largest =
            map_get(&profile->task_by_title, subject->name, strlen(subject->name), sizeof(void *));
        if (!*largest || subject->total_ns > (*largest)->total_ns)
            *largest = subject;
    }
}

/* A flight recorder keeps only the stacks around its triggers, and says so in a problem. */
static bool has_biased_stacks(const struct profile *profile)
{
    const uint64_t max_unsampled_ns = 10000 * NS_PER_MS;
    bool are_cut = false;
    VEC_EACH (problem, &profile->window->session->problems)
        are_cut |= problem->kind == PROBLEM_STACKS_CUT;
    uint64_t sampled_ns = 0;
    MAP_EACH (const struct pool_member, each, &profile->pool_by_thread)
        sampled_ns = MAX(sampled_ns, each->sampled_ns);
    return are_cut &&
           (uint64_t)profile->table.window_ns > sampled_ns + MAX(sampled_ns, max_unsampled_ns);
}

/* The profile's scope drops the filters on names, since a cause may be in a task that they hide. */
static void profile_build(struct profile *profile, const struct scope *scope)
{
    profile->filter = xzalloc(1, sizeof *profile->filter);
    if (scope->filter)
        *profile->filter = *scope->filter;
    profile->filter->domains = profile->filter->tasks = (globs){0};
    profile->scope = *scope;
    profile->scope.process = profile->process->identity.id;
    profile->scope.domain = profile->scope.text = NULL;
    profile->scope.filter = profile->filter;
    table_build(&profile->table, profile->window, &profile->scope,
                &(struct table_options){SHAPE_TREE, .hides_redundant_barriers = true,
                                        .idle = idle_rule_of(profile->waits)});

    contributions stacks = {0};
    if (calls_are_sampled(profile->window->session))
        stacks = contributions_of(profile->window, &profile->scope,
                                  (struct contribution_options){.facets = true, .by_thread = true});
    size_t kept = 0;
    VEC_EACH (each, &stacks)
        if (contribution_is_stack(each))
            stacks.items[kept++] = *each;
    stacks.count = kept;

    profile->has_stacks = kept > 0;
    find_pools(profile, &stacks);
    profile->has_biased_stacks = has_biased_stacks(profile);
    add_subjects(profile);
    add_stacks(profile, &stacks);
    add_times(profile);
    index_titles(profile);
    profile->busiest = busiest_subject(profile);
    MAP_EACH (const struct thread, thread, &profile->process->threads)
        if (thread->state.tid && !thread->is_unlisted)
            *MAP_GET(const struct thread *, &profile->thread_by_tid, thread->state.tid) = thread;
    vec_free(&stacks);
}

profile_list profiles_build(const struct wait_survey *waits, const struct scope *scope,
                            struct claim_list *claims)
{
    const struct window *const window = waits->window;
    profile_list profiles = {0};
    const struct processes processes = scope_processes(window->session, scope);
    VEC_EACH (process, &processes)
        if (process_is_in(*process, window->period))
            vec_push(&profiles,
                     (struct profile){window, .process = *process,
                                      .snapshot = process_at(*process, window->period.to_ns)});
    VEC_EACH (profile, &profiles) {
        profile->waits = waits;
        profile->claims = claims;
        profile->all.items = profiles.items;
        profile->all.count = profiles.count;
        profile_build(profile, scope);
    }
    return profiles;
}

void profiles_free(profile_list *profiles)
{
    VEC_EACH (profile, profiles) {
        VEC_EACH (subject, &profile->subjects) {
            vec_free(&subject->stacks);
            vec_free(&subject->times);
        }
        MAP_EACH (struct thread_pool, pool, &profile->pools) {
            free(pool->name);
            vec_free(&pool->threads);
        }
        vec_free(&profile->subjects);
        map_free(&profile->pools);
        map_free(&profile->pool_by_thread);
        map_free(&profile->thread_by_tid);
        map_free(&profile->task_by_title);
        table_free(&profile->table);
        free(profile->filter);
    }
    vec_free(profiles);
}

const struct rule_subject *profile_task(const struct profile *profile, const struct path *task)
{
    return subject_of_task(profile, task);
}

const struct rule_subject *profile_task_titled(const struct profile *profile, const char *title)
{
    const struct rule_subject *const *const found =
        map_find(&profile->task_by_title, title, strlen(title));
    return found ? *found : NULL;
}

const struct rule_subject *profile_outside(const struct profile *profile,
                                           const struct thread *thread)
{
    const struct pool_member *const member = member_of(profile, thread);
    const struct rule_subject *const subject =
        member ? subject_of_pool(profile, member->pool) : NULL;
    return subject && subject->stacks.count ? subject : NULL;
}

const struct thread *profile_thread(const struct profile *profile, int32_t tid)
{
    const struct thread *const *const found =
        MAP_FIND(const struct thread *, &profile->thread_by_tid, tid);
    return found ? *found : NULL;
}

const struct thread_pool *profile_pool(const struct profile *profile, const struct thread *thread)
{
    const struct pool_member *const member = member_of(profile, thread);
    return member ? member->pool : NULL;
}

const char *profile_thread_name(const struct profile *profile, const struct thread *thread)
{
    const struct thread_pool *const pool = profile_pool(profile, thread);
    return pool && thread_is_unnamed(profile->process, thread) ? pool->name : thread->state.name;
}

uint64_t profile_ready_ns(const struct profile *profile)
{
    activities sums = activity_of_processes(profile->window, &profile->scope);
    const double ns = sums.count ? sums.items[0].ready_ns : 0;
    vec_free(&sums);
    return (uint64_t)CLAMP(ns, 0, (double)TIME_MAX);
}

uint64_t subject_estimate_ns(const struct rule_subject *subject, const struct totals *samples)
{
    struct split split = estimate_split(&subject->estimate, samples);
    /* Samples can confuse running with a wait for a CPU, so the collector's figure scales them. */
    const struct split measured = totals_split(&subject->self);
    const uint64_t sampled_ns = estimate_split(&subject->estimate, &subject->sampled).cpu_ns;
    if (measured.is_known && sampled_ns && !subject->has_short_tasks)
        split.cpu_ns =
            (uint64_t)((double)split.cpu_ns * (double)measured.cpu_ns / (double)sampled_ns);
    return split_sum_ns(split);
}
