/* Reads all of a recording up to some moment as one update for each process, without its spans. */
#pragma once

#include "store/decoder.h"

typedef VEC(struct update) update_list;

/* The caller frees each update, and the list. Of the slow instances, each path's slowest come. */
update_list leap_read(struct decoder *decoder, int64_t moment, int64_t *last_sample);
