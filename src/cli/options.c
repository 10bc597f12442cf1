/* Parses the command line. One table of options drives getopt, the checks of values, and --help. */
#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>

#include "model/data/overview.h"
#include "reader/sampler/sampler.h"
#include "segment/files.h"
#include "segment/ticks.h"
#include "store/write/recorder.h"
#include "util/complain.h"
#include "util/parse.h"

enum { MIN_DELAY_NS = 10 * NS_PER_MS, DEFAULT_MIN_COUNT = 10, FIRST_LONG_CODE = 256 };

struct option_info {
    char letter;
    const char *name, *argument; /* An optional argument is in brackets. */
    unsigned commands;           /* A bit for each command that accepts the option. */
    /* Checks the value and stores it. A bad value is a usage error. */
    void (*take)(struct options *options, const struct option_info *option, const char *value);
    size_t field; /* The offset in `struct options`, for a `take` that serves several options. */
    const char *help;
};

#define AT(field) offsetof(struct options, field)
#define FIELD(type) ((type *)((char *)options + option->field))

void usage_error(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s", message);
    fputs("Try 'itt-top --help'.\n", stderr);
    exit(EXIT_USAGE);
}

long options_parse_count(const char *text, long max)
{
    char *rest;
    const long number = strtol(text, &rest, 10);
    return *rest || number < 1 || number > max ? 0 : number;
}

static _Noreturn void bad_value(const struct option_info *option, const char *value,
                                const char *wanted)
{
    usage_error("--%s takes %s, not '%s'", option->name, wanted, value);
}

static void take_flag(struct options *options, const struct option_info *option, const char *value)
{
    (void)value;
    *FIELD(bool) = true;
}

static void take_text(struct options *options, const struct option_info *option, const char *value)
{
    if (!*value)
        bad_value(option, value,
                  option->field == AT(by) ? "a metadata key, such as tenant" : "a path");
    *FIELD(const char *) = value;
}

static void take_glob(struct options *options, const struct option_info *option, const char *value)
{
    vec_push(FIELD(globs), value);
}

static void take_time(struct options *options, const struct option_info *option, const char *value)
{
    if (!parse_duration(value, FIELD(int64_t)))
        bad_value(option, value, "a time such as 250ms, 5s, 2m or 1h");
    options->delay_given |= option->field == AT(delay_ns);
    if (options->delay_ns < MIN_DELAY_NS)
        bad_value(option, value, "a time of at least 10ms");
    if (options->duration_ns == 0)
        bad_value(option, value, "a time above zero");
}

static void take_count(struct options *options, const struct option_info *option, const char *value)
{
    *FIELD(long) = options_parse_count(value, LONG_MAX);
    if (!*FIELD(long))
        bad_value(option, value, "a whole number above zero");
}

static void take_rate(struct options *options, const struct option_info *option, const char *value)
{
    options->stacks_hz =
        value ? (unsigned)options_parse_count(value, SAMPLER_MAX_HZ) : SAMPLER_USUAL_HZ;
    if (!options->stacks_hz)
        bad_value(option, value, format_short("1 to %d samples a second", SAMPLER_MAX_HZ).text);
}

static void take_pids(struct options *options, const struct option_info *option, const char *value)
{
    /* White space separates too, so that -p "$(pidof server)" works. */
    static const char separators[] = ", \n";
    const char *at = value + strspn(value, " \n");
    do {
        const size_t length = strcspn(at, separators);
        const long pid = options_parse_count(format_short("%.*s", (int)length, at).text, INT_MAX);
        if (!pid)
            bad_value(option, value, "process ids, with commas between them");
        vec_push(&options->pids, (pid_t)pid);
        at += length + strspn(at + length, separators);
    } while (*at);
}

static bool is_in_reports(const struct column *column)
{
    return column->field != NULL;
}

static void take_column(struct options *options, const struct option_info *option,
                        const char *value)
{
    const bool is_metric = option->field == AT(metric);
    const struct column *const column = *FIELD(const struct column *) = column_with_key(value);
    if (!column || (is_metric && !is_in_reports(column)))
        usage_error("--%s takes one of %s; not '%s'", option->name,
                    column_keys(is_metric ? is_in_reports : NULL), value);
}

