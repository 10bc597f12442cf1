/* The two lines at the top: the processes, the time shown, the narrowing and the warnings. */
#pragma once

#include "tui/viewer.h"

void status_draw(struct page *page);
