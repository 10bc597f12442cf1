#include "store/player.h"

#include "store/outline.h"
#include "util/wall_clock.h"

/* So much of a file is read in about a tenth of a second. */
enum { QUICKLY_READ_BYTES = 6000000, QUICKLY_READ_MOMENTS = 600 };

/* Statistics are read from so many times further back than spans are needed, if that is quick. */
enum { MAX_LEADS = 10 };

static int64_t upcoming_ns(const struct recording *recording, size_t ahead)
{
    const size_t index = recording->next_moment + ahead;
    return index < recording->moments.count ? recording->moments.items[index].time_ns : INT64_MAX;
}

/*
 * Recorders do not tick together. One step takes a moment from every file that has one before any
 * file has its second, so that each process has one update in each step.
 */
int64_t player_next_ns(const struct player *player)
{
    int64_t limit_ns = INT64_MAX, next_ns = 0;
    VEC_EACH (recording, &player->recordings)
        limit_ns = MIN(limit_ns, upcoming_ns(recording, 1));
    VEC_EACH (recording, &player->recordings)
        if (upcoming_ns(recording, 0) < limit_ns)
            next_ns = MAX(next_ns, upcoming_ns(recording, 0));
    return player->problem ? 0 : next_ns;
}

static void take_problem(struct player *player, const struct recording *recording)
{
    if (recording->input.problem && !player->problem)
        player->problem = xprintf("%s: %s", recording->path, recording->input.problem);
}

void player_step(struct player *player, const struct sink *sink)
{
    const int64_t time_ns = player_next_ns(player);
    if (!time_ns)
        return;
    VEC_EACH (recording, &player->recordings) {
        if (upcoming_ns(recording, 0) <= time_ns)
            recording_read_moment(recording, time_ns, sink);
        take_problem(player, recording);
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
    const int64_t back_ns =
        (int64_t)CLAMP(quick_ns, (double)lead_ns, (double)(MAX_LEADS * lead_ns));

    time_ns = player_moment_before(player, time_ns);
    VEC_EACH (recording, &player->recordings)
        recording_rewind(recording, reads_all ? 0 : time_ns - back_ns,
                         reads_all ? 0 : time_ns - 2 * lead_ns);
    free(player->problem);
    player->problem = NULL;
}

/* Each recording of a process starts with its whole life so far, so two cannot be added up. */
static void refuse_repeats(struct player *player, const struct recording *recording,
                           struct map *seen)
{
    MAP_EACH (const struct identity, identity, &recording->references.processes) {
        const char **const holder = MAP_GET(const char *, seen, identity->id);
        if (*holder && !player->problem)
            player->problem =
                xprintf("%s and %s both hold process %d (%s), which would count twice; "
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
    for (size_t i = 0; i < count && !player->problem; i++) {
        struct recording *const recording = vec_push(&player->recordings, (struct recording){0});
        recording_open(recording, catalog, paths[i]);
        take_problem(player, recording);
        refuse_repeats(player, recording, &seen);
        if (recording->input.problem)
            break;
        player->first_ns = MIN(player->first_ns, recording->moments.items[0].time_ns);
        player->last_ns = MAX(player->last_ns, vec_last(&recording->moments)->time_ns);
        player->baseline_ns = MAX(player->baseline_ns, recording->baseline_ns);
        MAP_EACH (const struct identity, identity, &recording->references.processes)
            if (!player->begin_ns || identity->begin_ns < player->begin_ns)
                player->begin_ns = identity->begin_ns;
    }
    map_free(&seen);
    /* The clocks of several hosts may have been set differently, so those keep to the timeline. */
    if (count == 1)
        VEC_EACH (moment, &player->recordings.items->moments)
            wall_clock_set_offset(moment->time_ns, moment->wall_offset_ns);

    player->overview = (struct overview){player->first_ns, .last_ns = player->last_ns};
    VEC_EACH (recording, &player->recordings) {
        if (!player->problem)
            outline_read_triggers(recording, &player->overview);
        take_problem(player, recording);
    }
}

char *player_read_latency(struct player *player)
{
    char *problem = NULL;
    VEC_EACH (recording, &player->recordings) {
        struct input *const input = &recording->input;
        if (input->problem)
            continue;
        outline_read_latency(recording, &player->overview);
        /* Playing goes on until it meets the damage itself. */
        if (input->problem && !problem)
            problem = xprintf("%s: %s; the overview stops there", recording->path, input->problem);
        free(input->problem);
        input->problem = NULL;
    }
    overview_finish(&player->overview);
    return problem;
}

void player_close(struct player *player)
{
    VEC_EACH (recording, &player->recordings)
        recording_close(recording);
    vec_free(&player->recordings);
    overview_free(&player->overview);
    free(player->problem);
}
