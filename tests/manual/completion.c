/* The completions, in real shells, against what the program itself accepts. */
#include <unistd.h>

#include "manual/manual.h"

SUITE(completion);

#define BASH_COMPLETION "/usr/share/bash-completion/bash_completion"

static void start_bash(void)
{
    require(access(BASH_COMPLETION, R_OK) == 0, "bash-completion");
    write_file("rc", ". " BASH_COMPLETION "; . \"$SOURCE/src/cli/completion/itt-top.bash\"\n"
                     "bind 'set show-all-if-ambiguous on'; unset HISTFILE; PS1='ready> '\n");
    terminal_start("exec bash --rcfile rc");
}

static void start_zsh(void)
{
    require_program("zsh");
    write_file(".zshrc", "fpath=($SOURCE/src/cli/completion $fpath); autoload compinit\n"
                         "compinit -uD; bindkey -e; unsetopt list_ambiguous; PS1='ready> '\n");
    terminal_start("ZDOTDIR=$PWD exec zsh -d");
}

static void complete(const char *line)
{
    terminal_await("^ready>");
    terminal_press("C-u C-l");
    WAIT_UNTIL(strspn(terminal_screen(), "ready> \n") == strlen(terminal_screen()));
    terminal_type(line);
    terminal_press("Tab");
}

/* `screen` is an earlier capture, which spares a run of tmux if it has the word already. */
static const char *await_word(const char *screen, const char *word)
{
    return terminal_await_after(screen, text("(^|[ ,=])%s([ ,=]|$)", word));
}

static void check_options(const char *command)
{
    const char *const options = options_in_help();
    const char *refused = "", *screen = "";
    complete(text("itt-top %s --", command));
    EACH_LINE (option, options, 25) {
        if (strstr(run("itt-top %s %s --help --help", command, *option).err, "does not go with"))
            refused = text("%s\n%s", refused, *option);
        else
            screen = await_word(screen, *option);
    }
    /* One option may begin another, as --all does --allow-ptrace. */
    screen = terminal_screen();
    EACH_LINE (option, refused, 1)
        for (const char *ending = " =\n"; *ending; ending++)
            assert_lacks(screen, text("%s%c", *option, *ending));
}

static void check_values(const char *line, const char *values)
{
    const char *screen = "";
    complete(line);
    EACH_LINE (value, values, 1)
        screen = await_word(screen, *value);
}

static const char *columns_for(const char *command_and_option)
{
    return run("itt-top %s '?' 2>&1 | sed -nE 's/.*one of (.*);.*/\\1/; s/, /\\n/gp'",
               command_and_option)
        .out;
}

static void check_words(void)
{
    check_values("itt-top ", commands_in_help());
    check_options("");
    EACH_LINE (command, commands_in_help(), 8)
        check_options(*command);
    check_values("itt-top report -f ",
                 run_ok("itt-top --help | sed -nE '/^Formats/,$s/^  ([a-z]+) .*/\\1/p'"));
    check_values("itt-top --sort ", columns_for("--sort"));
    check_values("itt-top diff --metric ", columns_for("diff --metric"));
    check_values("itt-top report --format=prom", "prometheus");
    check_values("itt-top report -- sha256s", "sha256sum");
    check_values("itt-top exec sha256s", "sha256sum");
}

static void check_pids(void)
{
    const char *const pid = text("%d", script_start("begin d work")->pid);
    check_values("itt-top -p ", pid);
    check_values("itt-top report --pid 1,", pid);
    check_values("itt-top doctor ", pid);

    struct target *const elsewhere = target_start("itt-top exec --dir . script");
    script_do(elsewhere, "begin d work");
    check_values("itt-top --dir . -p ", text("%d", elsewhere->pid));
}

Test(completion, bash_offers_what_each_command_takes)
{
    start_bash();
    check_words();
}

Test(completion, zsh_offers_what_each_command_takes)
{
    start_zsh();
    check_words();
}

Test(completion, bash_offers_instrumented_processes)
{
    start_bash();
    check_pids();
}

Test(completion, zsh_offers_instrumented_processes)
{
    start_zsh();
    check_pids();
}
