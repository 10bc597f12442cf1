/*
 * The rule `tail`: a few instances of a task keep taking far longer than the rest, for one reason.
 * A warm-up or a single spike does not recur, and a wait for a CPU is left to the rule `starved`.
 */
#include <math.h>

#include "model/findings/culprit.h"
#include "model/findings/excess.h"
#include "model/findings/instance.h"
#include "model/findings/rule.h"

#define ADVICE "Spread that work over many instances, or move it to a background thread."
#define WAIT_ADVICE "Shorten that wait, or take it out of the path of these instances."

enum {
    MIN_INSTANCES = 20,
    MIN_EPISODES = 3,
    MIN_NAMING_SAMPLES = 30,
    MIN_EXCESS_NS = 2 * NS_PER_MS, /* of one instance */
    MIN_TOTAL_NS = 100 * NS_PER_MS,
    /* Each of these costs a pass over the spans. */
    MAX_ROWS = 12,
    MAX_BURSTS = 24,
};

/* A short window holds too few slow instances to show a cause or a period, so earlier ones help. */
#define MIN_EVIDENCE_NS (20000 * NS_PER_MS)
#define ENOUGH_SPREAD_NS (5000 * NS_PER_MS)
static const double max_slow_share = 0.125, min_time_share = 0.01;

struct tail_search {
    const struct profile *profile;
    const struct rule_subject *subject;
    uint64_t median_ns, limit_ns; /* an instance beyond the limit is slow */
    double excess_ns;             /* of the slow instances in the window */
    struct period times;          /* of the evidence */
};

/* The slowest instances down to some duration, and what explains them. */
struct tail {
    struct excess excess;
    instance_list instances; /* a part of the list of all slow ones, slowest first */
    double count;            /* in the window */
    int64_t period_ns;       /* or zero */
};

static bool is_slow(void *context, const struct span *span)
{
    const struct tail_search *const search = context;
    return span_duration_ns(span) > search->limit_ns &&
           span->path->merged == search->subject->row->path;
}

static double duration_at(const instance_list *list, size_t index)
{
    return (double)span_duration_ns(&list->items[index].span);
}

typedef VEC(int64_t) time_list;

/* Slow instances that overlap, or that follow each other at once, are one episode. */
static time_list list_episodes(const instance_list *instances, uint64_t median_ns)
{
    VEC(struct period) sorted = {0};
    VEC_EACH (each, instances)
        vec_push(&sorted, (struct period){each->span.begin_ns, each->span.end_ns});
    vec_sort_by(each, &sorted, each->from_ns);
    time_list begins = {0};
    int64_t end_ns = 0;
    VEC_EACH (each, &sorted) {
        if (!begins.count || each->from_ns - end_ns > (int64_t)median_ns)
            vec_push(&begins, each->from_ns);
        end_ns = MAX(end_ns, each->to_ns);
    }
    vec_free(&sorted);
    return begins;
}

/* Episodes that are further apart than this belong to different bursts. */
static int64_t burst_gap_ns(const time_list *begins)
{
    int64_t widest_ns = 0;
    for (size_t i = 1; i < begins->count; i++)
        widest_ns = MAX(widest_ns, begins->items[i] - begins->items[i - 1]);
    return widest_ns / 4;
}

/* A warm-up and a later spike may each have many episodes, but they are only two bursts. */
static size_t count_bursts(const time_list *begins)
{
    const int64_t gap_ns = burst_gap_ns(begins);
    size_t count = 1;
    for (size_t i = 1; i < begins->count; i++)
        count += begins->items[i] - begins->items[i - 1] > gap_ns;
    return count;
}

/* Whether they are spread over the evidence, and have not stopped. */
static bool keeps_recurring(const time_list *begins, struct period times)
{
    if (begins->count < MIN_EPISODES)
        return false;
    const int64_t spread_ns = *vec_last(begins) - begins->items[0];
    return count_bursts(begins) >= MIN_EPISODES && times.to_ns - *vec_last(begins) <= spread_ns &&
           spread_ns >= MIN((times.to_ns - times.from_ns) / 3, ENOUGH_SPREAD_NS);
}

