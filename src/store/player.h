/* Plays several recordings as one, aligned by wall clock. */
#pragma once

#include "store/recording.h"

struct player {
    VEC(struct recording) recordings;
    int64_t first_ns, last_ns; /* moments */
    int64_t begin_ns;          /* of the first process; zero if there is none */
    int64_t baseline_ns;       /* the moment that reports start from, or zero for whole lives */
    char *problem;             /* with the file's name; playing stops at the first */
};

/* Check `problem` afterwards, and close it either way. */
void player_open(struct player *player, struct catalog *catalog, char *const *paths, size_t count);
void player_close(struct player *player);

/* The time of the next moment, or zero at the end. */
int64_t player_next_ns(const struct player *player);
void player_step(struct player *player, const struct sink *sink);
void player_rewind(struct player *player);
