/* itt-top diff: reads runs from recordings and JSON reports.  */
#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <sys/stat.h>

#include "cli/options.h"
#include "cli/output.h"
#include "export/diff.h"
#include "store/player.h"
#include "util/text.h"

struct loader {
    struct comparison *comparison;
    struct scope scope;
    enum side side;
};

static double figure(const json_t *row, const char *field)
{
    const json_t *const value = json_object_get(row, field);
    return json_is_number(value) ? CLAMP(json_number_value(value), 0, (double)AMOUNT_MAX) : NAN;
}

/* Tools that hold every number as a double write 1 as 1.0. Zero for null. */
static uint32_t whole(const json_t *object, const char *field)
{
    const double value = json_number_value(json_object_get(object, field));
    return (uint32_t)CLAMP(value, 0, UINT32_MAX);
}

/* A figure that is misread would let a row through the gate unjudged. */
static const char *bad_field(const struct loader *loader, const json_t *row)
{
    const char *const fields[] = {"parent", "clock", "count", loader->comparison->metric->field};
    for (size_t i = 0; i < LENGTH(fields); i++) {
        const json_t *const value = json_object_get(row, fields[i]);
        if (!json_is_number(value) && !json_is_null(value))
            return fields[i];
    }
    return NULL;
}

/* Adds the row's path to `paths`, by id. Returns what is wrong with the row, or null. */
static const char *take_row(const struct loader *loader, json_t *row, struct map *paths)
{
    const char *kind, *domain, *name;
    const uint32_t id = whole(row, "id"), parent_id = whole(row, "parent");
    if (!id || json_unpack(row, "{ss ss ss}", "kind", &kind, "domain", &domain, "name", &name) != 0)
        return "lacks its id, kind, domain or name";

    const struct path **const parent = MAP_FIND(const struct path *, paths, parent_id);
    if (parent_id && !parent)
        return "comes before its parent";
    const struct path_key key = {.parent = parent ? *parent : NULL,
                                 .domain =
                                     catalog_name(&loader->comparison->catalog, domain, SIZE_MAX),
                                 .name = catalog_name(&loader->comparison->catalog, name, SIZE_MAX),
                                 .clock = whole(row, "clock"),
                                 .kind = (uint16_t)kind_named(kind),
                                 .linked = json_is_true(json_object_get(row, "linked"))};
    /* A later release may know more kinds. */
    const bool is_known =
        key.kind < KINDS && (!parent || (*parent && (*parent)->depth < LIMIT_PATH_DEPTH));
    const struct path *const path = *MAP_GET(const struct path *, paths, id) =
        is_known ? catalog_path(&loader->comparison->catalog, &key) : NULL;

    if (path && scope_has_path(&loader->scope, path))
        comparison_add(loader->comparison, loader->side, path,
                       &(struct observation){figure(row, loader->comparison->metric->field),
                                             fmax(figure(row, "count"), 0), figure(row, "mean_ns"),
                                             figure(row, "min_ns"), figure(row, "p50_ns"),
                                             figure(row, "p90_ns"), figure(row, "p99_ns"),
                                             figure(row, "p999_ns"), figure(row, "max_ns")});
    return NULL;
}

/* The functions below return an allocated problem, or null. */
static char *take_report(const struct loader *loader, json_t *report)
{
    const char *format;
    json_t *rows;
    const uint32_t version = whole(report, "version");
    if (json_unpack(report, "{ss so}", "format", &format, "tasks", &rows) != 0 || !version ||
        strcmp(format, "itt-top") != 0 || !json_is_array(rows))
        return xstrcopy("JSON, but not an itt-top report");
    if (version > 1)
        return xprintf(
            "report version %u is newer than this itt-top, which reads version 1; upgrade itt-top",
            version);

    struct map paths = {0};
    char *problem = NULL;
    for (size_t i = 0; i < json_array_size(rows) && !problem; i++) {
        json_t *const row = json_array_get(rows, i);
        const char *const field = bad_field(loader, row);
        const char *const damage = field ? NULL : take_row(loader, row, &paths);
        if (field || damage)
            problem = xprintf("damaged report: row %zu %s%s", i + 1,
                              field ? "has no number for " : "", field ? field : damage);
    }
    map_free(&paths);
    loader->comparison->run_count[loader->side]++;
    return problem;
}

