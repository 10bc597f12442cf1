#include "tui/status.h"

#include <sys/wait.h>

#include "tui/view/label.h"

/* The usual widths of parts of the header, such as "  up 00:00:05". */
enum { TITLE_WIDTH = 22, UPTIME_WIDTH = 13, CPU_WIDTH = 10, RSS_WIDTH = 13 };

static struct short_text describe_window(const struct view *view)
{
    const struct period window = view->window.period;
    if (window.from_ns == WHOLE_LIFE)
        return format_short("whole life");

    const double seconds = (double)(window.to_ns - window.from_ns) / 1e9;
    const struct short_text length =
        seconds < 0.95 || seconds > 999 ? format_duration((uint64_t)(window.to_ns - window.from_ns))
                                        : format_short("%.0fs", seconds);
    return format_short(view->window_choice == WINDOW_RESTARTED ? "%s since restart" : "last %s",
                        length.text);
}

static void put_process_state(const struct view *view, struct pen *pen,
                              const struct process *process)
{
    const struct snapshot *const snapshot = view_snapshot(view, process);
    if (!snapshot)
        return;
    const bool is_alive = snapshot->state == PROCESS_ALIVE;
    pen_printf(pen, theme(is_alive ? ROLE_DIM : ROLE_WARNING), "  %s ",
               is_alive ? "up" : process_state_name(snapshot->state));
    pen_printf(pen, 0, "%s%s", snapshot->end_estimated ? glyphs->at_least : "",
               format_uptime(snapshot->until_ns - process->identity.begin_ns).text);
    if (snapshot->collection != COLLECTION_ON)
        pen_printf(pen, theme(ROLE_WARNING), "  %s", collection_name(snapshot->collection));
}

/* A figure that does not fit whole, with the words before and after it, is left out. */
static void put_figure(struct pen *pen, const char *before, const char *figure, const char *after)
{
    if (display_width(scratch_printf("  %s%s%s", before, figure, after)) > pen_remaining(pen))
        return;
    pen_printf(pen, theme(ROLE_DIM), "  %s", before);
    pen_put(pen, 0, figure);
    pen_put(pen, theme(ROLE_DIM), after);
}

/* The counts of threads and tasks are shown only if they leave room for CPU and RSS. */
static void put_figures(const struct summary *summary, struct pen *pen)
{
    const int kept = (summary->cores >= 0 ? CPU_WIDTH : 0) + (summary->rss_bytes ? RSS_WIDTH : 0);
    pen->right -= kept;
    if (summary->processes)
        put_figure(pen, "", format_count(summary->threads).text,
                   summary->threads == 1 ? " thread" : " threads");
    if (summary->processes && summary->instrumented)
        put_figure(pen, "", format_quantity(summary->tasks_per_second).text, " tasks/s");
    pen->right += kept;
    if (summary->cores >= 0)
        put_figure(pen, "CPU ", format_short("%.0f%%", 100 * summary->cores).text, "");
    if (summary->rss_bytes)
        put_figure(pen, "RSS ", format_bytes(summary->rss_bytes).text, "");
}

/* Nothing is counted in standby, so figures may cover less time than the window. */
static void put_time_out_of_standby(const struct view *view, struct pen *pen)
{
    const struct period times = scope_times(&view->window, &view->location.scope);
    const int64_t covered_ns = scope_covered_ns(&view->window, &view->location.scope);
    if ((double)covered_ns >= 0.99 * (double)(times.to_ns - times.from_ns))
        return;
    const struct short_text covered = format_duration((uint64_t)MAX(covered_ns, 0));
    const struct short_text whole =
        format_short(" figures cover %s, out of standby ", covered.text);
    const bool fits =
        display_width(whole.text) + (int)strlen(" all processes") <= pen_remaining(pen);
    pen_put_right(pen, theme(ROLE_WARNING),
                  fits ? whole.text : format_short(" %s awake ", covered.text).text);
}

