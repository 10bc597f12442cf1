/*
 * Reads JSON reports for `itt-top diff`, each as one run of the program. Other tools may have
 * rewritten a report, so keys and rows may come in any order, and null members may be missing.
 * The rows of each process and thread can be very many, so only the top-level rows are kept.
 */
#include <errno.h>
#include <math.h>

#include "export/diff.h"
#include "export/jsonin.h"

struct parsed_group {
    enum group_type type;
    const char *value; /* Null for the instances without the key. */
    struct observation observation;
};

/* A row as it was read. Its parent may come later, if a tool has sorted the list. */
struct parsed_row {
    uint32_t parent_id;
    struct path_key key;
    struct observation observation;
    VEC(struct parsed_group) groups;
    bool is_resolved;
    const struct path *path; /* Null until resolved, and for a kind from a newer itt-top. */
};

/* The state while one report is read. */
struct report_parser {
    struct comparison *comparison;
    enum side side;
    json_t *members;   /* The report's members, except for "tasks" and "processes". */
    json_t *processes; /* These have no rows, and hold their open tasks under "open". */
    struct map rows;   /* struct parsed_row, by id. */
    bool has_tasks;
    char *row_error; /* What is wrong with the first bad row. */
};

static double get_amount(const json_t *row, const char *field)
{
    const json_t *const value = json_object_get(row, field);
    return json_is_number(value) ? CLAMP(json_number_value(value), 0, (double)AMOUNT_MAX) : NAN;
}

/* Returns zero unless the member is a number. */
static uint32_t get_uint32(const json_t *object, const char *field)
{
    const double value = json_number_value(json_object_get(object, field));
    return (uint32_t)CLAMP(value, 0, UINT32_MAX);
}

/* Returns empty text unless the member is a string. */
static const char *get_text(const json_t *object, const char *field)
{
    const char *const text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

/* Returns the key of a row or an open task, without its parent. */
static struct path_key key_of(struct catalog *catalog, const json_t *task)
{
    return (struct path_key){.domain = catalog_name(catalog, get_text(task, "domain"), SIZE_MAX),
                             .name = catalog_name(catalog, get_text(task, "name"), SIZE_MAX),
                             .clock = get_uint32(task, "clock"),
                             .kind = (uint16_t)kind_named(get_text(task, "kind"))};
}

/* An observation is one row's figures in one run: the compared metric, and the distribution. */
static struct observation observation_of(const struct column *metric, const json_t *row)
{
    return (struct observation){get_amount(row, metric->field), fmax(get_amount(row, "count"), 0),
                                get_amount(row, "mean_ns"),     get_amount(row, "min_ns"),
                                get_amount(row, "p50_ns"),      get_amount(row, "p90_ns"),
                                get_amount(row, "p99_ns"),      get_amount(row, "p999_ns"),
                                get_amount(row, "max_ns")};
}

/*
 * Returns the name of a member that should be a number and is not, or null. Such a row would
 * otherwise pass --fail-above without being judged.
 */
static const char *bad_field(const struct column *metric, const json_t *row)
{
    const struct column *const count = column_with_key("count");
    for (const struct column *column = columns; column < columns + column_count; column++) {
        const json_t *const value = column->field ? json_object_get(row, column->field) : NULL;
        const bool is_needed =
            column == count || (column == metric && !metric->is_known &&
                                (!metric->needs_count || get_uint32(row, "count")));
        if (!json_is_number(value) && (is_needed || (value && !json_is_null(value))))
            return column->field;
    }
    static const char *const numbers[] = {"id", "parent", "clock"};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        const json_t *const value = json_object_get(row, numbers[i]);
        if (value && !json_is_number(value) && !json_is_null(value))
            return numbers[i];
    }
    return NULL;
}

/* Older reports lack "overflow", and mark the overflow group only by its value. */
static enum group_type group_type_of(const json_t *group, const char *value)
{
    if (!value)
        return GROUP_WITHOUT_KEY;
    return strcmp(value, "(other)") == 0 && !json_is_false(json_object_get(group, "overflow"))
               ? GROUP_OVERFLOW
               : GROUP_OF_VALUE;
}

