/*
 * Keeps a session's timed samples within their budget. The oldest go first, but those of retained
 * slow instances may keep half of the budget, the slowest instances first.
 */
#include "model/history/session.h"

struct slow_of_process {
    const struct process *process;
    const struct slow_instance *slow;
};

/* Spares the samples of a span, unless there are too many. `spared` is a set of addresses. */
static void spare_span(struct map *spared, size_t max_count, const struct process *process,
                       const struct slow_span *span)
{
    const stack_samples samples = sample_store_find(&process->samples, span->thread, span->begin_ns,
                                                    span->end_ns, SAMPLE_MARGIN_PERIODS);
    if (map_count(spared) + samples.count <= max_count)
        VEC_EACH (sample, &samples)
            MAP_GET(char, spared, sample);
}

static struct map choose_spared(const struct session *session, size_t max_count)
{
    VEC(struct slow_of_process) all = {0};
    VEC_EACH (process, &session->processes)
        MAP_EACH (const struct slow_instance, slow, &(*process)->slow.by_id)
            vec_push(&all, (struct slow_of_process){*process, slow});
    vec_sort_by(each, &all, DESCENDING(slow_duration_ns(each->slow)));

    struct map spared = {0};
    VEC_EACH (each, &all) {
        const struct slow_span whole = slow_as_span(each->slow);
        spare_span(&spared, max_count, each->process, &whole);
        VEC_EACH (span, &each->slow->spans)
            if (span->thread != whole.thread || span->end_ns > whole.end_ns)
                spare_span(&spared, max_count, each->process, span);
    }
    vec_free(&all);
    return spared;
}

/* The time by which `count` of the entries that are not spared had ended. */
static int64_t choose_cutoff(const struct session *session, const struct map *spared, size_t count)
{
    VEC(int64_t) ends = {0};
    VEC_EACH (process, &session->processes)
        MAP_EACH (const stack_samples, list, &(*process)->samples.by_thread)
            VEC_EACH (sample, list)
                if (!MAP_FIND(char, spared, sample))
                    vec_push(&ends, sample_last_ns(sample));
    vec_sort_by(end, &ends, *end);
    const int64_t cutoff_ns = count < ends.count ? ends.items[count] : INT64_MAX;
    vec_free(&ends);
    return cutoff_ns;
}

static void discard_until(struct sample_store *store, const struct map *spared, int64_t cutoff_ns)
{
    for (stack_samples *list = map_first(&store->by_thread), *next; list; list = next) {
        next = map_next(list);
        size_t kept = 0;
        VEC_EACH (sample, list)
            if (sample_last_ns(sample) > cutoff_ns || MAP_FIND(char, spared, sample))
                list->items[kept++] = *sample;
        store->count -= list->count - kept;
        list->count = kept;
        if (kept) {
            vec_shrink(list);
        } else {
            vec_free(list);
            map_remove(&store->by_thread, list);
        }
    }
}

void session_trim_samples(struct session *session)
{
    const size_t max_count = session->sample_budget / sizeof(struct stack_sample);
    size_t count = 0;
    VEC_EACH (process, &session->processes)
        count += (*process)->samples.count;
    if (count <= max_count)
        return;

    struct map spared = choose_spared(session, max_count / 2);
    const int64_t cutoff_ns = choose_cutoff(session, &spared, count - max_count / 4 * 3);
    VEC_EACH (process, &session->processes)
        discard_until(&(*process)->samples, &spared, cutoff_ns);
    map_free(&spared);
}
