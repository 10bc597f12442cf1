#include "tui/viewer_draw.h"

#include "tui/keybar.h"
#include "tui/status.h"
#include "tui/tabs.h"

/* Takes the place of the page while there is no process. */
static void draw_welcome(const struct view *view, struct rect rect)
{
    static const char *const ways[][2] = {
        {"itt-top -- ./program", "start a program, and watch it"},
        {"itt-top exec -- ./program", "start it elsewhere, and it shows here"},
        {"itt-top --demo", "watch the demo"},
        {"itt-top doctor PID", "ask why a process does not show"}};
    const struct feed *const feed = view->feed;
    struct pen pen = pen_at(rect, 1);

    if (feed->seek)
        pen_put(&pen, theme(ROLE_BOLD),
                "  No instrumented process had started at this point of the recording.");
    else if (feed->log_path)
        pen_put(&pen, theme(ROLE_BOLD),
                feed->command_runs
                    ? "  The command has made no ITT call yet. 9 shows its output."
                    : "  The command ended without an ITT call. 9 shows its output.");
    else
        pen_printf(&pen, theme(ROLE_BOLD), "  No instrumented process yet. Still looking in %s.",
                   feed->dir);
    for (int i = 0; !feed->seek && !feed->log_path && i < (int)LENGTH(ways); i++) {
        pen = pen_at(rect, 3 + i);
        pen_printf(&pen, theme(ROLE_ACCENT), "    %-28s", ways[i][0]);
        pen_put(&pen, 0, ways[i][1]);
    }
    rect = (struct rect){rect.y + 8, 2, rect.height - 8, rect.width - 4};
    VEC_EACH (problem, &view->session->problems)
        draw_paragraph(&rect, theme(ROLE_WARNING), "%s", problem->message);
}

void viewer_draw(struct viewer *viewer)
{
    struct view *const view = &viewer->view;
    struct page *const page = viewer_page(viewer);

    attrset(A_NORMAL);
    erase();
    status_draw(page);
    tabs_draw(viewer);
    if (view->session->processes.count || view->location.screen == SCREEN_OUTPUT ||
        view->location.screen == SCREEN_OVERVIEW)
        page_draw(page);
    else
        draw_welcome(view, page->body);
    status_draw_problem(view, LINES - 2);
    keybar_draw(page);
    if (view->dialog.title)
        dialog_draw(&view->dialog);
    scratch_clear();
}
