/* The Waterfall screen shows one slow instance, and the spans in it beside their medians. */
#include "model/findings/instance.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/preview.h"
#include "tui/screens/shared/waterfall_steps.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

enum { USUAL_SUMMARY_LINES = 3 };

struct waterfall_page {
    struct retained_instance instance; /* its `slow` is null if it is not retained at this moment */
    struct waterfall waterfall;
    struct finding finding; /* it adds to the waterfall only if samples gave it a `cause` */
};

static void build(struct page *page)
{
    struct waterfall_page *const state = page->state;
    const struct subject *const subject = &page->view->location.subject;
    const struct process *const process = session_process(page->view->session, subject->process);
    state->instance = (struct retained_instance){
        process,
        process ? MAP_FIND(struct slow_instance, &process->slow.by_id, subject->instance) : NULL};
    if (!state->instance.slow)
        return;
    page_build_subject(page);
    waterfall_build(&state->waterfall, &state->instance);
    const struct instance instance = instance_of_slow(process, state->instance.slow);
    state->finding = instance_judge(&instance);
    steps_fill_list(&page->list, &state->instance, &state->waterfall);
    list_filter_and_sort(&page->list, NULL);
}

static void release(struct page *page)
{
    struct waterfall_page *const state = page->state;
    waterfall_free(&state->waterfall);
    free(state->finding.message);
    state->finding = (struct finding){0};
}

/* Returns the number of lines drawn. */
static int draw_summary(const struct page *page, struct rect rect)
{
    enum { MAX_METADATA_LINES = 4, STATES_WIDTH = 38 };
    const struct waterfall_page *const state = page->state;
    const struct slow_instance *const slow = state->instance.slow;
    const struct totals totals = slow_totals(slow);
    const char *const figures =
        scratch_printf("%s  %s", label_of_time_ms(slow->begin_ns).text,
                       steps_describe_duration(slow, &state->waterfall).text);
    const char *const cause = scratch_own(culprit_explain(&state->waterfall, slow));
    page_draw_subject(page, rect, figures);

    int lines = 1;
    rect = (struct rect){rect.y, rect.x + 1, rect.height, rect.width - 2};
    if (slow->metadata)
        lines +=
            draw_hard_wrapped((struct rect){rect.y + 1, rect.x, MAX_METADATA_LINES, rect.width}, 0,
                              metadata_text(slow->metadata));
    struct pen pen = pen_at(rect, lines++);
    pen_shorten(&pen, theme(ROLE_WARNING), cause, 0);
    if (totals_split(&totals).is_known) {
        if (pen_remaining(&pen) < STATES_WIDTH)
            pen = pen_at(rect, lines++);
        else
            pen_reserve(&pen, 3);
        states_put_shares(&pen, totals_split(&totals), 0);
    }
    if (state->finding.cause)
        lines +=
            draw_wrapped(rect_below(rect, lines), theme(ROLE_WARNING), state->finding.message, 0);
    if (slow->spans_missing) {
        pen = pen_at(rect, lines++);
        pen_printf(&pen, theme(ROLE_DIM), "%s%s more of its parts were not kept.",
                   slow->spans_uncounted ? "At least " : "",
                   format_count(slow->spans_missing).text);
    }
    return lines;
}

/* The row that a part counts in, or null. */
static const struct row *row_of(const struct page *page, const struct waterfall_step *step)
{
    return table_find(&page->table, table_row_path(&page->table, step->span.path));
}

static void draw(struct page *page, struct rect rect)
{
    const struct retained_instance *const instance =
        &((struct waterfall_page *)page->state)->instance;
    rect = rect_below(rect, instance->slow ? draw_summary(page, rect) : 0);
    const struct waterfall_step *const step = list_selected(&page->list);
    struct preview_focus focus = {step ? row_of(page, step) : NULL, .instance = instance};
    if (step && path_kind(step->span.path)->nests)
        focus.thread = process_thread(step->process, step->span.thread);
    preview_draw_list(page, rect, focus);
}

static void detail(const struct page *page, struct rect rect, const void *step)
{
    if (row_of(page, step))
        detail_of_row(page, rect, row_of(page, step));
}

/* The list has priority, so the pane gets only the room that the list leaves. */
static int detail_height(const struct page *page, int room)
{
    room -= USUAL_SUMMARY_LINES;
    return page_spare_lines(page, room) ? preview_detail_height(page, room) : 0;
}

static struct subject subject(const struct page *page, const void *selected)
{
    const struct waterfall_step *const step = selected;
    return view_subject_of_span(page->view, step->process,
                                (struct span){step->span.path, step->span.begin_ns,
                                              step->span.end_ns, .origin = step->span.thread});
}

static void show_span(struct page *page, const void *selected)
{
    const struct waterfall_step *const step = selected;
    view_show_span(
        page->view, step->process,
        (struct span){step->span.path, step->span.begin_ns, .end_ns = step->span.end_ns});
}

const struct screen_type waterfall_screen = {
    .name = "Waterfall",
    .empty_text = "This instance is not kept at this moment. Esc goes back.",
    .filters_lines = true,
    .state_size = sizeof(struct waterfall_page),
    .build = build,
    .release = release,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = detail_height,
    .keys = {{REQUEST_SHOW_SPAN, "Enter s", "Show that time on the timeline", "s",
              .act = show_span},
             {REQUEST_ENTER, .act = show_span}},
    .buttons = {"F1 Help", "Esc Back", "s On timeline", "y Why", "S Slow", "L Locks", "F3 Search",
                "F4 Filter"},
};
