/*
 * The output formats of reports, and the helpers that they share. A format only writes: it takes
 * every figure and verdict from the model. To add one, write its function and list it in format.c.
 */
#pragma once

#include <stdio.h>

#include "model/data/trigger.h"
#include "model/findings/judge.h"
#include "model/query/idle.h"
#include "model/rules/completeness.h"
#include "model/rules/warnings.h"

#define ESTIMATED_SELF_NOTE \
    "some self times are estimates, because tasks of different domains did not nest"

/* A process that a report covers, with its state at the end of the window. */
struct reported_process {
    const struct process *process;
    const struct snapshot *snapshot;
    struct scope scope;
};

/* The state of one output file, to which several reports may be written in a row. */
struct report {
    FILE *out;
    const struct window *window;
    struct scope scope;
    const struct column *sort;
    const char *by;               /* The metadata key that splits rows, or null. */
    size_t slow;                  /* How many slow instances to add for each row. */
    bool wants_stacks;            /* Stacks were asked for, or some have been sampled. */
    const trigger_list *triggers; /* The recording's triggers, or null. */
    bool is_stream;               /* More reports may follow. */
    size_t written;               /* How many reports came before this one. */
    int64_t first_ns;             /* No process began before this time. Zero if unknown. */
    struct map memo;              /* The format's state between calls. The caller frees it. */

    bool has_estimated_self; /* CSV, folded stacks or pprof have written such a self time. */

    /* These are set during format_write or format_replay. */
    const struct format *format;
    VEC(struct reported_process) processes;
    struct wait_survey waits; /* These three are empty unless the format is judged. */
    finding_list findings;
    process_warnings judged_warnings;
    loss_reasons losses; /* The losses: reasons why the report is incomplete. */
};

struct format {
    const char *name, *extension, *help;
    /* Writes the report's window. Call it through format_write. */
    void (*write)(struct report *report);
    /* If set, `stream` gets each update of the window as it arrives, and `write` ends the file. */
    void (*stream)(struct report *report, const struct update *update);
    bool cumulative;   /* Each report covers all time so far, and replaces the last one. */
    bool one_document; /* Several windows are written as one report. */
    bool is_binary;
    bool is_judged;              /* The format shows findings, or the warnings that they raise. */
    bool lacks_warnings;         /* The format has no place to say why a report is incomplete. */
    bool has_stacks, has_groups; /* The format can show sampled stacks, and the groups of --by. */
};

extern const struct format formats[];
extern const size_t formats_count;

/* Returns null for an unknown name. */
const struct format *format_named(const char *name);

/* Writes a report. If the format cannot show losses, each goes to `on_loss`, which may be null. */
void format_write(const struct format *format, struct report *report,
                  void (*on_loss)(struct report *report, const struct loss_reason *loss));

/* For a streaming format that saw no updates: replays the window from the session's history. */
void format_replay(const struct format *format, struct report *report);

void write_text(struct report *report);
void write_json(struct report *report);
void write_csv(struct report *report);
void write_folded(struct report *report);
void write_pprof(struct report *report);
void write_prometheus(struct report *report);
void write_trace(struct report *report);
void stream_trace(struct report *report, const struct update *update);
/* The rows of a text report. Adds the table's warnings to `warnings`, unless that is null. */
void write_text_tasks(const struct report *report, const struct scope *scope,
                      process_warnings *warnings);

/* Returns the triggers in the window. The list borrows their text, so free it with vec_free. */
trigger_list report_triggers(const struct report *report);
/* Returns a name for each counter. If an older counter has the same name, the type is appended. */
strings report_counter_names(const struct snapshot *snapshot);

/* Returns a CRC-32 in hex, to tell apart texts that a format would write alike. */
struct short_text report_checksum(const char *text);

/* Builds the table of rows, sorted by `sort`, and split into groups if `by` is set. */
void report_table(const struct report *report, const struct scope *scope, enum shape shape,
                  struct table *table);
