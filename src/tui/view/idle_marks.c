#include "tui/view/idle_marks.h"

void idle_marks_update(struct view *view)
{
    const struct processes processes = scope_processes(view->session, &view->location.scope);
    map_free(&view->idle_marks);
    VEC_EACH (process, &processes) {
        const char *const name = (*process)->identity.name;
        const struct program_settings *const program =
            map_find(&view->options.settings->programs, name, strlen(name));
        if (!program)
            continue;
        MAP_EACH (const bool, is_idle, &program->idle)
            *(bool *)map_get(&view->idle_marks, map_key(is_idle), strlen(map_key(is_idle)),
                             sizeof(bool)) = *is_idle;
    }
    view->location.scope.idle_marks = &view->idle_marks;
}

static bool has_task_or_thread(const struct process *process, const char *name)
{
    MAP_EACH (const struct path_stats, each, &process->all_threads->tasks)
        if (strcmp(each->path->key.name, name) == 0)
            return true;
    VEC_EACH (task, &process_now(process)->open)
        if (strcmp(task->path->key.name, name) == 0)
            return true;
    MAP_EACH (const struct thread, thread, &process->threads)
        if (strcmp(thread->state.name, name) == 0)
            return true;
    return false;
}

void idle_marks_toggle(struct view *view, const char *name, bool is_idle)
{
    const size_t length = strlen(name);
    const bool had_mark = map_find(&view->idle_marks, name, length) != NULL;
    const struct processes processes = scope_processes(view->session, &view->location.scope);
    VEC_EACH (process, &processes) {
        if (!had_mark && !has_task_or_thread(*process, name))
            continue;
        struct program_settings *const program =
            settings_of_program(view->options.settings, (*process)->identity.name);
        const bool was_saved = map_find(&program->idle, name, length) != NULL;
        bool *const mark = map_get(&program->idle, name, length, sizeof *mark);
        *mark = !is_idle;
        if (had_mark)
            map_remove(&program->idle, mark);
        if (!had_mark || was_saved)
            map_get(&program->changed, name, length, 1);
    }
    recent_findings_expire(&view->findings);
    view_message(view, had_mark ? scratch_printf("The mark on %s is taken back.", name)
                                : scratch_printf("%s is marked as %s. i takes that back.", name,
                                                 is_idle ? "not idle" : "idle"));
}
