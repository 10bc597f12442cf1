#include "tui/viewer.h"

#include "model/query/calls.h"
#include "model/rules/warnings.h"
#include "tui/keybar.h"
#include "tui/screens/shared/finding_lines.h"
#include "tui/status.h"
#include "tui/tabs.h"
#include "tui/view/idle_marks.h"
#include "tui/view/time_control.h"

void viewer_start(struct viewer *viewer, struct session *session, struct feed *feed,
                  const struct tui_options *options)
{
    *viewer = (struct viewer){0};
    view_start(&viewer->view, session, feed, options);
    for (enum screen_id screen = 0; screen < SCREENS; screen++)
        page_open(&viewer->pages[screen], screens[screen], &viewer->view);
    if (feed->overview && !options->skips_overview && !feed->start_ns) {
        time_show_whole_run(&viewer->view);
        /* Overview charts tasks, so a recording of samples alone starts with its functions. */
        if (feed->overview->series.count || feed->overview->triggers.count ||
            !calls_are_sampled(session))
            viewer->view.location.screen = SCREEN_OVERVIEW;
    }
}

void viewer_free(struct viewer *viewer)
{
    for (enum screen_id screen = 0; screen < SCREENS; screen++)
        page_close(&viewer->pages[screen]);
    view_free(&viewer->view);
    scratch_clear();
}

static enum screen_id screen_to_show(const struct view *view)
{
    const enum screen_id screen = view->location.screen;
    if (!view->session->processes.count && screen != SCREEN_OUTPUT && screen != SCREEN_OVERVIEW)
        return SCREEN_WELCOME;
    const bool lists_tasks = screen == SCREEN_TREE || screen == SCREEN_HOT;
    return lists_tasks && !view->summary.with_tasks &&
                   (!view->summary.instrumented || calls_are_sampled(view->session))
               ? SCREEN_FUNCTIONS
               : screen;
}

struct page *viewer_page(struct viewer *viewer)
{
    struct view *const view = &viewer->view;
    if (!view->is_stale)
        return viewer->built_page;

    if (viewer->built_page)
        page_clear(viewer->built_page);
    wait_survey_free(&view->waits);
    time_update_window(view);
    idle_marks_update(view);
    wait_survey_build(&view->waits, &view->window, &view->location.scope);
    recent_findings_update(&view->findings, &view->waits, &view->location.scope,
                           !view->frozen_ns && view->feed->delay_ns >= 0);
    view->summary = summary_of(&view->window, &view->location.scope, &view->findings.warnings);
    /* The first screen is chosen once, when there is first a task to show. */
    if (!viewer->is_screen_chosen && view->location.screen == SCREEN_TREE &&
        view->summary.with_tasks > 1)
        view->location.screen = SCREEN_PROCESSES;
    viewer->is_screen_chosen |= view->summary.with_tasks > 0;

    viewer->built_page = &viewer->pages[screen_to_show(view)];
    status_track_stack_losses(view);
    const int bottom_lines = status_problem(view) || view->feed->can_interrupt ? 2 : 1;
    const struct rect room = {TOP_LINES, 0, MAX(LINES - TOP_LINES - bottom_lines, 0), COLS};
    const bool has_strip = viewer->built_page->screen->has_finding_strip;
    viewer->strip = room;
    viewer->strip.height = has_strip ? finding_strip_height(view, room) : 0;
    page_build(viewer->built_page, rect_below(room, viewer->strip.height));
    VEC_EACH (row, &viewer->built_page->table.rows)
        view->summary.warnings += row_has_warning(*row, WARNING_GROUP_LIMIT);

    /* The session evicts the spans of other times first. */
    const int64_t held_ns = view->timeline_end_ns ? view->timeline_end_ns : view->frozen_ns;
    view->session->keep_spans_ns = held_ns ? held_ns : TIME_MAX;
    view->to_select = (struct pending_selection){0};
    view->is_stale = false;
    return viewer->built_page;
}

void viewer_draw(struct viewer *viewer)
{
    struct view *const view = &viewer->view;
    struct page *const page = viewer_page(viewer);

    attrset(A_NORMAL);
    erase();
    status_draw_header(view);
    status_draw_breadcrumbs(view, page_filter(page));
    tabs_draw(view);
    finding_strip_draw(view, viewer->strip);
    page_draw(page);
    status_draw_problem(view, LINES - 2);
    keybar_draw(page);
    if (view->dialog.title)
        dialog_draw(&view->dialog);
    scratch_clear();
}
