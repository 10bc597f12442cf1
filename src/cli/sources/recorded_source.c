/* The source that plays recordings, with several files merged into one timeline. */
#include <sys/resource.h>

#include "cli/doctor/executable.h"
#include "cli/sources/source.h"
#include "reader/system/timebase.h"
#include "util/complain.h"
#include "util/text.h"

static bool reject_program(const struct options *options)
{
    const char *const first = options->operands[0];
    char *const program = recording_has_magic(first) ? NULL : executable_find(first);
    if (!program)
        return false;
    char *const quoted = text_shell_quote(first);
    complain("%s is a program, not a recording; did you mean `itt-top %s%s-- %s%s`?", first,
             commands[options->command].name, options->command == COMMAND_WATCH ? "" : " ", quoted,
             options->operand_count > 1 ? " ..." : "");
    free(quoted);
    free(program);
    return true;
}

static int seek_to_start(struct source *source)
{
    const struct options *const options = source->options;
    struct player *const player = source->player;
    if (options->at) {
        char *const error = overview_parse_time(&player->overview, options->at, &source->at_ns);
        if (error) {
            complain("--at %s", error);
            free(error);
            return EXIT_FAILURE;
        }
        source->at_ns += MAX(options->skip_ns, 0);
        /* The last time of a recording belongs to its last update, so start before that update. */
        source->at_moment_ns =
            player_moment_before(player, source->at_ns - (source->at_ns == player->last_ns));
    }
    /*
     * The viewer shows what led up to its start. A report needs only one second of lead, to tell
     * which tasks are stuck.
     */
    if (range_has_start(source))
        player_rewind(player, range_start_ns(source),
                      options->command == COMMAND_WATCH ? SOURCE_VIEWER_LEAD_NS : 1000 * NS_PER_MS);
    return 0;
}

static int recorded_open(struct source *source)
{
    const struct options *const options = source->options;
    if (reject_program(options))
        return EXIT_USAGE;

    /* Each recording takes descriptors, and an MPI job may have left one for each rank. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    struct player *const player = source->state = source->player = xzalloc(1, sizeof *player);
    player_open(player, source->catalog, options->operands, options->operand_count);
    if (player->error) {
        complain("%s", player->error);
        return EXIT_FAILURE;
    }

    source->begin_ns = player->begin_ns;
    source->baseline_ns = options->whole_life ? 0 : player->baseline_ns;
    source->default_duration_ns = -1;
    source->first_ns = player_next_ns(player);
    return seek_to_start(source);
}

static void recorded_step(struct source *source, const struct sink *sink)
{
    struct player *const player = source->player;
    player_step(player, sink);
    source->next_ns = player_next_ns(player);
    if (player->error) {
        char *const message = xprintf("%s; what came before that is shown", player->error);
        sink_tell_problem(sink, &(struct problem){PROBLEM_UNREADABLE, 1, message});
        free(message);
    }
}

/* Playback stops at the moment that is nearest to `until_ns`. */
static int64_t recorded_due_ns(const struct source *source, int64_t until_ns)
{
    return source->next_ns - until_ns > until_ns - source->newest_ns ? 0 : timebase_now();
}

static int64_t recorded_delay_ns(const struct source *source)
{
    return MIN(source->next_ns - source->newest_ns, source->options->delay_ns);
}

static bool recorded_has_ended(const struct source *source)
{
    return !source->next_ns;
}

static int recorded_close(struct source *source, int status)
{
    struct player *const player = source->player;
    if (!status && player->error)
        status = EXIT_FAILURE;
    player_close(player);
    free(player);
    return status;
}

const struct source_operations recorded_source = {
    .open = recorded_open,
    .step = recorded_step,
    .due_ns = recorded_due_ns,
    .delay_ns = recorded_delay_ns,
    .has_ended = recorded_has_ended,
    .close = recorded_close,
};
