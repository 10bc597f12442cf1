/* itt-top diff: loads runs from recordings and JSON reports, and writes how they compare. */
#include <dirent.h>
#include <errno.h>

#include "cli/options.h"
#include "cli/output_file.h"
#include "export/diff.h"
#include "store/read/player.h"

/* Each function below returns null, or an allocated error message that names the file. */

static char *load_recording(struct comparison *comparison, enum side side, char *path,
                            bool whole_life)
{
    struct session session;
    struct window window;
    struct player player;
    session_init(&session);
    window_open(&window, &session);
    player_open(&player, &session.catalog, &path, 1);

    const struct sink sink = session_sink(&session);
    for (int64_t time_ns; (time_ns = player_next_ns(&player));) {
        player_step(&player, &sink);
        /* The baseline moment holds what ran before recording began, so it is left out. */
        const bool is_baseline = time_ns == player.baseline_ns && !whole_life;
        window_move(&window, is_baseline ? time_ns : window.period.from_ns, time_ns);
    }
    char *const error = xstrcopy(player.error);
    if (!error)
        comparison_add_window(comparison, side, path, &window);
    player_close(&player);
    window_close(&window);
    session_free(&session);
    return error;
}

static char *load_file(struct comparison *comparison, enum side side, char *path, bool whole_life)
{
    if (recording_has_magic(path))
        return load_recording(comparison, side, path, whole_life);
    FILE *const file = fopen(path, "re");
    char *const cause =
        file ? json_runs_read(comparison, side, path, file) : xstrcopy(strerror(errno));
    if (file)
        fclose(file);
    char *const error = cause ? xprintf("%s: %s", path, cause) : NULL;
    free(cause);
    return error;
}

/* Hidden files, editors' backups and SQLite's side files are not runs. */
static int is_run(const struct dirent *entry)
{
    static const char *const skipped[] = {".*",     "#*#",       "*~",    "*.bak",
                                          "*.orig", "*-journal", "*-wal", "*-shm"};
    for (size_t i = 0; i < LENGTH(skipped); i++)
        if (fnmatch(skipped[i], entry->d_name, 0) == 0)
            return false;
    return entry->d_type != DT_DIR;
}

static char *load_operand(struct comparison *comparison, enum side side, char *path,
                          bool whole_life)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_run, alphasort);
    if (count < 0)
        return load_file(comparison, side, path, whole_life);

    char *error = count ? NULL : xprintf("%s: the directory holds no runs", path);
    for (int i = 0; i < count; i++) {
        char *const file = xprintf("%s/%s", path, entries[i]->d_name);
        error = error ? error : load_file(comparison, side, file, whole_life);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return error;
}

static char *write_comparison(const struct options *options, const struct comparison *comparison)
{
    struct output_file output;
    char *const path = output_expand(options->output);
    char *const error = output_open(&output, path, false);
    free(path);
    if (error)
        return error;
    (options->format == format_named("json") ? write_diff_json : write_diff_text)(output.file,
                                                                                  comparison);
    return output_close(&output, true);
}

int command_diff(const struct options *options)
{
    struct comparison comparison = {options->metric, options->fail_above,
                                    (double)options->min_count, .by = options->by,
                                    .scope.filter = &options->filter};
    char *error = NULL;
    for (enum side side = 0; side < SIDES && !error; side++)
        error = load_operand(&comparison, side, options->operands[side], options->whole_life);
    comparison_judge(&comparison);
    if (!error)
        error = write_comparison(options, &comparison);

    const bool regressed = options->fail_above >= 0 && comparison.gate == GATE_REGRESSED;
    if (!error && !regressed)
        error = comparison_explain_failure(&comparison, options->operands);
    comparison_free(&comparison);
    return error ? print_error(error) : regressed ? EXIT_REGRESSION : EXIT_SUCCESS;
}
