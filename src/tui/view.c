#include "tui/view.h"

const struct screen *const screens[SCREENS] = {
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
};

void view_start(struct view *view, struct session *session, struct feed *feed,
                const struct tui_options *options)
{
    *view = (struct view){.session = session,
                          .feed = feed,
                          .place = {.scope.filter = options->filter, .screen = SCREEN_TREE},
                          .window_choice = feed->start_ns ? WINDOW_RESTARTED : WINDOW_SHORT,
                          .restart_ns = feed->start_ns,
                          .is_stale = true};
    window_open(&view->window, session);
    if (options->sort) {
        view->cursors[SCREEN_TREE].sort = options->sort->title;
        view->cursors[SCREEN_HOT].sort = options->sort->title;
        view->cursors[SCREEN_DOMAINS].sort = options->sort->title;
    }
}

static void free_built(struct view *view)
{
    table_free(&view->table);
    list_free(&view->list);
    timeline_free(&view->timeline.layout);
    free(view->trends);
    view->trends = NULL;
}

void view_free(struct view *view)
{
    free_built(view);
    dialog_close(view);
    window_close(&view->window);
    vec_free(&view->trail);
    vec_free(&view->censuses);
    map_free(&view->folded);
    free(view->message);
}

char *view_filter(struct view *view)
{
    return screens[view->place.screen]->filters_lines ? view_cursor(view)->filter
                                                      : view->task_filter;
}

struct scope view_scope(const struct view *view)
{
    struct scope scope = view->place.scope;
    if (view->task_filter[0] && !screens[view->place.screen]->filters_lines)
        scope.text = view->task_filter;
    return scope;
}

const struct process *view_process(const struct view *view)
{
    const struct session *const session = view->session;
    return session->processes.count == 1 ? session->processes.items[0]
                                         : session_process(session, view->place.scope.process);
}

char *view_process_tag(const struct process *process, bool with_name)
{
    const struct identity *const identity = &process->identity;
    return xprintf("%s%s%s",
                   identity->label[0] ? identity->label : format_word("%d", identity->pid).text,
                   with_name ? " " : "", with_name ? identity->name : "");
}

const struct snapshot *view_snapshot(const struct view *view, const struct process *process)
{
    return scope_snapshot(&view->window, &view->place.scope, process);
}

bool view_has_screen(const struct view *view, enum screen_id screen)
{
    if (screen == SCREEN_PROCESSES)
        return view->session->processes.count > 1 || view->place.screen == screen;
    return screen != SCREEN_OUTPUT || view->feed->log_path;
}

void view_narrow(struct view *view, struct scope scope, enum screen_id screen)
{
    const struct place *const place = &view->place;
    const bool is_here = screen == place->screen && scope.process == place->scope.process &&
                         scope.one_thread == place->scope.one_thread &&
                         scope.thread == place->scope.thread && scope.domain == place->scope.domain;
    if (!is_here)
        vec_push(&view->trail, view->place);
    view->place = (struct place){scope, screen};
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

void view_say(struct view *view, char *message)
{
    free(view->message);
    view->message = message;
}

static void count_tasks(void *context, const struct contribution *contribution)
{
    if (contribution->tally)
        *(double *)context += (double)contribution->totals.count;
}

static void summarize(struct view *view)
{
    const struct scope *const scope = &view->place.scope;
    struct summary *const summary = &view->summary;
    notices list = {0};

    *summary = (struct summary){0};
    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        if (!snapshot)
            continue;
        summary->processes++;
        summary->alive += snapshot->state == PROCESS_ALIVE;
        VEC_EACH (thread, &snapshot->threads)
            summary->threads += !thread->end_ns || snapshot->state != PROCESS_ALIVE;
        notices_collect(&list, *process, snapshot);
    }
    summary->warnings = list.count + view->session->problems.count;
    notices_free(&list);

    const struct period times = scope_times(&view->window, scope);
    scope_visit(&view->window, scope, count_tasks, &summary->tasks_per_second);
    summary->tasks_per_second *= 1e9 / (double)MAX(times.to_ns - times.from_ns, 1);
}

void view_refresh(struct view *view)
{
    if (!view->is_stale)
        return;
    view->is_stale = false;

    /* Until the user has chosen otherwise, several processes open on their list. */
    if (!view->has_moved && view->session->processes.count > 1)
        view->place.screen = SCREEN_PROCESSES;
    free_built(view);
    time_set_window(view);
    summarize(view);
    frame_layout(view);
    screens[view->place.screen]->build(view);
    /* The width was all that building needed; the heights may depend on what was built. */
    frame_layout(view);
    list_settle(view);
}
