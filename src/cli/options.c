/* Parses the command line. One table of options drives getopt, the checks of values, and --help. */
#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "model/data/overview.h"
#include "model/diff/comparison.h"
#include "reader/sampler/sampler.h"
#include "segment/files.h"
#include "segment/ticks.h"
#include "store/write/recorder.h"
#include "util/complain.h"
#include "util/parse.h"

enum { MIN_DELAY_NS = 10 * NS_PER_MS, FIRST_LONG_CODE = 256 };

enum value_type {
    VALUE_FLAG,
    VALUE_PATH,
    VALUE_KEY,
    VALUE_GLOB,
    VALUE_TIME,
    VALUE_TIME_OF_DAY,
    VALUE_COUNT,
    VALUE_RATE,
    VALUE_SIZE,
    VALUE_PERCENT,
    VALUE_PIDS,
    VALUE_COLUMN,
    VALUE_FORMAT,
    VALUE_COLOR,
    VALUE_CONDITION
};

struct option_info {
    char letter;
    const char *name, *argument; /* An optional argument is in brackets. */
    unsigned commands;           /* A bit for each command that accepts the option. */
    enum value_type type;
    size_t field; /* Where in `struct options` the value goes, unless its type implies that. */
    const char *help;
};

#define AT(field) offsetof(struct options, field)

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const message = xvprintf(format, arguments);
    va_end(arguments);
    complain("%s", message);
    free(message);
    fputs("Try 'itt-top --help'.\n", stderr);
    exit(EXIT_USAGE);
}

long options_parse_count(const char *text, long max)
{
    char *rest;
    const long number = strtol(text, &rest, 10);
    return *rest || number < 1 || number > max ? 0 : number;
}

static bool parse_pids(const char *value, pids *list)
{
    /* White space separates too, so that -p "$(pidof server)" works. */
    static const char separators[] = ", \n";
    const char *at = value + strspn(value, " \n");
    do {
        const size_t length = strcspn(at, separators);
        const long pid = options_parse_count(format_short("%.*s", (int)length, at).text, INT_MAX);
        if (!pid)
            return false;
        vec_push(list, (pid_t)pid);
        at += length + strspn(at + length, separators);
    } while (*at);
    return true;
}

static bool parse_percent(const char *value, double *percent)
{
    char *rest;
    *percent = strtod(value, &rest);
    return rest != value && *percent >= 0 && (!*rest || strcmp(rest, "%") == 0);
}

static bool is_in_reports(const struct column *column)
{
    return column->field != NULL;
}

static const struct column *parse_column(const struct option_info *option, const char *value)
{
    const bool is_metric = option->field == AT(metric);
    const struct column *const column = column_with_key(value);
    if (!column || (is_metric && !is_in_reports(column)))
        usage_error("--%s takes one of %s; not '%s'", option->name,
                    column_keys(is_metric ? is_in_reports : NULL), value);
    return column;
}

static bool is_color_allowed(void)
{
    const char *const no_color = getenv("NO_COLOR");
    return !no_color || !*no_color;
}

