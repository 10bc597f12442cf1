/*
 * The Why screen shows whether a row or a thread ran or waited, and in which tasks and functions.
 * The lines and their order come from model/rules/why.c.
 */
#include "model/findings/instance.h"
#include "model/query/activity.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/call_chain.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/finding_lines.h"
#include "tui/screens/shared/task_list.h"
#include "tui/screens/shared/why_list.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

struct why_page {
    struct why why; /* must be first, for why_list.h */
    bool is_top_down;
    const struct row *row; /* the row that is being explained; or null */

    /* Where the subject is one instance or a group, the lines come from its own samples. */
    bool is_of_instances;
    uint64_t sample_count, sampled_instances;
    struct finding finding; /* of the one instance */
};

static enum color_role role_of(const struct why_line *line)
{
    return line->type == WHY_HEADING     ? ROLE_BOLD
           : line->type == WHY_HOLDER    ? ROLE_WARNING
           : line->type == WHY_REMAINDER ? ROLE_DIM
                                         : ROLE_PLAIN;
}

static void draw_where(const void *context, const void *data, struct pen *pen)
{
    const struct why_line *const line = data;
    why_list_put_guides(context, line, pen);
    if (line->type == WHY_FUNCTIONS) {
        call_chain_put(pen, line->call, line->chain_end, why_of(context)->order);
    } else if (line->type == WHY_TASK) {
        pen_put(pen, theme(ROLE_DIM), line->row->path->key.linked ? glyphs->link : "");
        label_put_name(pen, line->row->path, label_badge_of(line->row), row_is_outside(line->row));
        pen_put(pen, theme(ROLE_DIM),
                path_is_ordinary_task(line->row->path) && !row_is_outside(line->row) ? " (task)"
                                                                                     : "");
    } else {
        const char *const place = line->place ? call_chain_location(line->text, line->place) : "";
        pen_shorten(pen, theme(role_of(line)), line->text,
                    *place ? MIN(display_width(place) + 1, pen_remaining(pen) / 2) : 0);
        pen_printf(pen, theme(ROLE_DIM), " %s", place);
    }
}

static struct field_value value_with_accuracy(const struct why_line *line, struct short_text word)
{
    const char *const mark = line->time == WHY_SAMPLED    ? "~"
                             : line->time == WHY_AT_LEAST ? glyphs->at_least
                                                          : "";
    return (struct field_value){format_short("%s%s", mark, line->time ? word.text : ""),
                                .number = (double)line->ns};
}

static struct field_value value_share(const struct why *why, const struct why_line *line)
{
    const double percent = 100 * (double)line->ns / (double)MAX(why->whole_ns, 1);
    return value_with_accuracy(line, format_short("%.*f%%", percent < 9.95, percent));
}

static struct field_value value_state(const struct why_line *line)
{
    return (struct field_value){why_describe_state(line->split),
                                .style = theme(states_role(line->split))};
}

FIELD_GETTER(get_where, struct why_line, line, value_text(why_list_text(line), 0))
FIELD_GETTER(get_share, struct why_line, line, value_share(why_of(context), line))
FIELD_GETTER(get_time, struct why_line, line, value_with_accuracy(line, format_duration(line->ns)))
FIELD_GETTER(get_state, struct why_line, line, value_state(line))

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct why_line *const line = data;
    states_put_bar(pen, line->split, theme(ROLE_DIM), (double)line->ns,
                   (double)why_of(context)->whole_ns);
}

static void add_fields(struct page *page)
{
    int state_width = (int)strlen("running");
    VEC_EACH (line, &why_of(page)->lines)
        state_width = MAX(state_width, display_width(why_describe_state(line->split).text));
    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"SHARE", "Its share of the total; ~ marks an estimate from sampled stacks", 5, 1,
         .get = get_share},
        {"", "", CLAMP(COLS / 10, 8, 20), 4, true, .draw = draw_bar},
        {"STATE", "Running, ready or blocked; with its share of the line if the others matter",
         state_width, 2, true, .get = get_state},
        {"TIME", "Its time in the window", 7, 5, .get = get_time},
        {"WHERE", "A task, or a function with its callers and its file and line",
         MAX(COLS * 3 / 4 + 7 - state_width, 20), 0, true, true, get_where, .draw = draw_where},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields));
}

