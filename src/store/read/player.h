/* Plays one or more recordings into a sink as if they were one, aligned by wall-clock time. */
#pragma once

#include "model/data/overview.h"
#include "store/read/recording.h"

struct player {
    VEC(struct recording) recordings;
    struct database *inputs;   /* one for each recording */
    int64_t file_bytes;        /* of all files together */
    int64_t first_ns, last_ns; /* the first and the last moment */
    int64_t begin_ns;          /* when the first process began; zero if there is none */
    int64_t baseline_ns;       /* reports count from this moment; zero to count everything */
    struct overview overview;  /* the chart of the whole run; player_read_latency fills it */
    char *error;               /* the first error, with the file's name; playing stops there */
};

/* Borrows the file names. Check `error` afterwards, and close the player even if it is set. */
void player_open(struct player *player, struct catalog *catalog, char *const *paths, size_t count);
void player_close(struct player *player);

/* The time of the next moment, or zero at the end. */
int64_t player_next_ns(const struct player *player);
void player_step(struct player *player, const struct sink *sink);

/*
 * Restarts playing, so as to reach `time_ns` quickly. Moments from `time_ns - lead_ns` on are
 * played in full. In large files, earlier ones are played without their spans, or summed as one.
 */
void player_rewind(struct player *player, int64_t time_ns, int64_t lead_ns);

/* The last moment of any file up to a time, or the first moment if there is none. */
int64_t player_moment_before(const struct player *player, int64_t time_ns);

/* Completes the overview. Returns null, or an allocated error that says why it is partial. */
char *player_read_latency(struct player *player);
