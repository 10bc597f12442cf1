#include "tui/viewer.h"

#include "model/rules/warnings.h"
#include "tui/screens/screens.h"
#include "tui/status.h"
#include "tui/view/time_control.h"

static const struct screen_type *const screens[SCREENS] = {
    [SCREEN_OVERVIEW] = &overview_screen,
    [SCREEN_PROCESSES] = &processes_screen,
    [SCREEN_TREE] = &tree_screen,
    [SCREEN_THREADS] = &threads_screen,
    [SCREEN_DOMAINS] = &domains_screen,
    [SCREEN_HOT] = &hot_screen,
    [SCREEN_TIMELINE] = &timeline_screen,
    [SCREEN_FLAME] = &flame_screen,
    [SCREEN_OPEN] = &open_screen,
    [SCREEN_COUNTERS] = &counters_screen,
    [SCREEN_OUTPUT] = &output_screen,
    [SCREEN_LOCKS] = &locks_screen,
    [SCREEN_WHY] = &why_screen,
    [SCREEN_SLOWEST] = &slowest_screen,
    [SCREEN_WATERFALL] = &waterfall_screen,
};

void viewer_start(struct viewer *viewer, struct session *session, struct feed *feed,
                  const struct tui_options *options)
{
    *viewer = (struct viewer){0};
    view_start(&viewer->view, session, feed, options);
    for (enum screen_id screen = 0; screen < SCREENS; screen++)
        page_open(&viewer->pages[screen], screens[screen], &viewer->view);
    if (feed->overview && !options->skips_overview && !feed->start_ns) {
        time_show_whole_run(&viewer->view);
        view_go_to(&viewer->view, SCREEN_OVERVIEW);
    }
}

void viewer_free(struct viewer *viewer)
{
    for (enum screen_id screen = 0; screen < SCREENS; screen++)
        page_close(&viewer->pages[screen]);
    view_free(&viewer->view);
    scratch_clear();
}

bool viewer_is_stale(const struct viewer *viewer)
{
    return !viewer->built || viewer->view.is_stale || viewer->built->list.is_stale;
}

static void count_group_limits(struct view *view, const struct table *table)
{
    VEC_EACH (row, &table->rows)
        view->summary.warnings += row_has_warning(*row, WARNING_GROUP_LIMIT);
}

struct page *viewer_page(struct viewer *viewer)
{
    struct view *const view = &viewer->view;
    if (!viewer_is_stale(viewer))
        return viewer->built;

    if (viewer->built)
        page_clear(viewer->built);
    time_update_window(view);
    view->summary = summary_of(&view->window, &view->location.scope);
    /* The first screen is chosen once, when there is first a process to show. */
    if (!viewer->is_screen_chosen && view->location.screen == SCREEN_TREE &&
        view->summary.with_tasks > 1)
        view->location.screen = SCREEN_PROCESSES;
    viewer->is_screen_chosen |= view->summary.processes > 0;

    viewer->built = &viewer->pages[view->location.screen];
    status_note_losses(view);
    const int bottom_lines = status_problem(view) ? 2 : 1;
    page_build(viewer->built,
               (struct rect){TOP_LINES, 0, MAX(LINES - TOP_LINES - bottom_lines, 0), COLS});
    count_group_limits(view, &viewer->built->table);
    time_protect_spans(view);
    view->to_select = (struct pending_selection){0};
    view->is_stale = false;
    return viewer->built;
}

bool viewer_has_tab(const struct viewer *viewer, enum screen_id screen)
{
    const struct view *const view = &viewer->view;
    if (screen == view->location.screen)
        return true;
    if (screen == SCREEN_PROCESSES)
        return view->session->processes.count > 1;
    if (screen == SCREEN_OVERVIEW)
        return view->feed->overview != NULL;
    if (screen == SCREEN_LOCKS)
        return view->session->catalog.has_kind[KIND_LOCK_WAIT] ||
               view->session->catalog.has_kind[KIND_LOCK_HOLD];
    return screen == SCREEN_OUTPUT ? view->feed->log_path != NULL : screens[screen]->hotkey != 0;
}
