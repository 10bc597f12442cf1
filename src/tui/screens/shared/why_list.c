#include "tui/screens/shared/why_list.h"

#include "tui/screens/shared/call_chain.h"
#include "tui/widgets/guides.h"

void why_list_fill(struct page *page)
{
    const why_lines *const lines = &why_of(page)->lines;
    struct tree_guides *const guides = page->list.storage = xzalloc(lines->count, sizeof *guides);
    VEC_EACH (line, lines) {
        guides[line - lines->items].depth = line->depth;
        list_add(&page->list, line, line->key, 0);
    }
    guides_connect(guides, lines->count, sizeof *guides);
    list_filter_and_sort(&page->list, NULL);
}

const char *why_list_text(const struct why_line *line)
{
    if (line->type == WHY_FUNCTIONS)
        return call_chain_names(line->call, line->chain_end);
    return line->row ? line->row->path->title : line->text;
}

void why_list_put_guides(const struct page *page, const struct why_line *line, struct pen *pen)
{
    const struct tree_guides *const guides = page->list.storage;
    const char *const marker = line->is_folded ? glyphs->folded : glyphs->unfolded;
    guides_put(pen, &guides[line - why_of(page)->lines.items], line->can_fold ? marker : NULL);
}

bool why_list_fold(struct page *page, int request)
{
    const struct why_line *const line = list_selected(&page->list);
    if (!line || (request != REQUEST_ENTER && request != REQUEST_LEFT && request != REQUEST_RIGHT))
        return false;
    *MAP_GET(bool, &page->folds, line->key) =
        request == REQUEST_ENTER ? !line->is_folded : request == REQUEST_LEFT;
    list_follow_selection(&page->list);
    return true;
}

void why_list_draw_stack(const struct page *page, struct rect rect, const struct why_line *line)
{
    const enum call_order order = why_of(page)->order;
    call_chain_draw_stack(rect, order == CALLS_TOP_DOWN ? line->chain_end : line->call, order);
}
