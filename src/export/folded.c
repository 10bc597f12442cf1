/* Folded stacks, for flame graphs: each path of nested tasks, and its self time in nanoseconds. */
#include <inttypes.h>

#include "export/format.h"
#include "util/text.h"

/* The format has no escapes, and reads a leaf that ends in a space and a number as two updates. */
static void put_frame(FILE *out, const char *name)
{
    char *const frame = text_printable(name);
    char *const space = strrchr(frame, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    for (char *at = frame; (at = strchr(at, ';'));)
        *at = ':';
    fputs(*frame ? frame : "_", out);
    free(frame);
}

static void put_stack(FILE *out, const struct path *path)
{
    if (path->key.parent) {
        put_stack(out, path->key.parent);
        fputc(';', out);
    } else if (path->key.clock) {
        fprintf(out, "(clock %u);", path->key.clock);
    }
    put_frame(out, path->key.name);
}

void write_folded(struct report *report)
{
    struct table table;
    report_table(report, &report->scope, SHAPE_NESTING, &table);
    VEC_EACH (row, &table.rows) {
        if (!path_kind((*row)->path)->nests || !(*row)->self_ns)
            continue;
        put_stack(report->out, (*row)->path);
        fprintf(report->out, " %" PRIu64 "\n", (*row)->self_ns);
    }
    table_free(&table);
}
