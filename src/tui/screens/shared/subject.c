#include "tui/screens/shared/subject.h"

#include "tui/view/label.h"

void subject_draw_heading(const struct page *page, struct rect rect, const char *figures)
{
    const struct view *const view = page->view;
    const struct path *const path = view->location.subject.path;
    struct pen pen = pen_at(rect, 0);
    pen_printf(&pen, theme(ROLE_BOLD), " %s", page->screen->name);
    pen_put(&pen, theme(ROLE_DIM), glyphs->separator);
    if (display_width(figures) <= pen_remaining(&pen) * 2 / 3) {
        pen_put_right(&pen, 0, " ");
        pen_put_right(&pen, 0, figures);
        pen_put_right(&pen, 0, "  ");
    }
    if (path)
        label_put_path(&pen, path, false);
    else if (view_process(view))
        pen_put(&pen, theme(ROLE_ACCENT),
                process_thread(view_process(view), view->location.subject.thread)->state.name);
}

const struct row *subject_build_table(struct page *page)
{
    const struct subject *const subject = &page->view->location.subject;
    const struct path *const path = subject->path;
    struct scope scope = page->view->location.scope;
    scope.domain = NULL;
    table_build(&page->table, &page->view->window, &scope,
                &(struct table_options){
                    subject->shape, .keep_idle = true, .search_spans = true,
                    .split = split_all_by(path && path_is_facet(path) ? path->key.domain : NULL)});
    return path ? table_find(&page->table, path) : NULL;
}
