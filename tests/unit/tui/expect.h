/*
 * Assertions about what is on screen. They work on a real terminal (screen/pane.c) and on a curses
 * screen in memory (display.c).
 *
 * Patterns are extended regular expressions, in which ^ and $ match at each line. In the text that
 * they see, the selected row of a list starts with ">".
 */
#pragma once

#include "support/harness.h"

enum { FIRST_LIST_LINE = 4, SELECTED_BACKGROUND = 116 };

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

/* Each kind of screen defines these four. A real terminal can be caught half drawn, so assertions
 * wait for what they expect, for up to `screen_patience_seconds`. */
extern const int screen_patience_seconds;
const char *screen_text(void);
/* Keys by tmux's names, between spaces. */
void press(const char *keys);
void click(const char *pattern);

struct spot {
    int line, column;
};
/* Waits for a match, and gives where it starts, or where its first group does. */
struct spot spot_of(const char *pattern);
bool screen_has(const char *pattern);

/* Waits for a match. Gives it, or its first group. */
const char *expect(const char *format, ...) TEST_PRINTF(1);
void expect_no(const char *format, ...) TEST_PRINTF(1);

/* Presses the keys, and waits for the pattern. */
#define after(keys, ...) (press(keys), expect(__VA_ARGS__))

/* The pattern of a duration on screen, and its value. */
#define DURATION "[0-9.]+[nµm]?s"
double seconds_in(const char *duration);
