/*
 * The pprof report: a gzipped protobuf profile. Its samples are the sampled stacks, with their
 * tasks as the outer frames. If no stacks were sampled, they are the tasks alone, with their self
 * time.
 *
 * Protobuf readers merge messages that follow each other. So each string, function, location and
 * sample is written when it is first needed, as a profile that holds nothing else.
 */
#define ZLIB_CONST
#include <zlib.h>

#include "export/format.h"
#include "export/profile.pb-c.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "util/text.h"

/* The first member of a message's initializer. */
#define MESSAGE(type) .base = PROTOBUF_C_MESSAGE_INIT(&pprof__##type##__descriptor)

static const char *const sample_types[] = {"wall", "cpu", "ready", "blocked"};

struct pprof_string {
    int64_t index;
    struct short_text checksum; /* Of the text before it was made printable. */
};

struct pprof_profile {
    bytes packed;
    struct map strings;   /* struct pprof_string, by printable text. */
    struct map functions; /* A uint64_t id, by name and file. */
    struct map locations; /* A uint64_t id, by function and line. */
    bool has_estimated_self;
    /* The process and the thread that samples are being added for. */
    char *process;
    const char *thread;
};

static void append(struct pprof_profile *profile, const Pprof__Profile *part)
{
    bytes *const packed = &profile->packed;
    vec_reserve(packed, packed->count + pprof__profile__get_packed_size(part));
    packed->count += pprof__profile__pack(part, (uint8_t *)packed->items + packed->count);
}

