/*
 * The rule `repeated`: most of a task's time is in many small parts of one kind. A loop over items
 * that computes is often just the job, so it needs more parts than one that waits in each.
 */
#include "model/findings/rule.h"
#include "util/text.h"

#define ADVICE "Do them in one batch, or fetch once what each of them fetches."

enum {
    MIN_INSTANCES = 5,
    MIN_WAITING_PARTS = 10,
    MIN_RUNNING_PARTS = 50,
    MAX_PART_NS = 20 * NS_PER_MS
};

/* oneTBB divides a loop into many tasks on purpose. */
static bool is_runtimes_task(const struct row *row)
{
    return text_starts_with(row->path->key.domain, "tbb");
}

/* A mean says little of each instance if a few long ones make it. */
static bool has_usual_duration(const struct row *row)
{
    return row->ended.totals.count >= MIN_INSTANCES && row_has_histogram(row) &&
           stats_percentile_ns(&row->ended, 0.5) >= stats_mean_ns(&row->ended) / 2;
}

static bool are_many(const struct row *part, double count)
{
    if (totals_split(&part->total).blocked_ns > part->total_ns / 2)
        return count >= MIN_WAITING_PARTS - 0.5;
    return count >= MIN_RUNNING_PARTS - 0.5 && !part->first_child && !part->path->key.linked;
}

static void judge_part(const struct profile *profile, const struct rule_subject *subject)
{
    const struct row *const part = subject->row, *const whole = part->parent;
    /* Parts that add up to more than the whole ran side by side. */
    const double share = (double)part->total_ns / (double)MAX(whole->total_ns, 1);
    if (share < 0.5 || share > 1.05 || part->ended.totals.count < MIN_WAITING_PARTS ||
        !has_usual_duration(whole) || !is_worth_telling(profile, part->total_ns))
        return;

    /* The ratio of the counts is only a check, since the window cuts some instances. */
    const uint64_t part_ns = MAX(stats_mean_ns(&part->ended), 1);
    const double count = share * (double)stats_mean_ns(&whole->ended) / (double)part_ns;
    if ((double)part->ended.totals.count < count / 2 * (double)whole->ended.totals.count ||
        part_ns > MAX_PART_NS || !are_many(part, count) || is_runtimes_task(part))
        return;
    const struct rule_subject *const parent = profile_task(profile, whole->path);
    claim_add(profile, parent,
              (struct finding){FINDING_REPEATED, .advice = ADVICE, .ns = part->total_ns,
                               .cause = subject->name},
              "each %s makes %.0f %s %s, %s of its time", parent->name, count, units_times(),
              subject->name, subject_percent(parent, part->total_ns).text)
        ->culprit = subject;
}

void find_repeated(const struct profile *profile)
{
    VEC_EACH (subject, &profile->subjects)
        if (subject->row && subject->row->parent && !subject->row->path->repeats_name)
            judge_part(profile, subject);
}
