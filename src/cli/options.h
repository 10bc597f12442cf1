/* The subcommands of itt-top, their exit statuses, and the parsed command line. */
#pragma once

#include "export/format.h"
#include "reader/system/procfs.h"
#include "store/write/flight/condition.h"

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

/* Statuses beside EXIT_SUCCESS and EXIT_FAILURE. 125 to 127 mean the same as in env(1). */
enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
    EXIT_LAUNCHER_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* A field without a comment holds the option of the same name. */
struct options {
    enum command command;
    char **operands; /* These are recordings, for a command that takes a source. */
    size_t operand_count;
    char **launch_argv; /* The program after "--", or null. */
    pids pids;
    bool demo, all, wait, whole_life, locks, standby, allow_ptrace, force, plain, dry_run, no_mouse;
    bool no_stacks, interrupt;
    bool is_viewer;              /* The full-screen viewer runs, and not a report in its place. */
    bool adapts_rate;            /* Without --stacks, the viewer lowers a costly rate. */
    bool follow;                 /* From --follow or -n. */
    bool ascii, color;           /* From the options, or else the locale and NO_COLOR. */
    bool dir_given, delay_given; /* False if the default applies. */
    const char *dir, *at, *by, *output;
    int64_t delay_ns, duration_ns, skip_ns; /* The last two are negative if not given. */
    long window_count, slow_count;          /* From -n and --slow, or zero. */
    long min_count;
    condition_list conditions; /* From --when. */
    int64_t max_bytes;         /* From --max-size, or zero. */
    unsigned stacks_hz;        /* The sampling rate, or zero for none. */
    struct filter filter;      /* From --domain, --thread, --task and --idle. */
    const struct column *sort, *metric;
    const struct format *format;
    double fail_above; /* A percentage, or negative if not given. */
};

/* Exits after --help, --version or a usage error. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* Returns zero unless the text is a whole number from 1 to `max`. */
long options_parse_count(const char *text, long max);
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
    size_t max_operands;
} commands[COMMANDS];
