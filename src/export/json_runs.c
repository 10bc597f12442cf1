#include "export/json_runs.h"

#include <errno.h>
#include <math.h>

#include "export/jsonin.h"

struct read_group {
    enum group_type type;
    const char *value; /* null for the instances without the key */
    struct observation observation;
};

/* A row as it was read. Its parent may come later, if a tool has sorted the list. */
struct read_row {
    uint32_t parent_id;
    struct path_key key;
    struct observation observation;
    VEC(struct read_group) groups;
    enum { UNPLACED, BEING_PLACED, PLACED } state;
    const struct path *path; /* once placed; null for a kind that a later release added */
};

struct reading {
    struct comparison *comparison;
    enum side side;
    const char *name;
    struct jsonin in;
    char *problem;

    /* Of the report that is being read. */
    json_t *head;      /* its members, but for its rows and its processes */
    json_t *processes; /* without their rows, and with their threads' open tasks under "open" */
    struct map rows;   /* struct read_row, by id */
    bool has_tasks;
    char *damage;
};

static double figure(const json_t *row, const char *field)
{
    const json_t *const value = json_object_get(row, field);
    return json_is_number(value) ? CLAMP(json_number_value(value), 0, (double)AMOUNT_MAX) : NAN;
}

/* Zero for null. */
static uint32_t whole(const json_t *object, const char *field)
{
    const double value = json_number_value(json_object_get(object, field));
    return (uint32_t)CLAMP(value, 0, UINT32_MAX);
}

