#include "store/read/player.h"

#include "store/read/overview_index.h"
#include "util/wall_clock.h"

/* A file of up to this size is read in about a tenth of a second, so it needs no seek. */
enum { QUICKLY_READ_BYTES = 6000000, QUICKLY_READ_MOMENTS = 600 };

/* A seek lands up to this many times `lead_ns` early, if that much can be read quickly. */
enum { MAX_LEAD_FACTOR = 10 };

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
    if (recording->input->error && !player->error)
        player->error = xprintf("%s: %s", recording->path, recording->input->error);
}

static void clear_error(char **error)
{
    free(*error);
    *error = NULL;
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
        const size_t count = recording_count_up_to(recording, time_ns);
        if (count)
            moment_ns = MAX(moment_ns, recording->moments.items[count - 1].time_ns);
    }
    return moment_ns;
}

void player_rewind(struct player *player, int64_t time_ns, int64_t lead_ns)
{
    bool reads_all = player->file_bytes <= QUICKLY_READ_BYTES;
    VEC_EACH (recording, &player->recordings)
        reads_all &= recording->moments.count <= QUICKLY_READ_MOMENTS;
    const double quickly_read_ns = (double)(player->last_ns - player->first_ns) *
                                   QUICKLY_READ_BYTES / (double)MAX(player->file_bytes, 1);
    const int64_t seek_back_ns =
        (int64_t)CLAMP(quickly_read_ns, (double)lead_ns, (double)(MAX_LEAD_FACTOR * lead_ns));

    time_ns = player_moment_before(player, time_ns);
    VEC_EACH (recording, &player->recordings) {
        recording_rewind(recording, reads_all ? 0 : time_ns - seek_back_ns,
                         reads_all ? 0 : time_ns - 2 * lead_ns);
        clear_error(&recording->input->error);
    }
    clear_error(&player->error);
}

/* Fails if two files hold one process: both include its earlier life, which would count twice. */
static void check_processes(struct player *player, const struct recording *recording,
                            struct map *seen)
{
    MAP_EACH (const struct identity, identity, &recording->decoder.processes) {
        const char **const earlier_file = MAP_GET(const char *, seen, identity->id);
        if (*earlier_file && !player->error)
            player->error = xprintf("%s and %s both hold process %d (%s), which would count twice; "
                                    "open them one at a time, or use 'itt-top diff'",
                                    *earlier_file, recording->path, identity->pid, identity->name);
        *earlier_file = recording->path;
        if (!player->begin_ns || identity->begin_ns < player->begin_ns)
            player->begin_ns = identity->begin_ns;
    }
}

void player_open(struct player *player, struct catalog *catalog, char *const *paths, size_t count)
{
    struct map seen = {0};
    *player =
        (struct player){.inputs = xzalloc(count, sizeof *player->inputs), .first_ns = TIME_MAX};
    for (size_t i = 0; i < count && !player->error; i++) {
        struct database *const input = &player->inputs[i];
        struct recording *const recording = vec_push(&player->recordings, (struct recording){0});
        input_open(input, paths[i]);
        recording_open(recording, catalog, paths[i], input);
        if (!recording->moments.count)
            database_fail(
                input,
                xstrcopy("the recording is empty: it was stopped before its first interval"));
        note_error(player, recording);
        if (player->error || !recording->moments.count)
            break;
        check_processes(player, recording, &seen);
        player->file_bytes += database_number(input, "PRAGMA page_size", 0) *
                              database_number(input, "PRAGMA page_count", 0);
        player->first_ns = MIN(player->first_ns, recording->moments.items[0].time_ns);
        player->last_ns = MAX(player->last_ns, vec_last(&recording->moments)->time_ns);
        player->baseline_ns = MAX(player->baseline_ns, recording->baseline_ns);
        VEC_EACH (trigger, &recording->triggers)
            vec_push(&player->overview.triggers, trigger_copy(trigger));
    }
    map_free(&seen);
    player->overview.first_ns = player->first_ns;
    player->overview.last_ns = player->last_ns;
    vec_sort_by(trigger, &player->overview.triggers, trigger->time_ns);
    /* Several files may come from hosts whose clocks differ, so their offsets are ignored. */
    if (count == 1)
        VEC_EACH (moment, &player->recordings.items->moments)
            wall_clock_set_offset(moment->time_ns, moment->wall_offset_ns);
}

char *player_read_latency(struct player *player)
{
    char *error = NULL;
    VEC_EACH (recording, &player->recordings) {
        struct database *const input = recording->input;
        if (input->error)
            continue;
        overview_read_latency(recording, &player->overview);
        /* Clear the error, so that playing can go on until it reaches the damage itself. */
        if (input->error && !error)
            error = xprintf("%s: %s; the overview stops there", recording->path, input->error);
        clear_error(&input->error);
    }
    overview_finish(&player->overview);
    return error;
}

void player_close(struct player *player)
{
    VEC_EACH (recording, &player->recordings) {
        recording_close(recording);
        database_close(recording->input);
        free(recording->input->error);
    }
    free(player->inputs);
    vec_free(&player->recordings);
    overview_free(&player->overview);
    free(player->error);
}