/* Adds one element to a repeated field of the profile. */
#define APPEND(target, field, element) \
    append(target, &(Pprof__Profile){MESSAGE(profile), .n_##field = 1, .field = &(element)})

/*
 * Returns the text's index in the string table. Escaping control characters can make two names
 * equal, so the later one then gets its checksum as a suffix.
 */
static int64_t string_index(struct pprof_profile *profile, const char *text)
{
    const struct short_text checksum = report_checksum(text);
    char *printable = text_printable(text);
    struct pprof_string *const string =
        map_get(&profile->strings, printable, strlen(printable), sizeof *string);
    if (!string->checksum.text[0]) {
        *string = (struct pprof_string){(int64_t)map_count(&profile->strings) - 1, checksum};
        APPEND(profile, strings, printable);
    }
    free(printable);
    if (strcmp(string->checksum.text, checksum.text) == 0)
        return string->index;

    char *const with_checksum = xprintf("%s [%s]", text, checksum.text);
    const int64_t index = string_index(profile, with_checksum);
    free(with_checksum);
    return index;
}

/* For a function, `source` is "FILE:LINE" or a file. For a task, it is the domain. */
static uint64_t location_id(struct pprof_profile *profile, const char *name, const char *source)
{
    const char *const colon = strrchr(source, ':');
    const bool has_line = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    char *const file =
        xprintf("%.*s", (int)(has_line ? (size_t)(colon - source) : strlen(source)), source);
    const int64_t names[] = {string_index(profile, name), string_index(profile, file)};
    free(file);

    uint64_t *const function_id = MAP_GET(uint64_t, &profile->functions, names);
    if (!*function_id) {
        *function_id = map_count(&profile->functions);
        Pprof__Function *function = &(Pprof__Function){MESSAGE(function), .id = *function_id,
                                                       .name = names[0], .file = names[1]};
        APPEND(profile, functions, function);
    }
    const int64_t key[] = {(int64_t)*function_id, has_line ? strtoll(colon + 1, NULL, 10) : 0};
    uint64_t *const id = MAP_GET(uint64_t, &profile->locations, key);
    if (!*id) {
        *id = map_count(&profile->locations);
        Pprof__Line line = {MESSAGE(line), .function = *function_id, .number = key[1]};
        Pprof__Location *location =
            &(Pprof__Location){MESSAGE(location), .id = *id, .mapping = 1, .line = &line};
        APPEND(profile, locations, location);
    }
    return *id;
}

static Pprof__Label label_of(struct pprof_profile *profile, const char *key, const char *text)
{
    return (Pprof__Label){MESSAGE(label), .key = string_index(profile, key),
                          .text = string_index(profile, text)};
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
    int64_t values[] = {(int64_t)totals->sum_ns, (int64_t)split.cpu_ns, (int64_t)split.ready_ns,
                        (int64_t)split.blocked_ns};
    Pprof__Label labels[] = {label_of(profile, "task", task ? task->key.name : OUTSIDE_TITLE),
                             label_of(profile, "thread", profile->thread),
                             label_of(profile, "process", profile->process)};
    Pprof__Sample *sample =
        &(Pprof__Sample){MESSAGE(sample),
                         .n_locations = locations.count,
                         .locations = locations.items,
                         .n_values = LENGTH(values),
                         .values = values,
                         .n_labels = LENGTH(labels),
                         .labels = (Pprof__Label *[]){&labels[0], &labels[1], &labels[2]}};
    APPEND(profile, samples, sample);
    vec_free(&locations);
}

static void add_thread(struct pprof_profile *profile, const struct window *window,
                       const struct scope *scope)
{
    struct table table;
    table_build(&table, window, scope, &(struct table_options){.shape = SHAPE_NESTING});
    contributions stacks = calls_list_stacks(window, scope);
    VEC_EACH (stack, &stacks) {
        const struct totals samples = contribution_totals(stack);
        if (!stack->path->task || table_find(&table, stack->path->task->own))
            add_sample(profile, stack->path, &samples);
    }
    vec_free(&stacks);
    if (!calls_are_sampled(window->session)) {
        VEC_EACH (row, &table.rows) {
            if (path_is_ordinary_task((*row)->path) && (*row)->self_ns)
                add_sample(profile, (*row)->path, &(*row)->self);
            profile->has_estimated_self |= (*row)->self_is_estimate;
        }
    }
    table_free(&table);
}

static void add_process(struct pprof_profile *profile, const struct report *report,
                        const struct reported_process *reported)
{
    thread_rows threads = process_thread_rows(reported->process, reported->snapshot);
    struct scope scope = reported->scope;
    scope.one_thread = true;
    profile->process = process_title(&reported->process->identity);
    VEC_EACH (thread, &threads) {
        scope.thread = (*thread)->id;
        profile->thread = (*thread)->name;
        add_thread(profile, report->window, &scope);
    }
    free(profile->process);
    vec_free(&threads);
}

static void put_compressed(FILE *out, const bytes *packed)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    uint8_t block[1 << 14];
    z_stream stream = {.next_in = (const Bytef *)packed->items, .avail_in = (uInt)packed->count};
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
}

static void add_comment(struct pprof_profile *profile, const char *text)
{
    int64_t comment = string_index(profile, text);
    APPEND(profile, comments, comment);
}

static void add_header(struct pprof_profile *profile, const struct report *report)
{
    string_index(profile, ""); /* The string table must start with the empty string. */
    for (size_t i = 0; i < LENGTH(sample_types); i++) {
        Pprof__ValueType *type =
            &(Pprof__ValueType){MESSAGE(value_type), .name = string_index(profile, sample_types[i]),
                                .unit = string_index(profile, "nanoseconds")};
        APPEND(profile, sample_types, type);
    }
    /* This mapping says that functions have their names, so that pprof looks for no executable. */
    Pprof__Mapping *mapping = &(Pprof__Mapping){
        MESSAGE(mapping), .id = 1, .file = string_index(profile, "itt-top"), .has_functions = true};
    APPEND(profile, mappings, mapping);

    VEC_EACH (loss, &report->losses) {
        char *const text = xprintf("Not whole: %s: %s", loss->code, loss->message);
        add_comment(profile, text);
        free(text);
    }
    const struct period times = scope_times(report->window, &report->scope);
    append(profile, &(Pprof__Profile){MESSAGE(profile), .time_ns = times.from_ns,
                                      .duration_ns = times.to_ns - times.from_ns,
                                      .default_sample_type = string_index(profile, "wall")});
}

void write_pprof(struct report *report)
{
    struct pprof_profile profile = {0};
    add_header(&profile, report);
    VEC_EACH (reported, &report->processes)
        add_process(&profile, report, reported);
    if (profile.has_estimated_self)
        add_comment(&profile, ESTIMATED_SELF_NOTE);
    report->has_estimated_self = profile.has_estimated_self;
    put_compressed(report->out, &profile.packed);
    vec_free(&profile.packed);
    map_free(&profile.strings);
    map_free(&profile.functions);
    map_free(&profile.locations);
}
