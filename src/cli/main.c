#include <errno.h>
#include <locale.h>

#include "cli/parser.h"
#include "util/complain.h"

const struct command_info commands[COMMANDS] = {
    [COMMAND_WATCH] = {"", "[SOURCE]", "watch, full screen", command_watch},
    [COMMAND_REPORT] = {"report", "[-f FORMAT] [-o FILE] [SOURCE]", "write a report",
                        command_report},
    [COMMAND_RECORD] = {"record", "-o FILE [--force] [SOURCE]", "keep a recording", command_record},
    [COMMAND_DIFF] = {"diff", "[--fail-above PERCENT] OLD NEW", "compare runs", command_diff},
    [COMMAND_EXEC] = {"exec", "[--] COMMAND...", "become COMMAND, with the collector",
                      command_exec},
    [COMMAND_ENV] = {"env", "[--plain]", "print the collector's variables", command_env},
    [COMMAND_LIST] = {"list", "", "list instrumented processes", command_list},
    [COMMAND_CLEAN] = {"clean", "[--dry-run]", "remove what dead processes left", command_clean},
    [COMMAND_DOCTOR] = {"doctor", "[PID | PROGRAM]", "say why nothing shows up", command_doctor},
};

int main(int argc, char **argv)
{
    /* Only characters follow the locale: numbers in reports are for programs too. */
    setlocale(LC_CTYPE, "");

    struct options options;
    options_parse(&options, argc, argv);
    units_use_ascii(options.ascii || MB_CUR_MAX == 1);
    int status = commands[options.command].run(&options);
    options_free(&options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", strerror(errno));
        status = EXIT_FAILURE;
    }
    return status;
}
