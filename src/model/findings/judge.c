#include "model/findings/judge.h"

#include "model/findings/merge.h"

/* clang-format off */
static void (*const rules[])(const struct profile *profile) = {
    /* Python. */
    find_gil,
    find_gc,

    /* Instances that differ from the rest. */
    find_changed,
    find_tail,
    find_group,

    /* Waits. */
    find_lock,
    find_handoff,
    find_file,
    find_network,
    find_child,
    find_sleep,

    /* The shape of the work, its code and its memory. */
    find_queue,
    find_repeated,
    find_imbalance,
    find_page_faults,
    find_hot_code,
    find_memory,
};
/* clang-format on */

/* A filter of names hides findings, but no evidence: the cause may be in a task that it hides. */
static bool is_selected(const struct scope *scope, const struct finding *finding)
{
    for (const struct path *path = finding->path; path; path = path->key.parent)
        if (scope_has_path(scope, path))
            return true;
    return scope_has_all_names(scope);
}

static bool is_finding(const claim_list *claims, const struct claim *claim)
{
    const uint64_t *const hang_ns = MAP_FIND(uint64_t, &claims->hangs, claim->subject);
    const bool is_due_to_hang = hang_ns && claim->finding.ns / 2 < *hang_ns;
    const bool is_idle = claim->subject && claim->subject->is_idle;
    return !claim->is_only_warning && !is_due_to_hang && !is_idle;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

/* Merged claims may be led by another task or process next time, so the key depends on neither. */
static uint64_t key_of(const struct claim *claim)
{
    const struct finding *const finding = &claim->finding;
    const uint64_t hash = hash_text(finding->code + 1, finding->process->identity.name);
    if (finding->code == FINDING_STARVED)
        return finding->code; /* A busy machine is one cause, whoever has the CPU just now. */
    if (finding->cause)
        return hash_text(hash, finding->cause);
    if (finding->path)
        return hash + finding->path->serial;
    return claim->subject ? hash_text(hash, claim->subject->name)
                          : hash + finding->process->identity.id;
}

/* Runs the rules that also raise warnings. */
static void raise_warnings(const struct profile *profile, process_warnings *warnings)
{
    const claim_list *const claims = profile->claims;
    const size_t first = claims->count;
    find_starved(profile);
    find_deadlock(profile);
    find_stuck(profile);

    for (size_t i = first; i < claims->count; i++) {
        const struct claim *const claim = &claims->items[i];
        const struct finding *const finding = &claim->finding;
        if (claim->warning_count)
            vec_push(warnings,
                     (struct process_warning){warning_with_code(finding_code_name(finding->code)),
                                              claim->warning_count, finding->path,
                                              xprintf("%s. %s", finding->message, finding->advice),
                                              finding->process->identity.id});
    }
}

finding_list findings_build(const struct wait_survey *waits, const struct scope *scope,
                            process_warnings *warnings)
{
    claim_list claims = {0};
    profile_list profiles = profiles_build(waits, scope, &claims);
    VEC_EACH (profile, &profiles) {
        for (size_t i = 0; i < LENGTH(rules); i++)
            rules[i](profile);
        raise_warnings(profile, warnings);
    }

    size_t kept = 0;
    VEC_EACH (claim, &claims) {
        if (is_finding(&claims, claim) && is_selected(scope, &claim->finding))
            claims.items[kept++] = *claim;
        else
            free(claim->finding.message);
    }
    claims.count = kept;
    claims_merge(&claims);
    vec_sort_by(claim, &claims,
                finding_stake(claim->finding.code) == STAKE_URGENT ? claim->finding.code
                                                                   : FINDING_CODES,
                DESCENDING(claim->rank_ns));

    finding_list findings = {0};
    VEC_EACH (claim, &claims) {
        if (claim->stacks_would)
            xappendf(&claim->finding.message, "; --stacks would %s", claim->stacks_would);
        claim->finding.key = key_of(claim);
        claim->finding.rank_ns = claim->rank_ns;
        vec_push(&findings, claim->finding);
    }
    map_free(&claims.hangs);
    vec_free(&claims);
    profiles_free(&profiles);
    return findings;
}

process_warnings findings_raise_warnings(const struct window *window)
{
    const struct scope all = {0};
    struct wait_survey waits;
    wait_survey_build(&waits, window, &all);
    claim_list claims = {0};
    process_warnings warnings = {0};
    profile_list profiles = profiles_build(&waits, &all, &claims);
    VEC_EACH (profile, &profiles)
        raise_warnings(profile, &warnings);
    VEC_EACH (claim, &claims)
        free(claim->finding.message);
    map_free(&claims.hangs);
    vec_free(&claims);
    profiles_free(&profiles);
    wait_survey_free(&waits);
    return warnings;
}
