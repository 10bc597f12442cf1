/* The lines that show the shape of a tree whose items are listed parents first. */
#pragma once

#include "tui/widgets/pen.h"

/* The data of each item of such a list starts with this. */
struct guides {
    unsigned depth;
    uint64_t goes_on; /* a bit for each depth at which a sibling comes further down */
};

/* Sets `goes_on` from the depths, in an array of `count` items of `size` bytes. */
void guides_connect(void *items, size_t count, size_t size);
/* `sign` says whether the item is folded. It is null for a leaf. */
void guides_put(struct pen *pen, const struct guides *guides, const char *sign);