static bool shows_cause(const struct instance *burst, size_t count, const struct excess *excess)
{
    struct sample_sums sums = {0};
    sample_sums_add(&sums, burst, count, THREADS_OF_PARTS);
    bool is_found = excess->state == SAMPLE_BLOCKED && sums.all.measures.blocked_ns;
    VEC_EACH (sum, &sums.stacks)
        for (const struct path *frame = sum->stack; frame; frame = frame->key.parent)
            is_found |= excess->state != SAMPLE_BLOCKED && frame->key.name == excess->cause;
    sample_sums_free(&sums);
    return is_found;
}

/* A burst of instances that are slow for another reason does not show that this cause recurs. */
static bool cause_recurs(const struct tail *tail, int64_t gap_ns)
{
    instance_list sorted = {0};
    vec_append(&sorted, tail->instances.items, tail->instances.count);
    vec_sort_by(each, &sorted, each->span.begin_ns);
    size_t found = 0, tries = 0;
    for (size_t first = 0, end = 1;
         end <= sorted.count && found < MIN_EPISODES && tries < MAX_BURSTS; end++) {
        if (end < sorted.count &&
            sorted.items[end].span.begin_ns - sorted.items[end - 1].span.begin_ns <= gap_ns)
            continue;
        found += shows_cause(sorted.items + first, end - first, &tail->excess);
        first = end;
        tries++;
    }
    vec_free(&sorted);
    return found == MIN_EPISODES;
}

/* The fewer the gaps, the more alike they must be, or chance would often give a period. */
static int64_t find_period_ns(const time_list *begins)
{
    time_list gaps = {0};
    for (size_t i = 1; i < begins->count; i++)
        vec_push(&gaps, begins->items[i] - begins->items[i - 1]);
    if (!gaps.count)
        return 0;
    vec_sort_by(gap, &gaps, *gap);
    const int64_t median_ns = gaps.items[gaps.count / 2];
    const int64_t tolerance_ns = median_ns / (gaps.count < 3 ? 100 : gaps.count < 6 ? 25 : 10);
    size_t regular = 0;
    VEC_EACH (gap, &gaps)
        regular += llabs(*gap - median_ns) <= tolerance_ns;
    const bool is_periodic = 4 * regular >= 3 * gaps.count;
    vec_free(&gaps);
    return is_periodic ? median_ns : 0;
}

/* Without samples, the waterfalls of the retained instances must agree on a task. */
static struct excess explain_by_tasks(const struct tail_search *search, const struct cohort *slow)
{
    const struct row *const row = search->subject->row;
    const struct path *culprit = NULL;
    struct totals measured = {0};
    double share = 0;
    size_t disagreeing = 0;
    VEC_EACH (each, &slow->instances) {
        if (!each->slow)
            continue;
        const struct culprit own =
            culprit_find(&(struct retained_instance){each->process, each->slow});
        culprit = culprit ? culprit : own.path;
        if (own.path && own.path == culprit && own.share > 0.5) {
            const struct totals totals = slow_totals(each->slow);
            totals_add(&measured, &totals);
            share += own.share;
        } else {
            disagreeing++;
        }
    }
    const enum sample_state state = excess_state(&measured, &row->ended.totals);
    if (!culprit || measured.count < 2 || measured.count < 2 * disagreeing ||
        state == SAMPLE_READY ||
        (state == SAMPLE_STATES && may_be_starvation(search->profile, search->excess_ns)))
        return (struct excess){0};
    const struct rule_subject *const part = profile_task(search->profile, culprit);
    const bool is_part = culprit != row->path;
    return (struct excess){
        xprintf("in %s%s%s", is_part ? "the task " : "their own code",
                is_part ? culprit->title : "", excess_describe_state(state).text),
        .state = state,
        .ns = share / (double)measured.count * (cohort_mean_ns(slow) - (double)search->median_ns),
        .is_beyond_chance = !part || !part->is_idle,
        .is_distinctive = part && part->row->ended.totals.count < row->ended.totals.count / 2};
}

