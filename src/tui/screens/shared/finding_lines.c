#include "tui/screens/shared/finding_lines.h"

#include "model/query/activity.h"
#include "tui/view/label.h"

enum { MAX_IN_STRIP = 3, MARKER_WIDTH = 3, FIGURE_WIDTH = 8, WIDE_SCREEN = 100 };

static const char *sentence_of(const struct view *view, const struct recent_finding *each)
{
    const struct process *const process = session_process(view->session, each->process);
    return process && view->summary.processes > 1
               ? scratch_printf("%s: %s", label_of_process(process, true), each->finding.message)
               : each->finding.message;
}

/* On a narrow screen the sentence needs the room more than the time at stake does. */
static struct rect sentence_area(struct rect rect)
{
    rect.x += MARKER_WIDTH;
    rect.width -= MARKER_WIDTH + (rect.width >= WIDE_SCREEN ? FIGURE_WIDTH : 0);
    return rect;
}

/* A sentence is padded to its greatest width so far, so that the page does not jump. */
static int height_of(const struct view *view, const struct recent_finding *each, int width,
                     const char *suffix)
{
    const int lost = each->widest - display_width(each->finding.message);
    const char *const padded =
        scratch_printf("%s%*s%s", sentence_of(view, each), CLAMP(lost, 0, 4), "", suffix);
    return draw_wrapped(sentence_area((struct rect){.width = width}), 0, padded, 0);
}

int finding_draw(const struct view *view, const struct recent_finding *each, struct rect rect,
                 attr_t highlight)
{
    const bool has_passed = recent_finding_age_ns(&view->findings, each) > 0;
    const int lines = height_of(view, each, rect.width, "");
    for (int line = 0; highlight && line < lines; line++) {
        struct pen background = pen_at(rect, line);
        pen_fill(&background, highlight);
    }
    struct pen pen = pen_at(rect, 0);
    pen.highlight = highlight;
    pen_printf(&pen, theme(has_passed ? ROLE_DIM : ROLE_WARNING), " %s", glyphs->pointer);
    if (rect.width >= WIDE_SCREEN && (has_passed || each->finding.ns))
        pen_put_right(
            &pen, theme(ROLE_DIM),
            format_short("%s ", has_passed ? "passed" : format_duration(each->finding.ns).text)
                .text);

    const struct rect area = sentence_area(rect);
    const char *const sentence = sentence_of(view, each);
    const attr_t style = highlight                                           ? highlight
                         : finding_stake(each->finding.code) == STAKE_URGENT ? theme(ROLE_WARNING)
                                                                             : theme(ROLE_BOLD);
    /* The end of a sentence names the cause, so one that has too few lines loses its middle. */
    if (lines > rect.height)
        draw_hard_wrapped(area, style, sentence);
    else
        draw_wrapped(area, style, sentence, 0);
    return lines;
}

const char *finding_describe_evidence(const struct recent_finding *each)
{
    static const char *const descriptions[] = {
        [EVIDENCE_WHY] = "where the time goes", [EVIDENCE_WATERFALL] = "a slow instance",
        [EVIDENCE_TIMELINE] = "the timeline",   [EVIDENCE_GROUPS] = "the groups",
        [EVIDENCE_LOCKS] = "the locks",         [EVIDENCE_OPEN] = "the open tasks",
        [EVIDENCE_THREADS] = "the threads",     [EVIDENCE_PROCESSES] = "the processes"};
    return descriptions[each->finding.evidence.type];
}

struct subject finding_subject(const struct recent_finding *each)
{
    const struct path *const path = each->finding.path;
    if (!path && each->has_thread)
        return (struct subject){NULL, SHAPE_NESTING, true, each->thread, .process = each->process};
    return (struct subject){path ? path : &outside_path, SHAPE_TREE, .process = each->process,
                            .instance = each->finding.evidence.slow_id};
}

static bool is_about(const struct recent_finding *each, const struct subject *subject)
{
    const struct path *path = each->finding.path;
    if (!subject->path)
        return each->has_thread && each->thread == subject->thread;
    if (subject->path == &outside_path)
        return !path && each->has_thread;
    if (path_is_facet(subject->path))
        return each->finding.code == FINDING_GROUP && path == subject->path->task;
    while (path && path != subject->path && path->flat != subject->path)
        path = path->key.parent;
    return path != NULL;
}

