/* A list on screen: drawing it, and finding what was clicked. */
#pragma once

#include "tui/widgets/list.h"

/* `nothing` is what to say if there are no items. */
void list_draw(struct list *list, struct rect rect, const char *nothing);
/* Returns whether it was a click on what was selected already. */
bool list_click(struct list *list, int line, int x);
