#include "collector/core/open_lists.h"

#include "collector/base/collector_state.h"

void open_lists_add(struct open_list *list)
{
    list->next = atomic_load(&collector->open_lists);
    while (!atomic_compare_exchange_weak(&collector->open_lists, &list->next, list))
        continue;
}

void open_list_visit(const struct open_list *list, uint64_t until, open_visitor *visit,
                     void *context)
{
    const uint32_t count = seg_load(list->count);
    const struct seg_open *const entries = seg_load(list->entries);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t what = seg_load(entries[i].what);
        if (!what && list->is_stack)
            return;
        const uint64_t start = seg_load(entries[i].start);
        if (seg_untag(what) && (start <= until || what & SEG_WHAT_USER_CLOCK))
            visit(context, &(struct span_copy){start, DURATION_OPEN, what,
                                               .links = links_read(&entries[i].links)});
    }
}

void open_lists_visit(uint64_t until, open_visitor *visit, void *context)
{
    for (const struct open_list *list = seg_load(collector->open_lists); list; list = list->next)
        open_list_visit(list, until, visit, context);
}
