/* A line that is being typed. */
#pragma once

#include "tui/widgets/pen.h"

enum { TYPED_BYTES = 256 };

struct prompt {
    const char *label;               /* null when nothing is being typed */
    char *text;                      /* has room for TYPED_BYTES */
    void (*changed)(void *context);  /* may be null */
    void (*accepted)(void *context); /* may be null */
    void *context;
};

/* Enter accepts the text, and Esc discards it. Both close the prompt. */
void prompt_take_key(struct prompt *prompt, int key);
void prompt_draw(const struct prompt *prompt, struct pen *pen);
