/* The Domains screen: time by domain. */
#pragma once

#include "tui/view/page.h"

extern const struct screen domains_screen;