/* Each document of a stream of windows counts as a run. */
static char *take_json(const struct loader *loader, FILE *file)
{
    char *problem = NULL;
    char next;
    /* Some editors put a byte order mark first. */
    if (fscanf(file, "\xef\xbb\xbf") == EOF)
        return xstrcopy(ferror(file) ? strerror(errno) : "an empty file");
    do {
        json_error_t error;
        json_t *const report = json_loadf(file, JSON_DISABLE_EOF_CHECK, &error);
        problem = report ? take_report(loader, report)
                         : xprintf("neither a recording nor a JSON report: line %d: %s", error.line,
                                   error.text);
        json_decref(report);
    } while (!problem && fscanf(file, " %c", &next) == 1 && ungetc(next, file) != EOF);
    return problem;
}

/* The same path in the comparison's own catalog. */
static const struct path *adopt(struct catalog *catalog, const struct path *path)
{
    struct path_key key = path->key;
    key.parent = key.parent ? adopt(catalog, key.parent) : NULL;
    key.domain = catalog_name(catalog, key.domain, SIZE_MAX);
    key.name = catalog_name(catalog, key.name, SIZE_MAX);
    return catalog_path(catalog, &key);
}

static void take_window(const struct loader *loader, const struct window *window)
{
    struct table table;
    table_build(&table, window, &loader->scope, &(struct table_options){.shape = SHAPE_TREE});
    VEC_EACH (row, &table.rows) {
        const struct observation observation = observation_of_row(loader->comparison->metric, *row);
        if ((*row)->matches)
            comparison_add(loader->comparison, loader->side,
                           adopt(&loader->comparison->catalog, (*row)->path), &observation);
    }
    table_free(&table);
    loader->comparison->run_count[loader->side]++;
}

/* From here on, problems name their file. */

static char *take_recording(const struct loader *loader, char *path)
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
        window_move(&window, time_ns == player.baseline_ns ? time_ns : window.period.from_ns,
                    time_ns);
    }
    char *const problem = xstrcopy(player.problem);
    if (!problem)
        take_window(loader, &window);
    player_close(&player);
    window_close(&window);
    session_free(&session);
    return problem;
}

static char *take_file(const struct loader *loader, char *path)
{
    if (recording_has_magic(path))
        return take_recording(loader, path);
    FILE *const file = fopen(path, "re");
    char *const cause = file ? take_json(loader, file) : xstrcopy(strerror(errno));
    if (file)
        fclose(file);
    char *const problem = cause ? xprintf("%s: %s", path, cause) : NULL;
    free(cause);
    return problem;
}

static int is_run(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR && !strstr(entry->d_name, "-journal");
}

static char *take_operand(const struct loader *loader, char *path)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_run, alphasort);
    if (count < 0)
        return take_file(loader, path);

    char *problem = count ? NULL : xprintf("%s: the directory holds no runs", path);
    for (int i = 0; i < count; i++) {
        char *const file = xprintf("%s/%s", path, entries[i]->d_name);
        problem = problem ? problem : take_file(loader, file);
        free(file);
        free(entries[i]);
    }
    free(entries);
    return problem;
}

static char *write_comparison(const struct options *options, const struct comparison *comparison)
{
    struct output output;
    char *const path = output_expand(options->output);
    char *const problem = output_open(&output, path, false);
    free(path);
    if (problem)
        return problem;
    (options->format == format_named("json") ? write_diff_json : write_diff_text)(output.file,
                                                                                  comparison);
    return output_close(&output, true);
}

int command_diff(const struct options *options)
{
    struct comparison comparison = {options->metric, options->fail_above,
                                    (double)options->min_count, .run_count = {0}};
    char *problem = NULL;
    for (enum side side = 0; side < SIDES && !problem; side++)
        problem = take_operand(&(struct loader){&comparison, {.filter = &options->filter}, side},
                               options->operands[side]);
    comparison_judge(&comparison);
    if (!problem)
        problem = write_comparison(options, &comparison);

    if (!problem && !comparison_count(&comparison, VERDICT_REGRESSED, VERDICT_TOO_FEW))
        problem = xstrcopy("nothing to compare: the two sides have no row in common");
    if (!problem && options->fail_above >= 0 &&
        !comparison_count(&comparison, VERDICT_REGRESSED, VERDICT_SAME))
        problem =
            xstrcopy("nothing to compare: every row has too few instances; run for longer, or "
                     "lower --min-count");
    const bool regressed = comparison_count(&comparison, VERDICT_REGRESSED, VERDICT_REGRESSED) > 0;
    comparison_free(&comparison);
    return problem ? output_status(problem) : regressed ? EXIT_REGRESSION : EXIT_SUCCESS;
}