static void take_format(struct options *options, const struct option_info *option,
                        const char *value)
{
    options->format = format_named(value);
    if (options->command == COMMAND_DIFF && strcmp(value, "text") != 0 &&
        strcmp(value, "json") != 0)
        bad_value(option, value, "text or json here");
    if (!options->format)
        bad_value(option, value, "one of the formats that --help lists");
}

static void take_color(struct options *options, const struct option_info *option, const char *value)
{
    static const char *const names[] = {"auto", "always", "never"};
    for (options->color = COLOR_AUTO; strcmp(names[options->color], value) != 0; options->color++)
        if (options->color == COLOR_NEVER)
            bad_value(option, value, "auto, always or never");
}

static void take_percent(struct options *options, const struct option_info *option,
                         const char *value)
{
    char *rest;
    options->fail_above = strtod(value, &rest);
    if (rest == value || !(options->fail_above >= 0) || (*rest && strcmp(rest, "%") != 0))
        bad_value(option, value, "a percentage such as 10 or 2.5");
}

static void take_condition(struct options *options, const struct option_info *option,
                           const char *value)
{
    if (!conditions_add(&options->conditions, value))
        bad_value(option, value,
                  "GLOB>TIME, in quotes as in 'request>100ms', or a warning's code such as stuck, "
                  "starved or deadlock");
}

static void take_size(struct options *options, const struct option_info *option, const char *value)
{
    if (!parse_size(value, &options->max_bytes))
        bad_value(option, value, "a size such as 500M or 2G");
    if (options->max_bytes < RECORDER_MIN_BYTES)
        usage_error("--%s %s is too small for the counts: the least is %s; try a size such as 500M",
                    option->name, value, format_bytes(RECORDER_MIN_BYTES).text);
}

static void take_time_of_day(struct options *options, const struct option_info *option,
                             const char *value)
{
    if (!overview_is_time(value))
        bad_value(option, value, OVERVIEW_TIME_EXAMPLES);
    options->at = value;
}

/* Sets of commands: those that read a source, show tables, or only set up the collector. */
#define FOR(command) (1U << COMMAND_##command)
#define SOURCES (FOR(WATCH) | FOR(REPORT) | FOR(RECORD))
#define TABLES (FOR(WATCH) | FOR(REPORT))
#define NO_VIEWER (FOR(EXEC) | FOR(ENV))
#define EVERY_COMMAND ((1U << COMMANDS) - 1)

static _Noreturn void show_help(struct options *options, const struct option_info *option,
                                const char *value);

