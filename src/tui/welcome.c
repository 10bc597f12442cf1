#include "tui/welcome.h"

void welcome_draw(const struct view *view, struct rect rect)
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
        pen_print(&pen, theme(ROLE_BOLD), "  No instrumented process yet. Still looking in %s.",
                  feed->dir);
    for (int i = 0; !feed->seek && !feed->log_path && i < (int)LENGTH(ways); i++) {
        pen = pen_at(rect, 3 + i);
        pen_print(&pen, theme(ROLE_ACCENT), "    %-28s", ways[i][0]);
        pen_put(&pen, 0, ways[i][1]);
    }
    rect = (struct rect){rect.y + 8, 2, rect.height - 8, rect.width - 4};
    int line = 0;
    VEC_EACH (problem, &view->session->problems)
        line += draw_wrapped(rect, theme(ROLE_WARNING), problem->message, -line);
}
