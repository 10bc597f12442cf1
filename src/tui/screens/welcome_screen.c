/*
 * Takes the place of the other screens while there is no process. It says how to get one, and
 * lists the user's busiest processes, any of which can be watched.
 */
#include "tui/screens/screens.h"

#define REFRESH_NS (900 * NS_PER_MS)

FIELD_GETTER(get_pid, struct busy_process, each,
             value_number(each->pid, format_short("%d", each->pid)))
FIELD_GETTER(get_name, struct busy_process, each, value_text(each->name, 0))
FIELD_GETTER(get_cpu, struct busy_process, each,
             value_number(each->cpu_share, format_short("%.1f", 100 * each->cpu_share)))
FIELD_GETTER(get_rss, struct busy_process, each,
             value_number((double)each->rss_bytes, format_bytes(each->rss_bytes)))
FIELD_GETTER(get_threads, struct busy_process, each, value_count((uint64_t)each->thread_count))
FIELD_GETTER(get_command, struct busy_process, each, value_text(each->command, theme(ROLE_DIM)))

static void build(struct page *page)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"PID", "The process's id", 7, 1, .get = get_pid},
        {"PROCESS", "Its name", 15, 0, true, .get = get_name},
        {"CPU%", "CPU time, as a share of one core", 6, 1, .get = get_cpu},
        {"RSS", "Its resident memory", 8, 3, .get = get_rss},
        {"THREADS", "How many threads it has", 8, 4, .get = get_threads},
        {"COMMAND", "Its arguments", 20, 2, true, true, get_command, .is_metadata = true},
    };
    struct feed *const feed = page->view->feed;
    int64_t *const listed_ns = page->state;
    const int64_t shown_ns = page->view->window.period.to_ns;
    if (!feed->list_busiest)
        return;
    if (!*listed_ns || shown_ns - *listed_ns >= REFRESH_NS) {
        feed->list_busiest(feed);
        *listed_ns = shown_ns;
    }
    vec_append(&page->list.fields, fields, LENGTH(fields));
    VEC_EACH (each, feed->busiest)
        list_add(&page->list, each, (uint64_t)each->pid, 0);
    list_filter_and_sort(&page->list, "CPU%");
}

static void watch(struct page *page, const void *selected)
{
    struct feed *const feed = page->view->feed;
    const struct busy_process *const process = selected;
    page->view->frozen_ns = 0;
    view_message(page->view, scratch_own(feed->watch(feed, process->pid)));
}

static const char *describe_absence(const struct feed *feed)
{
    if (feed->seek)
        return "No process had started at this point of the recording.";
    if (!feed->log_path)
        return scratch_printf("No instrumented process yet. Still looking in %s.", feed->dir);
    return feed->command_runs ? "The command has made no ITT call yet. 9 shows its output."
                              : "The command ended without an ITT call. 9 shows its output.";
}

static void draw(struct page *page, struct rect rect)
{
    static const char *const ways[][2] = {
        {"Enter", "watch the process selected below, as it is"},
        {"itt-top -- ./program", "start a program, and watch it"},
        {"itt-top exec -- ./program", "start it elsewhere, and it shows here"},
        {"itt-top --demo", "watch the demo"},
        {"itt-top doctor PID", "ask why a marked process does not show"}};
    const struct feed *const feed = page->view->feed;
    struct rect text = {rect.y + 1, 2, rect.height - 1, rect.width - 4};

    draw_paragraph(&text, theme(ROLE_BOLD), "%s", describe_absence(feed));
    for (size_t i = !feed->list_busiest; !feed->seek && !feed->log_path && i < LENGTH(ways); i++) {
        struct pen pen = pen_at(text, 0);
        pen_printf(&pen, theme(ROLE_ACCENT), "  %-28s", ways[i][0]);
        pen_put(&pen, 0, ways[i][1]);
        text = rect_below(text, 1);
    }
    VEC_EACH (problem, &page->view->session->problems)
        draw_paragraph(&text, theme(ROLE_WARNING), "%s", problem->message);
    if (feed->list_busiest)
        page_draw_list(page, rect_below(rect, text.y + 1 - rect.y));
}

const struct screen_type welcome_screen = {
    .name = "Welcome",
    .empty_text = "You have no other process.",
    .filters_lines = true,
    .state_size = sizeof(int64_t),
    .build = build,
    .draw = draw,
    .keys = {{REQUEST_ENTER, "Enter", "Watch the process, by sampling its stacks", .act = watch}},
    .buttons = {"F1 Help", "Enter Watch", "F3 Search", "F4 Filter", "F6 Sort", "Space Freeze"},
};