/* A lock that takes much of its task's time is no mere tail, and its own rule says more. */
static bool is_large_lock(const struct profile *profile, const struct tail *tail)
{
    const struct path *const stack = tail->excess.heaviest.stack;
    const struct rule_subject *const waiter =
        stack && stack->task && wait_is_for_lock(stack_wait(stack))
            ? profile_task(profile, stack->task)
            : NULL;
    const double ns = tail->excess.ns * tail->count;
    return waiter && ns >= MIN_SHARE * (double)waiter->total_ns &&
           is_worth_telling(profile, (uint64_t)ns);
}

/*
 * Any spread of sizes has a slow end. So unless the cause is one that usual instances lack, the
 * slow ones must stand apart from the next slowest, or be far out.
 */
static bool is_convincing(const struct tail_search *search, const struct tail *tail, double next_ns)
{
    const struct row *const row = search->subject->row;
    const double shortest_ns = duration_at(&tail->instances, tail->instances.count - 1);
    const bool stands_out = tail->excess.is_distinctive || shortest_ns >= 2 * next_ns ||
                            shortest_ns >= 20 * (double)search->median_ns;
    return stands_out && tail->excess.ns * (double)tail->instances.count >= MIN_TOTAL_NS &&
           tail->excess.ns * tail->count >= min_time_share * (double)row->total_ns &&
           (tail->excess.heaviest.stack ? excess_is_proven(search->profile, &tail->excess)
                                        : tail->excess.is_beyond_chance);
}

/* The words are null unless it is a tail with a known cause. */
static struct tail judge_slowest(const struct tail_search *search, instance_list instances,
                                 double next_ns, const struct cohort *usual)
{
    const struct stats *const ended = &search->subject->row->ended;
    const double shortest_ns = duration_at(&instances, instances.count - 1);
    const double share = 1 - stats_share_below(ended, (uint64_t)shortest_ns);
    struct tail tail = {.instances = instances, .count = share * (double)ended->totals.count};
    time_list begins = list_episodes(&instances, search->median_ns);
    if (tail.count >= 0.5 && share <= max_slow_share && keeps_recurring(&begins, search->times)) {
        struct cohort slow = cohort_of(instances);
        tail.period_ns = find_period_ns(&begins);
        const bool is_sampled = search->profile->has_stacks && slow.samples.instance_count;
        if (is_sampled)
            tail.excess = excess_explain(search->profile->process, &slow, usual);
        /* Too few samples name no function, but a period shows that the tail is no chance. */
        if (!is_sampled || (tail.period_ns && slow.samples.all.count < MIN_NAMING_SAMPLES &&
                            !tail.excess.is_beyond_chance)) {
            free(tail.excess.words);
            tail.excess = explain_by_tasks(search, &slow);
        }
        cohort_free(&slow);
    }
    if (tail.excess.words &&
        (!is_convincing(search, &tail, next_ns) ||
         (tail.excess.heaviest.stack && !cause_recurs(&tail, burst_gap_ns(&begins))))) {
        free(tail.excess.words);
        tail.excess = (struct excess){0};
    }
    vec_free(&begins);
    return tail;
}

static double weight_of(const struct tail *tail)
{
    return tail->excess.ns * (double)tail->instances.count;
}

/*
 * Slow instances may have several causes, each with its own durations. So the list is cut wherever
 * the durations drop, and a longer part wins only if its cause explains clearly more.
 */
static struct tail find_best_tail(const struct tail_search *search, instance_list slow,
                                  const struct cohort *usual)
{
    enum { MAX_TRIES = 6 };
    while (slow.count > MIN_EPISODES &&
           duration_at(&slow, 0) > 4 * duration_at(&slow, MIN_EPISODES - 1))
        slow = (instance_list){slow.items + 1, slow.count - 1, 0};

    struct tail best = {0};
    double top_ns = duration_at(&slow, MIN_EPISODES - 1);
    for (size_t count = MIN_EPISODES, tries = 0; count <= slow.count && tries < MAX_TRIES;
         count++) {
        const double last_ns = duration_at(&slow, count - 1);
        const double next_ns =
            count < slow.count ? duration_at(&slow, count) : (double)search->limit_ns;
        /* A cut among like durations would leave a few from one burst, which may look spread. */
        if (count < slow.count && last_ns < 1.5 * next_ns && top_ns < 3 * next_ns)
            continue;
        struct tail tail =
            judge_slowest(search, (instance_list){slow.items, count, 0}, next_ns, usual);
        const bool is_better = weight_of(&tail) > 1.3 * weight_of(&best) && tail.excess.words;
        free(is_better ? best.excess.words : tail.excess.words);
        best = is_better ? tail : best;
        top_ns = next_ns;
        tries++;
    }
    return best;
}

