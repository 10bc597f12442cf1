/* The rule `group`: instances with one value of a metadata key take far longer than the rest. */
#include "model/findings/excess.h"
#include "model/findings/rule.h"

#define ADVICE \
    "Compare these instances with the rest: their input may be larger, or take another path."

enum { MIN_INSTANCES = 10, MAX_COMPARED = 2000 };
static const double min_ratio = 3;

struct group_sum {
    const struct rule_subject *subject;
    const char *key, *value;
    struct stats stats;
    struct totals rest;
    double variance; /* how much of the spread of the row's durations it accounts for */
};

static struct map sum_groups(const struct profile *profile)
{
    struct map groups = {0};
    contributions facets = contributions_of(profile->window, &profile->scope,
                                            (struct contribution_options){.facets = true});
    VEC_EACH (each, &facets) {
        const struct path_key *const key = &each->path->key;
        const bool is_value = key->kind == KIND_GROUP && key->group_type == GROUP_OF_VALUE;
        const struct rule_subject *const subject = is_value && each->ended && each->path->task
                                                       ? profile_task(profile, each->path->task)
                                                       : NULL;
        if (!subject || subject->is_idle)
            continue;
        const void *const id[] = {subject, key->domain, key->name};
        struct group_sum *const group = MAP_GET(struct group_sum, &groups, id);
        *group = (struct group_sum){subject, key->domain, key->name, .stats = group->stats};
        stats_add(&group->stats, each->ended);
    }
    vec_free(&facets);
    return groups;
}

static double excess_ns(const struct group_sum *group)
{
    return (totals_mean_ns(&group->stats.totals) - totals_mean_ns(&group->rest)) *
           (double)group->stats.totals.count;
}

/* One stall would raise the mean of whichever group it hit, so most instances must be slow too. */
static bool is_slow_throughout(const struct group_sum *group)
{
    struct stats rest = {0};
    stats_add(&rest, &group->subject->row->ended);
    stats_subtract(&rest, &group->stats);
    const uint64_t median_ns = stats_percentile_ns(&rest, 0.5);
    const double count = (double)group->stats.totals.count;
    const double slower = count * (1 - stats_share_below(&group->stats, median_ns + median_ns / 2));
    const double chance = 1 - stats_share_below(&rest, median_ns + median_ns / 2);
    stats_free(&rest);
    return slower >= 0.6 * count && is_beyond_chance(slower, count, MAX(chance, 0.25));
}

static bool stands_out(const struct profile *profile, struct group_sum *group)
{
    const struct row *const row = group->subject->row;
    const struct totals *const own = &group->stats.totals;
    group->rest = row->ended.totals;
    totals_subtract(&group->rest, own);
    if (own->count < MIN_INSTANCES || group->rest.count < MIN_INSTANCES ||
        !row_has_histogram(row) ||
        warning_mask_has(row->collector_warnings, WARNING_GROUPS_INCOMPLETE))
        return false;
    const double ns = excess_ns(group);
    group->variance = ns * ns / (double)own->count * (double)group->rest.count;
    return totals_own_mean_ns(own) >= min_ratio * totals_own_mean_ns(&group->rest) &&
           totals_mean_ns(own) >= 2 * totals_mean_ns(&group->rest) &&
           ns >= MIN_SHARE * (double)row->total_ns && is_worth_telling(profile, (uint64_t)ns) &&
           is_slow_throughout(group);
}

struct member_filter {
    const struct group_sum *group;
    bool wants_members; /* or else the rest */
    size_t count;
};

static bool is_wanted(void *context, const struct span *span)
{
    struct member_filter *const filter = context;
    const struct group_sum *const group = filter->group;
    return filter->count < MAX_COMPARED && span->path->merged == group->subject->row->path &&
           !span->metadata_lost &&
           metadata_has_value(span->metadata, group->key, group->value) == filter->wants_members &&
           ++filter->count;
}

static struct excess explain(const struct profile *profile, const struct group_sum *group)
{
    const struct period times = scope_times(profile->window, &profile->scope);
    instance_list members = instances_select(profile->process, &profile->scope, times, is_wanted,
                                             &(struct member_filter){group, .wants_members = true});
    instance_list others = instances_select(profile->process, &profile->scope, times, is_wanted,
                                            &(struct member_filter){.group = group});
    struct cohort slow = cohort_of(members), usual = cohort_of(others);
    slow.totals = group->stats.totals;
    usual.totals = group->rest;
    const struct excess excess = excess_explain(profile->process, &slow, &usual);
    cohort_free(&slow);
    cohort_free(&usual);
    vec_free(&members);
    vec_free(&others);
    return excess;
}

static void claim_group(const struct profile *profile, const struct group_sum *group)
{
    const struct excess excess = profile->has_stacks ? explain(profile, group) : (struct excess){0};
    const bool has_cause = excess_is_proven(profile, &excess);
    const double ratio =
        totals_mean_ns(&group->stats.totals) / MAX(totals_mean_ns(&group->rest), 1);
    claim_add(profile, group->subject,
              (struct finding){FINDING_GROUP, .advice = ADVICE, .ns = (uint64_t)excess_ns(group),
                               .evidence = {EVIDENCE_GROUPS, .key = group->key},
                               .cause = has_cause && excess.state == SAMPLE_RUNNING ? excess.cause
                                                                                    : group->value},
              "%s with %s%s%s takes %.*f times as long as the rest%s%s", group->subject->name,
              group->key, *group->key ? "=" : "", group->value, ratio < 9.95, ratio,
              has_cause ? ", " : "", has_cause ? excess.words : "")
        ->group_cause = has_cause ? excess.cause : NULL;
    free(excess.words);
}

/* Keys may go together, as a tenant and its region do. The one that divides a row best is named. */
void find_group(const struct profile *profile)
{
    if (!profile->window->session->catalog.has_kind[KIND_GROUP])
        return;
    struct map groups = sum_groups(profile), best_by_subject = {0};
    MAP_EACH (struct group_sum, group, &groups) {
        if (!stands_out(profile, group))
            continue;
        const struct group_sum **const best =
            MAP_GET(const struct group_sum *, &best_by_subject, group->subject);
        if (!*best || group->variance > (*best)->variance)
            *best = group;
    }
    MAP_EACH (const struct group_sum *const, best, &best_by_subject)
        claim_group(profile, *best);
    MAP_EACH (struct group_sum, group, &groups)
        stats_free(&group->stats);
    map_free(&groups);
    map_free(&best_by_subject);
}