/* Empty unless the member is text. */
static const char *text_of(const json_t *object, const char *field)
{
    const char *const text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

/* Of a row or an open task, as if it had no parent. */
static struct path_key key_of(struct catalog *catalog, const json_t *task)
{
    return (struct path_key){.domain = catalog_name(catalog, text_of(task, "domain"), SIZE_MAX),
                             .name = catalog_name(catalog, text_of(task, "name"), SIZE_MAX),
                             .clock = whole(task, "clock"),
                             .kind = (uint16_t)kind_named(text_of(task, "kind"))};
}

static struct observation observation_of(const struct column *metric, const json_t *row)
{
    return (struct observation){
        figure(row, metric->field), fmax(figure(row, "count"), 0), figure(row, "mean_ns"),
        figure(row, "min_ns"),      figure(row, "p50_ns"),         figure(row, "p90_ns"),
        figure(row, "p99_ns"),      figure(row, "p999_ns"),        figure(row, "max_ns")};
}

/* A figure that is misread would let a row through the gate unjudged. Some tools drop null members.
 */
static const char *bad_field(const struct column *metric, const json_t *row)
{
    const struct column *const count = column_with_key("count");
    for (const struct column *column = columns; column < columns + column_count; column++) {
        const json_t *const value = column->field ? json_object_get(row, column->field) : NULL;
        const bool is_needed = column == count || (column == metric && !metric->is_known &&
                                                   (!metric->needs_count || whole(row, "count")));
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

/* Reports from before "overflow" was added tell that group only by its value. */
static enum group_type type_of(const json_t *group)
{
    const char *const value = json_string_value(json_object_get(group, "value"));
    if (!value)
        return GROUP_WITHOUT_KEY;
    return strcmp(value, "(other)") == 0 && !json_is_false(json_object_get(group, "overflow"))
               ? GROUP_OVERFLOW
               : GROUP_OF_VALUE;
}

/* Returns what is wrong with the row, or null. */
static char *keep_row(struct reading *reading, json_t *object)
{
    struct catalog *const catalog = &reading->comparison->catalog;
    const struct column *const metric = reading->comparison->metric;
    const char *kind, *domain, *name, *field = bad_field(metric, object);
    const uint32_t id = whole(object, "id");
    int linked = false;
    if (field)
        return xprintf("has no number for %s", field);
    if (!id || json_unpack(object, "{ss ss ss s?b}", "kind", &kind, "domain", &domain, "name",
                           &name, "linked", &linked) != 0)
        return xstrcopy("lacks its id, kind, domain or name, or has one of the wrong type");
    if (MAP_FIND(void, &reading->rows, id))
        return xstrcopy("has the id of an earlier one");

    struct read_row *const row = MAP_GET(struct read_row, &reading->rows, id);
    row->parent_id = whole(object, "parent");
    row->key = key_of(catalog, object);
    row->key.linked = linked != 0;
    row->observation = observation_of(metric, object);

    const json_t *const groups = reading->comparison->by ? json_object_get(object, "groups") : NULL;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *const group = json_array_get(groups, i), *const value =
                                                                   json_object_get(group, "value");
        if ((field = bad_field(metric, group)))
            return xprintf("has a group with no number for %s", field);
        if (value && !json_is_string(value) && !json_is_null(value))
            return xstrcopy("has a group whose value is not text");
        if (json_is_string(value) || json_array_size(groups) > 1)
            vec_push(
                &row->groups,
                (struct read_group){type_of(group),
                                    json_is_string(value)
                                        ? catalog_name(catalog, json_string_value(value), SIZE_MAX)
                                        : NULL,
                                    observation_of(metric, group)});
    }
    return NULL;
}

static void take_row(void *context, const char *key)
{
    struct reading *const reading = context;
    const size_t number = map_count(&reading->rows) + 1;
    json_t *const object = jsonin_value(&reading->in);
    char *const cause = object && !key && !reading->damage ? keep_row(reading, object) : NULL;
    if (cause)
        reading->damage = xprintf("row %zu %s", number, cause);
    free(cause);
    json_decref(object);
}

static json_t *newest_process(const struct reading *reading)
{
    return json_array_get(reading->processes, json_array_size(reading->processes) - 1);
}

static void take_thread_member(void *context, const char *key)
{
    struct reading *const reading = context;
    if (!key || strcmp(key, "open") != 0) {
        jsonin_skip(&reading->in);
        return;
    }
    json_t *const open = jsonin_value(&reading->in);
    json_array_extend(json_object_get(newest_process(reading), "open"), open);
    json_decref(open);
}

static void take_thread(void *context, const char *key)
{
    (void)key;
    jsonin_each(&((struct reading *)context)->in, take_thread_member, context);
}

static void take_process_member(void *context, const char *key)
{
    struct reading *const reading = context;
    if (!key || strcmp(key, "tasks") == 0 || strcmp(key, "outside") == 0)
        jsonin_skip(&reading->in);
    else if (strcmp(key, "threads") == 0)
        jsonin_each(&reading->in, take_thread, reading);
    else
        json_object_set_new(newest_process(reading), key, jsonin_value(&reading->in));
}

static void take_process(void *context, const char *key)
{
    struct reading *const reading = context;
    (void)key;
    json_array_append_new(reading->processes, json_pack("{s[]}", "open"));
    jsonin_each(&reading->in, take_process_member, reading);
}

static void take_member(void *context, const char *key)
{
    struct reading *const reading = context;
    const bool is_list = jsonin_peek(&reading->in) == '[';
    if (is_list && strcmp(key, "tasks") == 0) {
        reading->has_tasks = true;
        jsonin_each(&reading->in, take_row, reading);
    } else if (is_list && strcmp(key, "processes") == 0) {
        jsonin_each(&reading->in, take_process, reading);
    } else {
        json_object_set_new(reading->head, key, jsonin_value(&reading->in));
    }
}

/* False if its ancestors are not all there. */
static bool place(struct reading *reading, struct read_row *row, unsigned depth)
{
    if (row->state != UNPLACED || depth > LIMIT_PATH_DEPTH)
        return row->state == PLACED;
    row->state = BEING_PLACED;
    struct read_row *const parent = MAP_FIND(struct read_row, &reading->rows, row->parent_id);
    if (row->parent_id && (!parent || !place(reading, parent, depth + 1)))
        return false;
    row->state = PLACED;
    row->key.parent = parent ? parent->path : NULL;
    if (row->key.kind < KINDS &&
        (!parent || (parent->path && parent->path->depth < LIMIT_PATH_DEPTH)))
        row->path = catalog_path(&reading->comparison->catalog, &row->key);
    return true;
}

static char *add_rows(struct reading *reading)
{
    struct comparison *const comparison = reading->comparison;
    size_t number = 0;
    MAP_EACH (struct read_row, row, &reading->rows) {
        number++;
        if (!place(reading, row, 0))
            return xprintf("damaged report: row %zu has a parent that is not in the list", number);
        if (!row->path)
            continue;
        comparison_add(comparison, reading->side, row->path, &row->observation);
        VEC_EACH (group, &row->groups)
            comparison_add(comparison, reading->side,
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
        comparison_add_loss(comparison, run, text_of(loss, "code"), text_of(loss, "message"));
}

static void add_process(struct catalog *catalog, struct run *run, const json_t *object)
{
    struct run_process *const process =
        vec_push(&run->processes,
                 (struct run_process){(int32_t)whole(object, "pid"), (int32_t)whole(object, "ppid"),
                                      .elapsed_ns = figure(object, "elapsed_ns")});
    while (process->state < PROCESS_TERMINATED &&
           strcmp(process_state_name(process->state), text_of(object, "state")) != 0)
        process->state++;
    run->elapsed_ns = fmax(run->elapsed_ns, process->elapsed_ns);

    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(object, "open"), index, item) {
        const struct path_key key = key_of(catalog, item);
        if (key.kind < KINDS)
            vec_push(&process->open,
                     (struct run_task){catalog_path(catalog, &key)->flat, figure(item, "age_ns"),
                                       json_is_true(json_object_get(item, "stuck"))});
    }
    json_array_foreach (json_object_get(object, "warnings"), index, item)
        run->has_deadlock |= warning_with_code(text_of(item, "code")) == WARNING_DEADLOCK;
}

static char *add_run(struct reading *reading)
{
    const char *const format = json_string_value(json_object_get(reading->head, "format"));
    const char *const by = json_string_value(json_object_get(reading->head, "by")),
                      *const wanted = reading->comparison->by;
    const uint32_t version = whole(reading->head, "version");
    if (!format || strcmp(format, "itt-top") != 0 || !reading->has_tasks)
        return xstrcopy("JSON, but not an itt-top report; make one with 'itt-top report -f json'");
    if (!version)
        return xstrcopy("damaged report: it has no number for version");
    if (version > 1)
        return xprintf(
            "report version %u is newer than this itt-top, which reads version 1; upgrade itt-top",
            version);
    if (reading->damage)
        return xprintf("damaged report: %s", reading->damage);
    if (wanted && (!by || strcmp(by, wanted) != 0))
        return xprintf(
            "the report is not split by %s; make it again with '--by %s', or compare recordings",
            wanted, wanted);

    struct comparison *const comparison = reading->comparison;
    struct run *const run = runs_add(&comparison->runs, reading->side, reading->name);
    /* Reports from before "losses" was added have them only among their warnings. */
    const json_t *const losses = json_object_get(reading->head, "losses"), *process;
    size_t index;
    add_losses(comparison, run, losses ? losses : json_object_get(reading->head, "warnings"));
    json_array_foreach (reading->processes, index, process) {
        add_process(&comparison->catalog, run, process);
        add_losses(comparison, run, losses ? NULL : json_object_get(process, "warnings"));
    }
    if (!isnan(figure(reading->head, "window_ns")))
        run->elapsed_ns = figure(reading->head, "window_ns");
    return add_rows(reading);
}

static void take_report(void *context, const char *key)
{
    struct reading *const reading = context;
    (void)key;
    reading->head = json_object();
    reading->processes = json_array();
    if (jsonin_peek(&reading->in) == '{')
        jsonin_each(&reading->in, take_member, reading);
    else
        json_decref(jsonin_value(&reading->in));
    if (!reading->in.problem && !reading->problem)
        reading->problem = add_run(reading);

    MAP_EACH (struct read_row, row, &reading->rows)
        vec_free(&row->groups);
    map_free(&reading->rows);
    json_decref(reading->head);
    json_decref(reading->processes);
    free(reading->damage);
    reading->damage = NULL;
    reading->has_tasks = false;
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
    struct reading reading = {comparison, side, name, .in = {.file = file}};
    const size_t runs_before = comparison->runs.of[side].count;
    /* Some editors put a byte order mark first. */
    const int first = fscanf(file, "\xef\xbb\xbf") == EOF ? EOF : jsonin_peek(&reading.in);
    if (first == EOF)
        return xstrcopy(ferror(file) ? strerror(errno) : "an empty file");
    if (first != '{' && first != '[')
        return xstrcopy(why_not_json(first));

    for (int next = first; next != EOF && !reading.problem; next = jsonin_peek(&reading.in)) {
        if (next == '[')
            jsonin_each(&reading.in, take_report, &reading);
        else
            take_report(&reading, NULL);
    }
    if (!reading.problem && reading.in.problem)
        reading.problem = xprintf("neither a recording nor a JSON report: %s", reading.in.problem);
    if (!reading.problem && comparison->runs.of[side].count == runs_before)
        reading.problem = xstrcopy("an empty list, not an itt-top report");
    free(reading.in.problem);
    vec_free(&reading.in.text);
    return reading.problem;
}
