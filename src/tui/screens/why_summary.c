#include "tui/screens/why_summary.h"

#include "model/query/warnings.h"
#include "tui/screens/heading.h"
#include "tui/view/states.h"

static void put_split(struct pen *pen, const struct view *view, struct split split,
                      const struct row *row)
{
    pen_put(pen, 0, " ");
    if (!split.is_known) {
        pen_put(pen, theme(ROLE_DIM),
                view->place.subject.path && (!row || !row->total_ns)
                    ? "It took no time in this window. w chooses a longer one."
                : row && !path_kind(row->path->task)->nests
                    ? "It has no thread of its own, so only tasks beneath it show states and code."
                : row && !path_is_work(row->path->task)
                    ? "Only nested tasks on the ordinary clock are split into running and waiting."
                    : "Its CPU time is not known here, so running cannot be told from waiting.");
        return;
    }
    const uint64_t faults = row ? row->total.measures.page_faults : 0;
    states_put_shares(pen, split, CLAMP(pen_room(pen) - 62, 8, 60));
    if (faults && faults >= row->ended.totals.count / 10)
        pen_put_right(
            pen, 0,
            format_word(
                "%s page faults%s ",
                format_quantity((double)faults / (double)MAX(row->ended.totals.count, 1)).text,
                row->ended.totals.count > 1 ? " each" : "")
                .text);
}

/* Null if stacks need no excuse. */
static const char *why_no_stacks(const struct view *view, const struct why *why)
{
    if (map_count(&why->calls.roots))
        return NULL;
    if (view->feed->seek)
        return calls_are_sampled(view->session)
                   ? "The recording has no stacks in this window."
                   : "The recording has no stacks up to here. itt-top record --stacks takes them.";
    if (view->has_ended)
        return "It ended before any stack was sampled. --stacks samples from the start.";
    if (view->held_ns)
        return "No stack had been sampled at this moment. Space returns to the present.";
    return "Sampling is just starting. Functions will show with the next update.";
}

static bool has_tasks_beneath(const struct row *row)
{
    const struct row *child = row->first_child;
    while (child && row_is_group(child))
        child = child->next_sibling;
    return child != NULL;
}

int why_summary_draw(const struct page *page, const struct why *why, const struct row *row,
                     struct rect rect)
{
    const struct view *const view = page->view;
    char *const figures = heading_figures(page, row);
    struct pen pen = pen_at(rect, 1);
    heading_draw(page, rect, figures);
    put_split(&pen, view, why->split, row);
    free(figures);

    const struct rect notes = {rect.y + 2, rect.x + 1, rect.height / 2, rect.width - 2};
    int lines = 0;
    if (row && warnings_is_starved(&row->total))
        lines += draw_wrapped(
            notes, theme(ROLE_WARNING),
            "It often has no CPU. For that part, the machine is the cause: ! explains.", -lines);
    if (row && row_is_group(row))
        lines += draw_wrapped(
            notes, theme(ROLE_DIM),
            "The lines beneath cover all instances of the task, not only this group.", -lines);
    if (row && !path_kind(row->path->task)->nests && !has_tasks_beneath(row))
        lines += draw_wrapped(
            notes, theme(ROLE_DIM),
            "Its functions count under nested tasks, or under (outside any task).", -lines);

    const int before = lines;
    VEC_EACH (problem, &view->session->problems)
        if (problem->kind == PROBLEM_STACKS_REFUSED)
            lines += draw_wrapped(notes, theme(ROLE_WARNING), problem->message, -lines);
    if (lines == before && why_no_stacks(view, why))
        lines += draw_wrapped(notes, theme(ROLE_ACCENT), why_no_stacks(view, why), -lines);
    return 2 + MIN(lines, notes.height);
}
