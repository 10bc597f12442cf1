#include "model/findings/merge.h"

/* Claims are compared in pairs, so only the largest are kept. Nobody reads further than this. */
enum { MAX_CLAIMS = 512 };

static bool is_urgent(const struct claim *claim)
{
    return finding_stake(claim->finding.code) == STAKE_URGENT;
}

static bool is_lock(const struct claim *claim)
{
    return claim->finding.code == FINDING_LOCK || claim->finding.code == FINDING_GIL;
}

static bool is_dropped(const struct claim *claim)
{
    return !claim->finding.message;
}

static bool is_shown(const struct claim *claim)
{
    return !is_dropped(claim) && !claim->only_explains;
}

static void drop(struct claim *claim, struct claim *kept)
{
    kept->rank_ns = MAX(kept->rank_ns, claim->rank_ns);
    free(claim->finding.message);
    claim->finding.message = NULL;
}

static bool is_same_program(const struct finding *a, const struct finding *b)
{
    return strcmp(a->process->identity.name, b->process->identity.name) == 0;
}

static bool names_same_cause(const struct finding *a, const struct finding *b)
{
    return a->cause && b->cause && strcmp(a->cause, b->cause) == 0;
}

/* A function or a task belongs to its program, but any program can wait for a file or a peer. */
static bool has_same_cause(const struct finding *a, const struct finding *b)
{
    const bool is_shared =
        a->code == b->code && (a->code == FINDING_FILE || a->code == FINDING_NETWORK);
    return names_same_cause(a, b) && (is_shared || is_same_program(a, b));
}

static bool are_nested(const struct finding *a, const struct finding *b)
{
    return path_is_within(a->path, b->path) || path_is_within(b->path, a->path);
}

/* Whether two claims of one code say the same, each of its own task, thread or process. */
static bool repeats(const struct claim *a, const struct claim *b)
{
    const struct finding *const x = &a->finding, *const y = &b->finding;
    if (x->code != y->code || a->only_explains != b->only_explains)
        return false;
    if ((a->culprit && a->culprit == b->culprit) || x->code == FINDING_STARVED)
        return true;
    if (x->cause || y->cause || !is_same_program(x, y))
        return has_same_cause(x, y);
    if (x->path || y->path)
        return finding_stake(x->code) == STAKE_TOTAL_TIME ? are_nested(x, y) : x->path == y->path;
    return a->subject && b->subject ? strcmp(a->subject->name, b->subject->name) == 0
                                    : x->code == FINDING_MEMORY;
}

/*
 * Folds the claims that repeat `first`, which has the most time, into it. The claim of a nested
 * task takes its place if it has nearly all of that time, since it is more precise.
 */
static void merge_repeats(struct claim *first, const struct claim *end)
{
    const bool is_total = finding_stake(first->finding.code) == STAKE_TOTAL_TIME;
    size_t in_tasks = 0, in_processes = 0;
    for (struct claim *other = first + 1; other < end; other++) {
        if (is_dropped(other) || !repeats(first, other))
            continue;
        struct finding *const kept = &first->finding, *const more = &other->finding;
        if (kept->process != more->process || !is_total || !are_nested(kept, more)) {
            kept->ns = first->rank_ns = amount_add(kept->ns, more->ns);
            in_processes += kept->process != more->process;
            in_tasks += kept->process == more->process && first->subject != other->subject;
        } else if (path_is_within(more->path, kept->path) && more->ns >= kept->ns / 5 * 4) {
            const struct claim parent = *first;
            *first = *other;
            *other = parent;
        }
        drop(other, first);
    }
    if (in_processes)
        xappendf(&first->finding.message, " (in other processes too)");
    else if (in_tasks)
        xappendf(&first->finding.message, " (and %zu more like it)", in_tasks);
}

/*
 * These never explain another task's wait: a lack of CPU time slows both, and the others are about
 * only some of a task's instances.
 */
static bool stands_alone(const struct claim *claim)
{
    const enum finding_code code = claim->finding.code;
    return is_urgent(claim) || code == FINDING_STARVED || code == FINDING_CHANGED ||
           code == FINDING_TAIL || code == FINDING_GROUP;
}

/* Whether the claim is about the work that the victim waits for. */
static bool explains(const struct claim *claim, const struct claim *victim)
{
    const struct rule_subject *const culprit = victim->culprit;
    if (!culprit || !claim->subject || stands_alone(claim))
        return false;
    /* Only hot code explains why a rival has the CPU, and if it is large it stays a finding. */
    if (victim->finding.code == FINDING_STARVED &&
        (claim->finding.code != FINDING_HOT_CODE || claim->finding.ns / 2 > victim->finding.ns))
        return false;
    if (!culprit->row)
        return claim->subject == culprit;
    return claim->finding.process == culprit->process &&
           path_is_within(claim->finding.path, culprit->row->path);
}

