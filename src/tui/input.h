/* Sends each key or click to what should have it: a prompt, a dialog, the page, or the viewer. */
#pragma once

#include "tui/viewer.h"

void input_key(struct viewer *viewer, int key);
void input_mouse(struct viewer *viewer, const MEVENT *event);
