#include "tui/widgets/guides.h"

#include "util/vec.h"

enum { DEEPEST = 62 };

void guides_connect(void *items, size_t count, size_t size)
{
    uint64_t below = 0;
    while (count-- > 0) {
        struct guides *const guides = (void *)((char *)items + count * size);
        const uint64_t own = UINT64_C(1) << MIN(guides->depth, DEEPEST);
        guides->goes_on = below;
        below = (below & (own - 1)) | own;
    }
}

void guides_put(struct pen *pen, const struct guides *guides, const char *sign)
{
    /* In a deep tree, the outer levels give way to the name. */
    const int depth = (int)MIN(guides->depth, DEEPEST), most_levels = MAX(pen_room(pen) / 5, 2);
    pen_put(pen, theme(ROLE_DIM), depth > most_levels ? glyphs->ellipsis : depth ? " " : "");
    for (int level = MAX(depth - most_levels + 1, 1); level < depth; level++)
        pen_print(pen, theme(ROLE_DIM), "%s ", guides->goes_on >> level & 1 ? glyphs->trunk : " ");
    if (depth)
        pen_put(pen, theme(ROLE_DIM),
                guides->goes_on >> depth & 1 ? glyphs->branch : glyphs->last_branch);
    pen_print(pen, theme(ROLE_DIM), "%s ", sign ? sign : depth ? glyphs->leaf : " ");
}
