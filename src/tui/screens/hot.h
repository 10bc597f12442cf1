/* The Hot screen: tasks by name wherever they nest, with their callers and callees. */
#pragma once

#include "tui/view/page.h"

extern const struct screen hot_screen;
