/* The Threads screen: how busy each thread is, beside its CPU time, and what it is in now. */
#pragma once

#include "tui/view/page.h"

extern const struct screen threads_screen;
