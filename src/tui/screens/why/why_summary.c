#include "tui/screens/why/why_summary.h"

#include "model/rules/warnings.h"
#include "tui/screens/shared/subject.h"
#include "tui/view/state_bar.h"

static const char *describe_row(const struct page *page, const struct row *row)
{
    const uint64_t count = row ? row->ended.totals.count : 0;
    if (!count)
        return row ? scratch_printf("%s in all", format_duration(row->total_ns).text) : "";
    return scratch_printf("%s instance%s  mean %s  p99 %s", format_count(count).text, plural(count),
                          column_format(column_with_key("mean"), &page->table, row).text,
                          column_format(column_with_key("p99"), &page->table, row).text);
}

static void put_split(struct pen *pen, const struct view *view, struct split split,
                      const struct row *row)
{
    pen_put(pen, 0, " ");
    if (!split.is_known) {
        pen_put(pen, theme(ROLE_DIM),
                view->location.subject.path && (!row || !row->total_ns)
                    ? "It took no time in this window. w chooses a longer one."
                : row && !path_kind(row->path->task)->nests
                    ? "It has no thread of its own, so only tasks beneath it show states and code."
                : row && !path_is_work(row->path->task)
                    ? "Only nested tasks on the ordinary clock are split into running and waiting."
                    : "Its CPU time is not known here, so running cannot be told from waiting.");
        return;
    }
    const uint64_t faults = row ? row->total.measures.page_faults : 0;
    const uint64_t count = row ? row->ended.totals.count : 0;
    states_put_shares(pen, split, CLAMP(pen_remaining(pen) - 62, 8, 60));
    if (row && row_has_many_faults(row))
        pen_put_right(pen, 0,
                      scratch_printf("%s page faults%s ",
                                     format_quantity((double)faults / (double)MAX(count, 1)).text,
                                     count > 1 ? " each" : ""));
}

/* Explains why no function is listed. Returns null if stacks were sampled. */
static const char *explain_no_stacks(const struct view *view, const struct why *why)
{
    if (map_count(&why->calls.roots))
        return NULL;
    if (view->feed->seek)
        return calls_are_sampled(view->session)
                   ? "The recording has no stacks in this window."
                   : "The recording has no stacks up to here. itt-top record --stacks takes them.";
    if (view->has_ended)
        return "It ended before any stack was sampled. --stacks samples from the start.";
    if (view->frozen_ns)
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
    struct pen pen = pen_at(rect, 1);
    subject_draw_heading(page, rect, describe_row(page, row));
    put_split(&pen, view, why->split, row);

    struct rect notes = {rect.y + 2, rect.x + 1, rect.height / 2, rect.width - 2};
    if (row && totals_are_starved(&row->total))
        draw_paragraph(&notes, theme(ROLE_WARNING),
                       "It often has no CPU. For that part, the machine is the cause: ! explains.");
    if (row && row_is_group(row))
        draw_paragraph(&notes, theme(ROLE_DIM),
                       "The lines beneath cover all instances of the task, not only this group.");
    if (row && !path_kind(row->path->task)->nests && !has_tasks_beneath(row))
        draw_paragraph(&notes, theme(ROLE_DIM),
                       "Its functions count under nested tasks, or under (outside any task).");

    const int before = notes.y;
    VEC_EACH (problem, &view->session->problems)
        if (problem->kind == PROBLEM_STACKS_REFUSED)
            draw_paragraph(&notes, theme(ROLE_WARNING), "%s", problem->message);
    if (notes.y == before && explain_no_stacks(view, why))
        draw_paragraph(&notes, theme(ROLE_ACCENT), "%s", explain_no_stacks(view, why));
    return MIN(notes.y - rect.y, 2 + rect.height / 2);
}