/* Returns what is wrong with the row, or null. */
static char *parse_row(struct report_parser *parser, json_t *object)
{
    struct catalog *const catalog = &parser->comparison->catalog;
    const struct column *const metric = parser->comparison->metric;
    const char *kind, *domain, *name, *field = bad_field(metric, object);
    const uint32_t id = get_uint32(object, "id");
    int linked = false;
    if (field)
        return xprintf("has no number for %s", field);
    if (!id || json_unpack(object, "{ss ss ss s?b}", "kind", &kind, "domain", &domain, "name",
                           &name, "linked", &linked) != 0)
        return xstrcopy("lacks its id, kind, domain or name, or has one of the wrong type");
    if (MAP_FIND(void, &parser->rows, id))
        return xstrcopy("has the id of an earlier one");

    struct parsed_row *const row = MAP_GET(struct parsed_row, &parser->rows, id);
    row->parent_id = get_uint32(object, "parent");
    row->key = key_of(catalog, object);
    row->key.linked = linked != 0;
    row->observation = observation_of(metric, object);

    const json_t *const groups = parser->comparison->by ? json_object_get(object, "groups") : NULL;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *const group = json_array_get(groups, i);
        const json_t *const value = json_object_get(group, "value");
        if ((field = bad_field(metric, group)))
            return xprintf("has a group with no number for %s", field);
        if (value && !json_is_string(value) && !json_is_null(value))
            return xstrcopy("has a group whose value is not text");
        const char *const text = json_string_value(value);
        if (text || json_array_size(groups) > 1)
            vec_push(&row->groups,
                     (struct parsed_group){group_type_of(group, text),
                                           text ? catalog_name(catalog, text, SIZE_MAX) : NULL,
                                           observation_of(metric, group)});
    }
    return NULL;
}

static void read_rows(struct report_parser *parser, struct jsonin *in)
{
    parser->has_tasks = true;
    for (struct jsonin_cursor rows = {0}; jsonin_next(in, &rows);) {
        const size_t number = map_count(&parser->rows) + 1;
        json_t *const object = jsonin_value(in);
        char *const cause = object && !parser->row_error ? parse_row(parser, object) : NULL;
        if (cause)
            parser->row_error = xprintf("row %zu %s", number, cause);
        free(cause);
        json_decref(object);
    }
}

static void read_open_tasks(struct jsonin *in, json_t *open)
{
    for (struct jsonin_cursor threads = {0}; jsonin_next(in, &threads);) {
        for (struct jsonin_cursor member = {0}; jsonin_next(in, &member);) {
            if (strcmp(member.key, "open") != 0) {
                jsonin_skip(in);
                continue;
            }
            json_t *const tasks = jsonin_value(in);
            json_array_extend(open, tasks);
            json_decref(tasks);
        }
    }
}

static json_t *read_process(struct jsonin *in)
{
    json_t *const process = json_pack("{s[]}", "open");
    for (struct jsonin_cursor member = {0}; jsonin_next(in, &member);) {
        if (strcmp(member.key, "tasks") == 0 || strcmp(member.key, "outside") == 0)
            jsonin_skip(in);
        else if (strcmp(member.key, "threads") == 0)
            read_open_tasks(in, json_object_get(process, "open"));
        else
            json_object_set_new(process, member.key, jsonin_value(in));
    }
    return process;
}

static void read_members(struct report_parser *parser, struct jsonin *in)
{
    for (struct jsonin_cursor member = {0}; jsonin_next(in, &member);) {
        const bool is_list = jsonin_peek(in) == '[';
        if (is_list && strcmp(member.key, "tasks") == 0)
            read_rows(parser, in);
        else if (is_list && strcmp(member.key, "processes") == 0)
            for (struct jsonin_cursor processes = {0}; jsonin_next(in, &processes);)
                json_array_append_new(parser->processes, read_process(in));
        else
            json_object_set_new(parser->members, member.key, jsonin_value(in));
    }
}

/* Gives the row and its ancestors their paths. Fails on a missing ancestor, or on a cycle. */
static bool resolve_path(struct report_parser *parser, struct parsed_row *row, unsigned depth)
{
    if (row->is_resolved || depth > LIMIT_PATH_DEPTH)
        return row->is_resolved;
    struct parsed_row *const parent = MAP_FIND(struct parsed_row, &parser->rows, row->parent_id);
    if (row->parent_id && (!parent || !resolve_path(parser, parent, depth + 1)))
        return false;
    row->is_resolved = true;
    row->key.parent = parent ? parent->path : NULL;
    if (row->key.kind < KINDS &&
        (!parent || (parent->path && parent->path->depth < LIMIT_PATH_DEPTH)))
        row->path = catalog_path(&parser->comparison->catalog, &row->key);
    return true;
}

static char *add_rows(struct report_parser *parser)
{
    struct comparison *const comparison = parser->comparison;
    size_t number = 0;
    MAP_EACH (struct parsed_row, row, &parser->rows) {
        number++;
        if (!resolve_path(parser, row, 0))
            return xprintf("damaged report: row %zu has a parent that is not in the list", number);
        if (!row->path)
            continue;
        comparison_add(comparison, parser->side, row->path, &row->observation);
        VEC_EACH (group, &row->groups)
            comparison_add(comparison, parser->side,
                           catalog_group(&comparison->catalog, row->path, comparison->by,
                                         group->type, group->value),
                           &group->observation);
    }
    return NULL;
}

static void add_losses(struct comparison *comparison, const struct run *run, const json_t *list)
{
    size_t index;
    const json_t *loss;
    json_array_foreach (list, index, loss)
        comparison_add_loss(comparison, run, get_text(loss, "code"), get_text(loss, "message"));
}

