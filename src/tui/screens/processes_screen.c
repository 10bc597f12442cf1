/* The Processes screen lists each process, after a line for the sum of all of them. */
#include "model/rules/stragglers.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/activity_fields.h"
#include "tui/screens/shared/detail.h"
#include "tui/view/label.h"

struct process_line {
    struct activity sum; /* must be first, for activity_fields.c; has no process in "all" */
    struct lag lag;      /* the task in which it loses most time against the other processes */
    uint64_t rss_bytes;  /* zero if it is unknown, or the process has ended */
};

static attr_t style_of(const struct process_line *line)
{
    return !line->sum.process                           ? theme(ROLE_BOLD)
           : line->sum.snapshot->state == PROCESS_ALIVE ? 0
                                                        : theme(ROLE_DIM);
}

static const char *state_of(const struct snapshot *snapshot)
{
    return snapshot->state == PROCESS_ALIVE && snapshot->collection != COLLECTION_ON
               ? collection_name(snapshot->collection)
               : process_state_name(snapshot->state);
}

/* Defines a getter of text that is empty in the line "all". */
#define TEXT_GETTER(name, ...)                    \
    FIELD_GETTER(name, struct process_line, line, \
                 value_text(line->sum.process ? __VA_ARGS__ : "", style_of(line)))
#define IDENTITY (&line->sum.process->identity)

FIELD_GETTER(get_name, struct process_line, line,
             value_text(line->sum.process ? IDENTITY->name : "all", style_of(line)))
TEXT_GETTER(get_pid,
            IDENTITY->folded_count
                ? scratch_printf("%s%s", glyphs->times, format_count(IDENTITY->folded_count).text)
                : scratch_printf("%d", IDENTITY->pid))
TEXT_GETTER(get_ppid, scratch_printf("%d", IDENTITY->ppid))
TEXT_GETTER(get_label, IDENTITY->label)
TEXT_GETTER(get_host, IDENTITY->host)
TEXT_GETTER(get_state, state_of(line->sum.snapshot))
TEXT_GETTER(get_time,
            scratch_printf("%s",
                           format_uptime(line->sum.snapshot->until_ns - IDENTITY->begin_ns).text))
TEXT_GETTER(get_command, scratch_own(identity_command(IDENTITY)))
FIELD_GETTER(get_threads, struct process_line, line, value_count(line->sum.thread_count))
FIELD_GETTER(get_rss, struct process_line, line,
             line->rss_bytes ? value_number((double)line->rss_bytes, format_bytes(line->rss_bytes))
                             : value_unknown())
FIELD_GETTER(get_lag, struct process_line, line,
             value_number(line->lag.lost_ns,
                          format_short("%s", line->lag.row ? line->lag.row->path->title : "")))

static void draw_lag(const void *context, const void *data, struct pen *pen)
{
    const struct process_line *const line = data;
    (void)context;
    if (line->lag.row) {
        pen_printf(pen, theme(ROLE_WARNING), "%.1f%s ", line->lag.times_mean, glyphs->times);
        label_put_name(pen, line->lag.row->path, BADGE_NONE, false);
    }
}

static void add_fields(struct page *page, bool has_labels)
{
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field first[] = {
        {"LABEL", "ITT_TOP_LABEL, or the MPI or Slurm rank", 6, 1, true, .get = get_label},
        {"PID", "The process's id", 7, 1, true, .get = get_pid},
        {"PPID", "Its parent's", 7, 14, true, .get = get_ppid},
        {"HOST", "Where it ran", 10, 16, true, .get = get_host},
        {"PROCESS", "Its name", 15, 0, true, .get = get_name},
        {"STATE", "alive; paused or detached; exited, or terminated if no exit handlers ran", 10, 3,
         true, .get = get_state},
        {"TIME", "How long since its first ITT call", 8, 11, true, .get = get_time},
        {"THREADS", "Threads that have a row", 8, 13, .get = get_threads},
    };
    const struct field last[] = {
        {"RSS", "Resident memory", 8, 5, .get = get_rss},
        {"LAGS IN", "The task in which it is slowest of all, and how many times the mean", 16, 4,
         false, true, get_lag, .draw = draw_lag},
        {"COMMAND", "Its arguments", 24, 15, true, true, .get = get_command},
    };
    vec_append(&page->list.fields, first, LENGTH(first));
    if (!has_labels)
        vec_remove(&page->list.fields, 0, 1);
    activity_add_fields(page);
    vec_append(&page->list.fields, last, LENGTH(last));
}

static void build(struct page *page)
{
    const struct window *const window = &page->view->window;
    const struct scope scope = {.filter = page->view->location.scope.filter};
    activities sums = activity_of_processes(window, &scope);
    struct process_line *const all = page->list.storage = xzalloc(sums.count + 1, sizeof *all);

    bool has_labels = false;
    VEC_EACH (process, &page->view->session->processes)
        has_labels |= (*process)->identity.label[0] != '\0';

    add_fields(page, has_labels);
    table_build(&page->table, window, &scope, &(struct table_options){.shape = SHAPE_FLAT});
    stragglers_find_slowest(window, &scope, &page->table);
    all->sum.cpu_ns = all->sum.ready_ns = all->sum.busy_cpu_ns = -1;
    list_add(&page->list, all, 0, 0)->sorts_first = true;

    struct process_line *line = all;
    VEC_EACH (sum, &sums) {
        *++line = (struct process_line){*sum, .lag = stragglers_lag(&page->table, sum->process)};
        line->rss_bytes = sum->snapshot->state == PROCESS_ALIVE ? sum->snapshot->rss_bytes : 0;
        all->rss_bytes = amount_add(all->rss_bytes, line->rss_bytes);
        activity_add(&all->sum, sum);
        list_add(&page->list, line, sum->process->identity.id, 0)->sorts_last =
            !process_has_tasks(sum->process);
    }
    vec_free(&sums);
    list_filter_and_sort(&page->list, has_labels ? "LABEL" : "PID");
}

static void narrow_to_process(struct page *page, const void *selected)
{
    const struct process_line *const line = selected;
    const struct scope scope = {.process = line->sum.process ? IDENTITY->id : 0,
                                .filter = page->view->location.scope.filter};
    view_narrow(page->view, scope, SCREEN_TREE);
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct process_line *const line = selected;
    (void)page;
    if (!line->sum.process) {
        draw_wrapped(detail_title(rect, "all", ""), theme(ROLE_DIM),
                     "Enter shows every process in one tree, which names the slowest for each row.",
                     0);
        return;
    }
    rect = detail_title(rect, scratch_own(process_title(IDENTITY)), IDENTITY->host);
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_DIM), "started %s by %d, collection %s, %s dropped",
               format_wall_utc(IDENTITY->start_wall_ns).text, IDENTITY->ppid,
               collection_name(line->sum.snapshot->collection),
               format_count(line->sum.snapshot->dropped).text);
    draw_wrapped(rect_below(rect, 1), 0, scratch_own(identity_command(IDENTITY)), 0);
}

const struct screen_type processes_screen = {
    .name = "Processes",
    .hotkey = '0',
    .empty_text = "No processes.",
    .filters_lines = true,
    .has_finding_strip = true,
    .build = build,
    .detail = detail,
    .keys = {{REQUEST_ENTER, "Enter", "Narrow every screen to the process",
              .act = narrow_to_process}},
};