/*
 * A holder's slowness and its victim's wait are one cause. The largest explanation is joined on. If
 * that is a wait for a lock which takes most of the culprit's time, the lock is the finding.
 */
static void join_culprit(struct claim *victim, const claim_list *claims)
{
    VEC_EACH (claim, claims) {
        if (claim == victim || is_dropped(claim) || !explains(claim, victim))
            continue;
        if (is_lock(claim) && !is_lock(victim) && !is_urgent(victim) &&
            claim->finding.share > 0.5) {
            drop(victim, claim);
            return;
        }
        if (!names_same_cause(&victim->finding, &claim->finding))
            xappendf(&victim->finding.message, "; %s", claim->finding.message);
        victim->stacks_would = claim->stacks_would ? claim->stacks_would : victim->stacks_would;
        drop(claim, victim);
        return;
    }
}

static void join_culprits(enum finding_code code, const claim_list *claims)
{
    VEC_EACH (claim, claims)
        if (claim->finding.code == code && is_shown(claim))
            join_culprit(claim, claims);
}

/* A slow group's instances are also the slowest of their task, and may make all of some wait. */
static bool is_due_to_group(const struct claim *claim, const struct claim *group)
{
    const struct finding *const a = &claim->finding, *const b = &group->finding;
    if (a->process != b->process || !are_nested(a, b) || a->ns > b->ns / 2 * 3)
        return false;
    if (a->cause && group->group_cause)
        return a->code != FINDING_LOCK && strcmp(a->cause, group->group_cause) == 0;
    return a->code == FINDING_TAIL && a->ns > b->ns / 2;
}

/*
 * Whether a claim says all that one of a later code does. A small tail says little of the other
 * instances, and a small claim of any code does not say what a handoff holds up.
 */
static bool covers(const struct claim *claim, const struct claim *other)
{
    const struct finding *const a = &claim->finding, *const b = &other->finding;
    if (a->code >= b->code)
        return false;
    if (claim->culprit && claim->culprit == other->culprit && claim->subject == other->subject)
        return true;
    if (a->code == FINDING_GROUP && is_due_to_group(other, claim))
        return true;
    const bool is_small = !is_urgent(claim) && claim->rank_ns <= other->rank_ns / 3;
    return has_same_cause(a, b) &&
           !(is_small && (a->code == FINDING_TAIL || b->code == FINDING_HANDOFF));
}

/* A task's hot code is no finding if it waits this many times as long. Zero means never. */
static double victim_ratio(const struct claim *wait)
{
    const enum finding_code code = wait->finding.code;
    if (code == FINDING_STARVED)
        return wait->culprit && wait->culprit != wait->subject ? 0.75 : 0;
    if (code == FINDING_LOCK || code == FINDING_GIL || code == FINDING_HANDOFF)
        return 1;
    return code >= FINDING_FILE && code <= FINDING_SLEEP ? 2 : 0;
}

/* A task that mostly waits is not slow code, though it may be what another task waits for. */
static void spare_victim(const struct claim *wait, const claim_list *claims)
{
    const double ratio = victim_ratio(wait);
    VEC_EACH (claim, claims)
        claim->only_explains |= ratio > 0 && claim->finding.code == FINDING_HOT_CODE &&
                                claim->subject == wait->subject &&
                                (double)wait->finding.ns >= ratio * (double)claim->finding.ns;
}

void claims_merge(claim_list *claims)
{
    VEC_EACH (claim, claims)
        claim->rank_ns = claim->finding.ns;
    vec_sort_by(claim, claims, !is_urgent(claim), DESCENDING(claim->rank_ns));
    for (; claims->count > MAX_CLAIMS; claims->count--)
        free(vec_last(claims)->finding.message);

    VEC_EACH (claim, claims)
        spare_victim(claim, claims);
    VEC_EACH (claim, claims)
        if (!is_dropped(claim))
            merge_repeats(claim, claims->items + claims->count);
    /* From the last code back, so that a chain of waits is joined from its far end. */
    for (enum finding_code code = FINDING_CODES; code-- > 0;)
        if (code != FINDING_STARVED)
            join_culprits(code, claims);
    VEC_EACH (claim, claims)
        VEC_EACH (other, claims)
            if (is_shown(claim) && !is_dropped(other) && covers(claim, other))
                drop(other, claim);
    /* A busy machine explains only the hot code that nothing else does. */
    join_culprits(FINDING_STARVED, claims);
    VEC_EACH (claim, claims)
        if (claim->only_explains)
            drop(claim, claim);

    size_t kept = 0;
    VEC_EACH (claim, claims)
        if (!is_dropped(claim))
            claims->items[kept++] = *claim;
    claims->count = kept;
}
