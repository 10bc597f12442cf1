/* The Findings screen lists every finding, each with what one could try. */
#include "tui/screens/screens.h"
#include "tui/screens/shared/finding_lines.h"

enum { ADVICE_INDENT = 5, MAX_ADVICE_WIDTH = 100 };

FIELD_GETTER(get_message, struct recent_finding, each, value_text(each->finding.message, 0))

/* The list keeps the selection, and searches and filters. It is not drawn as columns. */
static void build(struct page *page)
{
    vec_push(&page->list.fields, (struct field){"FINDING", .is_text = true, .get = get_message});
    VEC_EACH (each, &page->view->findings.list)
        list_add(&page->list, each, each->finding.key, 0);
    list_filter_and_sort(&page->list, NULL);
}

/* Returns its height, with a blank line before it. A rectangle with no lines only measures. */
static int draw_item(const struct page *page, size_t index, struct rect rect)
{
    const struct recent_finding *const each = page->list.items.items[index].data;
    const struct finding *const finding = &each->finding;
    const attr_t highlight = index == page->list.selected ? theme(ROLE_SELECTED) : 0;
    const int top = rect.y;

    rect = rect_below(rect, 1);
    rect = rect_below(rect, finding_draw(page->view, each, rect, highlight));
    rect.x += ADVICE_INDENT;
    rect.width = MIN(rect.width - ADVICE_INDENT - 1, MAX_ADVICE_WIDTH);
    draw_paragraph(&rect, 0, "%s", finding->advice);
    const char *const stake =
        recent_finding_age_ns(&page->view->findings, each) ? ", no longer found"
        : finding->ns ? scratch_printf(", %s at stake", format_duration(finding->ns).text)
                      : "";
    draw_paragraph(&rect, theme(ROLE_DIM), "%s%s. Enter shows %s.",
                   finding_code_name(finding->code), stake, finding_describe_evidence(each));
    return rect.y - top;
}

static int height_of(const struct page *page, size_t index)
{
    return draw_item(page, index, (struct rect){.width = page->body.width});
}

static void scroll_to_selection(struct page *page)
{
    struct list *const list = &page->list;
    size_t first = list->selected;
    int lines = height_of(page, first);
    while (first > list->cursor.top && (lines += height_of(page, first - 1)) < page->body.height)
        first--;
    list->cursor.top = first;
}

static void draw(struct page *page, struct rect rect)
{
    const struct list *const list = &page->list;
    if (!list->items.count) {
        draw_wrapped((struct rect){rect.y + 1, 2, rect.height - 1, rect.width - 4}, theme(ROLE_DIM),
                     page_explain_empty(page, page->screen->empty_text), 0);
        return;
    }
    scroll_to_selection(page);
    size_t next = list->cursor.top;
    struct pen pen = pen_at(rect, rect.height - 1);
    do {
        rect = rect_below(rect, draw_item(page, next++, rect));
    } while (next < list->items.count && height_of(page, next) < rect.height);
    if (next - list->cursor.top < list->items.count)
        pen_put_right(
            &pen, theme(ROLE_ACCENT),
            scratch_printf(" %zu to %zu of %zu ", list->cursor.top + 1, next, list->items.count));
}

static void open_evidence(struct page *page, const void *selected)
{
    finding_open_evidence(page->view, selected);
}

static bool handle(struct page *page, int request)
{
    return list_handle(&page->list, request);
}

static void click(struct page *page, int line, int x)
{
    struct list *const list = &page->list;
    size_t index = list->cursor.top;
    (void)x;
    while (index < list->items.count && (line -= height_of(page, index)) >= 0)
        index++;
    if (index == list->selected)
        page_handle(page, REQUEST_ENTER);
    else if (index < list->items.count)
        list_select(list, index);
}

static struct subject subject(const struct page *page, const void *selected)
{
    (void)page;
    return finding_subject(selected);
}

const struct screen_type findings_screen = {
    .name = "Findings",
    .hotkey = 'F',
    .empty_text = "No cause of slowness stands out in this window. A finding needs enough samples "
                  "or instances to be beyond chance; w chooses a longer window.",
    .filters_lines = true,
    .is_graphical = true,
    .build = build,
    .handle = handle,
    .draw = draw,
    .click = click,
    .subject = subject,
    .keys = {{REQUEST_ENTER, "Enter", "Open the evidence for the finding", .act = open_evidence}},
    .buttons = {"F1 Help", "Enter Evidence", "Esc Back", "y Why", "w Window", "Space Freeze",
                "F3 Search", "F4 Filter", "e Export"},
};
