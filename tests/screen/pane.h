/*
 * A terminal for a test: the one pane of a private tmux server.
 *
 * Patterns are extended regular expressions, in which ^ and $ match at each line. In the text that
 * they see, the selected row of a list starts with ">". A screen can be caught half drawn, so tests
 * wait for what they expect.
 */
#pragma once

#include "support/harness.h"

struct size {
    int columns, lines;
};
#define SMALL ((struct size){80, 24})
#define LARGE ((struct size){200, 50})

/* Defines a test for each size, with one body that has `size`. */
#define TEST_AT_BOTH_SIZES(suite, name)      \
    static void suite##_##name(struct size); \
    Test(suite, name##_at_80x24)             \
    {                                        \
        suite##_##name(SMALL);               \
    }                                        \
    Test(suite, name##_at_200x50)            \
    {                                        \
        suite##_##name(LARGE);               \
    }                                        \
    static void suite##_##name(struct size size)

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

/* Keys by tmux's names, between spaces. */
void press(const char *keys);
void type(const char *characters);

enum button { BUTTON_LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65 };
struct spot {
    int line, column;
};
void mouse(enum button button, struct spot spot);
/* Waits for a match, and gives where it starts, or where its first group does. */
struct spot spot_of(const char *pattern);
void click(const char *pattern);

const char *screen_text(void);
/* With the escape sequences for colours and attributes. */
const char *screen_styled(void);
bool screen_has(const char *pattern);

/* Waits for a match. Gives it, or its first group. */
const char *expect(const char *format, ...) TEST_PRINTF(1);
void expect_no(const char *format, ...) TEST_PRINTF(1);

/* Presses the keys, and waits for the pattern. */
#define after(keys, ...) (press(keys), expect(__VA_ARGS__))

/* The pattern of a duration on screen, and its value. */
#define DURATION "[0-9.]+[nµm]?s"
double seconds_in(const char *duration);
