/* The Threads screen lists how busy each thread is, its CPU time, and its current task. */
#include "model/findings/site.h"
#include "model/query/idle.h"
#include "model/query/locks.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/activity_fields.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/preview.h"
#include "tui/view/idle_marks.h"
#include "tui/view/label.h"

static attr_t style_of(const struct activity *line)
{
    return line->thread->end_ns || !line->thread->id || line->is_idle ? theme(ROLE_DIM) : 0;
}

static struct short_text state_of(const struct thread_state *thread)
{
    const bool has_exited = thread->end_ns || !thread->id;
    return format_short("%c", has_exited ? 'X' : thread->kernel_state ? thread->kernel_state : '?');
}

FIELD_GETTER(get_tid, struct activity, line,
             value_text(line->thread->id ? scratch_printf("%d", line->thread->tid) : "-",
                        theme(ROLE_DIM)))
FIELD_GETTER(get_name, struct activity, line, value_text(line->thread->name, style_of(line)))
FIELD_GETTER(get_process, struct activity, line,
             value_text(label_of_process(line->process, true), style_of(line)))
FIELD_GETTER(get_state, struct activity, line,
             (struct field_value){state_of(line->thread), .style = style_of(line)})
FIELD_GETTER(get_age, struct activity, line,
             line->current ? value_number((double)line->current->age_ns,
                                          detail_age(line->snapshot, line->current))
                           : value_unknown())
FIELD_GETTER(get_task, struct activity, line,
             value_text(scratch_own(path_join(line->current ? line->current->path : NULL,
                                              glyphs->separator, true)),
                        0))

static struct field_value value_wait(const struct activity *line)
{
    const struct thread_state *const thread = line->thread;
    const struct thread_state *const holder = thread_mutex_holder(line->snapshot, thread);
    char *const object = thread_describe_wait(thread);
    if (object)
        return value_text(scratch_printf("%s %s", thread->waits_in, scratch_own(object)),
                          theme(ROLE_DIM));
    if (!thread->holder_tid)
        return value_text(thread->waits_in ? thread->waits_in : "", theme(ROLE_DIM));
    return value_text(holder ? label_of_thread(line->process, holder)
                             : scratch_printf("thread %d", thread->holder_tid),
                      theme(ROLE_WARNING));
}

FIELD_GETTER(get_wait, struct activity, line, value_wait(line))

static void draw_task(const void *context, const void *data, struct pen *pen)
{
    const struct open_task *const task = ((const struct activity *)data)->current;
    const struct path *const stack = ((const struct activity *)data)->thread->stack;
    const struct path *const function = stack && !stack->task ? stack_site(stack).function : NULL;
    const struct view *const view = ((const struct page *)context)->view;
    if (task)
        label_put_path(pen, task->path, open_task_is_stuck(&view->waits, task));
    else if (function)
        pen_shorten(pen, theme(ROLE_DIM), scratch_printf("in %s", function->title), 0);
}

static bool has_duplicate_names(const activities *lines)
{
    struct map names = {0};
    VEC_EACH (line, lines)
        map_get(&names, line->thread->name, strlen(line->thread->name) + 1, 1);
    const bool found = map_count(&names) < lines->count;
    map_free(&names);
    return found;
}

static void add_fields(struct page *page, bool needs_tids, bool has_holders)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field first[] = {
        {"TID", "The thread's id, in its own PID namespace", 7, needs_tids ? 1 : 4, true,
         .get = get_tid},
        {"THREAD", "Its ITT name, or else the kernel's", CLAMP(COLS / 8, 12, 24), 0, true,
         .get = get_name},
        {"S", "As in ps: R running, S sleeping, D on I/O, T stopped; X exited", 2, 4, true,
         .get = get_state},
    };
    const struct field last[] = {
        {"WAITS FOR",
         "The thread that holds its lock, or else the system call that it is blocked in", 10,
         has_holders ? 1 : 9, true, .get = get_wait},
        {"AGE", "How long it has been in the current task", 7, 3, .get = get_age},
        {"CURRENT TASK", "Its innermost open task; with none, the function of its last sample",
         CLAMP(COLS / 4, 18, 40), 0, true, true, get_task, .draw = draw_task},
    };
    page_add_process_field(page, 2, get_process);
    vec_append(&page->list.fields, first, LENGTH(first));
    activity_add_fields(page);
    vec_append(&page->list.fields, last, LENGTH(last));
}

static void build(struct page *page)
{
    /*
     * The list shows all threads even while the scope is one thread, so that another can be chosen.
     */
    struct scope scope = page_scope(page);
    scope.one_thread = false;
    activities lines = activity_of_threads(&page->view->window, &scope);
    bool has_holders = false;
    VEC_EACH (line, &lines)
        has_holders |= line->thread->holder_tid != 0;
    add_fields(page, has_duplicate_names(&lines), has_holders);
    page->table.window_ns = scope_covered_ns(&page->view->window, &scope);
    page->list.storage = lines.items;
    VEC_EACH (line, &lines) {
        line->is_idle =
            thread_is_idle(&page->view->waits, process_thread(line->process, line->thread->id));
        list_add(&page->list, line, line->process->identity.id, line->thread->id)->sorts_last =
            line->is_idle;
    }
    list_filter_and_sort(&page->list, page->view->summary.instrumented ? "BUSY%" : "CPU%");
}

static void narrow_to_thread(struct page *page, const void *selected)
{
    const struct activity *const line = selected;
    view_narrow_to_thread(page->view, line->process, line->thread->id, SCREEN_TREE);
}

static void mark_idle(struct page *page, const void *selected)
{
    const struct activity *const line = selected;
    idle_marks_toggle(page->view, line->thread->name, line->is_idle);
}

static void draw(struct page *page, struct rect rect)
{
    const struct activity *const line = list_selected(&page->list);
    const struct thread *const thread =
        line ? process_thread(line->process, line->thread->id) : NULL;
    preview_draw_list(page, rect, (struct preview_focus){.thread = thread});
}

static struct subject subject(const struct page *page, const void *selected)
{
    const struct activity *const line = selected;
    (void)page;
    return (struct subject){NULL, SHAPE_NESTING, true, line->thread->id,
                            .process = line->process->identity.id};
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct activity *const line = selected;
    const struct short_text busy = format_duration_if_known(line->busy_ns);
    const char *const subtitle = scratch_printf(
        "%son a CPU for %s",
        line->process->identity.is_instrumented ? scratch_printf("in tasks for %s, ", busy.text)
                                                : "",
        line->cpu_ns < 0 ? "an unknown time" : format_duration((uint64_t)line->cpu_ns).text);
    const char *const holder = scratch_own(thread_describe_holder(line->snapshot, line->thread));
    rect = detail_title(rect, line->thread->name, subtitle);
    if (holder)
        draw_paragraph(&rect, theme(ROLE_WARNING), "waits for a lock %s", holder);
    detail_of_stack(page->view, rect, line->process, line->thread->id);
}

const struct screen_type threads_screen = {
    .name = "Threads",
    .hotkey = '2',
    .empty_text = "No thread has been seen yet.",
    .filters_lines = true,
    .build = build,
    .draw = draw,
    .subject = subject,
    .detail = detail,
    .keys = {{REQUEST_ENTER, "Enter", "Narrow every screen to the thread", .act = narrow_to_thread},
             {REQUEST_MARK_IDLE, "i", "Mark its time outside tasks as a wait for work, or not", "i",
              .act = mark_idle}},
};
