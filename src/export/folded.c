/* Folded stacks, for flame graphs: each path of nested tasks, and its self time in nanoseconds. */
#include <inttypes.h>

#include "export/format.h"
#include "model/query/calls.h"
#include "model/query/outside.h"
#include "util/text.h"

/* The format has no escapes, and reads a leaf that ends in a space and a number as two updates. */
static void put_name(FILE *out, const char *name)
{
    char *const shown = text_printable(name);
    char *const space = strrchr(shown, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *at = shown; (at = strchr(at, ';'));)
        *at = ':';
    fputs(*shown ? shown : "_", out);
    free(shown);
}

static void put_tasks(FILE *out, const struct path *path)
{
    if (path->key.parent) {
        put_tasks(out, path->key.parent);
        fputc(';', out);
    } else if (path->key.clock) {
        fprintf(out, "(clock %u);", path->key.clock);
    }
    put_name(out, path->key.name);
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
static void put_line(FILE *out, const struct path *path, const struct call *call, uint64_t ns)
{
    if (!ns)
        return;
    if (path)
        put_tasks(out, path);
    else
        fputs(OUTSIDE_TITLE, out);
    if (call)
        put_functions(out, call);
    fprintf(out, " %" PRIu64 "\n", ns);
}

/* Samples are estimates and self time is exact, so the lines of a row always add up to the latter.
 */
static void put_row(FILE *out, const struct path *path, uint64_t self_ns, const struct call *root)
{
    const double scale = root ? MIN((double)self_ns / (double)root->total.sum_ns, 1) : 0;
    for (const struct call *call = root; call; call = call_next(call, root)) {
        const uint64_t ns = MIN((uint64_t)((double)call->self.sum_ns * scale), self_ns);
        put_line(out, path, call, ns);
        self_ns -= ns;
    }
    put_line(out, path, NULL, self_ns);
}

void write_folded(struct report *report)
{
    struct table table;
    struct call_tree calls;
    report_table(report, &report->scope, SHAPE_NESTING, &table);
    call_tree_build(&calls, report->window, &report->scope, &table, CALLS_TOP_DOWN);
    VEC_EACH (row, &table.rows)
        if (path_kind((*row)->path)->nests)
            put_row(report->out, (*row)->path, (*row)->self_ns,
                    call_tree_root(&calls, (*row)->path));

    const struct call *const outside = call_tree_root(&calls, NULL);
    if (outside)
        put_row(report->out, NULL, outside->total.sum_ns, outside);
    call_tree_free(&calls);
    table_free(&table);
}
