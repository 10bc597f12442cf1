/* itt-top record: updates go straight to the file, so memory stays flat however long it runs. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/sources/kinds.h"
#include "cli/sources/range.h"
#include "store/recorder.h"
#include "util/complain.h"

/* About half a megabyte for each interval, at the very most. */
enum { RECORDED_SPANS = 1 << 14 };

static struct word size_of(const char *path)
{
    struct stat status;
    return format_bytes(stat(path, &status) == 0 ? (uint64_t)status.st_size : 0);
}

static void show_progress(const struct source *source, const char *path)
{
    const size_t alive = source->alive;
    /* The cursor is left at the start, so that a command's own output writes over this. */
    fprintf(stderr, "\033[Kitt-top: recording %s, %zu process%s, %s; Ctrl-C stops\r",
            format_uptime(source->newest_ns - source->first_ns).text, alive, alive == 1 ? "" : "es",
            size_of(path).text);
}

/* Until this has succeeded, the recording is a draft and an old file is untouched. */
static int start(struct source *source, struct recorder *recorder)
{
    const int status = source_start(source, recorder_sink(recorder), OUTPUT_AS_IS);
    if (status)
        return status;

    if (range_has_start(source)) {
        if (output_status(range_skip(source)))
            return EXIT_FAILURE;
        recorder_set_baseline(recorder);
    }
    return 0;
}

static void run(struct source *source, const struct recorder *recorder, const char *path)
{
    const bool has_terminal = isatty(STDERR_FILENO) && !source->last_ns;
    const int64_t end_ns = range_end_ns(source, source->options->duration_ns);
    do {
        source_print_problems(source);
        if (has_terminal)
            show_progress(source, path);
    } while (!recorder_problem(recorder) && source_advance(source, end_ns));

    if (has_terminal) {
        fputs("\033[K", stderr);
        complain("recorded %s to %s (%s)", format_uptime(source->newest_ns - source->first_ns).text,
                 path, size_of(path).text);
    }
}

static bool is_being_read(const struct options *options, const char *path)
{
    struct stat output, input;
    for (size_t i = 0; i < options->operand_count && stat(path, &output) == 0; i++)
        if (stat(options->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    return false;
}

int command_record(const struct options *options)
{
    char *const path = output_expand(options->output);
    if (!path || is_being_read(options, path))
        usage_error("record needs a file of its own to write to, not '%s'", options->output);

    struct source source;
    char *problem = NULL;
    struct catalog catalog = {0};
    int status = source_open(&source, source_kind(options), options, &catalog, RECORDED_SPANS);
    struct recorder *const recorder =
        status ? NULL : recorder_prepare(path, options->force, &problem);
    bool has_begun = false;
    if (recorder && (status = start(&source, recorder))) {
        recorder_discard(recorder);
    } else if (recorder) {
        recorder_publish(recorder);
        if ((has_begun = !recorder_problem(recorder)))
            run(&source, recorder, path);
        problem = recorder_close(recorder);
    }
    if (problem) {
        complain("cannot record to %s: %s%s", path, problem,
                 has_begun ? "; what came before is kept" : "");
        status = EXIT_FAILURE;
    }
    free(problem);
    free(path);
    status = source_close(&source, status);
    catalog_free(&catalog);
    return status;
}
