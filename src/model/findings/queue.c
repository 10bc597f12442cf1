/*
 * The rule `queue`: a request spends its time with none of its parts running. The rows say how much
 * time that is, its retained slow instances say which part it comes before, and the threads of that
 * part say whether their pool is full.
 */
#include <ctype.h>

#include "model/findings/rule.h"
#include "model/query/breakdown.h"

#define ADVICE_IF_FULL \
    "Give the pool more threads, make its tasks shorter, or admit fewer requests."
#define ADVICE "Look at what hands the request on, such as a timer, a batch or an unmarked call."

static const double full_share = 0.85;

/* An overlapped part with no parts of its own runs no code. It may mark the time in a queue. */
static bool only_waits(const struct row *part)
{
    return part && !path_kind(part->path)->nests && !part->first_child;
}

/* Parts may overlap or outlast the request, so the true time is at least this. */
static uint64_t time_between_parts(const struct row *row, bool with_waiting_parts)
{
    uint64_t parts_ns = 0, ended_parts_ns = 0;
    bool has_link = false;
    for (const struct row *part = row->first_child; part; part = part->next_sibling) {
        if (with_waiting_parts && only_waits(part))
            continue;
        has_link |= part->path->key.linked;
        parts_ns = amount_add(parts_ns, part->total_ns);
        ended_parts_ns = amount_add(ended_parts_ns, part->ended.totals.sum_ns);
    }
    const struct split own = totals_split(&row->self);
    /* Requests that the program never ends are in no queue, so the ended ones must agree. */
    const uint64_t ns = MIN(amount_subtract(row->total_ns, parts_ns),
                            amount_subtract(row->ended.totals.sum_ns, ended_parts_ns));
    return has_link ? amount_subtract(ns, own.cpu_ns + own.ready_ns) : 0;
}

/* Adds each gap between an instance's parts to the part after it. Returns the sum of all gaps. */
static double add_gaps(const struct table *table, struct map *by_part,
                       const struct slow_instance *slow)
{
    VEC(struct slow_span) spans = {0};
    VEC_EACH (span, &slow->spans)
        if (!span->parent && span->begin_ns < slow->end_ns &&
            !only_waits(table_find(table, span->path->merged)))
            vec_push(&spans, *span);
    vec_sort_by(part, &spans, part->begin_ns);
    int64_t until_ns = slow->begin_ns;
    double all_ns = 0;
    VEC_EACH (part, &spans) {
        const double gap_ns = (double)MAX(part->begin_ns - until_ns, 0);
        *MAP_GET(double, by_part, part->path->merged) += gap_ns;
        all_ns += gap_ns;
        until_ns = MAX(until_ns, part->end_ns);
    }
    vec_free(&spans);
    return all_ns + (double)MAX(slow->end_ns - until_ns, 0);
}

/*
 * The part that most of the waiting comes before, or null. Without a slow instance to go by, it is
 * only a guess: the largest part is the likeliest to fill its pool.
 */
static const struct row *find_awaited_part(const struct profile *profile, const struct row *row,
                                           bool *is_guess)
{
    struct map by_part = {0};
    double all_ns = 0;
    MAP_EACH (const struct slow_instance, slow, &profile->process->slow.by_id)
        if (slow->path->merged == row->path && slow->spans.count && !slow->spans_missing)
            all_ns += add_gaps(&profile->table, &by_part, slow);

    *is_guess = all_ns <= 0;
    const struct row *found = NULL;
    for (const struct row *part = row->first_child; part && !found; part = part->next_sibling)
        if (*is_guess ? !only_waits(part) : *MAP_GET(double, &by_part, part->path) > all_ns / 2)
            found = part;
    map_free(&by_part);
    return found;
}

static bool is_outermost_part(const void *context, const struct path *path)
{
    (void)context;
    for (const struct path *outer = path->key.parent; outer; outer = outer->key.parent)
        if (outer->key.link)
            return false;
    return path->key.link && path_is_ordinary_task(path);
}

