/* Tree guides are the lines (│ ├ └) that show the nesting of a list whose parents come first. */
#pragma once

#include "tui/widgets/pen.h"

/* Each element of the array that guides_connect takes must start with this struct. */
struct tree_guides {
    unsigned depth;
    uint64_t has_sibling_below; /* a bit for each depth at which a sibling comes further down */
};

/* Sets `has_sibling_below` from the depths, in an array of `count` items of `size` bytes. */
void guides_connect(void *items, size_t count, size_t size);
/* `fold_marker` is the glyph that shows whether the item is folded. It is null for a leaf. */
void guides_put(struct pen *pen, const struct tree_guides *guides, const char *fold_marker);
