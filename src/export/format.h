/* The output formats. To add one, write its function and list it in format.c. */
#pragma once

#include <stdio.h>

#include "model/data/trigger.h"
#include "model/query/completeness.h"
#include "model/query/table.h"

/* One output, which may take several reports in a row. */
struct report {
    FILE *out;
    const struct window *window;
    struct scope scope;
    const struct column *sort;
    const char *by;               /* the metadata key that splits rows, or null */
    size_t slow;                  /* how many of each row's slow instances to add */
    bool wants_stacks;            /* were asked for; a session that has some shows them anyway */
    const trigger_list *triggers; /* of a recording; may be null */
    bool is_stream;               /* more reports may follow */
    size_t written;               /* reports before this one */
    int64_t
        first_ns; /* if not zero, no process began before this, even one that is yet to be seen */
    loss_reasons losses; /* during format_write; none if the report is whole */
    struct map memo;     /* what the format remembers between calls */
};

struct format {
    const char *name, *extension, *help;
    /* Writes the session's window. Call it through format_write. */
    void (*write)(struct report *report);
    /* If set, is given each update in the window as it arrives, before `write` finishes the job. */
    void (*stream)(struct report *report, const struct update *update);
    bool cumulative;     /* it always covers whole lives, and each report replaces the last */
    bool one_document;   /* several windows run together into one */
    bool is_binary;      /* it is not for a terminal */
    bool lacks_warnings; /* it has no place to say why it is not whole */
    bool has_stacks, has_groups; /* where they were sampled, or asked for */
};

extern const struct format formats[];
extern const size_t formats_count;

/* Null if there is none. */
const struct format *format_named(const char *name);

/*
 * Writes a report. `tell`, which may be null, is given each reason why it is not whole if the
 * format has no place for those.
 */
void format_write(const struct format *format, struct report *report,
                  void (*tell)(struct report *report, const struct loss_reason *loss));

void write_text(struct report *report);
void write_json(struct report *report);
void write_csv(struct report *report);
void write_folded(struct report *report);
void write_pprof(struct report *report);
void write_prometheus(struct report *report);
void write_trace(struct report *report);
void stream_trace(struct report *report, const struct update *update);

/* The processes that a report covers, with their state at the end of its window. */
struct reported {
    const struct process *process;
    const struct snapshot *snapshot;
    struct scope scope;
};

/* Start from zeros. A process that ended before the window began is left out. */
bool report_next_process(const struct report *report, size_t *index, struct reported *reported);

/* Those in the window. The list borrows their text, so free it with vec_free. */
trigger_list report_triggers(const struct report *report);
bool report_has_stacks(const struct report *report);
/* A name for each of the snapshot's counters. One that an older one has already gets its type. */
strings report_counter_names(const struct snapshot *snapshot);

/* Eight digits that tell apart texts which a format would write alike. */
struct word report_checksum(const char *text);

/* JSON has a line for each element, or in a stream a line for each report. */
static inline const char *report_line_break(const struct report *report)
{
    return report->is_stream ? "" : "\n";
}

void report_table(const struct report *report, const struct scope *scope, enum shape shape,
                  struct table *table);
