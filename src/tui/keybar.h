/* The bottom line: the most useful keys as buttons, or else a prompt or a message. */
#pragma once

#include "tui/view/page.h"

void keybar_draw(const struct page *page);
/* The key of the button at a column, or zero. */
int keybar_key_at(const struct page *page, int x);
