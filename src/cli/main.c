/* The entry point of itt-top, and the table of its subcommands. */
#include <errno.h>
#include <locale.h>

#include "cli/options.h"
#include "util/complain.h"

const struct command_info commands[COMMANDS] = {
    [COMMAND_WATCH] = {"", "[SOURCE]", "watch, full screen", command_watch, SIZE_MAX},
    [COMMAND_REPORT] = {"report", "[-f FORMAT] [-o FILE] [SOURCE]", "write a report",
                        command_report, SIZE_MAX},
    [COMMAND_RECORD] = {"record", "-o FILE [--force] [SOURCE]", "keep a recording", command_record,
                        SIZE_MAX},
    [COMMAND_DIFF] = {"diff", "[--fail-above PERCENT] OLD NEW", "compare runs", command_diff, 2},
    [COMMAND_EXEC] = {"exec", "[--] COMMAND...", "become COMMAND, with the collector", command_exec,
                      SIZE_MAX},
    [COMMAND_ENV] = {"env", "[--plain]", "print the collector's variables", command_env, 0},
    [COMMAND_LIST] = {"list", "", "list instrumented processes", command_list, 0},
    [COMMAND_CLEAN] = {"clean", "[--dry-run]", "remove what dead processes left", command_clean, 0},
    [COMMAND_DOCTOR] = {"doctor", "[PID | PROGRAM]", "say why nothing shows up", command_doctor, 1},
};

int main(int argc, char **argv)
{
    /* Only the character set follows the locale, since programs read the numbers in reports. */
    setlocale(LC_CTYPE, "");

    struct options options;
    options_parse(&options, argc, argv);
    units_use_ascii(options.ascii);
    int status = commands[options.command].run(&options);
    options_free(&options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", strerror(errno));
        status = EXIT_FAILURE;
    }
    return status;
}
