/*
 * Writes the flight recorder's triggers to the table `trigger`. Under a size cap, old triggers of
 * one condition that lie close together are merged, to keep the table to a small part of the file.
 */
#pragma once

#include "model/data/trigger.h"
#include "store/write/db_writer.h"

/* Replaces any earlier trigger that has the same id. */
void trigger_table_put(struct db_writer *writer, int64_t id, const struct trigger *trigger);
