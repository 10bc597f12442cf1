/* Recordings of made-up updates, for what would take a real program hours. */
#pragma once

#include "store/write/recorder.h"
#include "support/outputs.h"
#include "unit/model/fixture.h"

#define LONG_RUN "$BUILD/tests/recording/programs/long_run "
#define SHOP "$BUILD/tests/recording/programs/shop "

struct recorder *start_file(const char *path);
/* Gives the recorder the update and its moment. */
void record(struct recorder *recorder, const struct update *update);
/* Returns the file's size. */
int64_t finish_file(struct recorder *recorder, const char *path);
