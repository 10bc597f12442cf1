/* Reads the documentation as a user would, and follows it. Paths are from the top of the source. */
#pragma once

#include "support/harness.h"

/* A null-terminated list. It requires `min_lines` lines, so that a loop over it is never empty. */
const char *const *lines_of(const char *all, size_t min_lines);
#define EACH_LINE(line, all, min_lines) \
    for (const char *const *line = lines_of(all, min_lines); *line; line++)

/* The blocks that follow a comment "example: NAME", without markup or prompts. */
const char *example(const char *page, const char *name);

/* The long options in --help, and the names of the commands, one a line. */
const char *options_in_help(void);
const char *commands_in_help(void);

void write_file(const char *path, const char *contents);

/* Runs `make` in the build tree, with DESTDIR at "root" in the scratch directory. */
void make_in_root(const char *target);
/* Installs there, and has PATH and pkg-config lead to what was installed. */
void use_installed(void);

/* A real terminal, which lasts until the test ends. Keys are as tmux's send-keys takes them. */
void terminal_start(const char *command);
void terminal_press(const char *keys);
void terminal_type(const char *line);
const char *terminal_screen(void);
/* Waits until a line of the screen matches an extended regular expression. */
void terminal_await(const char *pattern);
/* The same, but tries an earlier capture first. Returns the capture that matched. */
const char *terminal_await_after(const char *screen, const char *pattern);
