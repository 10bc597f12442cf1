/* Folded stacks, for flame graphs: each path of nested tasks, and its self time in nanoseconds. */
#include <inttypes.h>

#include "export/format.h"
#include "model/query/calls.h"
#include "model/query/outside.h"
#include "util/text.h"

/* The format has no escapes, and reads a leaf that ends in a space and a number as two samples. */
static char *frame_of(const char *name)
{
    char *const shown = text_printable(*name ? name : "_");
    char *const space = strrchr(shown, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *at = shown; (at = strchr(at, ';'));)
        *at = ':';
    return shown;
}

static void put_name(FILE *out, const char *name)
{
    char *const frame = frame_of(name);
    fputs(frame, out);
    free(frame);
}

struct folded {
    FILE *out;
    struct map namesakes; /* size_t: how many tasks of one parent and clock have a frame's text */
};

static size_t *namesakes_of(struct folded *folded, const struct path *path)
{
    char *const frame = frame_of(path->key.name);
    char *const key =
        xprintf("%u %u %s", path->key.parent ? path->key.parent->id : 0, path->key.clock, frame);
    size_t *const count = map_get(&folded->namesakes, key, strlen(key), sizeof *count);
    free(key);
    free(frame);
    return count;
}

/* A flame graph would merge siblings that read alike, so those get their domain, and a checksum. */
static void put_distinction(FILE *out, const struct path_key *key)
{
    char *const frame = frame_of(key->name);
    const bool is_changed = strcmp(frame, key->name) != 0;
    char *const mark = xprintf(" [%s%s%s]", key->domain, is_changed ? " " : "",
                               is_changed ? report_checksum(key->name).text : "");
    put_name(out, mark);
    free(mark);
    free(frame);
}

static void put_tasks(struct folded *folded, const struct path *path)
{
    if (path->key.parent) {
        put_tasks(folded, path->key.parent);
        fputc(';', folded->out);
    } else if (path->key.clock) {
        fprintf(folded->out, "(clock %u);", path->key.clock);
    }
    put_name(folded->out, path->key.name);
    if (*namesakes_of(folded, path) > 1)
        put_distinction(folded->out, &path->key);
}

static void put_functions(FILE *out, const struct call *call)
{
    if (!call->name)
        return;
    put_functions(out, call->parent);
    fputc(';', out);
    put_name(out, call->name);
}

/* A null path is the time outside any task, and a null call the time that no sample covers. */
static void put_line(struct folded *folded, const struct path *path, const struct call *call,
                     uint64_t ns)
{
    FILE *const out = folded->out;
    if (!ns)
        return;
    if (path)
        put_tasks(folded, path);
    else
        fputs(OUTSIDE_TITLE, out);
    if (call)
        put_functions(out, call);
    fprintf(out, " %" PRIu64 "\n", ns);
}

/* Samples are estimates and self time is exact, so the lines of a row always add up to the latter.
 */
static void put_row(struct folded *folded, const struct path *path, uint64_t self_ns,
                    const struct call *root)
{
    const double scale = root ? MIN((double)self_ns / (double)root->total.sum_ns, 1) : 0;
    for (const struct call *call = root; call; call = call_next(call, root)) {
        const uint64_t ns = MIN((uint64_t)((double)call->self.sum_ns * scale), self_ns);
        put_line(folded, path, call, ns);
        self_ns -= ns;
    }
    put_line(folded, path, NULL, self_ns);
}

void write_folded(struct report *report)
{
    struct table table;
    struct call_tree calls;
    report_table(report, &report->scope, SHAPE_NESTING, &table);
    call_tree_build(&calls, report->window, &report->scope, &table, CALLS_TOP_DOWN);
    struct folded folded = {.out = report->out};
    VEC_EACH (row, &table.rows)
        *namesakes_of(&folded, (*row)->path) += path_kind((*row)->path)->nests;
    VEC_EACH (row, &table.rows)
        if (path_kind((*row)->path)->nests)
            put_row(&folded, (*row)->path, (*row)->self_ns, call_tree_root(&calls, (*row)->path));

    const struct call *const outside = call_tree_root(&calls, NULL);
    if (outside)
        put_row(&folded, NULL, outside->total.sum_ns, outside);
    map_free(&folded.namesakes);
    call_tree_free(&calls);
    table_free(&table);
}
