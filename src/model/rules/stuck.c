/*
 * The rule `stuck`: a task has been open far longer than it usually takes. That comparison needs
 * the statistics as they were at the time, so model/history/apply.c makes it as each update
 * arrives, and sets the task's `usual_ns`. This file decides which of those tasks to report.
 */
#include "model/rules/warnings.h"

enum { MAX_LISTED = 20 };

static char *describe(const struct process *process, const struct open_task *task)
{
    return xprintf("open for %s on %s, %s times its p99", format_duration(task->age_ns).text,
                   process_thread(process, task->thread)->state.name,
                   format_count(task->age_ns / task->usual_ns).text);
}

char *row_describe_stuck(const struct window *window, const struct scope *scope,
                         const struct table *table, const struct row *row)
{
    VEC_EACH (process, &window->session->processes) {
        const struct snapshot *const snapshot = scope_snapshot(window, scope, *process);
        for (size_t i = 0; snapshot && i < snapshot->open.count; i++) {
            const struct open_task *const task = &snapshot->open.items[i];
            if (task->usual_ns && table_row_path(table, task->path) == row->path &&
                scope_has_thread_id(scope, *process, task->thread))
                return describe(*process, task);
        }
    }
    return NULL;
}

static bool is_inside(const struct open_task *task, const struct open_task *outer)
{
    for (const struct path *path = task->path->key.parent; path; path = path->key.parent)
        if (path == outer->path)
            return task->thread == outer->thread && path_kind(task->path)->nests;
    return false;
}

void open_entries_add(open_entries *entries, const struct scope *scope,
                      const struct process *process, const struct snapshot *snapshot)
{
    const size_t first = entries->count;
    const struct open_task *stuck = NULL;
    VEC_EACH (task, &snapshot->open) {
        if (task->usual_ns && path_kind(task->path)->nests)
            stuck = task;
        if (!scope_has_open(scope, process, task))
            continue;
        const bool is_hang = task->usual_ns || (stuck && is_inside(task, stuck));
        const char *metadata = metadata_text(task->metadata);
        /* The innermost task of a hang replaces the tasks around it. */
        while (is_hang && entries->count > first && is_inside(task, vec_last(entries)->task)) {
            metadata = metadata ? metadata : vec_last(entries)->metadata;
            entries->count--;
        }
        vec_push(entries, (struct open_entry){process, snapshot, task, metadata, is_hang});
    }
}

static void check_process(process_warnings *list, const struct rule_input *input)
{
    const open_tasks *const tasks = &input->snapshot->open;
    size_t listed = 0;
    VEC_EACH (task, tasks) {
        /* When stuck tasks are nested, only the innermost is reported. */
        const bool has_stuck_child = task < vec_last(tasks) && task[1].usual_ns &&
                                     task[1].thread == task->thread &&
                                     task[1].path->key.parent == task->path;
        if (!task->usual_ns || has_stuck_child)
            continue;
        if (listed++ >= MAX_LISTED) {
            vec_last(list)->count++;
            continue;
        }
        char *message = path_describe(task->path);
        char *const how = describe(input->process, task);
        if (task->metadata)
            xappendf(&message, " (%s)", metadata_text(task->metadata));
        xappendf(&message, ": %s.", how);
        vec_push(list, (struct process_warning){WARNING_STUCK, 1, task->path, message});
        free(how);
    }
}

static bool marks_row(const struct row *row)
{
    return row->has_stuck_instance;
}

const struct rule stuck_rule = {check_process, marks_row};