/* The share of their time that these threads spent in parts of any request. */
static double busy_share(const struct profile *profile, const parts *threads)
{
    struct map by_thread = {0};
    contributions all = contributions_of(
        profile->window, &profile->scope,
        (struct contribution_options){.by_thread = true, .is_wanted = is_outermost_part});
    VEC_EACH (each, &all)
        *MAP_GET(double, &by_thread, each->thread) += contribution_ns(each);
    vec_free(&all);

    const struct snapshot *const before =
        process_at(profile->process, profile->window->period.from_ns);
    double busy_ns = 0, life_ns = 0;
    VEC_EACH (each, threads) {
        const struct thread_state *const state = &each->thread->state;
        const int64_t end_ns =
            MIN(state->end_ns ? state->end_ns : TIME_MAX, profile->snapshot->until_ns);
        busy_ns += *MAP_GET(double, &by_thread, each->thread);
        life_ns += (double)MAX(end_ns - MAX(state->begin_ns, before ? before->until_ns : 0), 0);
    }
    map_free(&by_thread);
    /* A thread that is made for each part is always busy, but is no pool. */
    const bool is_pool = life_ns > (double)threads->count * (double)profile->table.window_ns / 2;
    return is_pool ? MIN(busy_ns / life_ns, 1) : 0;
}

/* "both db threads are", by what their names have in common. Allocated. */
static char *describe_pool(const struct profile *profile, const parts *threads)
{
    const char *const name = threads->items[0].thread->state.name;
    const bool is_named = !thread_is_unnamed(profile->process, threads->items[0].thread);
    if (threads->count == 1)
        return is_named ? xprintf("its one thread, %s, is", name) : xstrcopy("its one thread is");

    size_t length = strlen(name);
    while (length &&
           (isdigit((unsigned char)name[length - 1]) || strchr(" -_#:/.", name[length - 1])))
        length--;
    VEC_EACH (each, threads)
        length = is_named && strncmp(name, each->thread->state.name, length) == 0 ? length : 0;
    const struct short_text all =
        threads->count == 2 ? format_short("both") : format_short("all %zu", threads->count);
    return length ? xprintf("%s %.*s threads are", all.text, (int)length, name)
                  : xprintf("%s of its threads are", all.text);
}

/* Returns whether the part's pool is full. */
static bool judge_pool(const struct profile *profile, const struct rule_subject *subject,
                       const struct row *part, uint64_t ns)
{
    parts threads = parts_of_row(profile->window, &profile->scope, &profile->table, part, false);
    const double busy = threads.count ? busy_share(profile, &threads) : 0;
    if (busy >= full_share) {
        char *const pool = describe_pool(profile, &threads);
        claim_add(profile, subject,
                  (struct finding){FINDING_QUEUE, .advice = ADVICE_IF_FULL, .ns = ns,
                                   .evidence.type = EVIDENCE_TIMELINE, .cause = part->path->title},
                  "%s waits %s of its time before %s starts; %s %s busy", subject->name,
                  subject_percent(subject, ns).text, part->path->title, pool,
                  busy >= 0.97 ? "always" : format_short("%.0f%%", 100 * busy).text)
            ->culprit = profile_task(profile, part->path);
        free(pool);
    }
    vec_free(&threads);
    return busy >= full_share;
}

/*
 * If the pool has threads to spare, the wait must be long, and not for a CPU. A task with several
 * such parts in each instance is more likely a connection that is idle between requests.
 */
static void judge_delay(const struct profile *profile, const struct rule_subject *subject,
                        const struct row *part, uint64_t ns)
{
    const uint64_t count = subject->row->ended.totals.count;
    if (ns >= subject->total_ns / 2 && ns / count >= 2 * NS_PER_MS &&
        part->ended.totals.count <= count + count / 2 && !path_kind(subject->row->path)->nests &&
        profile_ready_ns(profile) < ns / 2)
        claim_add(profile, subject,
                  (struct finding){FINDING_QUEUE, .advice = ADVICE, .ns = ns,
                                   .evidence.type = EVIDENCE_TIMELINE, .cause = part->path->title},
                  "%s waits %s of its time before %s starts, with none of its tasks running",
                  subject->name, subject_percent(subject, ns).text, part->path->title);
}

void find_queue(const struct profile *profile)
{
    enum { MIN_INSTANCES = 8, MAX_REQUESTS = 8 };
    size_t judged = 0;
    VEC_EACH (subject, &profile->subjects) {
        const struct row *const row = subject->row;
        const uint64_t ns = row ? time_between_parts(row, true) : 0;
        if (!row || row->ended.totals.count < MIN_INSTANCES || ns < row->total_ns / 5 ||
            !is_worth_telling(profile, ns) || ++judged > MAX_REQUESTS)
            continue;
        bool is_guess;
        const struct row *const part = find_awaited_part(profile, row, &is_guess);
        if (part && part->path->key.linked && !judge_pool(profile, subject, part, ns) && !is_guess)
            judge_delay(profile, subject, part, time_between_parts(row, false));
    }
}
