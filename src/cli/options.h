/* The commands, and what the command line asks of them. */
#pragma once

#include "export/format.h"
#include "reader/system/procfs.h"
#include "store/flight/condition.h"

enum command {
    COMMAND_WATCH,
    COMMAND_REPORT,
    COMMAND_RECORD,
    COMMAND_DIFF,
    COMMAND_EXEC,
    COMMAND_ENV,
    COMMAND_LIST,
    COMMAND_CLEAN,
    COMMAND_DOCTOR,
    COMMANDS
};

/* Beside EXIT_SUCCESS and EXIT_FAILURE. The last three are as in env(1). */
enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
    EXIT_LAUNCHER_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct options {
    enum command command;
    char **operands;
    size_t operand_count;

    /* The source: one of these, or recordings in `operands`, or everything. */
    char **launch;
    pids pids;
    bool demo, all;
    bool wait; /* for the descendants of `launch` too */

    const char *dir;
    bool dir_given, delay_given;
    int64_t delay_ns, duration_ns, skip_ns; /* the last two are negative if not given */
    long windows;                           /* -n, or zero */
    bool whole_life; /* a recording's figures include what came before it began */
    bool follow;
    const char *at; /* a time of day, or null */
    condition_list conditions;
    int64_t max_bytes;  /* of a recording, or zero */
    unsigned stacks_hz; /* or zero */
    long slow;          /* instances of each row to report, or zero */
    bool locks, standby;
    struct filter filter;
    const struct column *sort;
    const char *by; /* the metadata key that splits rows, or null */
    const struct format *format;
    const char *output;
    bool force, plain, dry_run, ascii, no_mouse;
    enum color_choice color;

    const struct column *metric;
    double fail_above; /* percent; negative if not given */
    long min_count;
};

void options_free(struct options *options);

_Noreturn void usage_error(const char *format, ...) PRINTF(1, 2);

/* Each command returns its exit status. */
int command_watch(const struct options *options);
int command_report(const struct options *options);
int command_record(const struct options *options);
int command_diff(const struct options *options);
int command_exec(const struct options *options);
int command_env(const struct options *options);
int command_list(const struct options *options);
int command_clean(const struct options *options);
int command_doctor(const struct options *options);

extern const struct command_info {
    const char *name, *synopsis, *help;
    int (*run)(const struct options *options);
} commands[COMMANDS];
