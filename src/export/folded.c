/*
 * The folded-stacks report, for flame graphs. Each line is a path of nested tasks and sampled
 * functions, followed by its self time in nanoseconds.
 */
#include <inttypes.h>

#include "export/format.h"
#include "model/query/activity.h"
#include "model/query/calls.h"
#include "util/text.h"

/*
 * Makes a name safe as a frame. The format has no escapes, and its readers take a number at the end
 * of a name for a second sample count.
 */
static char *frame_text(const char *name)
{
    char *const frame = text_printable(*name ? name : "_");
    char *const space = strrchr(frame, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *at = frame; (at = strchr(at, ';'));)
        *at = ':';
    return frame;
}

static void put_name(FILE *out, const char *name)
{
    char *const frame = frame_text(name);
    fputs(frame, out);
    free(frame);
}

struct folded_writer {
    FILE *out;
    struct map duplicates; /* size_t: how many siblings have the same frame text. */
};

static size_t *duplicate_count(struct folded_writer *writer, const struct path *path)
{
    char *key = frame_text(path->key.name);
    xappendf(&key, " %u %u", path->key.parent ? path->key.parent->id : 0, path->key.clock);
    size_t *const count = map_get(&writer->duplicates, key, strlen(key), sizeof *count);
    free(key);
    return count;
}

static void put_tasks(struct folded_writer *writer, const struct path *path)
{
    const struct path_key *const key = &path->key;
    if (key->parent) {
        put_tasks(writer, key->parent);
        fputc(';', writer->out);
    } else if (key->clock) {
        fprintf(writer->out, "(clock %u);", key->clock);
    }
    char *frame = frame_text(key->name);
    /*
     * A flame graph merges siblings with the same text, so they get their domain as a suffix. A
     * name that had to be changed also gets its checksum.
     */
    if (*duplicate_count(writer, path) > 1) {
        const bool is_changed = strcmp(frame, key->name) != 0;
        xappendf(&frame, " [%s%s%s]", key->domain, is_changed ? " " : "",
                 is_changed ? report_checksum(key->name).text : "");
    }
    put_name(writer->out, frame);
    free(frame);
}

static void put_functions(FILE *out, const struct call *call)
{
    if (!call || !call->name)
        return;
    put_functions(out, call->parent);
    fputc(';', out);
    put_name(out, call->name);
}

/* A null path is the time outside any task. A null call is the time that no sample covers. */
static void put_line(struct folded_writer *writer, const struct path *path, const struct call *call,
                     uint64_t ns)
{
    FILE *const out = writer->out;
    if (!ns)
        return;
    if (path)
        put_tasks(writer, path);
    else
        fputs(OUTSIDE_TITLE, out);
    put_functions(out, call);
    fprintf(out, " %" PRIu64 "\n", ns);
}

/* Sampled times are estimates, so they are scaled down to fit the row's exact self time. */
static void put_row(struct folded_writer *writer, const struct path *path, uint64_t self_ns,
                    const struct call *root)
{
    const double scale = root ? MIN((double)self_ns / (double)root->total.sum_ns, 1) : 0;
    for (const struct call *call = root; call; call = call_next(call, root)) {
        const uint64_t ns = MIN((uint64_t)((double)call->self.sum_ns * scale), self_ns);
        put_line(writer, path, call, ns);
        self_ns -= ns;
    }
    put_line(writer, path, NULL, self_ns);
}

void write_folded(struct report *report)
{
    struct table table;
    struct call_tree calls;
    report_table(report, &report->scope, SHAPE_NESTING, &table);
    call_tree_build(&calls, report->window, &report->scope, &table, CALLS_TOP_DOWN);
    struct folded_writer writer = {.out = report->out};
    VEC_EACH (row, &table.rows) {
        *duplicate_count(&writer, (*row)->path) += path_kind((*row)->path)->nests;
        report->has_estimated_self |= (*row)->self_is_estimate;
    }
    VEC_EACH (row, &table.rows)
        if (path_kind((*row)->path)->nests)
            put_row(&writer, (*row)->path, (*row)->self_ns, call_tree_root(&calls, (*row)->path));

    const struct call *const outside = call_tree_root(&calls, NULL);
    if (outside)
        put_row(&writer, NULL, outside->total.sum_ns, outside);
    map_free(&writer.duplicates);
    call_tree_free(&calls);
    table_free(&table);
}
