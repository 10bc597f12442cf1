/*
 * The pprof report: a gzipped protobuf profile. Its samples are the sampled stacks, with their
 * tasks as the outer frames. If no stacks were sampled, they are the tasks alone, with their self
 * time.
 */
#define ZLIB_CONST
#include <zlib.h>

#include "export/format.h"
#include "export/profile.pb-c.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "util/text.h"

enum { WALL, CPU, READY, BLOCKED, VALUES };
enum { TASK_LABEL, THREAD_LABEL, PROCESS_LABEL, LABELS };

struct pprof_location {
    Pprof__Location location;
    Pprof__Line line;
};

struct pprof_sample {
    Pprof__Sample sample;
    int64_t values[VALUES];
    Pprof__Label labels[LABELS], *label_list[LABELS];
};

struct pprof_string {
    int64_t index;
    struct short_text checksum; /* Of the text before it was made printable. */
};

struct pprof_profile {
    struct map strings;   /* struct pprof_string, by printable text. */
    struct map functions; /* Pprof__Function, by name and file. */
    struct map locations; /* struct pprof_location, by function and line. */
    VEC(Pprof__Sample *) samples;
    /* The process and the thread that samples are being added for. */
    const struct reported_process *reported;
    const struct thread_state *thread;
    struct table table; /* That thread's rows. */
};

/* An escaped control character can read like another name, so the later name gets a checksum. */
static int64_t string_index(struct pprof_profile *profile, const char *text)
{
    const struct short_text checksum = report_checksum(text);
    char *const printable = text_printable(text);
    struct pprof_string *const string =
        map_get(&profile->strings, printable, strlen(printable), sizeof *string);
    free(printable);
    if (!string->checksum.text[0])
        *string = (struct pprof_string){(int64_t)map_count(&profile->strings) - 1, checksum};
    if (strcmp(string->checksum.text, checksum.text) == 0)
        return string->index;

    char *const marked = xprintf("%s [%s]", text, checksum.text);
    const int64_t index = string_index(profile, marked);
    free(marked);
    return index;
}

/* `place` is "FILE:LINE" or a file for a function, and the domain for a task. */
static uint64_t location_id(struct pprof_profile *profile, const char *name, const char *place)
{
    const char *const colon = strrchr(place, ':');
    const bool has_line = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    char *const file =
        xprintf("%.*s", (int)(has_line ? (size_t)(colon - place) : strlen(place)), place);
    const int64_t names[] = {string_index(profile, name), string_index(profile, file)};
    free(file);

    Pprof__Function *const function = MAP_GET(Pprof__Function, &profile->functions, names);
    if (!function->id) {
        pprof__function__init(function);
        function->id = map_count(&profile->functions);
        function->name = names[0];
        function->file = names[1];
    }
    const int64_t line[] = {(int64_t)function->id, has_line ? strtoll(colon + 1, NULL, 10) : 0};
    struct pprof_location *const known = MAP_GET(struct pprof_location, &profile->locations, line);
    if (!known->location.id) {
        pprof__location__init(&known->location);
        pprof__line__init(&known->line);
        known->location.id = map_count(&profile->locations);
        known->location.mapping = 1;
        known->location.line = &known->line;
        known->line.function = function->id;
        known->line.number = line[1];
    }
    return known->location.id;
}

static void set_label(struct pprof_profile *profile, struct pprof_sample *sample, int index,
                      const char *key, const char *text)
{
    Pprof__Label *const label = sample->label_list[index] = &sample->labels[index];
    pprof__label__init(label);
    label->key = string_index(profile, key);
    label->text = string_index(profile, text);
}

/* `path` is a function or a task. Null stands for the time outside any task. */
static void add_sample(struct pprof_profile *profile, const struct path *path,
                       const struct totals *totals)
{
    const struct path *const task = path ? path->task : NULL;
    VEC(uint64_t) locations = {0};
    for (; path; path = path->key.parent)
        vec_push(&locations, location_id(profile, path->key.name, path->key.domain));
    if (!task)
        vec_push(&locations, location_id(profile, OUTSIDE_TITLE, ""));

    const struct split split = totals_split(totals);
    struct pprof_sample *const sample = xzalloc(1, sizeof *sample);
    pprof__sample__init(&sample->sample);
    sample->values[WALL] = (int64_t)totals->sum_ns;
    sample->values[CPU] = (int64_t)split.cpu_ns;
    sample->values[READY] = (int64_t)split.ready_ns;
    sample->values[BLOCKED] = (int64_t)split.blocked_ns;
    char *const process = process_title(&profile->reported->process->identity);
    set_label(profile, sample, TASK_LABEL, "task", task ? task->key.name : OUTSIDE_TITLE);
    set_label(profile, sample, THREAD_LABEL, "thread", profile->thread->name);
    set_label(profile, sample, PROCESS_LABEL, "process", process);
    free(process);

    sample->sample.n_locations = locations.count;
    sample->sample.locations = locations.items;
    sample->sample.n_values = VALUES;
    sample->sample.values = sample->values;
    sample->sample.n_labels = LABELS;
    sample->sample.labels = sample->label_list;
    vec_push(&profile->samples, &sample->sample);
}

