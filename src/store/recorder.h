/* Writes updates to a recording, one transaction for each moment. */
#pragma once

#include "model/data/update.h"

struct recorder;

/* Without `replace`, fails if the file exists. On failure returns null, and an allocated reason. */
struct recorder *recorder_create(const char *path, bool replace, char **problem);
struct sink recorder_sink(struct recorder *recorder);

/* Marks the newest moment as the one that reports start from, when they are given no range. */
void recorder_set_baseline(struct recorder *recorder);

/* Why it has stopped writing, or null. What was written before stays good. */
const char *recorder_problem(const struct recorder *recorder);

/* Returns an allocated reason if anything was not written. */
char *recorder_close(struct recorder *recorder);
