#include "tui/view/view.h"

void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct filter *filter, const struct column *sort)
{
    *view = (struct view){.session = session,
                          .feed = feed,
                          .place = {.scope.filter = filter, .screen = SCREEN_TREE},
                          .window_choice = feed->start_ns ? WINDOW_RESTARTED : WINDOW_SHORT,
                          .restart_ns = feed->start_ns,
                          .first_sort = sort,
                          .is_stale = true};
    window_open(&view->window, session);
}

void view_free(struct view *view)
{
    dialog_close(&view->dialog);
    window_close(&view->window);
    splits_free(&view->splits);
    vec_free(&view->trail);
    vec_free(&view->censuses);
    map_free(&view->losses);
    free(view->message);
}

void view_go_to(struct view *view, enum screen_id screen)
{
    view->place.screen = screen;
    view->is_stale = true;
}

void view_narrow(struct view *view, struct scope scope, enum screen_id screen)
{
    const struct place *const place = &view->place;
    const bool is_here = screen == place->screen && scope.process == place->scope.process &&
                         scope.one_thread == place->scope.one_thread &&
                         scope.thread == place->scope.thread && scope.domain == place->scope.domain;
    if (!is_here)
        vec_push(&view->trail, view->place);
    view->place = (struct place){scope, .screen = screen};
    view->is_stale = true;
}

void view_narrow_to_thread(struct view *view, const struct process *process, uint32_t thread,
                           enum screen_id screen)
{
    struct scope scope = view->place.scope;
    scope.process = process->identity.id;
    scope.one_thread = true;
    scope.thread = thread;
    view_narrow(view, scope, screen);
}

void view_show_instance(struct view *view, const struct instance *instance)
{
    const bool has_several = view->session->processes.count > 1;
    view->focus.span = instance->span;
    view->task_filter[0] = '\0';
    view_narrow(view,
                (struct scope){.process = has_several ? instance->process->identity.id : 0,
                               .filter = view->place.scope.filter},
                SCREEN_TIMELINE);
}

void view_sample(struct view *view)
{
    if (view->feed->sample && !view->feed->is_sampling)
        view->feed->sample(view->feed);
}

void view_ask(struct view *view, enum screen_id screen, struct subject subject)
{
    struct place *const place = &view->place;
    if (screen == SCREEN_WHY)
        view_sample(view);
    if (screen == place->screen && subject.path == place->subject.path)
        return;

    vec_push(&view->trail, *place);
    place->screen = screen;
    place->subject = subject;
    view_keep_path(view, subject.path);
    if (subject.is_now) {
        place->scope.process = subject.process;
        place->scope.one_thread = true;
        place->scope.thread = subject.thread;
    }
    view->is_stale = true;
}

void view_go_back(struct view *view)
{
    if (!view->trail.count)
        return;
    if (view->place.screen == SCREEN_TIMELINE && vec_last(&view->trail)->screen != SCREEN_TIMELINE)
        view->timeline_end_ns = 0;
    view->place = view->trail.items[--view->trail.count];
    view->is_stale = true;
}

void view_keep_path(const struct view *view, const struct path *path)
{
    catalog_pin(&view->session->catalog, path);
}

void view_say(struct view *view, char *message)
{
    free(view->message);
    view->message = message;
}

const struct process *view_process(const struct view *view)
{
    const struct session *const session = view->session;
    return session->processes.count == 1 ? session->processes.items[0]
                                         : session_process(session, view->place.scope.process);
}

const struct snapshot *view_snapshot(const struct view *view, const struct process *process)
{
    return scope_snapshot(&view->window, &view->place.scope, process);
}
