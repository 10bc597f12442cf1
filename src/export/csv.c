/* The CSV report, as in RFC 4180, with one line for each process and path. */
#include <inttypes.h>

#include "export/format.h"
#include "export/textout.h"

/*
 * A spreadsheet evaluates a cell that starts like a formula, and turns one that starts like a
 * number into a number or a date, quoted or not. An apostrophe in front keeps the cell as text.
 */
static bool needs_apostrophe(const char *text)
{
    return (text[0] && strchr("=+-@'\t\r\n .0123456789", text[0])) ||
           strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

/* Writes a comma and a quoted cell. Control characters are escaped, except tabs and line breaks. */
static void put_text(FILE *out, const char *text)
{
    fputs(needs_apostrophe(text) ? ",\"'" : ",\"", out);
    while (*text) {
        const size_t length = strcspn(text, "\"\t\r\n");
        textout_print(out, "%.*s", (int)length, text);
        text += length;
        if (text[0] == '\r' && text[1] != '\n')
            textout_print(out, "\r");
        else if (*text)
            fputs(*text == '"' ? "\"\"" : (const char[]){*text, '\0'}, out);
        text += *text != '\0';
    }
    fputc('"', out);
}

static void put_number(FILE *out, bool is_known, uint64_t number)
{
    fputc(',', out);
    if (is_known)
        fprintf(out, "%" PRIu64, number);
}

static const char *const group_types[] = {
    [GROUP_OF_VALUE] = "value", [GROUP_OVERFLOW] = "overflow", [GROUP_WITHOUT_KEY] = "none"};

static void put_row(const struct report *report, const struct identity *identity,
                    const struct table *table, const struct row *row)
{
    FILE *const out = report->out;
    const struct row *const task = row_is_group(row) ? row->parent : row;
    const struct path_key *const key = &task->path->key;
    char *const path = path_join(task->path, " > ", false);

    fputs(format_utc(report->window->period.to_ns).text, out);
    put_number(out, !table->whole_life, (uint64_t)table->window_ns);
    put_text(out, identity->host);
    fprintf(out, ",%d", identity->pid);
    put_text(out, identity->name);
    put_text(out, identity->label); /* ITT_TOP_LABEL, or the MPI or Slurm rank */
    put_number(out, true, row->number);
    put_number(out, row->parent, row->parent ? row->parent->number : 0);
    fprintf(out, ",%s", kind_name(row->path->key.kind));
    put_number(out, key->clock, key->clock);
    put_number(out, true, key->linked); /* Whether an ITT parent id gave its parent. */
    put_text(out, key->domain);
    put_text(out, key->name);
    put_text(out, path);
    for (const struct column *column = columns; column < columns + column_count; column++) {
        const bool is_known = column_has_value(column, row);
        if (column->field)
            put_number(out, is_known, is_known ? column->amount(row) : 0);
    }
    if (report->by) {
        put_text(out, row == task ? "" : row->path->key.domain);
        put_text(out, row == task || path_is_ungrouped(row->path) ? "" : row->path->key.name);
        put_text(out, row == task ? "" : group_types[row->path->key.group_type]);
        put_number(out, row != task, !row_is_incomplete(row));
    }
    put_number(out, true, row->self_is_estimate);
    put_number(out, true, !report->losses.count);
    fputs("\r\n", out);
    free(path);
}

void write_csv(struct report *report)
{
    if (!report->written) {
        fputs("time,window_ns,host,pid,process,label,id,parent,kind,clock,linked,domain,name,path",
              report->out);
        for (const struct column *column = columns; column < columns + column_count; column++)
            if (column->field)
                fprintf(report->out, ",%s", column->field);
        fprintf(report->out, "%s,self_estimated,complete\r\n",
                report->by ? ",key,value,group,group_complete" : "");
    }
    VEC_EACH (reported, &report->processes) {
        struct table table;
        report_table(report, &reported->scope, SHAPE_TREE, &table);
        VEC_EACH (row, &table.rows) {
            put_row(report, &reported->process->identity, &table, *row);
            report->has_estimated_self |= (*row)->self_is_estimate;
        }
        table_free(&table);
    }
}
