#include "model/query/waterfall.h"

static int slowest_first(const void *left, const void *right)
{
    const struct slow_instance *const a = ((const struct kept_instance *)left)->slow;
    const struct slow_instance *const b = ((const struct kept_instance *)right)->slow;
    const int order = COMPARE(slow_duration_ns(b), slow_duration_ns(a));
    return order ? order : COMPARE(a->end_ns, b->end_ns);
}

void slow_index_build(struct slow_index *index, const struct window *window,
                      const struct scope *scope, const struct table *table, struct period period)
{
    *index = (struct slow_index){.table = table};
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const last =
            scope_has_process(scope, *process) ? process_at(*process, period.to_ns) : NULL;
        const struct snapshot *const first = process_at(*process, period.from_ns);
        if (!last)
            continue;
        const struct period times = {first ? first->until_ns : WHOLE_LIFE,
                                     last == process_now(*process) ? TIME_MAX : last->until_ns};
        MAP_EACH (const struct slow_instance, slow, &(*process)->kept.by_id) {
            const struct path *const row_path = table_row_path(table, slow->path);
            if (first != last && period_has(times, slow->end_ns) &&
                scope_has_thread_id(scope, *process, slow->thread))
                vec_push(MAP_GET(kept_instances, &index->by_row, row_path),
                         (struct kept_instance){*process, slow});
        }
    }
    MAP_EACH (kept_instances, list, &index->by_row)
        vec_sort(list, slowest_first);
}

void slow_index_free(struct slow_index *index)
{
    MAP_EACH (kept_instances, list, &index->by_row)
        vec_free(list);
    map_free(&index->by_row);
}

kept_instances slow_index_list(const struct slow_index *index, const struct row *row)
{
    const kept_instances *const all = MAP_FIND(kept_instances, &index->by_row, row->path->task);
    kept_instances list = {0};
    for (size_t i = 0; all && i < all->count; i++)
        if (row_has_instance(row, all->items[i].slow->metadata))
            vec_push(&list, all->items[i]);
    return list;
}

/* One path among an instance and its descendants. */
struct usual {
    uint64_t median_ns, count; /* over the process's life */
    double excess_ns;          /* its time here, less its usual time in one instance */
    double own_excess_ns;      /* the same, less that of the paths beneath it */
    double all_ns, after_ns;   /* its spans, and how much of them lies outside the instance */
    const struct path *above;
};

static struct usual *usual_of(struct map *usuals, const struct process *process,
                              const struct path *path)
{
    struct usual *usual = MAP_FIND(struct usual, usuals, path->merged);
    if (!usual) {
        struct stats all = process_life_of_row(process, path->merged);
        usual = MAP_GET(struct usual, usuals, path->merged);
        usual->count = all.totals.count;
        usual->median_ns = all.totals.count ? stats_percentile_ns(&all, 0.5) : 0;
        stats_free(&all);
    }
    return usual;
}

static int by_parent_and_time(const void *left, const void *right)
{
    const struct slow_span *const a = *(const struct slow_span *const *)left,
                                  *const b = *(const struct slow_span *const *)right;
    int order = COMPARE(a->parent, b->parent);
    order = order ? order : COMPARE(a->begin_ns, b->begin_ns);
    return order ? order : COMPARE(a, b);
}

struct lister {
    struct waterfall *waterfall;
    const struct kept_instance *instance;
    struct map usuals;
    VEC(const struct slow_span *) sorted;
};

/* `parent` is as a span gives it, and `parent_id` as a part does. */
static void list_children(struct lister *lister, uint32_t parent, size_t parent_id, unsigned depth)
{
    const struct slow_instance *const slow = lister->instance->slow;
    VEC_EACH (each, &lister->sorted) {
        const struct slow_span *const span = *each;
        if (span->parent != parent)
            continue;
        struct usual *const usual =
            usual_of(&lister->usuals, lister->instance->process, span->path);
        const size_t id = lister->waterfall->parts.count + 1;
        /* What a linked task does once its request has ended cannot have made that slow. */
        const int64_t inside_ns =
            MAX(MIN(span->end_ns, slow->end_ns) - MAX(span->begin_ns, slow->begin_ns), 0);
        usual->excess_ns += (double)inside_ns;
        usual->all_ns += (double)(span->end_ns - span->begin_ns);
        usual->after_ns += (double)(span->end_ns - span->begin_ns - inside_ns);
        usual->above = parent ? slow->spans.items[parent - 1].path->merged : slow->path->merged;
        vec_push(
            &lister->waterfall->parts,
            (struct waterfall_part){span, id, parent_id, depth,
                                    each == vec_last(&lister->sorted) || each[1]->parent != parent,
                                    usual->median_ns});
        list_children(lister, (uint32_t)(span - slow->spans.items) + 1, id, depth + 1);
    }
}

/* By path and not by span, so that a hundred queries in the place of one are found too. */
static void find_culprit(struct waterfall *waterfall, struct map *usuals, const struct usual *root)
{
    MAP_EACH (struct usual, usual, usuals) {
        const double in_one_instance = MAX((double)usual->count / (double)MAX(root->count, 1), 0);
        const double inside = 1 - usual->after_ns / MAX(usual->all_ns, 1);
        /* A part that only slow instances have is all excess. */
        usual->excess_ns -=
            (double)usual->median_ns * inside * (in_one_instance < 0.5 ? 0 : in_one_instance);
    }
    MAP_EACH (struct usual, usual, usuals) {
        usual->own_excess_ns += usual->excess_ns;
        if (usual != root)
            MAP_GET(struct usual, usuals, usual->above)->own_excess_ns -= usual->excess_ns;
    }
    double most_ns = 0;
    MAP_EACH (const struct usual, usual, usuals) {
        if (usual->own_excess_ns > most_ns && root->excess_ns > 0) {
            most_ns = usual->own_excess_ns;
            waterfall->culprit = *(const struct path *const *)map_key(usual);
            waterfall->culprit_share = MIN(most_ns / root->excess_ns, 1);
        }
    }
}

void waterfall_build(struct waterfall *waterfall, const struct kept_instance *instance)
{
    struct lister lister = {waterfall, .instance = instance};
    struct usual *const root = usual_of(&lister.usuals, instance->process, instance->slow->path);
    root->excess_ns = (double)slow_duration_ns(instance->slow);
    *waterfall = (struct waterfall){.usual_ns = root->median_ns};

    VEC_EACH (span, &instance->slow->spans)
        vec_push(&lister.sorted, span);
    vec_sort(&lister.sorted, by_parent_and_time);
    list_children(&lister, 0, 0, 1);
    find_culprit(waterfall, &lister.usuals, root);
    vec_free(&lister.sorted);
    map_free(&lister.usuals);
}

void waterfall_free(struct waterfall *waterfall)
{
    vec_free(&waterfall->parts);
}

char *waterfall_explain(const struct waterfall *waterfall, const struct kept_instance *instance)
{
    const struct slow_instance *const slow = instance->slow;
    if (!waterfall->culprit ||
        (double)slow_duration_ns(slow) <= (double)waterfall->usual_ns * (1 + PERCENTILE_ERROR))
        return xstrcopy("it took no longer than usual");
    const bool is_own = waterfall->culprit == slow->path->merged;
    return xprintf("%s explains %.0f%% of the excess",
                   !is_own ? waterfall->culprit->title
                   : slow->spans_missing || slow->spans_uncounted
                       ? "its own time, with the parts that were not kept,"
                       : "its own time",
                   100 * waterfall->culprit_share);
}
