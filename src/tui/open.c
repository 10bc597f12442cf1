/* The Open screen: every task that is running now, the oldest first. */
#include "tui/view.h"

struct line {
    const struct process *process;
    const struct snapshot *snapshot;
    const struct open_task *task;
};

static const struct thread_state *thread_of(const struct line *line)
{
    return &process_thread(line->process, line->task->thread)->state;
}

static struct cell_text age_cell(const struct line *line)
{
    const uint64_t age_ns = line->task->age_ns / line->task->count;
    return (struct cell_text){detail_age(line->snapshot, line->task), .value = (double)age_ns,
                              .style = line->task->usual_ns ? theme(ROLE_WARNING) : 0};
}

FIELD_GETTER(get_age, struct line, line, age_cell(line))
FIELD_GETTER(get_thread, struct line, line,
             cell_of_text(xstrcopy(thread_of(line)->name),
                          line->task->stopped ? theme(ROLE_DIM) : 0))
FIELD_GETTER(get_process, struct line, line, cell_of_text(view_process_tag(line->process, true), 0))
FIELD_GETTER(get_domain, struct line, line,
             cell_of_text(xstrcopy(line->task->path->key.domain), theme(ROLE_DIM)))
FIELD_GETTER(get_task, struct line, line,
             cell_of_text(path_join(line->task->path, glyphs->crumb, true), 0))

static void draw_task(const struct view *view, const void *data, struct pen *pen)
{
    const struct open_task *const task = ((const struct line *)data)->task;
    (void)view;
    tasks_put_path(pen, task->path, task->usual_ns);
    if (task->count > 1)
        pen_print(pen, theme(ROLE_DIM), " %s%s", glyphs->times, format_count(task->count).text);
}

static void build(struct view *view)
{
    const struct field fields[] = {
        {"AGE", "How long it has been open", 8, 1, .get = get_age},
        {"THREAD", "The thread that began it", CLAMP(COLS / 8, 14, 24), 2, true, .get = get_thread},
        {"TASK", "The task, after those that it is nested in", 30, 0, true, true, get_task,
         .draw = draw_task},
        {"DOMAIN", "Its domain", CLAMP(COLS / 8, 12, 30), 4, true, .get = get_domain},
        {"PROCESS", "Its process", CLAMP(COLS / 8, 13, 24), 3, true, .get = get_process},
    };
    vec_append(&view->list.fields, fields, LENGTH(fields) - (view->summary.processes < 2));

    const struct scope scope = view_scope(view);
    VEC(struct line) lines = {0};
    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        for (size_t i = 0; snapshot && i < snapshot->open.count; i++)
            if (scope_has_open(&scope, *process, &snapshot->open.items[i]))
                vec_push(&lines, (struct line){*process, snapshot, &snapshot->open.items[i]});
    }
    view->list.storage = lines.items;
    VEC_EACH (line, &lines)
        vec_push(
            &view->list.items,
            (struct item){{(uint64_t)line->task->begin_ns, line->task->path->id}, line, false});
    list_arrange(view, "AGE");
}

static bool act(struct view *view, enum request request)
{
    const struct line *const line = list_selected(&view->list);
    if (!line || (request != REQUEST_ENTER && request != REQUEST_SLOWEST))
        return false;

    const struct thread *const thread = process_thread(line->process, line->task->thread);
    list_select(view, view->list.selected);
    if (request == REQUEST_ENTER) {
        tasks_select(view, SCREEN_TREE, line->task->path->own);
        view_narrow_to_thread(view, line->process, thread->state.id, SCREEN_TREE);
    } else if (line->task->begin_ns) {
        timeline_show(view,
                      &(struct instance){line->process, thread, open_task_span(line->task), true});
    }
    return true;
}

static void detail(struct view *view, struct rect rect)
{
    const struct line *const line = list_selected(&view->list);
    if (line)
        detail_of_stack(view, detail_title(rect, thread_of(line)->name, "all that it has open"),
                        line->process, line->task->thread);
}

const struct screen open_screen = {"Open", "No task is open.", .build = build, .act = act,
                                   .detail = detail};
