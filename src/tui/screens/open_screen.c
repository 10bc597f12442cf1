/* The Open screen lists the tasks that have begun and not ended, the oldest first. */
#include "model/query/hangs.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/view/label.h"

static const struct thread_state *thread_of(const struct open_entry *line)
{
    return &process_thread(line->process, line->task->thread)->state;
}

static struct field_value value_age(const struct open_entry *line)
{
    const uint64_t age_ns = line->task->age_ns / line->task->count;
    return (struct field_value){detail_age(line->snapshot, line->task), .number = (double)age_ns,
                                .style = line->is_hang ? theme(ROLE_WARNING) : 0};
}

FIELD_GETTER(get_age, struct open_entry, line, value_age(line))
FIELD_GETTER(get_thread, struct open_entry, line,
             value_text(label_of_thread(line->process, thread_of(line)),
                        line->task->stopped ? theme(ROLE_DIM) : 0))
FIELD_GETTER(get_process, struct open_entry, line,
             value_text(label_of_process(line->process, true), 0))
FIELD_GETTER(get_domain, struct open_entry, line,
             value_text(line->task->path->key.domain, theme(ROLE_DIM)))
FIELD_GETTER(get_task, struct open_entry, line,
             value_text(scratch_own(path_join(line->task->path, glyphs->separator, true)), 0))
FIELD_GETTER(get_metadata, struct open_entry, line,
             value_text(line->metadata ? line->metadata : "", 0))

static void draw_task(const void *context, const void *data, struct pen *pen)
{
    const struct open_task *const task = ((const struct open_entry *)data)->task;
    (void)context;
    label_put_path(pen, task->path, ((const struct open_entry *)data)->is_hang);
    if (task->count > 1)
        pen_printf(pen, theme(ROLE_DIM), " %s%s", glyphs->times, format_count(task->count).text);
}

static void build(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"AGE", "How long it has been open", 8, 1, .get = get_age},
        {"THREAD", "The thread that began it", CLAMP(COLS / 8, 14, 24), 2, true, .get = get_thread},
        {"TASK", "The task, after those that it is nested in", 30, 0, true, true, get_task,
         .draw = draw_task},
        {"METADATA", "What the program attached to it", 20, 3, true, .get = get_metadata,
         .is_metadata = true},
        {"DOMAIN", "Its domain", CLAMP(COLS / 8, 12, 30), 4, true, .get = get_domain},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields));
    page_add_process_field(page, 3, get_process);

    const struct scope scope = page_scope(page);
    open_entries lines = {0};
    VEC_EACH (process, &page->view->session->processes)
        if (view_snapshot(page->view, *process))
            open_entries_add(&lines, &page->view->waits, &scope, *process);
    page->list.storage = lines.items;
    VEC_EACH (line, &lines)
        list_add(&page->list, line, (uint64_t)line->task->begin_ns, line->task->path->id);
    list_filter_and_sort(&page->list, "AGE");
}

static void find_in_tree(struct page *page, const void *selected)
{
    const struct open_entry *const line = selected;
    page->view->to_select.path = line->task->path->own;
    view_narrow_to_thread(page->view, line->process, thread_of(line)->id, SCREEN_TREE);
}

static void show_span(struct page *page, const void *selected)
{
    const struct open_entry *const line = selected;
    if (line->task->begin_ns)
        view_show_span(page->view, line->process, open_task_span(line->task));
}

static struct subject subject(const struct page *page, const void *selected)
{
    const struct open_entry *const line = selected;
    (void)page;
    if (!path_kind(line->task->path)->nests)
        return (struct subject){line->task->path->merged, .shape = SHAPE_TREE};
    return (struct subject){line->task->path->own, SHAPE_NESTING, true, thread_of(line)->id,
                            .process = line->process->identity.id};
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct open_entry *const line = selected;
    detail_of_stack(page->view, detail_title(rect, thread_of(line)->name, "all that it has open"),
                    line->process, line->task->thread);
}

const struct screen_type open_screen = {
    .name = "Open",
    .hotkey = '7',
    .empty_text = "No task is open.",
    .build = build,
    .subject = subject,
    .detail = detail,
    .keys = {{REQUEST_ENTER, "Enter", "Find the task in its thread's tree", .act = find_in_tree},
             {REQUEST_SHOW_SPAN, "s", "Show it on the timeline", "s", .act = show_span}},
};