static void add_samples(struct why_page *state, struct sample_sums *sums, const struct path *task)
{
    why_add_samples(&state->why, sums, task);
    state->sample_count = sums->all.count;
    state->sampled_instances = sums->instance_count;
    sample_sums_free(sums);
}

static void add_instance(struct page *page)
{
    struct why_page *const state = page->state;
    const struct span *const span = &page->subject.span;
    const struct process *const process =
        session_process(page->view->session, page->subject.process);
    struct sample_sums sums = {0};
    if (process) {
        const struct instance instance = instance_of_span(process, span->origin, *span);
        sample_sums_add(&sums, &instance, 1, THREADS_OF_INSTANCE);
        const struct totals totals = instance.slow ? slow_totals(instance.slow) : sums.all;
        state->why.split = totals_split(totals_split(&totals).is_known ? &totals : &sums.all);
        state->finding = instance_judge(&instance);
    }
    add_samples(state, &sums, page->subject.path->task);
}

static bool is_in_group(void *context, const struct span *span)
{
    const struct page *const page = context;
    const struct row *const group = ((const struct why_page *)page->state)->row;
    return table_row_path(&page->table, span->path) == group->path->task && !span->metadata_lost &&
           row_has_instance(group, span->metadata);
}

static void add_group(struct page *page)
{
    struct why_page *const state = page->state;
    const struct view *const view = page->view;
    const struct scope *const scope = &view->location.scope;
    const struct processes processes = scope_processes(view->session, scope);
    struct sample_sums sums = {0};
    VEC_EACH (process, &processes) {
        instance_list members =
            instances_select(*process, scope, scope_times(&view->window, scope), is_in_group, page);
        sample_sums_add(&sums, members.items, members.count, THREADS_OF_PARTS);
        vec_free(&members);
    }
    state->why.split = totals_split(&state->row->total);
    add_samples(state, &sums, state->row->path->task);
}

static void build(struct page *page)
{
    struct why_page *const state = page->state;
    struct why *const why = &state->why;
    const struct view *const view = page->view;
    const struct subject *const subject = &view->location.subject;

    state->row = page_build_subject(page);
    if (!subject->path || subject->path == &outside_path)
        tasks_build_outside_row(page);
    if (subject->path == &outside_path)
        state->row = &page->outside;
    why->order = state->is_top_down ? CALLS_TOP_DOWN : CALLS_BOTTOM_UP;
    why->window = &view->window;
    why->scope = &view->location.scope;
    why->table = &page->table;
    why->folds = page->folds;
    state->is_of_instances = subject->span.path || (state->row && row_is_group(state->row));
    if (!state->is_of_instances)
        why_start(why);

    const struct process *const process = subject->is_current_stack ? view_process(view) : NULL;
    const struct snapshot *const snapshot = process ? view_snapshot(view, process) : NULL;
    if (snapshot && snapshot_thread(snapshot, subject->thread))
        why_add_stack_now(why, snapshot, snapshot_thread(snapshot, subject->thread),
                          glyphs->separator);
    if (subject->span.path)
        add_instance(page);
    else if (state->is_of_instances)
        add_group(page);
    else if (state->row)
        why_add_row(why, state->row);
    else if (!subject->path)
        why_add_thread(why, &page->outside);

    add_fields(page);
    why_list_fill(page);
}

static void release(struct page *page)
{
    struct why_page *const state = page->state;
    why_clear(&state->why);
    free(state->finding.message);
    state->finding = (struct finding){0};
}

static const char *describe_row(const struct page *page, const struct row *row)
{
    const struct span *const span = &page->subject.span;
    const uint64_t count = row ? row->ended.totals.count : 0;
    if (span->path)
        return scratch_printf("one instance  %s  %s", label_of_time_ms(span->begin_ns).text,
                              format_duration(span_duration_ns(span)).text);
    if (!count)
        return row ? scratch_printf("%s in all", format_duration(row->total_ns).text) : "";
    return scratch_printf("%s instance%s  mean %s  p99 %s", format_count(count).text, plural(count),
                          column_format(column_with_key("mean"), &page->table, row).text,
                          column_format(column_with_key("p99"), &page->table, row).text);
}

