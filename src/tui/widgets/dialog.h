/* A box over the screen: a menu, or text that scrolls. */
#pragma once

#include "tui/widgets/pen.h"
#include "util/vec.h"

struct entry {
    char *term, *text; /* without a term, it is a heading */
};

typedef void dialog_chooser(void *context, size_t index);

struct dialog {
    const char *title; /* null when it is closed */
    VEC(struct entry) entries;
    dialog_chooser *chosen; /* null unless it is a menu */
    void *context;
    int selected, top;
    struct rect inside;
};

void dialog_open(struct dialog *dialog, const char *title, dialog_chooser *chosen, void *context);
/* Takes the text. */
void dialog_add(struct dialog *dialog, const char *term, char *text);
void dialog_close(struct dialog *dialog);
void dialog_draw(struct dialog *dialog);
void dialog_take_key(struct dialog *dialog, int key);
void dialog_click(struct dialog *dialog, int y, int x);