static void add_thread(struct pprof_profile *profile, const struct report *report,
                       const struct scope *scope)
{
    table_build(&profile->table, report->window, scope,
                &(struct table_options){.shape = SHAPE_NESTING});
    contributions stacks = calls_list_stacks(report->window, scope);
    VEC_EACH (stack, &stacks)
        if (!stack->path->task || table_find(&profile->table, stack->path->task->own))
            add_sample(profile, stack->path, &stack->ended->totals);
    vec_free(&stacks);
    if (!calls_are_sampled(report->window->session))
        VEC_EACH (row, &profile->table.rows)
            if (path_is_work((*row)->path) && (*row)->self_ns)
                add_sample(profile, (*row)->path, &(*row)->self);
    table_free(&profile->table);
}

static void add_process(struct pprof_profile *profile, const struct report *report,
                        const struct reported_process *reported)
{
    thread_rows threads = process_thread_rows(reported->process, reported->snapshot);
    struct scope scope = reported->scope;
    scope.one_thread = true;
    profile->reported = reported;
    VEC_EACH (thread, &threads) {
        scope.thread = (*thread)->id;
        profile->thread = *thread;
        add_thread(profile, report, &scope);
    }
    vec_free(&threads);
}

static void put_compressed(FILE *out, const Pprof__Profile *message)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    const size_t size = pprof__profile__get_packed_size(message);
    uint8_t *const packed = xzalloc(size, 1), block[1 << 14];
    pprof__profile__pack(message, packed);

    z_stream stream = {.next_in = packed, .avail_in = (uInt)size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    for (int result = Z_OK; result == Z_OK;) {
        stream.next_out = block;
        stream.avail_out = sizeof block;
        result = deflate(&stream, Z_FINISH);
        fwrite(block, 1, sizeof block - stream.avail_out, out);
    }
    deflateEnd(&stream);
    free(packed);
}

/* Returns an allocated array of pointers to the map's values, in order of addition. */
static void *values_of(const struct map *map)
{
    VEC(void *) values = {0};
    MAP_EACH (void, value, map)
        vec_push(&values, value);
    return values.items;
}

static void put_profile(struct pprof_profile *profile, const struct report *report)
{
    static const char *const names[VALUES] = {"wall", "cpu", "ready", "blocked"};
    Pprof__ValueType types[VALUES], *type_list[VALUES];
    for (int i = 0; i < VALUES; i++) {
        pprof__value_type__init(type_list[i] = &types[i]);
        types[i].name = string_index(profile, names[i]);
        types[i].unit = string_index(profile, "nanoseconds");
    }
    /* This mapping says that functions have their names, so that pprof looks for no executable. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mapping_list = &mapping;
    mapping.id = 1;
    mapping.file = string_index(profile, "itt-top");
    mapping.has_functions = true;

    VEC(int64_t) comments = {0};
    VEC_EACH (loss, &report->losses) {
        char *const comment = xprintf("Not whole: %s: %s", loss->code, loss->message);
        vec_push(&comments, string_index(profile, comment));
        free(comment);
    }
    strings texts = {0};
    MAP_EACH (const struct pprof_string, string, &profile->strings)
        vec_push(&texts, xstrcopy(map_key(string)));

    const struct period times = scope_times(report->window, &report->scope);
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.n_sample_types = VALUES, message.sample_types = type_list;
    message.n_samples = profile->samples.count, message.samples = profile->samples.items;
    message.n_mappings = 1, message.mappings = &mapping_list;
    message.n_locations = map_count(&profile->locations),
    message.locations = values_of(&profile->locations);
    message.n_functions = map_count(&profile->functions),
    message.functions = values_of(&profile->functions);
    message.n_strings = texts.count, message.strings = texts.items;
    message.n_comments = comments.count, message.comments = comments.items;
    message.time_ns = times.from_ns;
    message.duration_ns = times.to_ns - times.from_ns;
    message.default_sample_type = types[WALL].name;
    put_compressed(report->out, &message);

    free(message.locations);
    free(message.functions);
    strings_free(&texts);
    vec_free(&comments);
}

void write_pprof(struct report *report)
{
    struct pprof_profile profile = {0};
    string_index(&profile, ""); /* The string table must start with the empty string. */
    struct reported_process reported;
    for (size_t index = 0; report_next_process(report, &index, &reported);)
        add_process(&profile, report, &reported);
    put_profile(&profile, report);

    VEC_EACH (sample, &profile.samples) {
        free((*sample)->locations);
        free(*sample);
    }
    vec_free(&profile.samples);
    map_free(&profile.strings);
    map_free(&profile.functions);
    map_free(&profile.locations);
}