static _Noreturn void show_version(struct options *options, const struct option_info *option,
                                   const char *value)
{
    (void)options, (void)option, (void)value;
    exit(puts("itt-top " PACKAGE_VERSION) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* clang-format off */
static const struct option_info option_table[] = {
    {'p', "pid", "PID[,PID...]", SOURCES, take_pids, 0, "these processes and their descendants"},
    {0, "demo", NULL, SOURCES, take_flag, AT(demo), "the built-in demo"},
    {0, "all", NULL, SOURCES, take_flag, AT(all), "also what dead processes left"},
    {0, "wait", NULL, SOURCES, take_flag, AT(wait),
     "after COMMAND ends, follow its descendants until they end"},
    {'d', "delay", "TIME", SOURCES, take_time, AT(delay_ns), "time between updates (1s)"},
    {0, "duration", "TIME", SOURCES, take_time, AT(duration_ns), "cover only this long"},
    {0, "skip", "TIME", SOURCES, take_time, AT(skip_ns), "first discard this much"},
    {0, "whole-life", NULL, SOURCES | FOR(DIFF), take_flag, AT(whole_life),
     "also what came before a recording began"},
    {0, "at", "TIME-OF-DAY", TABLES, take_time_of_day, 0,
     "start there in a recording: 07:28:10, or ISO 8601"},
    {'n', "count", "COUNT", TABLES, take_count, AT(window_count), "report this many windows"},
    {0, "follow", NULL, TABLES, take_flag, AT(follow), "report one window after another"},
    {0, "stacks", "[=HZ]", SOURCES, take_rate, 0, "sample native stacks (99 times a second)"},
    {0, "locks", NULL, SOURCES | NO_VIEWER, take_flag, AT(locks),
     "have COMMAND collect ITT's sync calls"},
    {0, "standby", NULL, NO_VIEWER, take_flag, AT(standby),
     "collect only while a viewer is attached"},
    {0, "slow", "COUNT", FOR(REPORT), take_count, AT(slow_count),
     "add each row's slowest instances"},
    {'f', "format", "FORMAT", FOR(REPORT) | FOR(DIFF), take_format, 0, "what to write (text)"},
    {'o', "output", "FILE", FOR(REPORT) | FOR(RECORD) | FOR(DIFF), take_text, AT(output),
     "where to write; expands %h, %p and %q{VAR}"},
    {0, "force", NULL, FOR(RECORD), take_flag, AT(force), "let record replace FILE"},
    {0, "when", "COND", FOR(RECORD), take_condition, 0,
     "keep spans only around 'GLOB>TIME', or a warning"},
    {0, "max-size", "SIZE", FOR(RECORD), take_size, 0, "never let FILE pass this, such as 500M"},
    {0, "domain", "GLOB", TABLES | FOR(DIFF), take_glob, AT(filter.domains),
     "only these domains; a leading ! excludes"},
    {0, "thread", "GLOB", TABLES, take_glob, AT(filter.threads), "only these threads, or a TID"},
    {0, "task", "GLOB", TABLES | FOR(DIFF), take_glob, AT(filter.tasks), "only these tasks"},
    {0, "sort", "COLUMN", TABLES, take_column, AT(sort),
     "total, self, count, p99, max, cpu, blocked, name"},
    {0, "by", "KEY", TABLES | FOR(DIFF), take_text, AT(by), "split rows by this metadata key"},
    {0, "metric", "METRIC", FOR(DIFF), take_column, AT(metric), "what diff compares (mean)"},
    {0, "fail-above", "PERCENT", FOR(DIFF), take_percent, 0, "exit 3 if a row grew by more"},
    {0, "min-count", "COUNT", FOR(DIFF), take_count, AT(min_count),
     "diff judges no row with fewer instances (10)"},
    {0, "plain", NULL, FOR(ENV), take_flag, AT(plain),
     "env prints NAME=value, with no shell syntax"},
    {0, "dry-run", NULL, FOR(CLEAN), take_flag, AT(dry_run),
     "clean only says what it would remove"},
    {0, "dir", "DIR", EVERY_COMMAND, take_text, AT(dir),
     "where segments are (" SEG_DEFAULT_DIR ")"},
    {0, "ascii", NULL, EVERY_COMMAND, take_flag, AT(ascii), "draw with ASCII only"},
    {0, "no-mouse", NULL, FOR(WATCH), take_flag, AT(no_mouse),
     "leave the mouse to the terminal, to select text"},
    {0, "color", "WHEN", EVERY_COMMAND, take_color, 0, "auto, always or never"},
    {'h', "help", NULL, EVERY_COMMAND, show_help, 0, "show this"},
    {'V', "version", NULL, EVERY_COMMAND, show_version, 0, "show the version"},
};
/* clang-format on */

static int has_arg(const struct option_info *option)
{
    if (!option->argument)
        return no_argument;
    return option->argument[0] == '[' ? optional_argument : required_argument;
}

static void show_help(struct options *options, const struct option_info *option, const char *value)
{
    (void)options, (void)option, (void)value;
    puts("itt-top shows the tasks of programs instrumented with the ITT API, live.\n\nUsage:");
    for (const struct command_info *command = commands; command < commands + COMMANDS; command++)
        printf("  itt-top %-38s %s\n",
               format_short("%s%s%s", command->name, *command->name ? " " : "", command->synopsis)
                   .text,
               command->help);
    puts("\nSOURCE is nothing (every live process), -p PID, -- COMMAND..., --demo, or\n"
         "recordings. TIME is like 250ms, 5s, 2m or 1h.\n\nOptions:");
    for (const struct option_info *each = option_table; each < option_table + LENGTH(option_table);
         each++)
        printf("  %-3s --%-20s %s\n", each->letter ? format_short("-%c,", each->letter).text : "",
               format_short("%s%s%s", each->name, has_arg(each) == required_argument ? " " : "",
                            each->argument ? each->argument : "")
                   .text,
               each->help);
    puts("\nFormats:");
    for (size_t i = 0; i < formats_count; i++)
        printf("  %-12s %s\n", formats[i].name, formats[i].help);
    puts("\nSee 'man itt-top'.");
    exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* getopt returns the letter of an option, or for one without a letter a code above any letter. */
static int getopt_code(const struct option_info *option)
{
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - option_table);
}

static void take_option(struct options *options, int code, const char *word)
{
    const struct option_info *option = option_table;
    while (option < option_table + LENGTH(option_table) &&
           getopt_code(option) != (code == ':' ? optopt : code))
        option++;
    if (option == option_table + LENGTH(option_table))
        usage_error("unknown option '%s'", optopt > 0 && optopt < FIRST_LONG_CODE
                                               ? format_short("-%c", optopt).text
                                               : word);
    if (code == ':')
        usage_error("--%s needs a value: %s", option->name, option->argument);
    if (!(option->commands >> options->command & 1))
        usage_error("--%s does not go with %s%s", option->name, commands[options->command].name,
                    options->command == COMMAND_WATCH ? "watching; did you mean 'itt-top report'?"
                                                      : "");
    option->take(options, option, optarg);
}

/* Returns the index of the first operand. */
static int take_options(struct options *options, int argc, char **argv)
{
    struct option longs[LENGTH(option_table) + 1] = {0};
    bytes letters = {0};
    /* A leading '+' stops getopt at the first operand, where the program's own options begin. */
    if (options->command == COMMAND_EXEC)
        vec_push(&letters, '+');
    vec_push(&letters, ':');
    for (size_t i = 0; i < LENGTH(option_table); i++) {
        longs[i] = (struct option){option_table[i].name, has_arg(&option_table[i]), NULL,
                                   getopt_code(&option_table[i])};
        if (option_table[i].letter)
            vec_append(&letters, ((const char[]){option_table[i].letter, ':'}),
                       option_table[i].argument ? 2 : 1);
    }
    vec_push(&letters, '\0');

    for (int code; (code = getopt_long(argc, argv, letters.items, longs, NULL)) != -1;)
        take_option(options, code, argv[optind - 1]);
    vec_free(&letters);
    return optind;
}

static void check_combination(const struct options *options)
{
    const struct command_info *const command = &commands[options->command];
    if (options->operand_count > command->max_operands)
        usage_error("%s does not take '%s'", command->name,
                    options->operands[command->max_operands]);
    if ((options->launch_argv && !options->launch_argv[0]) ||
        (options->command == COMMAND_EXEC && !options->operand_count))
        usage_error("no command to run");
    if ((options->launch_argv != NULL) + (options->pids.count > 0) + options->demo + options->all +
            (options->operand_count > 0) >
        1)
        usage_error("give one source: -p, --all, --demo, -- COMMAND, or recordings");
    if (options->locks && SOURCES >> options->command & 1 && !options->launch_argv &&
        !options->demo)
        usage_error("--locks is chosen when a program starts: use it with -- COMMAND, exec or env");
    if (options->at && !options->operand_count)
        usage_error("--at goes with a recording, as in 'itt-top --at 07:28:10 night.db'");
    if (options->wait && !options->launch_argv)
        usage_error("--wait goes with -- COMMAND");
    if (options->command == COMMAND_RECORD && !options->output)
        usage_error("record needs -o FILE");
    if (options->command == COMMAND_DIFF && options->operand_count != 2)
        usage_error("diff needs OLD and NEW: recordings, JSON reports, or directories of them");
}

void options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){.delay_ns = NS_PER_SECOND,
                                .duration_ns = -1,
                                .skip_ns = -1,
                                .format = format_named("text"),
                                .metric = column_with_key("mean"),
                                .fail_above = -1,
                                .min_count = DEFAULT_MIN_COUNT};
    for (enum command command = COMMAND_WATCH + 1; argc > 1 && command < COMMANDS; command++)
        if (strcmp(argv[1], commands[command].name) == 0)
            options->command = command;
    if (options->command != COMMAND_WATCH)
        argc--, argv++;

    for (int i = 1; SOURCES >> options->command & 1 && i < argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            options->launch_argv = argv + i + 1;
            argc = i;
        }
    }
    const int first = take_options(options, argc, argv);
    options->operands = argv + first;
    options->operand_count = (size_t)(argc - first);
    check_combination(options);

    const char *const inherited = getenv("ITT_TOP_DIR");
    options->dir_given = options->dir || (inherited && *inherited);
    if (!options->dir)
        options->dir = options->dir_given ? inherited : SEG_DEFAULT_DIR;
}

void options_free(struct options *options)
{
    conditions_free(&options->conditions);
    vec_free(&options->pids);
    vec_free(&options->filter.domains);
    vec_free(&options->filter.threads);
    vec_free(&options->filter.tasks);
}
