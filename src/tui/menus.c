/* What the dialogs hold: help, warnings, sorting, exporting and quitting. */
#include <signal.h>
#include <time.h>

#include "tui/view.h"

void menu_help(struct view *view)
{
    dialog_open(view, "Help", NULL);
    dialog_add(view, NULL, xstrcopy("Keys"));
    for (const struct binding *binding = bindings; binding < bindings + binding_count; binding++)
        if (binding->label)
            dialog_add(view, binding->label, xstrcopy(binding->help));
    dialog_add(view, "Mouse",
               xstrcopy("Select; click again to enter; click a title to sort; scroll"));

    if (!screens[view->place.screen]->draw) {
        dialog_add(view, NULL, xprintf("Columns of %s", screens[view->place.screen]->name));
        VEC_EACH (field, &view->list.fields)
            if (field->title[0])
                dialog_add(view, field->title, xstrcopy(field->help));
    }
    dialog_add(view, NULL, xstrcopy("On the timeline"));
    dialog_add(view,
               format_word("%s%s%s", glyphs->shades[0], glyphs->shades[1], glyphs->shades[2]).text,
               xstrcopy("Tasks too short to draw; grey where there were too many to hold"));
    dialog_add(view, glyphs->missing,
               xstrcopy("Spans are no longer held here, so it may not have been idle"));
    dialog_add(view, glyphs->bar_open, xstrcopy("Still open"));
    dialog_add(view, glyphs->instant, xstrcopy("A marker, or an event that did not end"));
}

void menu_warnings(struct view *view)
{
    dialog_open(view, "Warnings", NULL);
    VEC_EACH (problem, &view->session->problems)
        dialog_add(view, "unreadable", xstrcopy(problem->message));

    VEC_EACH (process, &view->session->processes) {
        const struct snapshot *const snapshot = view_snapshot(view, *process);
        notices list = {0};
        if (snapshot)
            notices_collect(&list, *process, snapshot);
        if (list.count)
            dialog_add(view, NULL, process_title(&(*process)->identity));
        VEC_EACH (notice, &list) {
            const struct word count =
                format_word(" %s%s", glyphs->times, format_count(notice->count).text);
            const bool is_stuck = notice->code == WARNING_STUCK;
            dialog_add(
                view,
                format_word("%s%s", warning_code(notice->code), notice->count > 1 ? count.text : "")
                    .text,
                xprintf("%s %s", notice->message, is_stuck ? warning_meaning(notice->code) : ""));
        }
        if (snapshot && snapshot->dropped)
            dialog_add(
                view, "dropped",
                xprintf("%s tasks in all were not counted.", format_count(snapshot->dropped).text));
        notices_free(&list);
    }
    if (!view->dialog.entries.count)
        dialog_add(view, NULL, xstrcopy("No warnings."));
}

static void sort_chosen(struct view *view, size_t index)
{
    VEC_EACH (field, &view->list.fields) {
        if (field->get && index-- == 0) {
            view_cursor(view)->sort = NULL;
            list_sort_by(view, field);
        }
    }
}

void menu_sort(struct view *view)
{
    const char *const current = view_cursor(view)->sort;
    if (screens[view->place.screen]->draw || !current) {
        view_say(view, xstrcopy("This screen has no columns to sort by."));
        return;
    }
    dialog_open(view, "Sort by", sort_chosen);
    VEC_EACH (field, &view->list.fields) {
        if (!field->get)
            continue;
        if (strcmp(field->title, current) == 0)
            view->dialog.selected = (int)view->dialog.entries.count;
        dialog_add(view, field->title, xstrcopy(field->help));
    }
}

static void path_accepted(struct view *view)
{
    view->saving.path = view->save_path;
    view->saving.period = view->window.period;
    char *const problem = view->feed->save(view->feed, &view->saving);
    view_say(view, problem ? problem : xprintf("Saved %s", view->save_path));
    view->is_stale = true;
}

static void format_chosen(struct view *view, size_t index)
{
    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    snprintf(view->save_path, sizeof view->save_path, "itt-top-%s.%s", stamp,
             view->feed->formats.items[index].extension);
    view->saving.format = index;
    view->prompt = (struct prompt){"Save as", view->save_path, NULL, path_accepted};
}

static void range_chosen(struct view *view, size_t index)
{
    view->saving.whole_history = index == 1;
    dialog_open(view, "Export as", format_chosen);
    VEC_EACH (format, &view->feed->formats)
        dialog_add(view, format->name, xstrcopy(format->help));
}

void menu_export(struct view *view)
{
    const char *const sort = view->cursors[SCREEN_TREE].sort;
    view->saving = (struct save_request){.scope = view_scope(view)};
    for (size_t i = 0; sort && i < column_count; i++)
        if (strcmp(columns[i].title, sort) == 0)
            view->saving.sort = &columns[i];

    dialog_open(view, "Export", range_chosen);
    dialog_add(view, "screen", xstrcopy("the window that is on screen, narrowed as it is"));
    dialog_add(view, "history", xstrcopy("everything that is held"));
}

static void quit_chosen(struct view *view, size_t index)
{
    view->exit = (struct tui_exit){index == 0 ? SIGTERM : 0, true};
    view->quitting = true;
}

void menu_quit(struct view *view)
{
    if (!view->feed->ask_before_quit || !view->feed->command_runs) {
        view->quitting = true;
        return;
    }
    dialog_open(view, "The command is still running", quit_chosen);
    dialog_add(view, "stop", xstrcopy("stop it, with SIGTERM, and quit"));
    dialog_add(view, "leave", xstrcopy("leave it running, and quit"));
}
