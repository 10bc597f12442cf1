/* Reads keys, whichever escape sequences the terminal sends for them. */
#pragma once

#include "tui/widgets/keymap.h"

/* Call once curses has started. */
void keyboard_start(void);

/* Gives false if no key is waiting. A sequence that stands for no key is read whole, as key 0. */
bool keyboard_read(int *key);
