#include "tui/view/time_control.h"

#include "tui/widgets/keymap.h"

#define SECOND (1000 * NS_PER_MS)

static const int64_t window_lengths_ns[] = {
    [WINDOW_SECOND] = SECOND, [WINDOW_5_SECONDS] = 5 * SECOND, [WINDOW_MINUTE] = 60 * SECOND};

static size_t shown_moment(const struct view *view)
{
    return session_nearest_moment(view->session, view->frozen_ns ? view->frozen_ns : TIME_MAX);
}

static bool all_have_ended(const struct view *view, int64_t time_ns)
{
    bool any = false;
    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = scope_has_process(&view->location.scope, *process)
                                                    ? process_at(*process, time_ns)
                                                    : NULL;
        if (snapshot && snapshot->state == PROCESS_ALIVE)
            return false;
        any |= snapshot != NULL;
    }
    return any;
}

void time_update_window(struct view *view)
{
    struct session *const session = view->session;
    const int64_t *const moments = session->moments.items;
    const size_t last = shown_moment(view);

    if (!view->path_counts.count ||
        vec_last(&view->path_counts)->paths < session->catalog.paths_made)
        vec_push(&view->path_counts,
                 (struct path_count){session_newest(session), session->catalog.paths_made});

    /* Once every process has ended, a recent window would be empty, so the whole life shows. */
    const bool ended = all_have_ended(view, moments[last]);
    if (ended != view->has_ended && (ended || view->window_choice == WINDOW_LIFE))
        view->window_choice = ended ? WINDOW_LIFE : view->options.settings->window;
    if (ended != view->has_ended)
        recent_findings_expire(&view->findings);
    view->has_ended = ended;

    int64_t from_ns = WHOLE_LIFE;
    if (view->window_choice == WINDOW_RESTARTED) {
        from_ns = moments[MIN(session_nearest_moment(session, view->restart_ns), last)];
    } else if (view->window_choice != WINDOW_LIFE && last > 0) {
        const size_t first =
            session_nearest_moment(session, moments[last] - window_lengths_ns[view->window_choice]);
        from_ns = moments[MIN(first, last - 1)];
    }
    window_move(&view->window, from_ns, moments[last]);
}

bool time_precedes_path(const struct view *view, const struct path *path)
{
    const int64_t shown_ns = view->window.period.to_ns;
    if (shown_ns == session_newest(view->session))
        return false;
    VEC_EACH (count, &view->path_counts)
        if (count->paths >= path->serial)
            return count->time_ns > shown_ns;
    return false;
}

static void freeze_at(struct view *view, size_t moment)
{
    view->frozen_ns = view->session->moments.items[moment];
    view->timeline_end_ns = 0;
}

static void step_later(struct view *view)
{
    const size_t next = shown_moment(view) + 1;
    if (next == view->session->moments.count && view->feed->seek && view->feed->delay_ns >= 0)
        view->feed->step(view->feed);
    if (next < view->session->moments.count)
        freeze_at(view, next);
    else if (!view->feed->seek)
        view->frozen_ns = 0;
}

static void seek(struct view *view, int direction)
{
    struct feed *const feed = view->feed;
    const size_t shown = shown_moment(view);
    const int64_t shown_ns = view->session->moments.items[shown];
    if (!feed->seek) {
        freeze_at(view, session_nearest_moment(view->session, shown_ns + 30 * SECOND * direction));
        if (direction > 0 && view->frozen_ns == session_newest(view->session))
            view->frozen_ns = 0;
        return;
    }
    feed->seek(feed, shown_ns + direction * ((feed->last_ns - feed->first_ns) / 10 + 1));
    view->timeline_end_ns = 0;
    if (view->frozen_ns)
        freeze_at(view, view->session->moments.count - 1);
}

/* time_update_window overrides the choice when it first sees that the processes have ended or,
 * after a seek, are alive again. It therefore runs once before the choice is set. */
static void choose_window(struct view *view, enum window_choice choice)
{
    time_update_window(view);
    view->window_choice = choice;
    time_update_window(view);
}

void time_go_to(struct view *view, int64_t time_ns)
{
    if (view->feed->seek)
        view->feed->seek(view->feed, time_ns);
    freeze_at(view, session_nearest_moment(view->session, time_ns));
    choose_window(view, WINDOW_5_SECONDS);
}

void time_show_whole_run(struct view *view)
{
    view->feed->seek(view->feed, view->feed->last_ns);
    choose_window(view, WINDOW_LIFE);
}

static void time_typed(void *context)
{
    struct view *const view = context;
    const struct overview history = {view->session->moments.items[0],
                                     .last_ns = session_newest(view->session)};
    int64_t time_ns;
    const char *const error = scratch_own(overview_parse_time(
        view->feed->overview ? view->feed->overview : &history, view->typed_time, &time_ns));
    if (error) {
        view_message(view, view->feed->overview
                               ? error
                               : scratch_printf(
                                     "Give a time of day from %s to %s. That is the history held.",
                                     format_time_of_day(history.first_ns).text,
                                     format_time_of_day(history.last_ns).text));
        return;
    }
    time_go_to(view, time_ns);
    if (view->location.screen == SCREEN_OVERVIEW)
        view_narrow(view, view->location.scope, SCREEN_TREE);
}

bool time_is_frozen(const struct view *view)
{
    return view->frozen_ns ||
           (view->timeline_end_ns && view->location.screen == SCREEN_TIMELINE && !view->feed->seek);
}

void time_handle(struct view *view, int request)
{
    switch (request) {
    case REQUEST_FREEZE:
        if (time_is_frozen(view))
            view->frozen_ns = view->timeline_end_ns = 0;
        else
            view->frozen_ns = session_newest(view->session);
        break;
    case REQUEST_EARLIER:
        freeze_at(view, amount_subtract(shown_moment(view), 1));
        break;
    case REQUEST_LATER:
        step_later(view);
        break;
    case REQUEST_SEEK_BACK:
    case REQUEST_SEEK_FORWARD:
        seek(view, request == REQUEST_SEEK_BACK ? -1 : 1);
        break;
    case REQUEST_GO_TO_TIME:
        view->typed_time[0] = '\0';
        view->prompt =
            (struct prompt){"Go to the time of day", view->typed_time, NULL, time_typed, view};
        break;
    case REQUEST_WINDOW:
        view->window_choice = view->window_choice == WINDOW_RESTARTED
                                  ? WINDOW_5_SECONDS
                                  : (view->window_choice + 1) % WINDOW_RESTARTED;
        view->options.settings->window = view->window_choice;
        view->options.settings->window_changed = true;
        recent_findings_expire(&view->findings);
        break;
    case REQUEST_RESTART_WINDOW:
        view->window_choice = WINDOW_RESTARTED;
        view->restart_ns = view->window.period.to_ns;
        recent_findings_expire(&view->findings);
        break;
    default:
        break;
    }
}
