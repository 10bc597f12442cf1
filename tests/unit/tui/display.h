/*
 * The viewer on a curses screen that has no terminal, showing the model fixture's session. It
 * implements expect.h. Times are in milliseconds since the made-up process began.
 */
#pragma once

#include "tui/view/feed.h"
#include "unit/model/fixture.h"
#include "unit/tui/expect.h"

#define DISPLAY_SUITE(name) \
    TestSuite(name, .init = fixture_setup, .fini = display_teardown, .timeout = 240)

/* A test may fill it before display_open. All zeros is a live feed that cannot sample. */
extern struct feed display_feed;
extern struct settings display_settings;

void display_open(struct size size);
void display_resize(struct size size);
/* Draws again, after the session has changed. */
void display_refresh(void);
void display_teardown(void);

/* An update of a process with no threads yet. It is good until the next call. */
struct update *update_at(uint64_t process, int64_t ms);
void add_thread(struct update *update, uint32_t id, const char *name);
/* An instance that has ended, with its span. Add a thread's instances in the order they ended. */
struct span *add_ended(struct update *update, uint32_t thread, const struct path *path,
                       int64_t begin_ms, int64_t ms);
void add_open(struct update *update, uint32_t thread, const struct path *path, int64_t begin_ms);
/* Applies the update, and opens the display. */
void show(struct size size, const struct update *update);

/*
 * Thread alpha has ended "serve" 3 times, with "query" and "reply" in it, and is in "serve" and
 * "query" again. Thread beta has ended "flush" 7 times, and has begun the overlapped "upload". The
 * counter "depth" is 42. Tasks that are open take far more time than the others.
 */
struct update *server_update(void);
/* One thread has ended task1 to task120, each as many milliseconds long as its number. */
struct update *many_tasks_update(void);
