/* The Locks screen: locks by the time waited for them, with who waited and who held them. */
#pragma once

#include "tui/view/page.h"

extern const struct screen locks_screen;