const char *finding_about(const struct view *view, const struct subject *subject)
{
    VEC_EACH (each, &view->findings.list)
        if (!recent_finding_age_ns(&view->findings, each) && is_about(each, subject))
            return sentence_of(view, each);
    return NULL;
}

static void show_time(struct view *view, const struct recent_finding *each)
{
    const struct process *const process = session_process(view->session, each->process);
    const int64_t time_ns = each->finding.evidence.time_ns, margin_ns = 500 * NS_PER_MS;
    if (process)
        view_show_span(
            view, process,
            (struct span){&outside_path, time_ns - margin_ns, .end_ns = time_ns + margin_ns});
}

void finding_open_evidence(struct view *view, const struct recent_finding *each)
{
    static const enum screen_id evidence_screens[] = {
        [EVIDENCE_WHY] = SCREEN_WHY,           [EVIDENCE_WATERFALL] = SCREEN_WATERFALL,
        [EVIDENCE_TIMELINE] = SCREEN_TIMELINE, [EVIDENCE_GROUPS] = SCREEN_TREE,
        [EVIDENCE_LOCKS] = SCREEN_LOCKS,       [EVIDENCE_OPEN] = SCREEN_OPEN,
        [EVIDENCE_THREADS] = SCREEN_THREADS,   [EVIDENCE_PROCESSES] = SCREEN_PROCESSES};
    const struct finding *const finding = &each->finding;
    const enum screen_id screen = evidence_screens[finding->evidence.type];
    struct scope scope = view->location.scope;
    if (view->session->processes.count > 1 && screen != SCREEN_PROCESSES)
        scope.process = each->process;

    view->task_filter[0] = '\0';
    if (screen == SCREEN_WHY || screen == SCREEN_WATERFALL)
        view_open_subject(view, screen, finding_subject(each));
    else if (screen == SCREEN_TIMELINE && finding->evidence.time_ns)
        show_time(view, each);
    else
        view_narrow(view, scope, screen);
    if (scope.process)
        view->location.scope.process = scope.process;

    if (finding->evidence.type == EVIDENCE_GROUPS && finding->path) {
        view_split_row(view, finding->path, finding->evidence.key);
        view->to_select.path = finding->path;
    }
}

/* What follows the last finding of a strip that shows `shown` of them. */
static const char *strip_hint(const struct view *view, size_t shown)
{
    const size_t more = view->findings.list.count - shown;
    return more ? scratch_printf("  F: %zu more ", more) : "";
}

static int lines_for(const struct view *view, size_t shown, int width)
{
    int lines = 0;
    for (size_t i = 0; i < shown; i++)
        lines += height_of(view, &view->findings.list.items[i], width,
                           i + 1 == shown ? strip_hint(view, shown) : "");
    return lines;
}

/* Fewer findings are shown, and none is cut short, if they do not all fit. */
static size_t count_shown(const struct view *view, struct rect rect)
{
    size_t shown = MIN(view->findings.list.count, MAX_IN_STRIP);
    while (shown > 1 && lines_for(view, shown, rect.width) > rect.height)
        shown--;
    return shown;
}

int finding_strip_height(const struct view *view, struct rect room)
{
    room.height = (room.height + 1) / 3;
    return MIN(lines_for(view, count_shown(view, room), room.width), room.height);
}

void finding_strip_draw(const struct view *view, struct rect strip)
{
    const size_t shown = strip.height ? count_shown(view, strip) : 0;
    struct pen pen = pen_at(sentence_area(strip), strip.height - 1);
    pen_put_right(&pen, theme(ROLE_ACCENT), strip_hint(view, shown));
    for (size_t i = 0; i < shown; i++)
        strip = rect_below(strip, finding_draw(view, &view->findings.list.items[i], strip, 0));
}

void finding_strip_click(struct view *view, struct rect strip, int line)
{
    const size_t shown = count_shown(view, strip);
    const struct recent_finding *each = view->findings.list.items;
    while (each < view->findings.list.items + shown - 1 &&
           (line -= height_of(view, each, strip.width, "")) >= 0)
        each++;
    finding_open_evidence(view, each);
}
