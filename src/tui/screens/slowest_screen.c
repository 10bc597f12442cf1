/* The Slowest screen lists the slow instances of one row that the collector retained. */
#include "model/query/instances.h"
#include "tui/screens/screens.h"
#include "tui/screens/shared/detail.h"
#include "tui/screens/shared/waterfall_steps.h"
#include "tui/view/label.h"
#include "tui/view/state_bar.h"

static struct field_value value_when(const struct page *page, int64_t time_ns)
{
    const struct short_text day = label_of_day(time_ns, page->view->window.period.to_ns);
    return value_number((double)time_ns,
                        format_short("%s%s", day.text, label_of_time_ms(time_ns).text));
}

FIELD_GETTER(get_took, struct retained_instance, kept, value_duration(slow_duration_ns(kept->slow)))
FIELD_GETTER(get_when, struct retained_instance, kept, value_when(context, kept->slow->begin_ns))
FIELD_GETTER(
    get_thread, struct retained_instance, kept,
    value_text(label_of_past_thread(kept->process, kept->slow->thread, kept->slow->thread_name), 0))
FIELD_GETTER(get_process, struct retained_instance, kept,
             value_text(label_of_process(kept->process, true), 0))
FIELD_GETTER(get_metadata, struct retained_instance, kept,
             value_text(kept->slow->metadata ? metadata_text(kept->slow->metadata) : "", 0))

/* The list's storage has the slowest instance first. */
static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct retained_instance *const slowest = ((const struct page *)context)->list.storage;
    const struct slow_instance *const slow = ((const struct retained_instance *)data)->slow;
    const struct totals totals = slow_totals(slow);
    states_put_bar(pen, totals_split(&totals), theme_name_bar(slow->path->key.name),
                   (double)totals.sum_ns, (double)slow_duration_ns(slowest->slow));
}

static void draw_cause(const void *context, const void *data, struct pen *pen)
{
    const struct culprit culprit = culprit_find(data);
    (void)context;
    if (culprit.cause == CAUSE_PART)
        label_put_name(pen, culprit.path, BADGE_NONE, false);
    else if (culprit_name(&culprit))
        pen_shorten(pen, theme(ROLE_DIM), culprit_name(&culprit), 0);
}

static void build(struct page *page)
{
    const struct view *const view = page->view;
    const struct row *const row = page_build_subject(page);
    struct slow_index index;
    slow_index_build(&index, &view->window, &view->location.scope, &page->table,
                     (struct period){WHOLE_LIFE, view->window.period.to_ns});
    const retained_instances list = row ? slow_index_list(&index, row) : (retained_instances){0};
    int when_width = 0;
    slow_index_free(&index);
    page->list.storage = list.items;
    VEC_EACH (kept, &list) {
        when_width =
            MAX(when_width, display_width(value_when(page, kept->slow->begin_ns).word.text));
        list_add(&page->list, kept, kept->process->identity.id, kept->slow->id);
    }

    /* In order: title, help, minimum width, rank (low ones get room first), is_text, stretches. */
    const struct field fields[] = {
        {"TOOK", "Its duration", 6, 0, .get = get_took},
        {"", "", CLAMP(COLS / 8 - 5, 5, 20), 6, true, .draw = draw_bar},
        {"BEGAN", "The time of day at which it began", MAX(when_width, 6), 1, .get = get_when},
        {"THREAD", "The thread that it ran on", 12, 5, true, .get = get_thread},
        {"CAUSE", "The part that explains most of its time beyond the usual",
         CLAMP(COLS / 7, 12, 30), 3, true, .draw = draw_cause},
        {"METADATA", "What the program attached to it", COLS * 3 / 10, 2, true, true,
         .get = get_metadata, .is_metadata = true},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields));
    page_add_process_field(page, 4, get_process);
    list_filter_and_sort(&page->list, "TOOK");
}

static void draw(struct page *page, struct rect rect)
{
    page_draw_subject(page, rect,
                      format_short("%zu kept, from its whole life", page->list.items.count).text);
    page_draw_list(page, rect_below(rect, 1));
}

static void open_waterfall(struct page *page, const void *selected)
{
    const struct retained_instance *const kept = selected;
    struct subject subject = page->subject;
    subject.process = kept->process->identity.id;
    subject.instance = kept->slow->id;
    view_open_subject(page->view, SCREEN_WATERFALL, subject);
}

/* The subject keeps the row, which may be a group, so that S lists the same instances. */
static struct subject subject(const struct page *page, const void *selected)
{
    const struct retained_instance *const kept = selected;
    struct subject chosen = page->subject;
    chosen.process = kept->process->identity.id;
    chosen.span = instance_of_slow(kept->process, kept->slow).span;
    chosen.span.metadata = NULL;
    return chosen;
}

static void show_span(struct page *page, const void *selected)
{
    const struct retained_instance *const kept = selected;
    view_show_span(
        page->view, kept->process,
        (struct span){kept->slow->path, kept->slow->begin_ns, .end_ns = kept->slow->end_ns});
}

static void detail(const struct page *page, struct rect rect, const void *selected)
{
    const struct retained_instance *const kept = selected;
    struct waterfall waterfall;
    struct list steps = {0};
    (void)page;

    waterfall_build(&waterfall, kept);
    rect = detail_title(rect, steps_describe_duration(kept->slow, &waterfall).text,
                        scratch_own(culprit_explain(&waterfall, kept->slow)));
    steps_fill_list(&steps, kept, &waterfall);
    list_finish_build(&steps);
    steps.selected = SIZE_MAX;
    list_draw(&steps, (struct rect){rect.y, 0, rect.height, rect.width + 2}, "");
    list_free(&steps);
    waterfall_free(&waterfall);
}

const struct screen_type slowest_screen = {
    .name = "Slowest",
    .empty_text = "No slow instance of it has been kept. The collector keeps the slowest that have "
                  "ended, of the slowest rows first.",
    .filters_lines = true,
    .build = build,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = page_tall_detail_height,
    .keys = {{REQUEST_ENTER, "Enter", "Open the instance as a waterfall", .act = open_waterfall},
             {REQUEST_SHOW_SPAN, "s", "Show that time on the timeline", "s", .act = show_span}},
    .buttons = {"F1 Help", "Esc Back", "Enter Open", "s On timeline", "y Why", "F3 Search",
                "F4 Filter", "F6 Sort", "Space Freeze"},
};
