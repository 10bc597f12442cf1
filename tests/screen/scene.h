/* A small program for the tests that need something, but nothing special, to look at. */
#pragma once

#include "screen/pane.h"

/*
 * Thread alpha has ended "serve" 3 times, with "query" and "reply" in it, and is in "serve" and
 * "query" again. Thread beta has ended "flush" 7 times, and has begun the overlapped "upload". The
 * counter "depth" is 42. Tasks that are open take far more time than the others.
 */
struct target *scene_start(void);

/* Watches the scene, with samples ten times a second. */
struct target *scene_watch(struct size size);

/* Looks at it once, so that the screen covers its whole life and changes only with keys. */
struct target *scene_look(struct size size);

/* Has a script carry out the commands and die, so that its life is no longer than they took. */
void scene_look_back(struct size size, const char *commands);

/* Looks once at a thread that has ended task1 to task120, each as long as its number. */
void scene_look_at_many(struct size size);
