#include "tui/menus.h"

#include <signal.h>
#include <time.h>

#include "model/rules/warnings.h"
#include "tui/screens/shared/task_list.h"

static void add_keys(struct dialog *dialog, const struct key_binding *keymap)
{
    for (const struct key_binding *binding = keymap; binding->request; binding++)
        if (binding->label)
            dialog_add(dialog, binding->label, binding->help);
}

void menu_help(struct page *page)
{
    const struct screen_type *const screen = page->screen;
    struct dialog *const dialog = &page->view->dialog;
    dialog_open(dialog, "Help", NULL, NULL);
    dialog_add(dialog, NULL, "Questions, most about the selection");
    add_keys(dialog, selection_keys);
    dialog_add(dialog, NULL, scratch_printf("Keys of %s", screen->name));
    add_keys(dialog, screen->keys);
    if (!screen->is_graphical)
        add_keys(dialog, list_keys);
    dialog_add(dialog, NULL, "Keys of every screen");
    add_keys(dialog, common_keys);
    dialog_add(dialog, "Mouse", "Select; click again to enter; click a title to sort; scroll");

    if (!screen->is_graphical) {
        dialog_add(dialog, NULL, scratch_printf("Columns of %s", screen->name));
        VEC_EACH (field, &page->list.fields)
            if (field->title[0])
                dialog_add(dialog, field->title, field->help);
    }
    dialog_add(dialog, NULL, "On the timeline");
    dialog_add(dialog,
               format_short("%s%s%s", glyphs->shades[0], glyphs->shades[1], glyphs->shades[2]).text,
               "Tasks too short to draw; grey where there were too many to hold");
    dialog_add(dialog, glyphs->missing,
               "Spans are no longer held here, so it may not have been idle");
    dialog_add(dialog, glyphs->bar_open, "Still open");
    dialog_add(dialog, glyphs->instant, "A marker, or an event that did not end");
}

static void add_process_warnings(struct view *view, const struct process *process,
                                 const struct snapshot *snapshot)
{
    process_warnings list = {0};
    warnings_of_process(&list, &view->window, process, &view->findings.warnings);
    if (list.count)
        dialog_add(&view->dialog, NULL, scratch_own(process_title(&process->identity)));
    VEC_EACH (warning, &list) {
        const char *term = warning_code(warning->code);
        if (warning->count > 1)
            term =
                scratch_printf("%s %s%s", term, glyphs->times, format_count(warning->count).text);
        dialog_add(&view->dialog, term, warning->message);
    }
    if (snapshot->dropped)
        dialog_add(&view->dialog, "dropped",
                   scratch_printf("%s tasks in all were not counted.",
                                  format_count(snapshot->dropped).text));
    process_warnings_free(&list);
}

void menu_warnings(struct page *page)
{
    struct view *const view = page->view;
    dialog_open(&view->dialog, "Warnings", NULL, NULL);
    VEC_EACH (error, &view->session->problems)
        dialog_add(&view->dialog, problem_code(error->kind), error->message);

    /* The warning that a key has too many values applies only while a row is split by that key. */
    process_warnings table_warnings = {0};
    warnings_of_table(&table_warnings, &page->table);
    VEC_EACH (warning, &table_warnings)
        dialog_add(&view->dialog, warning_code(warning->code), warning->message);
    process_warnings_free(&table_warnings);

    VEC_EACH (process, &view->session->processes)
        if (view_snapshot(view, *process))
            add_process_warnings(view, *process, view_snapshot(view, *process));
    if (!view->dialog.entries.count)
        dialog_add(&view->dialog, NULL, "No warnings.");
}

static void sort_chosen(void *context, size_t index)
{
    struct list *const list = context;
    VEC_EACH (field, &list->fields) {
        if (field->get && index-- == 0) {
            list->cursor.sort = NULL;
            list_sort_by(list, field);
        }
    }
}

void menu_sort(struct page *page)
{
    const char *const current = page->list.cursor.sort;
    if (page->screen->is_graphical || !current) {
        view_message(page->view, "This screen has no columns to sort by.");
        return;
    }
    dialog_open(&page->view->dialog, "Sort by", sort_chosen, &page->list);
    VEC_EACH (field, &page->list.fields) {
        if (!field->get)
            continue;
        if (strcmp(field->title, current) == 0)
            page->view->dialog.selected = (int)page->view->dialog.entries.count;
        dialog_add(&page->view->dialog, field->title, field->help);
    }
}