void status_draw_header(const struct view *view)
{
    const struct summary *const summary = &view->summary;
    const struct process *const process = view_process(view);
    struct pen pen = pen_at_line(STATUS_LINE);

    pen_put(&pen, theme(ROLE_ACCENT), " itt-top  ");
    pen_put_right(&pen, 0, scratch_printf(" %s ", describe_window(view).text));
    if (COLS >= 110)
        pen_put_right(&pen, theme(ROLE_DIM), " wall time,");
    if (process) {
        const int room = pen_remaining(&pen);
        const int spare = MIN(UPTIME_WIDTH + CPU_WIDTH + RSS_WIDTH, room - TITLE_WIDTH);
        pen_shorten(&pen, theme(ROLE_BOLD), scratch_own(process_title(&process->identity)),
                    MAX(spare, room / 2));
        put_process_state(view, &pen, process);
    } else {
        pen_printf(&pen, theme(ROLE_BOLD), "%zu process%s", summary->processes,
                   summary->processes == 1 ? "" : "es");
        if (summary->processes)
            put_figure(&pen, "", format_count(summary->alive).text, " alive");
        if (summary->paused > summary->standby)
            pen_printf(&pen, theme(ROLE_WARNING), "  %zu paused",
                       summary->paused - summary->standby);
        if (summary->standby)
            pen_printf(&pen, theme(ROLE_WARNING), "  %zu in standby", summary->standby);
    }
    put_figures(summary, &pen);
}

static void put_time_state(const struct view *view, struct pen *pen)
{
    const struct feed *const feed = view->feed;
    const int64_t shown_ns = view->window.period.to_ns;
    const int64_t behind_ns = session_newest(view->session) - shown_ns;

    if (feed->seek) {
        pen_put_right(pen, theme(ROLE_DIM),
                      scratch_printf("%s / %s ", format_uptime(shown_ns - feed->first_ns).text,
                                     format_uptime(feed->last_ns - feed->first_ns).text));
        pen_put_right(pen, theme(ROLE_BOLD),
                      scratch_printf(" %s%s  ", label_of_day(shown_ns, feed->first_ns).text,
                                     format_time_of_day(shown_ns).text));
        pen_put_right(pen, theme(view->frozen_ns ? ROLE_ALERT : ROLE_SELECTED),
                      view->frozen_ns      ? " PAUSED "
                      : feed->delay_ns < 0 ? " END "
                                           : " PLAYING ");
    } else if (view->frozen_ns) {
        pen_put_right(pen, 0,
                      scratch_printf(" %s, %s ago ", format_time_of_day(shown_ns).text,
                                     behind_ns ? format_duration((uint64_t)behind_ns).text : "0s"));
        pen_put_right(pen, theme(ROLE_ALERT), " FROZEN ");
    }
    if (feed->log_path && !feed->command_runs) {
        const int status = feed->command_status;
        pen_put_right(pen, theme(status ? ROLE_WARNING : ROLE_DIM),
                      WIFSIGNALED(status)
                          ? scratch_printf(" command killed by signal %d ", WTERMSIG(status))
                          : scratch_printf(" command exited with %d ", WEXITSTATUS(status)));
    }
}

static void put_breadcrumb(struct pen *pen, const char *text)
{
    pen_put(pen, theme(ROLE_DIM), glyphs->separator);
    pen_shorten(pen, theme(ROLE_ACCENT), text, pen_remaining(pen) / 3);
}