/* Stores the value. Returns null, or if the value is bad, says what the option takes. */
static const char *store_value(struct options *options, const struct option_info *option,
                               const char *value)
{
    void *const field = (char *)options + option->field;
    switch (option->type) {
    case VALUE_FLAG:
        *(bool *)field = true;
        break;
    case VALUE_PATH:
        *(const char **)field = value;
        return *value ? NULL : "a path";
    case VALUE_KEY:
        options->by = value;
        return *value ? NULL : "a metadata key, such as tenant";
    case VALUE_GLOB:
        vec_push((globs *)field, value);
        break;
    case VALUE_TIME:
        options->delay_given |= field == &options->delay_ns;
        if (!parse_duration(value, field))
            return "a time such as 250ms, 5s, 2m or 1h";
        if (options->delay_ns < MIN_DELAY_NS)
            return "a time of at least 10ms";
        return options->duration_ns ? NULL : "a time above zero";
    case VALUE_TIME_OF_DAY:
        options->at = value;
        return overview_is_time(value) ? NULL : OVERVIEW_TIME_EXAMPLES;
    case VALUE_COUNT:
        *(long *)field = options_parse_count(value, LONG_MAX);
        return *(long *)field ? NULL : "a whole number above zero";
    case VALUE_RATE:
        options->stacks_hz =
            value ? (unsigned)options_parse_count(value, SAMPLER_MAX_HZ) : SAMPLER_USUAL_HZ;
        if (!options->stacks_hz)
            usage_error("--stacks takes 1 to %d samples a second, not '%s'", SAMPLER_MAX_HZ, value);
        break;
    case VALUE_SIZE:
        if (!parse_size(value, &options->max_bytes))
            return "a size such as 500M or 2G";
        if (options->max_bytes < RECORDER_MIN_BYTES)
            usage_error(
                "--%s %s is too small for the counts: the least is %s; try a size such as 500M",
                option->name, value, format_bytes(RECORDER_MIN_BYTES).text);
        break;
    case VALUE_PERCENT:
        return parse_percent(value, &options->fail_above) ? NULL : "a percentage such as 10 or 2.5";
    case VALUE_PIDS:
        return parse_pids(value, &options->pids) ? NULL : "process ids, with commas between them";
    case VALUE_COLUMN:
        *(const struct column **)field = parse_column(option, value);
        break;
    case VALUE_FORMAT:
        options->format = format_named(value);
        if (options->command == COMMAND_DIFF && strcmp(value, "text") != 0 &&
            strcmp(value, "json") != 0)
            return "text or json here";
        return options->format ? NULL : "one of the formats that --help lists";
    case VALUE_COLOR:
        if (strcmp(value, "auto") == 0)
            options->color = is_color_allowed();
        else if (strcmp(value, "always") == 0 || strcmp(value, "never") == 0)
            options->color = strcmp(value, "always") == 0;
        else
            return "auto, always or never";
        break;
    case VALUE_CONDITION:
        if (!conditions_add(&options->conditions, value))
            return "GLOB>TIME, in quotes as in 'request>100ms', or a warning's code such as stuck, "
                   "starved or deadlock";
    }
    return NULL;
}

/* Sets of commands: those that read a source, show tables, or only set up the collector. */
#define FOR(command) (1U << COMMAND_##command)
#define SOURCES (FOR(WATCH) | FOR(REPORT) | FOR(RECORD))
#define TABLES (FOR(WATCH) | FOR(REPORT))
#define NO_VIEWER (FOR(EXEC) | FOR(ENV))
#define EVERY_COMMAND ((1U << COMMANDS) - 1)

