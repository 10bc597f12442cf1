/* A prompt is a line of input at the bottom of the display, as for a search or a file name. */
#pragma once

#include "tui/widgets/pen.h"

enum { PROMPT_BYTES = 256 };

struct prompt {
    const char *label;               /* null when nothing is being typed */
    char *text;                      /* has room for PROMPT_BYTES */
    void (*changed)(void *context);  /* may be null */
    void (*accepted)(void *context); /* may be null */
    void *context;
};

/* Enter accepts the text, and Esc discards it. Both close the prompt. */
void prompt_take_key(struct prompt *prompt, int key);
void prompt_draw(const struct prompt *prompt, struct pen *pen);
