#include "model/findings/rule.h"

#include <math.h>

static double share_of(const struct rule_subject *subject, uint64_t ns)
{
    return MIN((double)ns / (double)MAX(subject->total_ns, 1), 1);
}

struct claim *claim_add(const struct profile *profile, const struct rule_subject *subject,
                        struct finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    finding.message = xvprintf(format, arguments);
    va_end(arguments);

    finding.process = profile->process;
    if (subject && subject->row && !finding.path)
        finding.path = subject->row->path;
    if (subject && !finding.thread)
        finding.thread = subject->thread;
    if (subject && finding.share == 0)
        finding.share = share_of(subject, finding.ns);
    return vec_push(profile->claims, (struct claim){finding, .subject = subject});
}

void claims_note_hang(const struct profile *profile, const struct rule_subject *subject,
                      uint64_t hang_ns)
{
    if (!subject)
        return;
    uint64_t *const ns = MAP_GET(uint64_t, &profile->claims->hangs, subject);
    *ns = MAX(*ns, hang_ns);
}

/* Three standard errors, since many rules look at many subjects in every window. */
bool is_beyond_chance(double hits, double trials, double share)
{
    enum { MIN_HITS = 10, STANDARD_ERRORS = 3 };
    const double expected = trials * share;
    return hits >= MIN_HITS && hits - expected > STANDARD_ERRORS * sqrt(expected * (1 - share));
}

static bool matters_within(uint64_t ns, uint64_t window_ns)
{
    enum { MIN_NS = 100 * NS_PER_MS, PARTS_OF_WINDOW = 20 };
    return ns >= MIN_NS && ns >= window_ns / PARTS_OF_WINDOW;
}

bool is_worth_telling(const struct profile *profile, uint64_t ns)
{
    return matters_within(ns, (uint64_t)profile->table.window_ns);
}

bool samples_are_significant(const struct profile *profile, const struct rule_subject *subject,
                             const struct totals *samples)
{
    const uint64_t ns = subject_estimate_ns(subject, samples);
    /* Waits for a CPU are left out, or a busy machine would hide what the task itself does. */
    const struct split whole = totals_split(subject->row ? &subject->row->total : &subject->self);
    const double own_ns = (double)MAX(amount_subtract(subject->total_ns, whole.ready_ns), 1);
    const double share = MIN((double)ns / own_ns, 1), hits = (double)samples->count;
    const uint64_t window_ns = (uint64_t)profile->table.window_ns;
    return !profile->has_biased_stacks && share >= MIN_SHARE &&
           matters_within(ns, MAX(amount_subtract(window_ns, whole.ready_ns), window_ns / 8)) &&
           is_beyond_chance(hits, hits / share, MIN_SHARE / 2);
}

struct short_text subject_percent(const struct rule_subject *subject, uint64_t ns)
{
    return format_short("%.0f%%", 100 * share_of(subject, ns));
}