static const char *describe_faults(const struct row *row)
{
    const uint64_t count = row->ended.totals.count;
    const double faults = (double)row->total.measures.page_faults / (double)MAX(count, 1);
    return scratch_printf("%s page faults%s ", format_quantity(faults).text,
                          count > 1 ? " each" : "");
}

static void put_state_shares(struct pen *pen, const struct view *view, struct split split,
                             const struct row *row)
{
    pen_put(pen, 0, " ");
    if (!split.is_known) {
        pen_put(pen, theme(ROLE_DIM),
                view->location.subject.path && (!row || !row->total_ns)
                    ? "It took no time in this window. w chooses a longer one."
                : row && !path_kind(row->path->task)->nests
                    ? "It has no thread of its own, so only tasks beneath it show states and code."
                : row && !path_is_ordinary_task(row->path->task)
                    ? "Only nested tasks on the ordinary clock are split into running and waiting."
                    : "Its CPU time is not known here, so running cannot be told from waiting.");
        return;
    }
    /* The bars are sized to leave room for the page faults, which are shown whole or not at all. */
    enum { SHARES_WIDTH = 42, MIN_BARS = 8, MAX_BARS = 60, USUAL_FAULTS_WIDTH = 20 };
    const char *const faults = row && row_has_many_faults(row) ? describe_faults(row) : "";
    const int room =
        pen_remaining(pen) - SHARES_WIDTH - MAX(display_width(faults), USUAL_FAULTS_WIDTH);
    states_put_shares(pen, split, CLAMP(room, MIN_BARS, MAX_BARS));
    if (display_width(faults) <= pen_remaining(pen))
        pen_put_right(pen, 0, faults);
}

/* Explains why no function is listed. Returns null if stacks were sampled. */
static const char *explain_no_stacks(const struct view *view, const struct why *why)
{
    if (map_count(&why->calls.roots))
        return NULL;
    if (view->feed->seek)
        return calls_are_sampled(view->session)
                   ? "The recording has no stacks in this window."
                   : "The recording has no stacks up to here. itt-top record --stacks takes them.";
    if (!view->feed->is_sampling)
        return "There are no functions with --no-stacks.";
    if (view->has_ended)
        return "It ended before any stack was sampled.";
    if (view->frozen_ns)
        return "No stack had been sampled at this moment. Space returns to the present.";
    return "Sampling is just starting. Functions will show with the next update.";
}

/* Says how many samples the lines come from, since one instance often has only a few. */
static const char *describe_samples(const struct page *page)
{
    enum { FEW_SAMPLES = 30 };
    const struct why_page *const state = page->state;
    const uint64_t count = state->sample_count;
    const bool is_one = page->subject.span.path != NULL;
    if (!state->sampled_instances)
        return is_one ? "No samples are held from the time of this instance."
                      : "No samples are held from this group's instances in this window.";
    if (!count)
        return is_one ? "It was too short: no sample fell in it."
                      : "No sample fell in this group's instances.";
    const char *const source = is_one ? "this instance"
                                      : scratch_printf("%s instance%s of this group",
                                                       format_count(state->sampled_instances).text,
                                                       plural(state->sampled_instances));
    return scratch_printf("From %s%s sample%s in %s%s.", count < FEW_SAMPLES ? "only " : "",
                          format_count(count).text, plural(count), source,
                          count < FEW_SAMPLES ? ", so the shares are rough" : "");
}

static bool has_tasks_beneath(const struct row *row)
{
    const struct row *child = row->first_child;
    while (child && row_is_group(child))
        child = child->next_sibling;
    return child != NULL;
}

/* Returns the line's own row or, for a line that is not a task, the row that is being explained. */
static const struct row *row_of(const struct page *page, const struct why_line *line)
{
    return line->row ? line->row : ((struct why_page *)page->state)->row;
}

static struct subject subject(const struct page *page, const void *line)
{
    const struct why_line *const selected = line;
    return !selected->row && page->subject.span.path ? page->subject
                                                     : tasks_subject(page, row_of(page, selected));
}

