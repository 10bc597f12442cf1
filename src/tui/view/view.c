#include "tui/view/view.h"

#include "model/query/breakdown.h"

void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct tui_options *options)
{
    *view = (struct view){.session = session,
                          .feed = feed,
                          .location = {.scope.filter = options->filter, .screen = SCREEN_TREE},
                          .window_choice =
                              feed->start_ns ? WINDOW_RESTARTED : options->settings->window,
                          .detail_size = options->settings->pane,
                          .message = xstrcopy(options->first_message),
                          .restart_ns = feed->start_ns,
                          .options = *options,
                          .newest_split_key = options->by,
                          .is_stale = true};
    window_open(&view->window, session);
    recent_findings_start(&view->findings, &session->catalog);
}

void view_free(struct view *view)
{
    dialog_close(&view->dialog);
    wait_survey_free(&view->waits);
    baseline_free(view->baseline);
    recent_findings_free(&view->findings, &view->session->catalog);
    window_close(&view->window);
    MAP_EACH (struct split_choice, choice, &view->splits)
        vec_free(&choice->tried);
    map_free(&view->splits);
    map_free(&view->idle_marks);
    vec_free(&view->back_stack);
    vec_free(&view->path_counts);
    map_free(&view->stack_losses);
    free(view->message);
}

void view_narrow(struct view *view, struct scope scope, enum screen_id screen)
{
    const struct view_location *const location = &view->location;
    if (screen != location->screen || !scope_equals(&scope, &location->scope))
        vec_push(&view->back_stack, view->location);
    view->location = (struct view_location){scope, .screen = screen};
}

void view_narrow_to_thread(struct view *view, const struct process *process, uint32_t thread,
                           enum screen_id screen)
{
    struct scope scope = view->location.scope;
    scope.process = process->identity.id;
    scope.one_thread = true;
    scope.thread = thread;
    view_narrow(view, scope, screen);
}

void view_show_span(struct view *view, const struct process *process, struct span span)
{
    const bool has_several = view->session->processes.count > 1;
    view->to_select.span = span;
    view->task_filter[0] = '\0';
    view_narrow(view,
                (struct scope){.process = has_several ? process->identity.id : 0,
                               .filter = view->location.scope.filter},
                SCREEN_TIMELINE);
}

void view_select_heaviest(struct view *view, const struct path *task)
{
    struct neighbours found = neighbours_find(&view->window, &view->location.scope, task);
    if (found.heaviest)
        view->to_select.path = view_row_path(view, found.heaviest);
    neighbours_free(&found);
}

const struct path *view_row_path(const struct view *view, const struct path *path)
{
    return view->location.scope.one_thread ? path->own : path->merged;
}

struct subject view_subject_of_span(const struct view *view, const struct process *process,
                                    struct span span)
{
    span.metadata = NULL;
    return (struct subject){view_row_path(view, span.path), SHAPE_TREE,
                            .process = process->identity.id, .span = span};
}

void view_open_subject(struct view *view, enum screen_id screen, struct subject subject)
{
    struct view_location *const location = &view->location;
    if (screen == location->screen && subject_is_same(&subject, &location->subject))
        return;

    vec_push(&view->back_stack, *location);
    location->screen = screen;
    location->subject = subject;
    view_pin_path(view, subject.path);
    view_pin_path(view, subject.span.path);
    if (subject.is_current_stack) {
        location->scope.process = subject.process;
        location->scope.one_thread = true;
        location->scope.thread = subject.thread;
    }
}

void view_go_back(struct view *view)
{
    if (!view->back_stack.count)
        return;
    if (view->location.screen == SCREEN_TIMELINE &&
        vec_last(&view->back_stack)->screen != SCREEN_TIMELINE)
        view->timeline_end_ns = 0;
    view->location = view->back_stack.items[--view->back_stack.count];
}

void view_pin_path(const struct view *view, const struct path *path)
{
    catalog_pin(&view->session->catalog, path);
}

void view_split_row(struct view *view, const struct path *path, const char *key)
{
    /* Pinning a group keeps its key and its task. */
    if (key)
        view_pin_path(view,
                      catalog_group(&view->session->catalog, path, key, GROUP_WITHOUT_KEY, NULL));
    view->newest_split_key = MAP_GET(struct split_choice, &view->splits, path)->key = key;
}

const struct baseline *view_baseline(const struct view *view)
{
    const struct baseline *const baseline = view->baseline;
    return baseline && baseline_covers(baseline, &view->location.scope) ? baseline : NULL;
}

void view_message(struct view *view, const char *message)
{
    free(view->message);
    view->message = xstrcopy(message);
}

const struct process *view_process(const struct view *view)
{
    const struct session *const session = view->session;
    return session->processes.count == 1 ? session->processes.items[0]
                                         : session_process(session, view->location.scope.process);
}

const struct snapshot *view_snapshot(const struct view *view, const struct process *process)
{
    return scope_snapshot(&view->window, &view->location.scope, process);
}