static void add_process(struct catalog *catalog, struct run *run, const json_t *object)
{
    struct run_process *const process = vec_push(
        &run->processes, (struct run_process){(int32_t)get_uint32(object, "pid"),
                                              (int32_t)get_uint32(object, "ppid"),
                                              .elapsed_ns = get_amount(object, "elapsed_ns")});
    while (process->state < PROCESS_TERMINATED &&
           strcmp(process_state_name(process->state), get_text(object, "state")) != 0)
        process->state++;
    run->elapsed_ns = fmax(run->elapsed_ns, process->elapsed_ns);

    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(object, "open"), index, item) {
        const struct path_key key = key_of(catalog, item);
        if (key.kind < KINDS)
            vec_push(&process->open,
                     (struct run_task){catalog_path(catalog, &key)->flat,
                                       get_amount(item, "age_ns"),
                                       json_is_true(json_object_get(item, "stuck"))});
    }
    json_array_foreach (json_object_get(object, "warnings"), index, item)
        run->has_deadlock |= warning_with_code(get_text(item, "code")) == WARNING_DEADLOCK;
}

static char *add_run(struct report_parser *parser, const char *name)
{
    const char *const group_key = parser->comparison->by;
    const uint32_t version = get_uint32(parser->members, "version");
    if (strcmp(get_text(parser->members, "format"), "itt-top") != 0 || !parser->has_tasks)
        return xstrcopy("JSON, but not an itt-top report; make one with 'itt-top report -f json'");
    if (!version)
        return xstrcopy("damaged report: it has no number for version");
    if (version > 1)
        return xprintf(
            "report version %u is newer than this itt-top, which reads version 1; upgrade itt-top",
            version);
    if (parser->row_error)
        return xprintf("damaged report: %s", parser->row_error);
    if (group_key && strcmp(get_text(parser->members, "by"), group_key) != 0)
        return xprintf(
            "the report is not split by %s; make it again with '--by %s', or compare recordings",
            group_key, group_key);

    struct comparison *const comparison = parser->comparison;
    struct run *const run = runs_add(&comparison->runs, parser->side, name);
    /* Older reports lack "losses", and list them only among their warnings. */
    const json_t *const losses = json_object_get(parser->members, "losses"), *process;
    size_t index;
    add_losses(comparison, run, losses ? losses : json_object_get(parser->members, "warnings"));
    json_array_foreach (parser->processes, index, process) {
        add_process(&comparison->catalog, run, process);
        add_losses(comparison, run, losses ? NULL : json_object_get(process, "warnings"));
    }
    if (!isnan(get_amount(parser->members, "window_ns")))
        run->elapsed_ns = get_amount(parser->members, "window_ns");
    return add_rows(parser);
}

static char *read_report(struct comparison *comparison, enum side side, const char *name,
                         struct jsonin *in)
{
    struct report_parser parser = {comparison, side, json_object(), .processes = json_array()};
    if (jsonin_peek(in) == '{')
        read_members(&parser, in);
    else
        json_decref(jsonin_value(in));
    char *const error = in->error ? NULL : add_run(&parser, name);

    MAP_EACH (struct parsed_row, row, &parser.rows)
        vec_free(&row->groups);
    map_free(&parser.rows);
    json_decref(parser.members);
    json_decref(parser.processes);
    free(parser.row_error);
    return error;
}

static const char *why_not_json(int first)
{
    if (first == 0xff || first == 0xfe || first == 0)
        return "it is UTF-16 or UTF-32, as PowerShell's > saves it; convert it to UTF-8, or write "
               "the report with -o";
    if (first == 0x1f)
        return "a compressed file; unpack it with gunzip first";
    return "neither a recording nor a JSON report; make one with 'itt-top record' or 'itt-top "
           "report -f json'";
}

char *json_runs_read(struct comparison *comparison, enum side side, const char *name, FILE *file)
{
    struct jsonin in = {.file = file};
    const size_t runs_before = comparison->runs.of[side].count;
    /* Some editors put a byte order mark first. */
    const int first = fscanf(file, "\xef\xbb\xbf") == EOF ? EOF : jsonin_peek(&in);
    if (first == EOF)
        return xstrcopy(ferror(file) ? strerror(errno) : "an empty file");
    if (first != '{' && first != '[')
        return xstrcopy(why_not_json(first));

    char *error = NULL;
    for (int next = first; next != EOF && !error; next = jsonin_peek(&in)) {
        if (next == '[')
            for (struct jsonin_cursor reports = {0}; !error && jsonin_next(&in, &reports);)
                error = read_report(comparison, side, name, &in);
        else
            error = read_report(comparison, side, name, &in);
    }
    if (!error && in.error)
        error = xprintf("neither a recording nor a JSON report: %s", in.error);
    if (!error && comparison->runs.of[side].count == runs_before)
        error = xstrcopy("an empty list, not an itt-top report");
    free(in.error);
    vec_free(&in.text);
    return error;
}
