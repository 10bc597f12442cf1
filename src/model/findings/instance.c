#include "model/findings/instance.h"

#include "model/findings/culprit.h"
#include "model/findings/excess.h"

enum { MAX_USUAL = 2000, MIN_HISTORY = 5, FEW_SAMPLES = 20 };
#define NEARBY_NS (10000 * NS_PER_MS)

struct usual_filter {
    const struct path *row_path;
    uint64_t max_ns, count, stride; /* a stride of zero only counts */
};

static bool is_usual(void *context, const struct span *span)
{
    struct usual_filter *const filter = context;
    if (span->path->merged != filter->row_path || span_duration_ns(span) > filter->max_ns)
        return false;
    filter->count++;
    return filter->stride && filter->count % filter->stride == 0;
}

instance_list instances_usual(const struct process *process, const struct scope *scope,
                              const struct path *row_path, struct period times, uint64_t max_ns)
{
    struct usual_filter filter = {row_path, .max_ns = max_ns};
    instances_select(process, scope, times, is_usual, &filter);
    filter.stride = (filter.count / MAX_USUAL + 1) | 1;
    return instances_select(process, scope, times, is_usual, &filter);
}

/* Zero unless the instance took clearly longer than its task usually does. */
static uint64_t usual_ns_of(const struct instance *instance)
{
    const struct stats *const life = process_path_stats(instance->process, instance->span.path);
    const uint64_t ns = life->totals.count >= MIN_HISTORY ? stats_percentile_ns(life, 0.5) : 0;
    return span_duration_ns(&instance->span) > ns + ns / 2 ? ns : 0;
}

static enum finding_code code_of(const struct excess *excess, bool is_unusual)
{
    static const enum finding_code codes[WAIT_TYPES] = {
        [WAIT_ON_MUTEX] = FINDING_LOCK,     [WAIT_ON_RWLOCK] = FINDING_LOCK,
        [WAIT_ON_GIL] = FINDING_GIL,        [WAIT_ON_FILE] = FINDING_FILE,
        [WAIT_ON_FIFO] = FINDING_FILE,      [WAIT_ON_PEER] = FINDING_NETWORK,
        [WAIT_ON_CLIENT] = FINDING_NETWORK, [WAIT_ON_SOCKET] = FINDING_NETWORK,
        [WAIT_ON_CHILD] = FINDING_CHILD,    [WAIT_ON_SLEEP] = FINDING_SLEEP};
    const struct wait *const wait = stack_wait(excess->heaviest.stack);
    if (excess->state == SAMPLE_RUNNING)
        return is_unusual ? FINDING_TAIL : FINDING_HOT_CODE;
    return wait_is_for_handoff(wait) ? FINDING_HANDOFF
           : codes[wait->type]       ? codes[wait->type]
                                     : FINDING_TAIL;
}

static void conclude(struct finding *finding, enum finding_code code, double ns, bool is_unusual,
                     const char *words)
{
    finding->code = code;
    finding->ns = (uint64_t)ns;
    finding->message =
        xprintf("%s spent ~%s%s %s", finding->path->title, format_duration(finding->ns).text,
                is_unusual ? " more than usual" : "", words);
}

/* Where no sample names a function, what was measured may still name a task. */
static void blame_culprit(struct finding *finding, const struct instance *instance,
                          const struct culprit *culprit, enum sample_state state)
{
    if (culprit->cause == CAUSE_CPU_WAIT) {
        conclude(finding, FINDING_STARVED, culprit->ns, true, culprit_name(culprit));
        return;
    }
    char *const words =
        xprintf("in %s%s%s%s", culprit->cause == CAUSE_PART ? "the task " : "",
                culprit_name(culprit), excess_describe_state(state).text,
                instance->process->samples.count ? "" : "; --stacks would name the function");
    conclude(finding, FINDING_TAIL, culprit->ns, true, words);
    free(words);
}

/* Samples are estimates, so they may add to what was measured, but not contradict it. */
static bool agrees(const struct excess *excess, const struct culprit *culprit)
{
    const struct path *const task = excess->heaviest.stack->task;
    return culprit->cause != CAUSE_CPU_WAIT &&
           (culprit->cause != CAUSE_PART || !task || !path_is_ordinary_task(culprit->path) ||
            path_is_within(culprit->path, task->merged));
}

struct finding instance_judge(const struct instance *instance)
{
    const struct span *const span = &instance->span;
    const uint64_t usual_ns = usual_ns_of(instance);
    struct finding finding = {.process = instance->process, .path = span->path->merged};
    struct instance copy = *instance;
    instance_list nearby = {0};
    if (usual_ns)
        nearby =
            instances_usual(instance->process, &(struct scope){0}, finding.path,
                            (struct period){span->begin_ns - NEARBY_NS, span->end_ns + NEARBY_NS},
                            usual_ns + usual_ns / 2);
    struct cohort slow = cohort_of((instance_list){&copy, 1, 0}), usual = cohort_of(nearby);
    if (usual_ns && !nearby.count)
        usual.totals = (struct totals){1, .sum_ns = usual_ns};

    const struct excess excess = excess_explain(instance->process, &slow, &usual);
    const struct culprit culprit =
        instance->slow
            ? culprit_find(&(struct retained_instance){instance->process, instance->slow})
            : (struct culprit){.cause = CAUSE_UNKNOWN};
    if (excess.words && agrees(&excess, &culprit)) {
        conclude(&finding, code_of(&excess, usual_ns), excess.ns, usual_ns, excess.words);
        finding.cause = excess.cause;
        if (slow.samples.all.count < FEW_SAMPLES)
            xappendf(&finding.message, " (%u of %u samples)", (unsigned)excess.sample_count,
                     (unsigned)slow.samples.all.count);
    } else if (culprit_name(&culprit)) {
        blame_culprit(&finding, instance, &culprit,
                      excess_state(&slow.totals, &(struct totals){0}));
    } else if (excess.state == SAMPLE_READY) {
        conclude(&finding, FINDING_STARVED, excess.ns, usual_ns, "waiting for a CPU");
    }
    finding.share = MIN((double)finding.ns / (double)MAX(span_duration_ns(span), 1), 1);
    free(excess.words);
    cohort_free(&slow);
    cohort_free(&usual);
    vec_free(&nearby);
    return finding;
}
