#include "model/query/sample_sums.h"

/* Links from one thread to the next are followed this far. */
enum { MAX_LINK_DEPTH = 4 };

struct work_period {
    uint32_t thread;
    int64_t begin_ns, end_ns;
    size_t instance; /* its index */
};

struct time_finder {
    const struct instance *instances;
    VEC(struct work_period) times;
    struct map parents; /* the index of an instance, by the ITT id of itself or of a part */
    int64_t first_ns;   /* the earliest begin of those instances */
};

/* A part that outlasts its instance counts only until the instance's end. */
static void add_time(struct time_finder *finder, size_t index, uint32_t thread, int64_t begin_ns,
                     int64_t end_ns)
{
    const struct span *const whole = &finder->instances[index].span;
    const struct work_period time = {thread, MAX(begin_ns, whole->begin_ns),
                                     MIN(end_ns, whole->end_ns), index};
    if (time.begin_ns < time.end_ns && !whole->path->key.clock)
        vec_push(&finder->times, time);
}

static void add_if_linked(struct time_finder *finder, uint32_t thread, const struct span *span)
{
    const size_t *const parent =
        span->parent_id ? MAP_FIND(size_t, &finder->parents, span->parent_id) : NULL;
    if (!parent)
        return;
    const size_t index = *parent;
    if (path_is_ordinary_task(span->path))
        add_time(finder, index, thread, span->begin_ns, span->end_ns);
    if (span->id && !MAP_FIND(size_t, &finder->parents, span->id))
        *MAP_GET(size_t, &finder->parents, span->id) = index;
}

static void add_linked_spans(struct time_finder *finder, const struct process *process)
{
    size_t known = 0;
    for (int depth = 0; depth < MAX_LINK_DEPTH && known < map_count(&finder->parents); depth++) {
        known = map_count(&finder->parents);
        MAP_EACH (const struct thread, thread, &process->threads)
            for (const struct track *track = thread->tracks; track < thread->tracks + TIERS;
                 track++)
                for (size_t i = track_first_ending_from(track, finder->first_ns);
                     i < track->spans.count; i++)
                    add_if_linked(finder, thread->state.id, &track->spans.items[i]);
        VEC_EACH (task, &process_now(process)->open) {
            const struct span span = open_task_span(task);
            add_if_linked(finder, task->thread, &span);
        }
    }
}

static void add_own_thread(struct time_finder *finder, size_t index)
{
    add_time(finder, index, finder->instances[index].span.origin, 0, TIME_MAX);
}

static void add_parts(struct time_finder *finder, size_t index)
{
    const struct instance *const instance = &finder->instances[index];
    if (instance->span.path->key.kind != KIND_OVERLAPPED)
        add_own_thread(finder, index);
    if (instance->slow) {
        VEC_EACH (part, &instance->slow->spans)
            if (path_is_ordinary_task(part->path))
                add_time(finder, index, part->thread, part->begin_ns, part->end_ns);
    } else if (instance->span.id) {
        *MAP_GET(size_t, &finder->parents, instance->span.id) = index;
        finder->first_ns = MIN(finder->first_ns, instance->span.begin_ns);
    }
}

static void add_other_threads(struct time_finder *finder, size_t index)
{
    const struct instance *const instance = &finder->instances[index];
    MAP_EACH (const stack_samples, list, &instance->process->samples.by_thread)
        if (list->items->thread != instance->span.origin)
            add_time(finder, index, list->items->thread, 0, TIME_MAX);
}

static void add_samples(struct sample_sums *sums, const stack_samples *found, int64_t begin_ns,
                        int64_t end_ns, struct map *indexes)
{
    VEC_EACH (sample, found) {
        const struct stack_sample part = sample_clip(*sample, begin_ns, end_ns);
        if (!part.count)
            continue;
        const uint64_t key = (uint64_t)part.stack->id << 32 | part.thread;
        const struct totals totals = sample_totals(&part);
        size_t *const number = MAP_GET(size_t, indexes, key);
        if (!*number) {
            vec_push(&sums->stacks, (struct stack_sum){part.stack, .thread = part.thread});
            *number = sums->stacks.count;
        }
        totals_add(&sums->stacks.items[*number - 1].samples, &totals);
        totals_add(&sums->all, &totals);
    }
}

/* Nested parts repeat the time of their parents, so each time of a thread counts once. */
static void add_times(struct sample_sums *sums, struct time_finder *finder, size_t count)
{
    const struct sample_store *const store = &finder->instances->process->samples;
    bool *const was_sampled = xzalloc(count, sizeof *was_sampled);
    struct map indexes = {0};
    int64_t done_ns = 0;
    vec_sort_by(time, &finder->times, time->thread, time->begin_ns);
    VEC_EACH (time, &finder->times) {
        if (time > finder->times.items && time[-1].thread != time->thread)
            done_ns = 0;
        const stack_samples found = sample_store_find(store, time->thread, time->begin_ns,
                                                      time->end_ns, SAMPLE_MARGIN_PERIODS);
        sums->instance_count += found.count && !was_sampled[time->instance];
        was_sampled[time->instance] |= found.count > 0;
        if (time->end_ns > done_ns)
            add_samples(sums, &found, MAX(time->begin_ns, done_ns), time->end_ns, &indexes);
        done_ns = MAX(done_ns, time->end_ns);
    }
    map_free(&indexes);
    free(was_sampled);
}

void sample_sums_add(struct sample_sums *sums, const struct instance *instances, size_t count,
                     enum sampled_threads threads)
{
    if (!count || !instances->process->samples.count)
        return;
    struct time_finder finder = {instances, .first_ns = TIME_MAX};
    for (size_t i = 0; i < count; i++)
        (threads == THREADS_OF_OTHERS ? add_other_threads : add_parts)(&finder, i);
    add_linked_spans(&finder, instances->process);
    if (!finder.times.count && threads == THREADS_OF_INSTANCE)
        for (size_t i = 0; i < count; i++)
            add_own_thread(&finder, i);
    add_times(sums, &finder, count);
    vec_free(&finder.times);
    map_free(&finder.parents);
}

void sample_sums_add_stack(struct sample_sums *sums, struct stack_sum stack)
{
    vec_push(&sums->stacks, stack);
    totals_add(&sums->all, &stack.samples);
}

void sample_sums_free(struct sample_sums *sums)
{
    vec_free(&sums->stacks);
    *sums = (struct sample_sums){0};
}
