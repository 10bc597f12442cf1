#include "tui/menus.h"

#include <signal.h>
#include <time.h>

#include "model/query/warnings.h"

static void add_keys(struct dialog *dialog, const struct binding *keymap)
{
    for (const struct binding *binding = keymap; binding && binding->request; binding++)
        if (binding->label)
            dialog_add(dialog, binding->label, xstrcopy(binding->help));
}

void menu_help(struct page *page)
{
    const struct screen *const screen = page->screen;
    struct dialog *const dialog = &page->view->dialog;
    dialog_open(dialog, "Help", NULL, NULL);
    dialog_add(dialog, NULL, xstrcopy("Questions about the selection"));
    add_keys(dialog, question_keys);
    dialog_add(dialog, NULL, xprintf("Keys of %s", screen->name));
    add_keys(dialog, screen->keys);
    add_keys(dialog, screen->is_picture ? NULL : list_keys);
    dialog_add(dialog, NULL, xstrcopy("Keys of every screen"));
    add_keys(dialog, common_keys);
    dialog_add(dialog, "Mouse",
               xstrcopy("Select; click again to enter; click a title to sort; scroll"));

    if (!screen->is_picture) {
        dialog_add(dialog, NULL, xprintf("Columns of %s", screen->name));
        VEC_EACH (field, &page->list.fields)
            if (field->title[0])
                dialog_add(dialog, field->title, xstrcopy(field->help));
    }
    dialog_add(dialog, NULL, xstrcopy("On the timeline"));
    dialog_add(dialog,
               format_word("%s%s%s", glyphs->shades[0], glyphs->shades[1], glyphs->shades[2]).text,
               xstrcopy("Tasks too short to draw; grey where there were too many to hold"));
    dialog_add(dialog, glyphs->missing,
               xstrcopy("Spans are no longer held here, so it may not have been idle"));
    dialog_add(dialog, glyphs->bar_open, xstrcopy("Still open"));
    dialog_add(dialog, glyphs->instant, xstrcopy("A marker, or an event that did not end"));
}

/* A limit on a key's values matters only while a row is split by that key. */
static void add_table_notices(struct dialog *dialog, const struct table *table)
{
    notices list = {0};
    notices_of_table(&list, table);
    VEC_EACH (notice, &list)
        dialog_add(dialog, warning_code(notice->code), xstrcopy(notice->message));
    notices_free(&list);
}

void menu_warnings(struct page *page)
{
    struct view *const view = page->view;
    dialog_open(&view->dialog, "Warnings", NULL, NULL);
    VEC_EACH (problem, &view->session->problems)
        dialog_add(&view->dialog, problem_code(problem->kind), xstrcopy(problem->message));
    add_table_notices(&view->dialog, &page->table);

    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        notices list = {0};
        if (snapshot)
            notices_of_process(&list, &view->window, *process);
        if (list.count)
            dialog_add(&view->dialog, NULL, process_title(&(*process)->identity));
        VEC_EACH (notice, &list) {
            const struct word count =
                format_word(" %s%s", glyphs->times, format_count(notice->count).text);
            const bool is_stuck = notice->code == WARNING_STUCK;
            dialog_add(
                &view->dialog,
                format_word("%s%s", warning_code(notice->code), notice->count > 1 ? count.text : "")
                    .text,
                xprintf("%s %s", notice->message, is_stuck ? warning_meaning(notice->code) : ""));
        }
        if (snapshot && snapshot->dropped)
            dialog_add(
                &view->dialog, "dropped",
                xprintf("%s tasks in all were not counted.", format_count(snapshot->dropped).text));
        notices_free(&list);
    }
    if (!view->dialog.entries.count)
        dialog_add(&view->dialog, NULL, xstrcopy("No warnings."));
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
    if (page->screen->is_picture || !current) {
        view_say(page->view, xstrcopy("This screen has no columns to sort by."));
        return;
    }
    dialog_open(&page->view->dialog, "Sort by", sort_chosen, &page->list);
    VEC_EACH (field, &page->list.fields) {
        if (!field->get)
            continue;
        if (strcmp(field->title, current) == 0)
            page->view->dialog.selected = (int)page->view->dialog.entries.count;
        dialog_add(&page->view->dialog, field->title, xstrcopy(field->help));
    }
}

static void path_accepted(void *context)
{
    struct viewer *const viewer = context;
    const struct page *const page = viewer_page(viewer);
    viewer->saving.path = viewer->save_path;
    viewer->saving.period =
        page->screen->period ? page->screen->period(page) : viewer->view.window.period;
    char *const problem = viewer->view.feed->save(viewer->view.feed, &viewer->saving);
    view_say(&viewer->view, problem ? problem : xprintf("Saved %s", viewer->save_path));
    viewer->view.is_stale = true;
}

static void format_chosen(void *context, size_t index)
{
    struct viewer *const viewer = context;
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    snprintf(viewer->save_path, sizeof viewer->save_path, "itt-top-%s.%s", stamp,
             viewer->view.feed->formats.items[index].extension);
    viewer->saving.format = index;
    viewer->view.prompt =
        (struct prompt){"Save as", viewer->save_path, NULL, path_accepted, viewer};
}

static void range_chosen(void *context, size_t index)
{
    struct viewer *const viewer = context;
    viewer->saving.whole_history = index == 1;
    dialog_open(&viewer->view.dialog, "Export as", format_chosen, viewer);
    VEC_EACH (format, &viewer->view.feed->formats)
        dialog_add(&viewer->view.dialog, format->name, xstrcopy(format->help));
}

void menu_export(struct viewer *viewer)
{
    const char *const sort = viewer->pages[SCREEN_TREE].list.cursor.sort;
    viewer->saving = (struct save_request){.scope = page_scope(viewer_page(viewer)),
                                           .sort = viewer->view.first_sort,
                                           .by = viewer->view.splits.newest_key};
    for (size_t i = 0; sort && i < column_count; i++)
        if (strcmp(columns[i].title, sort) == 0)
            viewer->saving.sort = &columns[i];

    dialog_open(&viewer->view.dialog, "Export", range_chosen, viewer);
    dialog_add(&viewer->view.dialog, "screen",
               xstrcopy("the window that is on screen, narrowed as it is"));
    dialog_add(&viewer->view.dialog, "history", xstrcopy("everything that is held"));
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
    dialog_add(&viewer->view.dialog, "stop", xstrcopy("stop it, with SIGTERM, and quit"));
    dialog_add(&viewer->view.dialog, "leave", xstrcopy("leave it running, and quit"));
}
