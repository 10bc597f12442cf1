/* The Tree screen: tasks as they nest, with folding. */
#pragma once

#include "tui/view/page.h"

extern const struct screen tree_screen;