/* clang-format off */
static const struct option_info option_table[] = {
    {'p', "pid", "PID[,PID...]", SOURCES, VALUE_PIDS, 0, "these processes and their descendants"},
    {0, "demo", NULL, SOURCES, VALUE_FLAG, AT(demo), "the built-in demo"},
    {0, "all", NULL, SOURCES, VALUE_FLAG, AT(all), "also what dead processes left"},
    {0, "wait", NULL, SOURCES, VALUE_FLAG, AT(wait),
     "after COMMAND ends, follow its descendants until they end"},
    {'d', "delay", "TIME", SOURCES, VALUE_TIME, AT(delay_ns), "time between updates (1s)"},
    {0, "duration", "TIME", SOURCES, VALUE_TIME, AT(duration_ns), "cover only this long"},
    {0, "skip", "TIME", SOURCES, VALUE_TIME, AT(skip_ns), "first discard this much"},
    {0, "whole-life", NULL, SOURCES | FOR(DIFF), VALUE_FLAG, AT(whole_life),
     "also what came before a recording began"},
    {0, "at", "TIME-OF-DAY", TABLES, VALUE_TIME_OF_DAY, 0,
     "start there in a recording: 07:28:10, or ISO 8601"},
    {'n', "count", "COUNT", TABLES, VALUE_COUNT, AT(window_count), "report this many windows"},
    {0, "follow", NULL, TABLES, VALUE_FLAG, AT(follow), "report one window after another"},
    {0, "stacks", "[=HZ]", SOURCES, VALUE_RATE, 0, "sample call stacks (97 times a second)"},
    {0, "no-stacks", NULL, FOR(WATCH), VALUE_FLAG, AT(no_stacks), "keep the viewer from sampling"},
    {0, "interrupt", NULL, SOURCES, VALUE_FLAG, AT(interrupt),
     "where perf is refused, stop threads to sample them"},
    {0, "locks", NULL, SOURCES | NO_VIEWER, VALUE_FLAG, AT(locks),
     "have COMMAND collect ITT's sync calls"},
    {0, "standby", NULL, NO_VIEWER, VALUE_FLAG, AT(standby),
     "collect only while a viewer is attached"},
    {0, "allow-ptrace", NULL, NO_VIEWER, VALUE_FLAG, AT(allow_ptrace),
     "let your other processes inspect COMMAND"},
    {0, "slow", "COUNT", FOR(REPORT), VALUE_COUNT, AT(slow_count),
     "add each row's slowest instances"},
    {'f', "format", "FORMAT", FOR(REPORT) | FOR(DIFF), VALUE_FORMAT, 0, "what to write (text)"},
    {'o', "output", "FILE", FOR(REPORT) | FOR(RECORD) | FOR(DIFF), VALUE_PATH, AT(output),
     "where to write; expands %h, %p and %q{VAR}"},
    {0, "force", NULL, FOR(RECORD), VALUE_FLAG, AT(force), "let record replace FILE"},
    {0, "when", "COND", FOR(RECORD), VALUE_CONDITION, 0,
     "keep spans only around 'GLOB>TIME', or a warning"},
    {0, "max-size", "SIZE", FOR(RECORD), VALUE_SIZE, 0, "never let FILE pass this, such as 500M"},
    {0, "domain", "GLOB", TABLES | FOR(DIFF), VALUE_GLOB, AT(filter.domains),
     "only these domains; a leading ! excludes"},
    {0, "thread", "GLOB", TABLES, VALUE_GLOB, AT(filter.threads), "only these threads, or a TID"},
    {0, "task", "GLOB", TABLES | FOR(DIFF), VALUE_GLOB, AT(filter.tasks), "only these tasks"},
    {0, "idle", "GLOB", TABLES, VALUE_GLOB, AT(filter.idle), "these tasks only wait for work"},
    {0, "sort", "COLUMN", TABLES, VALUE_COLUMN, AT(sort),
     "total, self, count, p99, max, cpu, blocked, name"},
    {0, "by", "KEY", TABLES | FOR(DIFF), VALUE_KEY, 0, "split rows by this metadata key"},
    {0, "metric", "METRIC", FOR(DIFF), VALUE_COLUMN, AT(metric), "what diff compares (mean)"},
    {0, "fail-above", "PERCENT", FOR(DIFF), VALUE_PERCENT, 0, "exit 3 if a row grew by more"},
    {0, "min-count", "COUNT", FOR(DIFF), VALUE_COUNT, AT(min_count),
     "diff judges no row with fewer instances (10)"},
    {0, "plain", NULL, FOR(ENV), VALUE_FLAG, AT(plain),
     "env prints NAME=value, with no shell syntax"},
    {0, "dry-run", NULL, FOR(CLEAN), VALUE_FLAG, AT(dry_run),
     "clean only says what it would remove"},
    {0, "dir", "DIR", EVERY_COMMAND, VALUE_PATH, AT(dir),
     "where segments are (" SEG_DEFAULT_DIR ")"},
    {0, "ascii", NULL, EVERY_COMMAND, VALUE_FLAG, AT(ascii), "draw with ASCII only"},
    {0, "no-mouse", NULL, FOR(WATCH), VALUE_FLAG, AT(no_mouse),
     "leave the mouse to the terminal, to select text"},
    {0, "color", "WHEN", EVERY_COMMAND, VALUE_COLOR, 0, "auto, always or never"},
    {'h', "help", NULL, EVERY_COMMAND, VALUE_FLAG, 0, "show this"},
    {'V', "version", NULL, EVERY_COMMAND, VALUE_FLAG, 0, "show the version"},
};
/* clang-format on */

