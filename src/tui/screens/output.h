/* The Output screen: the end of a launched command's log. */
#pragma once

#include "tui/view/page.h"

extern const struct screen output_screen;
