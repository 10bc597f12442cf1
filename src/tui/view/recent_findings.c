#include "tui/view/recent_findings.h"

#include <math.h>

#include "tui/widgets/pen.h"
#include "util/text.h"
#include "util/units.h"

/* A little under a second, since moments are not evenly spaced. */
#define JUDGE_INTERVAL_NS (900 * NS_PER_MS)
#define LINGER_NS (2500 * NS_PER_MS)
#define OVERTAKING_RATIO 1.3

static void mark_paths(void *context, struct catalog *catalog)
{
    const struct recent_findings *const recent = context;
    VEC_EACH (each, &recent->list) {
        catalog_mark_path(catalog, each->finding.path);
        catalog_mark_name(catalog, each->finding.evidence.key);
    }
}

void recent_findings_start(struct recent_findings *recent, struct catalog *catalog)
{
    *recent = (struct recent_findings){.catalog_user = {recent, .mark = mark_paths}};
    catalog_add_user(catalog, &recent->catalog_user);
}

static void drop_seen_before(struct recent_findings *recent, int64_t time_ns)
{
    size_t kept = 0;
    VEC_EACH (each, &recent->list) {
        if (each->seen_ns < time_ns)
            free(each->finding.message);
        else
            recent->list.items[kept++] = *each;
    }
    recent->list.count = kept;
}

void recent_findings_free(struct recent_findings *recent, struct catalog *catalog)
{
    catalog_remove_user(catalog, &recent->catalog_user);
    drop_seen_before(recent, INT64_MAX);
    vec_free(&recent->list);
    process_warnings_free(&recent->warnings);
}

void recent_findings_expire(struct recent_findings *recent)
{
    recent->period = (struct period){0};
}

static bool is_among(const finding_list *findings, uint64_t key)
{
    VEC_EACH (finding, findings)
        if (finding->key == key)
            return true;
    return false;
}

/* If only the blamed holder or process has changed, the new finding replaces the old one. */
static struct recent_finding *entry_for(struct recent_findings *recent, const finding_list *judged,
                                        const struct finding *finding)
{
    struct recent_finding *older = NULL;
    VEC_EACH (each, &recent->list) {
        if (each->finding.key == finding->key)
            return each;
        if (!older && each->finding.code == finding->code && each->finding.path == finding->path &&
            !is_among(judged, each->finding.key))
            older = each;
    }
    return older ? older : vec_push(&recent->list, (struct recent_finding){0});
}

/* A task may be named by a whole signature or description, which would fill the screen. */
static char *shorten_task(const struct finding *finding)
{
    enum { MAX_NAME_WIDTH = 48 };
    const char *const message = finding->message;
    const char *const title = finding->path ? finding->path->title : "";
    const char *const at = strlen(title) > MAX_NAME_WIDTH ? strstr(message, title) : NULL;
    if (!at)
        return xstrcopy(message);
    char *const printable = text_printable(title);
    char *const name = text_shorten(printable, MAX_NAME_WIDTH, glyphs->ellipsis);
    char *const result =
        xprintf("%.*s%s%s", (int)(at - message), message, name, at + strlen(title));
    free(printable);
    free(name);
    return result;
}

static void take(struct recent_finding *entry, const struct finding *finding, int64_t time_ns)
{
    char *const message = shorten_task(finding);
    free(entry->finding.message);
    *entry = (struct recent_finding){*finding,
                                     finding->process->identity.id,
                                     finding->thread != NULL,
                                     finding->thread ? finding->thread->state.id : 0,
                                     time_ns,
                                     MAX(entry->widest, display_width(message))};
    entry->finding.message = message;
    entry->finding.process = NULL;
    entry->finding.thread = NULL;
    entry->finding.cause = NULL;
}

static double weight_of(const struct recent_finding *each)
{
    return finding_stake(each->finding.code) == STAKE_URGENT ? INFINITY
                                                             : (double)each->finding.rank_ns;
}

/* An insertion sort in which a finding passes another only by a clear margin. */
static void reorder(struct recent_findings *recent)
{
    struct recent_finding *const items = recent->list.items;
    for (size_t i = 1; i < recent->list.count; i++) {
        const struct recent_finding moving = items[i];
        size_t at = i;
        for (; at > 0 && weight_of(&moving) > OVERTAKING_RATIO * weight_of(&items[at - 1]); at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

void recent_findings_update(struct recent_findings *recent, const struct wait_survey *waits,
                            const struct scope *scope, bool is_moving)
{
    const struct period last = recent->period, now = waits->window->period;
    const bool continues = last.to_ns && scope_equals(scope, &recent->scope) &&
                           (now.from_ns == WHOLE_LIFE) == (last.from_ns == WHOLE_LIFE) &&
                           now.to_ns >= last.to_ns;
    if (continues && now.to_ns - last.to_ns < (is_moving ? JUDGE_INTERVAL_NS : 1))
        return;

    if (!continues)
        drop_seen_before(recent, INT64_MAX);
    recent->period = now;
    recent->scope = *scope;
    process_warnings_free(&recent->warnings);
    finding_list judged = findings_build(waits, scope, &recent->warnings);
    VEC_EACH (finding, &judged)
        take(entry_for(recent, &judged, finding), finding, now.to_ns);
    findings_free(&judged);
    drop_seen_before(recent, now.to_ns - LINGER_NS);
    reorder(recent);
}
