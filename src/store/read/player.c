#include "store/read/player.h"

#include "store/read/overview_index.h"
#include "util/wall_clock.h"

/* A file of up to this size is read in about a tenth of a second, so it needs no seek. */
enum { QUICKLY_READ_BYTES = 6000000, QUICKLY_READ_MOMENTS = 600 };

/* A seek lands up to this many times `lead_ns` early, if that much can be read quickly. */
enum { MAX_LEADS = 10 };

static int64_t upcoming_ns(const struct recording *recording, size_t ahead)
{
    const size_t index = recording->next_moment + ahead;
    return index < recording->moments.count ? recording->moments.items[index].time_ns : INT64_MAX;
}

/*
 * The moments of different files do not coincide. A step takes at most one moment from each file,
 * and stops before any second one, so that each process has at most one update in it.
 */
int64_t player_next_ns(const struct player *player)
{
    int64_t limit_ns = INT64_MAX, next_ns = 0;
    VEC_EACH (recording, &player->recordings)
        limit_ns = MIN(limit_ns, upcoming_ns(recording, 1));
    VEC_EACH (recording, &player->recordings)
        if (upcoming_ns(recording, 0) < limit_ns)
            next_ns = MAX(next_ns, upcoming_ns(recording, 0));
    return player->error ? 0 : next_ns;
}

static void note_error(struct player *player, const struct recording *recording)
{
    if (recording->input.error && !player->error)
        player->error = xprintf("%s: %s", recording->path, recording->input.error);
}

void player_step(struct player *player, const struct sink *sink)
{
    const int64_t time_ns = player_next_ns(player);
    if (!time_ns)
        return;
    VEC_EACH (recording, &player->recordings) {
        if (upcoming_ns(recording, 0) <= time_ns)
            recording_read_moment(recording, time_ns, sink);
        note_error(player, recording);
    }
    sink->moment(sink->context, time_ns);
}

int64_t player_moment_before(const struct player *player, int64_t time_ns)
{
    int64_t moment_ns = player->first_ns;
    VEC_EACH (recording, &player->recordings) {
        const int64_t own_ns = recording_moment_before(recording, time_ns);
        moment_ns = MAX(moment_ns, own_ns);
    }
    return moment_ns;
}

void player_rewind(struct player *player, int64_t time_ns, int64_t lead_ns)
{
    int64_t size = 1;
    size_t moment_count = 0;
    VEC_EACH (recording, &player->recordings) {
        size += recording->file_bytes;
        moment_count = MAX(moment_count, recording->moments.count);
    }
    const bool reads_all = size <= QUICKLY_READ_BYTES && moment_count <= QUICKLY_READ_MOMENTS;
    const double quick_ns =
        (double)(player->last_ns - player->first_ns) * QUICKLY_READ_BYTES / (double)size;
    const int64_t seek_back_ns =
        (int64_t)CLAMP(quick_ns, (double)lead_ns, (double)(MAX_LEADS * lead_ns));

    time_ns = player_moment_before(player, time_ns);
    VEC_EACH (recording, &player->recordings)
        recording_rewind(recording, reads_all ? 0 : time_ns - seek_back_ns,
                         reads_all ? 0 : time_ns - 2 * lead_ns);
    free(player->error);
    player->error = NULL;
}

/* Each recording of a process starts with its whole life so far, so two cannot be added up. */
static void reject_duplicate_processes(struct player *player, const struct recording *recording,
                                       struct map *seen)
{
    MAP_EACH (const struct identity, identity, &recording->references.processes) {
        const char **const holder = MAP_GET(const char *, seen, identity->id);
        if (*holder && !player->error)
            player->error = xprintf("%s and %s both hold process %d (%s), which would count twice; "
                                    "open them one at a time, or use 'itt-top diff'",
                                    *holder, recording->path, identity->pid, identity->name);
        *holder = recording->path;
    }
}

void player_open(struct player *player, struct catalog *catalog, char *const *paths, size_t count)
{
    struct map seen = {0};
    *player = (struct player){.first_ns = TIME_MAX};
    /* Recordings must not move. */
    vec_reserve(&player->recordings, count);
    for (size_t i = 0; i < count && !player->error; i++) {
        struct recording *const recording = vec_push(&player->recordings, (struct recording){0});
        recording_open(recording, catalog, paths[i], NULL);
        note_error(player, recording);
        reject_duplicate_processes(player, recording, &seen);
        if (recording->input.error)
            break;
        player->first_ns = MIN(player->first_ns, recording->moments.items[0].time_ns);
        player->last_ns = MAX(player->last_ns, vec_last(&recording->moments)->time_ns);
        player->baseline_ns = MAX(player->baseline_ns, recording->baseline_ns);
        MAP_EACH (const struct identity, identity, &recording->references.processes)
            if (!player->begin_ns || identity->begin_ns < player->begin_ns)
                player->begin_ns = identity->begin_ns;
    }
    map_free(&seen);
    /* Several files may come from hosts whose clocks differ, so their offsets are ignored. */
    if (count == 1)
        VEC_EACH (moment, &player->recordings.items->moments)
            wall_clock_set_offset(moment->time_ns, moment->wall_offset_ns);

    player->overview = (struct overview){player->first_ns, .last_ns = player->last_ns};
    VEC_EACH (recording, &player->recordings) {
        if (!player->error)
            overview_read_triggers(recording, &player->overview);
        note_error(player, recording);
    }
}

char *player_read_latency(struct player *player)
{
    char *error = NULL;
    VEC_EACH (recording, &player->recordings) {
        struct db_input *const input = &recording->input;
        if (input->error)
            continue;
        overview_read_latency(recording, &player->overview);
        /* Clear the error, so that playing can go on until it reaches the damage itself. */
        if (input->error && !error)
            error = xprintf("%s: %s; the overview stops there", recording->path, input->error);
        free(input->error);
        input->error = NULL;
    }
    overview_finish(&player->overview);
    return error;
}

void player_close(struct player *player)
{
    VEC_EACH (recording, &player->recordings)
        recording_close(recording);
    vec_free(&player->recordings);
    overview_free(&player->overview);
    free(player->error);
}