static struct evidence evidence_of(const struct tail *tail)
{
    VEC_EACH (each, &tail->instances)
        if (each->slow)
            return (struct evidence){EVIDENCE_WATERFALL, .slow_id = each->slow->id};
    return (struct evidence){EVIDENCE_TIMELINE, .time_ns = tail->instances.items->span.begin_ns};
}

static void claim_tail(const struct tail_search *search, const struct tail *tail)
{
    const struct rule_subject *const subject = search->subject;
    const double percent = 100 * tail->count / (double)subject->row->ended.totals.count;
    struct claim *const claim = claim_add(
        search->profile, subject,
        (struct finding){FINDING_TAIL,
                         .advice = tail->excess.state == SAMPLE_BLOCKED ? WAIT_ADVICE : ADVICE,
                         .ns = (uint64_t)(tail->excess.ns * tail->count),
                         .evidence = evidence_of(tail), .cause = tail->excess.cause},
        "the slowest %.*f%% of %s spend %s more %s%s%s",
        percent < 0.95 ? (int)ceil(-log10(percent / 0.95)) : 0, percent, subject->name,
        format_duration((uint64_t)tail->excess.ns).text, tail->excess.words,
        tail->period_ns ? ", every " : "",
        tail->period_ns ? format_duration((uint64_t)tail->period_ns).text : "");
    claim->stacks_would = search->profile->has_stacks ? NULL : "name the function";
}

static void judge_row(struct tail_search *search)
{
    const struct profile *const profile = search->profile;
    instance_list slow =
        instances_select(profile->process, &profile->scope, search->times, is_slow, search);
    if (slow.count >= MIN_EPISODES) {
        vec_sort_by(each, &slow, DESCENDING(span_duration_ns(&each->span)));
        instance_list others = {0};
        if (profile->has_stacks)
            others = instances_usual(profile->process, &profile->scope, search->subject->row->path,
                                     search->times, search->limit_ns);
        struct cohort usual = cohort_of(others);
        if (!others.count)
            usual.totals = (struct totals){1, .sum_ns = search->median_ns};
        const struct tail tail = find_best_tail(search, slow, &usual);
        if (tail.excess.words && !is_large_lock(profile, &tail))
            claim_tail(search, &tail);
        free(tail.excess.words);
        cohort_free(&usual);
        vec_free(&others);
    }
    vec_free(&slow);
}

void find_tail(const struct profile *profile)
{
    const int64_t to_ns = profile->snapshot->until_ns;
    const int64_t from_ns = MAX(MIN(profile->window->period.from_ns, to_ns - MIN_EVIDENCE_NS),
                                profile->process->identity.begin_ns);
    VEC(struct tail_search) searches = {0};
    VEC_EACH (subject, &profile->subjects) {
        const struct row *const row = subject->row;
        if (!row || subject->is_idle || !row_has_histogram(row) || row->path->key.clock ||
            row->ended.totals.count < MIN_INSTANCES)
            continue;
        const uint64_t median_ns = stats_percentile_ns(&row->ended, 0.5);
        struct tail_search search = {profile, subject, median_ns,
                                     median_ns + MAX(median_ns * 3 / 4, MIN_EXCESS_NS),
                                     .times = {from_ns, to_ns}};
        VEC_EACH (bucket, &row->ended.histogram)
            if (bucket_ns(bucket) > search.limit_ns)
                search.excess_ns += (double)bucket->count * (double)(bucket_ns(bucket) - median_ns);
        if (search.excess_ns > min_time_share * (double)row->total_ns)
            vec_push(&searches, search);
    }
    vec_sort_by(search, &searches, DESCENDING(search->excess_ns));
    for (size_t i = 0; i < MIN(searches.count, MAX_ROWS); i++)
        judge_row(&searches.items[i]);
    vec_free(&searches);
}
