#include "cli/parser.h"

#include <getopt.h>

#include "cli/values.h"
#include "segment/files.h"
#include "segment/ticks.h"

#define FOR(command) (1U << COMMAND_##command)
#define SOURCES (FOR(WATCH) | FOR(REPORT) | FOR(RECORD))
#define TABLES (FOR(WATCH) | FOR(REPORT))
#define STARTERS (FOR(EXEC) | FOR(ENV))
#define EVERY_COMMAND ((1U << COMMANDS) - 1)

enum { DEFAULT_MIN_COUNT = 10, FIRST_LONG_ONLY = 256 };

static _Noreturn void show_help(struct options *options, const struct option_info *option,
                                const char *value);

static _Noreturn void show_version(struct options *options, const struct option_info *option,
                                   const char *value)
{
    (void)options, (void)option, (void)value;
    exit(puts("itt-top " PACKAGE_VERSION) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

#define AT(field) offsetof(struct options, field)

/* clang-format off */
static const struct option_info table[] = {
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
    {'n', "count", "COUNT", TABLES, take_count, AT(windows), "report this many windows"},
    {0, "follow", NULL, TABLES, take_flag, AT(follow), "report one window after another"},
    {0, "stacks", "[=HZ]", SOURCES, take_rate, 0, "sample native stacks (99 times a second)"},
    {0, "locks", NULL, SOURCES | STARTERS, take_flag, AT(locks),
     "have COMMAND collect ITT's sync calls"},
    {0, "standby", NULL, STARTERS, take_flag, AT(standby),
     "collect only while a viewer is attached"},
    {0, "slow", "COUNT", FOR(REPORT), take_count, AT(slow), "add each row's slowest instances"},
    {'f', "format", "FORMAT", FOR(REPORT) | FOR(DIFF), take_format, 0, "what to write (text)"},
    {'o', "output", "FILE", FOR(REPORT) | FOR(RECORD) | FOR(DIFF), take_path, AT(output),
     "where to write; expands %h, %p and %q{VAR}"},
    {0, "force", NULL, FOR(RECORD), take_flag, AT(force), "let record replace FILE"},
    {0, "when", "COND", FOR(RECORD), take_condition, 0,
     "keep spans only around 'GLOB>TIME', or a warning"},
    {0, "max-size", "SIZE", FOR(RECORD), take_size, 0, "never let FILE pass this, such as 500M"},
    {0, "domain", "GLOB", TABLES | FOR(DIFF), take_glob, AT(filter.domains),
     "only these domains; a leading ! excludes"},
    {0, "thread", "GLOB", TABLES, take_glob, AT(filter.threads), "only these threads, or a TID"},
    {0, "task", "GLOB", TABLES | FOR(DIFF), take_glob, AT(filter.tasks), "only these tasks"},
    {0, "sort", "COLUMN", TABLES, take_column, AT(sort), "total, self, count, p99, max, cpu, blocked, name"},
    {0, "by", "KEY", TABLES | FOR(DIFF), take_key, AT(by), "split rows by this metadata key"},
    {0, "metric", "METRIC", FOR(DIFF), take_column, AT(metric), "what diff compares (mean)"},
    {0, "fail-above", "PERCENT", FOR(DIFF), take_percent, 0, "exit 3 if a row grew by more"},
    {0, "min-count", "COUNT", FOR(DIFF), take_count, AT(min_count),
     "diff judges no row with fewer instances (10)"},
    {0, "plain", NULL, FOR(ENV), take_flag, AT(plain), "env prints NAME=value, with no shell syntax"},
    {0, "dry-run", NULL, FOR(CLEAN), take_flag, AT(dry_run), "clean only says what it would remove"},
    {0, "dir", "DIR", EVERY_COMMAND, take_path, AT(dir), "where segments are (" SEG_DEFAULT_DIR ")"},
    {0, "ascii", NULL, EVERY_COMMAND, take_flag, AT(ascii), "draw with ASCII only"},
    {0, "no-mouse", NULL, FOR(WATCH), take_flag, AT(no_mouse),
     "leave the mouse to the terminal, to select text"},
    {0, "color", "WHEN", EVERY_COMMAND, take_color, 0, "auto, always or never"},
    {'h', "help", NULL, EVERY_COMMAND, show_help, 0, "show this"},
    {'V', "version", NULL, EVERY_COMMAND, show_version, 0, "show the version"},
};
/* clang-format on */

static int argument_rule(const struct option_info *option)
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
        printf(
            "  itt-top %-38s %s\n",
            format_word("%s%s%s", command->name, *command->name ? " " : "", command->synopsis).text,
            command->help);
    puts("\nSOURCE is nothing (every live process), -p PID, -- COMMAND..., --demo, or\n"
         "recordings. TIME is like 250ms, 5s, 2m or 1h.\n\nOptions:");
    for (const struct option_info *each = table; each < table + LENGTH(table); each++)
        printf("  %-3s --%-20s %s\n", each->letter ? format_word("-%c,", each->letter).text : "",
               format_word("%s%s%s", each->name,
                           argument_rule(each) == required_argument ? " " : "",
                           each->argument ? each->argument : "")
                   .text,
               each->help);
    puts("\nFormats:");
    for (size_t i = 0; i < formats_count; i++)
        printf("  %-12s %s\n", formats[i].name, formats[i].help);
    puts("\nSee 'man itt-top'.");
    exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int code_of(const struct option_info *option)
{
    return option->letter ? option->letter : FIRST_LONG_ONLY + (int)(option - table);
}

static void take_option(struct options *options, int code, const char *word)
{
    const struct option_info *option = table;
    while (option < table + LENGTH(table) && code_of(option) != (code == ':' ? optopt : code))
        option++;
    if (option == table + LENGTH(table))
        usage_error("unknown option '%s'", optopt > 0 && optopt < FIRST_LONG_ONLY
                                               ? format_word("-%c", optopt).text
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
    struct option longs[LENGTH(table) + 1] = {0};
    bytes letters = {0};
    /* What follows exec's first operand is the command's own. */
    if (options->command == COMMAND_EXEC)
        vec_push(&letters, '+');
    vec_push(&letters, ':');
    for (size_t i = 0; i < LENGTH(table); i++) {
        longs[i] =
            (struct option){table[i].name, argument_rule(&table[i]), NULL, code_of(&table[i])};
        if (table[i].letter)
            vec_append(&letters, ((const char[]){table[i].letter, ':'}), table[i].argument ? 2 : 1);
    }
    vec_push(&letters, '\0');

    for (int code; (code = getopt_long(argc, argv, letters.items, longs, NULL)) != -1;)
        take_option(options, code, argv[optind - 1]);
    vec_free(&letters);
    return optind;
}

static void check_combination(const struct options *options)
{
    static const size_t most_operands[COMMANDS] = {
        [COMMAND_WATCH] = SIZE_MAX, [COMMAND_REPORT] = SIZE_MAX, [COMMAND_RECORD] = SIZE_MAX,
        [COMMAND_DIFF] = 2,         [COMMAND_EXEC] = SIZE_MAX,   [COMMAND_DOCTOR] = 1};

    if (options->operand_count > most_operands[options->command])
        usage_error("%s does not take '%s'", commands[options->command].name,
                    options->operands[most_operands[options->command]]);
    if ((options->launch && !options->launch[0]) ||
        (options->command == COMMAND_EXEC && !options->operand_count))
        usage_error("no command to run");
    if ((options->launch != NULL) + (options->pids.count > 0) + options->demo + options->all +
            (options->operand_count > 0) >
        1)
        usage_error("give one source: -p, --all, --demo, -- COMMAND, or recordings");
    if (options->locks && SOURCES >> options->command & 1 && !options->launch && !options->demo)
        usage_error("--locks is chosen when a program starts: use it with -- COMMAND, exec or env");
    if (options->at && !options->operand_count)
        usage_error("--at goes with a recording, as in 'itt-top --at 07:28:10 night.db'");
    if (options->wait && !options->launch)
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
            options->launch = argv + i + 1;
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
