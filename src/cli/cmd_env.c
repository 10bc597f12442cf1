/* itt-top exec runs a program with the collector's variables set, and itt-top env prints them. */
#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/setup.h"
#include "util/complain.h"
#include "util/text.h"

int command_exec(const struct options *options)
{
    strings variables = setup_variables(options);
    if (!variables.count)
        return EXIT_LAUNCHER_FAILED;

    char *const error = setup_check_dir(options->dir);
    if (error)
        complain("%s: %s; %s will run without collection", options->dir, error,
                 options->operands[0]);
    free(error);

    /* This outlasts the exec, so it also serves a program that never loads the collector. */
    if (options->allow_ptrace)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    VEC_EACH (variable, &variables)
        putenv(*variable);
    vec_free(&variables);
    execvp(options->operands[0], options->operands);
    return setup_report_exec_error(options->operands[0], errno);
}

/*
 * Names what an environment file could not keep, or returns null. systemd takes some characters of
 * such a file as syntax, whereas docker takes quotes as text, so no way of quoting suits both.
 */
static const char *unsafe_in_env_file(const char *variable)
{
    char *const repaired = text_repair(variable, strlen(variable));
    const bool is_utf8 = strcmp(repaired, variable) == 0;
    free(repaired);
    for (const char *at = variable; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\177')
            return "a control character";
    if (strchr(variable, '\\'))
        return "a backslash";
    if (variable[strlen(variable) - 1] == ' ')
        return "a space at its end";
    return is_utf8 ? NULL : "bytes that are not UTF-8";
}

int command_env(const struct options *options)
{
    strings variables = setup_variables(options);
    for (size_t i = 0; options->plain && i < variables.count; i++) {
        const char *const unsafe = unsafe_in_env_file(variables.items[i]);
        if (unsafe) {
            complain("%s has %s, which an environment file would not keep; use a path without, "
                     "or 'itt-top exec'",
                     variables.items[i], unsafe);
            strings_free(&variables);
        }
    }
    VEC_EACH (variable, &variables) {
        const int name_length = (int)strcspn(*variable, "=");
        char *const quoted = text_shell_quote(*variable + name_length + 1);
        if (options->plain)
            puts(*variable);
        else
            printf("export %.*s=%s\n", name_length, *variable, quoted);
        free(quoted);
    }
    const int status = variables.count ? EXIT_SUCCESS : EXIT_FAILURE;
    strings_free(&variables);
    return status;
}
