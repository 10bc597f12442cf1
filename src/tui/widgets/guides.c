#include "tui/widgets/guides.h"

#include "util/vec.h"

enum { MAX_GUIDE_DEPTH = 62 };

void guides_connect(void *items, size_t count, size_t size)
{
    uint64_t below = 0;
    while (count-- > 0) {
        struct tree_guides *const guides = (void *)((char *)items + count * size);
        const uint64_t own = UINT64_C(1) << MIN(guides->depth, MAX_GUIDE_DEPTH);
        guides->has_sibling_below = below;
        below = (below & (own - 1)) | own;
    }
}

void guides_put(struct pen *pen, const struct tree_guides *guides, const char *fold_marker)
{
    /* In a deep tree, the outer levels are left out to make room for the name. */
    const int depth = (int)MIN(guides->depth, MAX_GUIDE_DEPTH),
              max_levels = MAX(pen_remaining(pen) / 5, 2);
    pen_put(pen, theme(ROLE_DIM), depth > max_levels ? glyphs->ellipsis : depth ? " " : "");
    for (int level = MAX(depth - max_levels + 1, 1); level < depth; level++)
        pen_printf(pen, theme(ROLE_DIM), "%s ",
                   guides->has_sibling_below >> level & 1 ? glyphs->trunk : " ");
    if (depth)
        pen_put(pen, theme(ROLE_DIM),
                guides->has_sibling_below >> depth & 1 ? glyphs->branch : glyphs->last_branch);
    pen_printf(pen, theme(ROLE_DIM), "%s ", fold_marker ? fold_marker : depth ? glyphs->leaf : " ");
}
