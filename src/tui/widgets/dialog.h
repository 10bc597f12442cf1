/* A dialog is a box drawn over the screen. It holds a menu, or text that scrolls. */
#pragma once

#include "tui/widgets/pen.h"
#include "util/vec.h"

struct dialog_entry {
    char *term, *text; /* `term` is the left column; without it, `text` is a heading */
};

typedef void dialog_chooser(void *context, size_t index);

struct dialog {
    const char *title; /* null while the dialog is closed */
    VEC(struct dialog_entry) entries;
    dialog_chooser *chosen; /* called when the user chooses; null unless it is a menu */
    void *context;
    bool is_checklist;  /* a menu in which Space chooses too; `chosen` opens it again */
    int selected, top;  /* the selected entry, and the first line shown */
    struct rect inside; /* the area within the border, as last drawn */
};

void dialog_open(struct dialog *dialog, const char *title, dialog_chooser *chosen, void *context);
void dialog_add(struct dialog *dialog, const char *term, const char *text);
void dialog_close(struct dialog *dialog);
void dialog_draw(struct dialog *dialog);
void dialog_take_key(struct dialog *dialog, int key);
void dialog_click(struct dialog *dialog, int y, int x);
