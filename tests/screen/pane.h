/* A terminal for a test: the one pane of a private tmux server. It implements expect.h. */
#pragma once

#include "unit/tui/expect.h"

/* A shell execs the line. Waits until it shows something. Once it has ended, another may start. */
void pane_start(struct size size, const char *format, ...) TEST_PRINTF(2);
pid_t pane_pid(void);
/* Waits for the program to end, and requires it to leave the terminal as it was. Gives its status.
 */
int pane_finish(void);
/* Presses q, and requires a clean end. */
void pane_quit(void);

const char *tmux(const char *format, ...) TEST_PRINTF(1);
/* A tmux format variable, such as "alternate_on". */
const char *pane_variable(const char *name);
void pane_resize(struct size size);

void type(const char *characters);

enum button { BUTTON_LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65 };
void mouse(enum button button, struct spot spot);

/* With the escape sequences for colours and attributes. */
const char *screen_styled(void);
