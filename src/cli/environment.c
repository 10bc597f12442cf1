/* itt-top exec and itt-top env: the collector's variables, with no viewer. */
#include <errno.h>
#include <unistd.h>

#include "cli/setup.h"
#include "util/complain.h"
#include "util/text.h"

int command_exec(const struct options *options)
{
    strings variables = setup_variables(options);
    if (!variables.count)
        return EXIT_LAUNCHER_FAILED;

    char *const problem = setup_dir_problem(options->dir);
    if (problem)
        complain("%s: %s; %s will run without collection", options->dir, problem,
                 options->operands[0]);
    free(problem);

    VEC_EACH (variable, &variables)
        putenv(*variable);
    vec_free(&variables);
    execvp(options->operands[0], options->operands);
    return setup_exec_status(options->operands[0], errno);
}

/*
 * Lines of NAME=value are read by systemd, which takes some characters as syntax, and by docker,
 * which takes quotes as text. No way of writing such a character suits both.
 */
static const char *plain_obstacle(const char *variable)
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

static bool can_be_plain(const strings *variables)
{
    VEC_EACH (variable, variables) {
        const char *const obstacle = plain_obstacle(*variable);
        if (obstacle) {
            complain("%s has %s, which an environment file would not keep; use a path without, "
                     "or 'itt-top exec'",
                     *variable, obstacle);
            return false;
        }
    }
    return true;
}

int command_env(const struct options *options)
{
    strings variables = setup_variables(options);
    if (options->plain && !can_be_plain(&variables))
        strings_free(&variables);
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