static int has_arg(const struct option_info *option)
{
    if (!option->argument)
        return no_argument;
    return option->argument[0] == '[' ? optional_argument : required_argument;
}

static _Noreturn void show_help(void)
{
    puts("itt-top shows the ITT tasks of a program, live, and names what makes it slow.\n"
         "It samples stacks too, so it also works on a process with no marks.\n\nUsage:");
    for (const struct command_info *each = commands; each < commands + COMMANDS; each++) {
        const struct short_text usage =
            format_short("%s%s%s", each->name, *each->name ? " " : "", each->synopsis);
        printf("  itt-top %-38s %s\n", usage.text, each->help);
    }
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
    const struct option_info *option = NULL;
    for (size_t i = 0; i < LENGTH(option_table); i++)
        if (getopt_code(&option_table[i]) == (code == ':' ? optopt : code))
            option = &option_table[i];
    const bool is_letter = optopt > 0 && optopt < FIRST_LONG_CODE;
    if (!option)
        usage_error("unknown option '%s'", is_letter ? format_short("-%c", optopt).text : word);
    if (code == ':')
        usage_error("--%s needs a value: %s", option->name, option->argument);
    if (!(option->commands >> options->command & 1))
        usage_error("--%s does not go with %s%s", option->name, commands[options->command].name,
                    options->command == COMMAND_WATCH ? "watching; did you mean 'itt-top report'?"
                                                      : "");
    if (code == 'h')
        show_help();
    if (code == 'V')
        exit(puts("itt-top " PACKAGE_VERSION) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
    const char *const wanted = store_value(options, option, optarg);
    if (wanted)
        usage_error("--%s takes %s, not '%s'", option->name, wanted, optarg);
}

/* Returns the index of the first operand. */
static int take_options(struct options *options, int argc, char **argv)
{
    struct option long_options[LENGTH(option_table) + 1] = {0};
    /* A leading '+' stops getopt at the first operand, where the program's own options begin. */
    char *letters = xstrcopy(options->command == COMMAND_EXEC ? "+:" : ":");
    for (size_t i = 0; i < LENGTH(option_table); i++) {
        long_options[i] = (struct option){option_table[i].name, has_arg(&option_table[i]), NULL,
                                          getopt_code(&option_table[i])};
        if (option_table[i].letter)
            xappendf(&letters, "%c%s", option_table[i].letter, option_table[i].argument ? ":" : "");
    }

    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;)
        take_option(options, code, argv[optind - 1]);
    free(letters);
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
    if (options->no_stacks && (options->stacks_hz || options->interrupt))
        usage_error("--no-stacks does not go with --stacks or --interrupt");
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
                                .ascii = MB_CUR_MAX == 1,
                                .color = is_color_allowed(),
                                .min_count = COMPARISON_USUAL_MIN_COUNT};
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
    options->follow |= options->window_count > 0;
    check_combination(options);

    options->is_viewer =
        options->command == COMMAND_WATCH && isatty(STDOUT_FILENO) && !options->follow;
    options->adapts_rate = options->is_viewer && !options->stacks_hz && !options->no_stacks;
    if (options->adapts_rate || (options->interrupt && !options->stacks_hz))
        options->stacks_hz = SAMPLER_USUAL_HZ;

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
    vec_free(&options->filter.idle);
}
