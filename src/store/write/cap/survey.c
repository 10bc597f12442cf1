#include "store/write/cap/survey.h"

#include "store/write/backfill.h"

/* The bytes that a name takes beside its text, and that each caller of a sampled function adds. */
enum { NAME_BYTES = 100, CALLER_BYTES = 50 };

struct surveyed_name {
    const struct path *path;
    struct moment_range seen;
    uint64_t weight;      /* its total nanoseconds plus its count */
    int64_t bytes_before; /* taken by the names of its category that have more weight */
};

static void note_name(struct survey *survey, const struct path *path, struct totals totals)
{
    struct surveyed_name *const surveyed =
        MAP_GET(struct surveyed_name, &survey->names, path->flat);
    if (!surveyed->path)
        *surveyed = (struct surveyed_name){path->flat, .seen.first = survey->moments.count};
    surveyed->seen.last = survey->moments.count;
    surveyed->weight = amount_add(surveyed->weight, amount_add(totals.sum_ns, totals.count));
}

/* Marks the moments that an instance ran in, unless it is as long as a main loop and covers all. */
static void note_slow(struct survey *survey, const struct slow_instance *slow)
{
    enum { MAX_MOMENTS = 8 };
    const size_t first =
        vec_partition_point(moment, &survey->moments, moment->time_ns < slow->begin_ns);
    if (survey->moments.count - first > MAX_MOMENTS)
        return;
    for (size_t i = first; i <= survey->moments.count; i++) {
        struct surveyed_moment *const moment =
            i < survey->moments.count ? &survey->moments.items[i] : &survey->next_moment;
        moment->slowest_ns = MAX(moment->slowest_ns, slow_duration_ns(slow));
    }
}

static void on_update(void *context, const struct update *update)
{
    struct survey *const survey = context;
    const bool is_new = !MAP_FIND(void, &survey->processes, update->identity->id);
    struct moment_range *const process =
        MAP_GET(struct moment_range, &survey->processes, update->identity->id);
    *process = (struct moment_range){is_new ? survey->moments.count : process->first,
                                     survey->moments.count};

    VEC_EACH (change, &update->changes)
        note_name(survey, change->path, change->totals);
    VEC_EACH (task, &update->snapshot.open)
        note_name(survey, task->path, open_task_totals(task));
    VEC_EACH (facet, &update->snapshot.open_facets)
        note_name(survey, facet->path, open_task_totals(facet));
    VEC_EACH (batch, &update->batches) {
        const int64_t size = span_batch_bytes(update, batch);
        survey->next_moment.span_bytes[batch->tier] += size;
        survey->span_bytes += size;
    }
    survey->next_moment.sample_bytes += timed_sample_bytes(update);
    survey->span_bytes += timed_sample_bytes(update);
    VEC_EACH (slow, &update->slow)
        note_slow(survey, slow);
}

static void on_moment(void *context, int64_t time_ns)
{
    struct survey *const survey = context;
    vec_push(&survey->moments, survey->next_moment)->time_ns = time_ns;
    survey->next_moment = (struct surveyed_moment){0};
}

struct sink survey_sink(struct survey *survey)
{
    return (struct sink){on_update, on_moment, .context = survey};
}

void survey_rank_names(struct survey *survey)
{
    VEC(struct surveyed_name *) ranked = {0};
    MAP_EACH (struct surveyed_name, surveyed, &survey->names) {
        const struct moment_range seen = surveyed->seen;
        const bool is_in_use = seen.first < seen.last && seen.last + 1 == survey->moments.count;
        if (!is_in_use)
            vec_push(&ranked, surveyed);
    }
    vec_sort_by(surveyed, &ranked, DESCENDING((*surveyed)->weight));

    struct map category_bytes = {0};
    VEC_EACH (surveyed, &ranked) {
        const struct path *const path = (*surveyed)->path;
        const uintptr_t category[] = {
            path->key.kind, path->key.kind == KIND_GROUP ? (uintptr_t)path->key.domain : 0};
        int64_t *const so_far = MAP_GET(int64_t, &category_bytes, category);
        (*surveyed)->bytes_before = *so_far;
        *so_far += NAME_BYTES + (int64_t)strlen(path->key.name) +
                   (path->key.kind == KIND_FUNCTION ? (int64_t)path->depth * CALLER_BYTES : 0);
    }
    map_free(&category_bytes);
    vec_free(&ranked);
}

bool survey_keeps_name(const struct survey *survey, const struct path *path, int64_t category_bytes)
{
    const struct surveyed_name *const surveyed =
        MAP_FIND(struct surveyed_name, &survey->names, path->flat);
    return !surveyed || surveyed->bytes_before < category_bytes;
}

static int64_t take_bytes(int64_t *left_bytes, int64_t wanted_bytes)
{
    const int64_t taken = CLAMP(*left_bytes, 0, wanted_bytes);
    *left_bytes -= taken;
    return taken;
}

/*
 * Resets the budgets, and gives the moments of triggers and slow instances room for their timed
 * samples. Returns the bytes that it gave.
 */
static int64_t budget_slow_samples(struct survey *survey, int64_t max_bytes)
{
    VEC(struct surveyed_moment *) ranked = {0};
    VEC_EACH (moment, &survey->moments)
        vec_push(&ranked, moment)[0]->span_budget = 0;
    vec_sort_by(moment, &ranked, !(*moment)->overlaps_trigger, DESCENDING((*moment)->slowest_ns));
    int64_t left_bytes = max_bytes;
    VEC_EACH (moment, &ranked)
        if ((*moment)->overlaps_trigger || (*moment)->slowest_ns)
            (*moment)->span_budget = take_bytes(&left_bytes, (*moment)->sample_bytes);
    vec_free(&ranked);
    return max_bytes - left_bytes;
}

void survey_set_span_budgets(struct survey *survey, const trigger_list *triggers,
                             int64_t total_bytes)
{
    struct surveyed_moment *const moments = survey->moments.items;
    VEC_EACH (trigger, triggers) {
        const int64_t begin_ns = trigger->time_ns - (int64_t)trigger->duration_ns;
        for (size_t i = vec_partition_point(moment, &survey->moments, moment->time_ns < begin_ns);
             i < survey->moments.count && (!i || moments[i - 1].time_ns <= trigger->last_ns); i++)
            moments[i].overlaps_trigger = true;
    }
    total_bytes -= budget_slow_samples(survey, total_bytes / 2);
    for (int tier = TIERS; tier-- > 0;)
        for (size_t i = survey->moments.count; i-- > 0;)
            if (moments[i].overlaps_trigger)
                moments[i].span_budget += take_bytes(&total_bytes, moments[i].span_bytes[tier]);
    for (size_t i = survey->moments.count; i-- > 0;) {
        if (!moments[i].span_budget)
            moments[i].span_budget = take_bytes(&total_bytes, moments[i].sample_bytes);
        for (int tier = 0; tier < TIERS && !moments[i].overlaps_trigger; tier++)
            moments[i].span_budget += take_bytes(&total_bytes, moments[i].span_bytes[tier]);
    }
}

void survey_free(struct survey *survey)
{
    vec_free(&survey->moments);
    map_free(&survey->names);
    map_free(&survey->processes);
}
