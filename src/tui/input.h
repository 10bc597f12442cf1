/* Dispatches each key or click to the prompt, the dialog, the page or the global handlers. */
#pragma once

#include "tui/viewer.h"

void input_key(struct viewer *viewer, int key);
void input_mouse(struct viewer *viewer, const MEVENT *event);
