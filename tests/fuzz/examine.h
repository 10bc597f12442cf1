/* Runs fuzzed input, as a segment or as a loaded session, through every query and format. */
#pragma once

#include <stddef.h>

enum examined { EXAMINED_REFUSED, EXAMINED_DAMAGED, EXAMINED_SOUND, EXAMINED_OUTCOMES };

enum examined examine_segment(const void *data, size_t size);

struct update;
struct window;

/* Writes every report, and lays out what screens show. `update` is for streams, and may be null. */
void examine_window(const struct window *window, const struct update *update);

/* Completes a template for mkstemp, and leaves the bytes in that file. */
void examine_write_file(char *path, const void *data, size_t size);
