#include "tui/screens/slowest.h"

#include "tui/screens/detail.h"
#include "tui/screens/heading.h"
#include "tui/screens/steps.h"
#include "tui/screens/tasks.h"
#include "tui/view/label.h"
#include "tui/view/states.h"
#include "tui/widgets/list_draw.h"

struct state {
    const struct row *row;    /* or null */
    const struct path *shown; /* the subject at the last build */
    uint64_t longest_ns;
};

static struct value value_when(const struct page *page, int64_t time_ns)
{
    const struct word day = label_of_day(time_ns, page->view->window.period.to_ns);
    return value_number((double)time_ns,
                        format_word("%s%s", day.text, label_of_instant(time_ns).text));
}

FIELD_GETTER(get_took, struct kept_instance, kept, value_duration(slow_duration_ns(kept->slow)))
FIELD_GETTER(get_when, struct kept_instance, kept, value_when(context, kept->slow->begin_ns))
FIELD_GETTER(
    get_thread, struct kept_instance, kept,
    value_text(label_of_past_thread(kept->process, kept->slow->thread, kept->slow->thread_name), 0))
FIELD_GETTER(get_process, struct kept_instance, kept,
             value_text(label_of_process(kept->process, true), 0))
FIELD_GETTER(get_metadata, struct kept_instance, kept,
             value_text(xstrcopy(kept->slow->metadata ? metadata_text(kept->slow->metadata) : ""),
                        0))

static void draw_bar(const void *context, const void *data, struct pen *pen)
{
    const struct state *const state = ((const struct page *)context)->state;
    const struct slow_instance *const slow = ((const struct kept_instance *)data)->slow;
    const struct totals totals = slow_totals(slow);
    const double longest_ns = (double)MAX(state->longest_ns, 1);
    if (totals_split(&totals).is_known)
        states_put_bar(pen, totals_split(&totals), longest_ns);
    else
        pen_bar(pen, theme_name_shape(slow->path->key.name), (double)totals.sum_ns / longest_ns,
                pen_room(pen));
}

static void draw_cause(const void *context, const void *data, struct pen *pen)
{
    const struct kept_instance *const kept = data;
    struct waterfall waterfall;
    (void)context;
    waterfall_build(&waterfall, kept);
    if (waterfall.cause == CAUSE_PART)
        label_put_name(pen, waterfall.culprit, SIGN_NONE, false);
    else if (waterfall_cause_name(&waterfall))
        pen_fit(pen, theme(ROLE_DIM), waterfall_cause_name(&waterfall), 0);
    waterfall_free(&waterfall);
}

static void build(struct page *page)
{
    struct state *const state = page->state;
    const struct view *const view = page->view;
    if (state->shown != view->place.subject.path)
        page->list.cursor = (struct cursor){0};
    *state = (struct state){tasks_build_subject(page), view->place.subject.path, 0};

    struct slow_index index;
    slow_index_build(&index, &view->window, &view->place.scope, &page->table,
                     (struct period){WHOLE_LIFE, view->window.period.to_ns});
    const kept_instances list =
        state->row ? slow_index_list(&index, state->row) : (kept_instances){0};
    int when_width = 0;
    slow_index_free(&index);
    page->list.storage = list.items;
    VEC_EACH (kept, &list) {
        state->longest_ns = MAX(state->longest_ns, slow_duration_ns(kept->slow));
        when_width = MAX(when_width, drawn_width(value_when(page, kept->slow->begin_ns).word.text));
        vec_push(&page->list.items,
                 (struct item){{kept->process->identity.id, kept->slow->id}, .data = kept});
    }

    const struct field fields[] = {
        {"TOOK", "Its duration", 6, 0, .get = get_took},
        {"", "", CLAMP(COLS / 8 - 5, 5, 20), 6, true, .draw = draw_bar},
        {"BEGAN", "The time of day at which it began", MAX(when_width, 6), 1, .get = get_when},
        {"THREAD", "The thread that it ran on", 12, 5, true, .get = get_thread},
        {"CAUSE", "The part that explains most of its time beyond the usual",
         CLAMP(COLS / 7, 12, 30), 3, true, .draw = draw_cause},
        {"METADATA", "What the program attached to it", COLS * 3 / 10, 2, true, true,
         .get = get_metadata, .is_metadata = true},
        {"PROCESS", "Its process", CLAMP(COLS / 8, 13, 24), 4, true, .get = get_process},
    };
    vec_append(&page->list.fields, fields, LENGTH(fields) - (view->summary.processes < 2));
    list_arrange(&page->list, "TOOK");
}

static void draw(struct page *page, struct rect rect)
{
    heading_draw(page, rect,
                 format_word("%zu kept, from its whole life", page->list.items.count).text);
    page_draw_list(page, (struct rect){rect.y + 1, rect.x, rect.height - 1, rect.width});
}

static bool subject(const struct page *page, struct subject *subject)
{
    *subject = page->view->place.subject;
    return true;
}

static bool act(struct page *page, int request)
{
    const struct kept_instance *const kept = list_selected(&page->list);
    struct subject subject = page->view->place.subject;
    if (!kept || (request != REQUEST_ENTER && request != REQUEST_SLOWEST))
        return false;

    list_keep_selection(&page->list);
    subject.process = kept->process->identity.id;
    subject.instance = kept->slow->id;
    if (request == REQUEST_ENTER)
        view_ask(page->view, SCREEN_WATERFALL, subject);
    else
        view_show_instance(
            page->view,
            &(struct instance){kept->process, .span = {kept->slow->path, kept->slow->begin_ns,
                                                       .end_ns = kept->slow->end_ns}});
    return true;
}

static void detail(struct page *page, struct rect rect)
{
    const struct kept_instance *const kept = list_selected(&page->list);
    struct waterfall waterfall;
    struct list steps = {0};
    if (!kept)
        return;

    waterfall_build(&waterfall, kept);
    char *const cause = waterfall_explain(&waterfall, kept);
    rect = detail_title(rect, steps_describe_duration(kept->slow, &waterfall).text, cause);
    steps_list(&steps, kept, &waterfall);
    list_settle(&steps);
    steps.selected = SIZE_MAX;
    list_draw(&steps, (struct rect){rect.y, 0, rect.height, rect.width + 2}, "");
    list_free(&steps);
    waterfall_free(&waterfall);
    free(cause);
}

/* clang-format off */
static const struct binding keys[] = {
    {REQUEST_ENTER, "Enter", "Open the instance as a waterfall", "", 0},
    {REQUEST_SLOWEST, "s", "Show that time on the timeline", "s", 0},
    {0}};
static const struct button buttons[] = {
    {"F1", "Help", SPECIAL(KEY_F(1))}, {"Esc", "Back", KEY_ESCAPE}, {"Enter", "Open", '\r'},
    {"s", "On timeline", 's'}, {"y", "Why", 'y'}, {"F3", "Search", '/'}, {"F4", "Filter", '\\'},
    {"F6", "Sort", SPECIAL(KEY_F(6))}, {"Space", "Freeze", ' '}, {0}};
/* clang-format on */

const struct screen slowest_screen = {
    .name = "Slowest",
    .nothing = "No slow instance of it has been kept. The collector keeps the slowest that have "
               "ended, of the slowest rows first.",
    .filters_lines = true,
    .state_size = sizeof(struct state),
    .build = build,
    .act = act,
    .subject = subject,
    .draw = draw,
    .detail = detail,
    .detail_height = page_tall_detail_height,
    .keys = keys,
    .buttons = buttons,
};