static bool handle(struct page *page, int request)
{
    struct why_page *const state = page->state;
    const struct why_line *const line = list_selected(&page->list);
    if (request == REQUEST_TREE_OR_FLAT)
        state->is_top_down = !state->is_top_down;
    else if (line && line->row && request == REQUEST_ENTER)
        view_open_subject(page->view, SCREEN_WHY, subject(page, line));
    else
        return why_list_fold(page, request);
    return true;
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct why_line *const line = selected;
    const struct view *const view = page->view;
    if (line->call)
        why_list_draw_stack(page, rect, line);
    else if (row_of(page, line))
        detail_of_row(page, rect, row_of(page, line));
    else if (page->subject.is_current_stack && view_process(view) &&
             view_snapshot(view, view_process(view)))
        detail_of_stack(view, detail_title(rect, "open tasks", ""), view_process(view),
                        page->subject.thread);
}

static void draw_notes(const struct page *page, struct rect *notes)
{
    const struct why_page *const state = page->state;
    const struct row *const row = page->subject.span.path ? NULL : state->row;
    const struct view *const view = page->view;
    const char *const verdict =
        page->subject.span.path ? state->finding.message : finding_about(view, &page->subject);
    if (verdict)
        draw_paragraph(notes, theme(ROLE_WARNING), "%s", verdict);
    if (row && !path_kind(row->path->task)->nests &&
        !has_tasks_beneath(row_is_group(row) ? row->parent : row))
        draw_paragraph(notes, theme(ROLE_DIM),
                       "Its functions count under nested tasks, or under (outside any task).");

    if (page->subject.span.path && page->subject.span.path->key.kind == KIND_OVERLAPPED &&
        state->row && state->sample_count && !has_tasks_beneath(state->row))
        draw_paragraph(
            notes, theme(ROLE_DIM),
            "It has no thread of its own. This is what its thread did meanwhile, for any task.");

    const int before = notes->y;
    VEC_EACH (problem, &view->session->problems)
        if (problem->kind == PROBLEM_STACKS_REFUSED)
            draw_paragraph(notes, theme(ROLE_WARNING), "%s", problem->message);
    if (state->is_of_instances)
        draw_paragraph(notes, theme(ROLE_ACCENT), "%s", describe_samples(page));
    else if (notes->y == before && explain_no_stacks(view, &state->why))
        draw_paragraph(notes, theme(ROLE_ACCENT), "%s", explain_no_stacks(view, &state->why));
}

/* Above the list come the heading, the shares of the states, and notes on missing stacks. */
static void draw(struct page *page, struct rect rect)
{
    const struct split split = why_of(page)->split;
    const struct row *const row = ((struct why_page *)page->state)->row;
    struct pen pen = pen_at(rect, 1);
    page_draw_subject(page, rect, describe_row(page, row));
    if (split.is_known || !page->subject.span.path)
        put_state_shares(&pen, page->view, split, page->subject.span.path ? NULL : row);

    struct rect notes = {rect.y + 2, rect.x + 1, rect.height / 2, rect.width - 2};
    draw_notes(page, &notes);
    page_draw_list(page, rect_below(rect, MIN(notes.y - rect.y, 2 + rect.height / 2)));
    /* Even with no line to select, the pane describes the subject. */
    if (!page->list.items.count && page->detail.height)
        detail(page, page->detail, &(struct why_line){0});
}

const struct screen_type why_screen = {
    .name = "Why",
    .empty_text = "No task or function has time here in this window.",
    .filters_lines = true,
    .state_size = sizeof(struct why_page),
    .build = build,
    .release = release,
    .handle = handle,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = page_tall_detail_height,
    .keys = {{REQUEST_ENTER, "Enter",
              .help = "Ask why about the selected task; fold or unfold a function"},
             {REQUEST_LEFT, "Left Right", .help = "Fold and unfold"},
             {REQUEST_TREE_OR_FLAT, "F5 t", .help = "List functions top-down, or bottom-up"},
             TASKS_SLOWEST_KEY},
    .buttons = {"F1 Help", "Esc Back", "t Top-down/up", "S Slow", "L Locks", "w Window",
                "Space Freeze", "F3 Search", "F4 Filter", "d Detail", "e Export"},
};