void status_draw_breadcrumbs(const struct view *view, const char *filter)
{
    const struct scope *const scope = &view->location.scope;
    const struct process *const process = view_process(view);
    const bool has_several = view->session->processes.count > 1;
    const size_t warnings = view->summary.warnings, notes = view->summary.notes;
    struct pen pen = pen_at_line(BREADCRUMB_LINE);

    if (warnings)
        pen_put_right(
            &pen, theme(ROLE_WARNING),
            scratch_printf(" %s %zu warning%s ", glyphs->warning, warnings, plural(warnings)));
    else if (notes)
        pen_put_right(&pen, theme(ROLE_DIM),
                      scratch_printf(" %s %zu note%s ", glyphs->note, notes, plural(notes)));
    put_time_state(view, &pen);
    put_time_out_of_standby(view, &pen);
    pen_put(&pen, theme(ROLE_DIM), has_several ? " all processes" : " all threads");
    if (has_several && process)
        put_breadcrumb(&pen, scratch_own(process_title(&process->identity)));
    if (scope->one_thread && process)
        put_breadcrumb(&pen,
                       label_of_thread(process, &process_thread(process, scope->thread)->state));
    if (scope->domain)
        put_breadcrumb(&pen, scope->domain);
    if (filter[0])
        pen_printf(&pen, theme(ROLE_WARNING), "  filter: %s", filter);
    if (view->baseline)
        pen_printf(&pen, theme(view_baseline(view) ? ROLE_ACCENT : ROLE_DIM), "  baseline %s%s",
                   format_time_of_day(view->baseline->times.to_ns).text,
                   view_baseline(view) ? "" : ", of other threads");
}

static bool is_stack_loss(const struct problem *problem)
{
    return problem->kind == PROBLEM_STACKS_CUT || problem->kind == PROBLEM_STACKS_MISSED;
}

void status_track_stack_losses(struct view *view)
{
    VEC_EACH (problem, &view->session->problems) {
        if (!is_stack_loss(problem))
            continue;
        struct stack_loss *const loss =
            map_get(&view->stack_losses, problem->message, strlen(problem->message), sizeof *loss);
        if (loss->count != problem->count)
            *loss = (struct stack_loss){problem->count, session_newest(view->session)};
    }
}

/* A loss of stacks matters where stacks are shown, until the window has moved past it. */
static bool affects_screen(const struct view *view, const struct problem *problem)
{
    const struct stack_loss *const loss =
        map_find(&view->stack_losses, problem->message, strlen(problem->message));
    const bool has_passed =
        !view->feed->seek && loss && loss->last_ns < view->window.period.from_ns;
    return !has_passed &&
           (view->location.screen == SCREEN_WHY || view->location.screen == SCREEN_FLAME);
}

const struct problem *status_problem(const struct view *view)
{
    /* With no process, the welcome text lists the problems. Other users' processes are normal on a
     * shared machine, and so get no line. */
    const struct problem *note = NULL;
    VEC_EACH (problem, &view->session->problems) {
        if (!view->session->processes.count || problem->kind == PROBLEM_OTHER_USERS ||
            (is_stack_loss(problem) && !affects_screen(view, problem)))
            continue;
        if (!problem_is_note(problem->kind))
            return problem;
        note = note && note->kind <= problem->kind ? note : problem;
    }
    return note;
}

/* The explanation has a short form, so that the command that allows perf always fits. */
static void put_interrupt_offer(const struct view *view, struct pen *pen)
{
    static const char whole[] =
        "Perf is refused, so running threads have no stacks. P samples them by --interrupt, or ";
    const char *const remedy = view->feed->perf_remedy;
    const bool fits = display_width(whole) + display_width(remedy) + 3 <= pen_remaining(pen);
    pen_printf(pen, theme(ROLE_DIM), " %s ", glyphs->note);
    pen_put(pen, 0, fits ? whole : "No perf: P for --interrupt, or ");
    pen_put(pen, theme(ROLE_ACCENT), remedy);
}

void status_draw_problem(const struct view *view, int y)
{
    const struct problem *const problem = status_problem(view);
    struct pen pen = pen_at_line(y);
    if (view->feed->can_interrupt && (!problem || problem->kind == PROBLEM_STACKS_REFUSED)) {
        put_interrupt_offer(view, &pen);
        return;
    }
    if (!problem)
        return;
    const bool is_note = problem_is_note(problem->kind);
    const attr_t style = theme(is_note ? ROLE_DIM : ROLE_WARNING);
    pen_printf(&pen, style, " %s ", is_note ? glyphs->note : glyphs->warning);
    if (display_width(problem->message) > pen_remaining(&pen))
        pen_put_right(&pen, theme(ROLE_DIM), scratch_printf("%s ! explains ", glyphs->ellipsis));
    pen_put(&pen, style, problem->message);
}
