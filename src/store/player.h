/* Plays several recordings as one, aligned by wall clock. */
#pragma once

#include "model/data/overview.h"
#include "store/recording.h"

struct player {
    VEC(struct recording) recordings;
    int64_t first_ns, last_ns; /* moments */
    int64_t begin_ns;          /* of the first process; zero if there is none */
    int64_t baseline_ns;       /* the moment that reports start from, or zero for whole lives */
    struct overview overview;  /* without its series, until player_read_latency */
    char *problem;             /* with the file's name; playing stops at the first */
};

/* Check `problem` afterwards, and close it either way. */
void player_open(struct player *player, struct catalog *catalog, char *const *paths, size_t count);
void player_close(struct player *player);

/* The time of the next moment, or zero at the end. */
int64_t player_next_ns(const struct player *player);
void player_step(struct player *player, const struct sink *sink);

/*
 * Starts again, so as to reach a time quickly. Moments come whole from `lead_ns` before it. In
 * large files, earlier ones come without their spans, or summed as one.
 */
void player_rewind(struct player *player, int64_t time_ns, int64_t lead_ns);

/* The last moment of any file up to a time, or else the first. */
int64_t player_moment_before(const struct player *player, int64_t time_ns);

/* Completes the overview. Returns null, or an allocated reason why it is not whole. */
char *player_read_latency(struct player *player);