static bool is_ticked(const struct list *list, const struct field *field)
{
    const bool *const is_wanted = list_choice_of(list, field);
    return is_wanted ? *is_wanted : field->shown_width > 0;
}

/* The entry after the columns forgets all choices. */
static void column_chosen(void *context, size_t index)
{
    struct page *const page = viewer_page(context);
    struct map *const choices = &page->settings->columns;
    const struct field *chosen = NULL;
    list_lay_out(&page->list, page->body.width);
    VEC_EACH (field, &page->list.fields)
        if (field->rank && index-- == 0)
            chosen = field;
    if (chosen) {
        const bool was_ticked = is_ticked(&page->list, chosen);
        const char *const name = field_name(chosen);
        *(bool *)map_get(choices, name, strlen(name), sizeof(bool)) = !was_ticked;
    } else {
        map_free(choices);
    }
    page->settings->columns_changed = true;
    menu_columns(context);
}

void menu_columns(struct viewer *viewer)
{
    struct page *const page = viewer_page(viewer);
    struct dialog *const dialog = &viewer->view.dialog;
    if (page->screen->is_graphical || page->list.fields.count < 2) {
        view_message(page->view, "This screen has no columns to choose from.");
        return;
    }
    list_lay_out(&page->list, page->body.width);
    dialog_open(dialog, "Columns", column_chosen, viewer);
    dialog->is_checklist = true;
    VEC_EACH (field, &page->list.fields) {
        const bool is_wanted = is_ticked(&page->list, field);
        const char *const remark = is_wanted == (field->shown_width > 0) ? ""
                                   : is_wanted                           ? "(no room) "
                                                                         : "(sorted by) ";
        if (field->rank)
            dialog_add(
                dialog, scratch_printf("[%c] %s", is_wanted ? 'x' : ' ', field_name(field)),
                scratch_printf("%s%s", remark,
                               field->help[0] ? field->help : "The figure before it, as a bar"));
    }
    dialog_add(dialog, "Reset", "Show the most useful columns that fit");
}

static void path_accepted(void *context)
{
    struct viewer *const viewer = context;
    const struct page *const page = viewer_page(viewer);
    viewer->pending_save.path = viewer->save_path;
    viewer->pending_save.period =
        page->screen->period ? page->screen->period(page) : viewer->view.window.period;
    const char *const error =
        scratch_own(viewer->view.feed->save(viewer->view.feed, &viewer->pending_save));
    view_message(&viewer->view, error ? error : scratch_printf("Saved %s", viewer->save_path));
}

static void format_chosen(void *context, size_t index)
{
    struct viewer *const viewer = context;
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    snprintf(viewer->save_path, sizeof viewer->save_path, "itt-top-%s.%s", stamp,
             viewer->view.feed->formats.items[index].extension);
    viewer->pending_save.format = index;
    viewer->view.prompt =
        (struct prompt){"Save as", viewer->save_path, NULL, path_accepted, viewer};
}

static void range_chosen(void *context, size_t index)
{
    struct viewer *const viewer = context;
    viewer->pending_save.whole_history = index == 1;
    dialog_open(&viewer->view.dialog, "Export as", format_chosen, viewer);
    VEC_EACH (format, &viewer->view.feed->formats)
        dialog_add(&viewer->view.dialog, format->name, format->help);
}

void menu_export(struct viewer *viewer)
{
    const char *const sort = viewer->pages[SCREEN_TREE].list.cursor.sort;
    viewer->pending_save =
        (struct save_request){.scope = page_scope(viewer_page(viewer)),
                              .sort = tasks_sort_column(sort, viewer->view.options.sort),
                              .by = viewer->view.newest_split_key};
    dialog_open(&viewer->view.dialog, "Export", range_chosen, viewer);
    dialog_add(&viewer->view.dialog, "screen", "the window that is on screen, narrowed as it is");
    dialog_add(&viewer->view.dialog, "history", "everything that is held");
}

static void quit_chosen(void *context, size_t index)
{
    struct viewer *const viewer = context;
    viewer->exit = (struct tui_exit){index == 0 ? SIGTERM : 0, true};
    viewer->quitting = true;
}

void menu_quit(struct viewer *viewer)
{
    if (!viewer->view.feed->ask_before_quit || !viewer->view.feed->command_runs) {
        viewer->quitting = true;
        return;
    }
    dialog_open(&viewer->view.dialog, "The command is still running", quit_chosen, viewer);
    dialog_add(&viewer->view.dialog, "stop", "stop it, with SIGTERM, and quit");
    dialog_add(&viewer->view.dialog, "leave", "leave it running, and quit");
}
