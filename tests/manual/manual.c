#include "manual/manual.h"

#include <regex.h>
#include <stdlib.h>

#define TMUX "tmux -u -N -S tmux.socket "

const char *const *lines_of(const char *all, size_t min_lines)
{
    const char **const lines = calloc(strlen(all) + 1, sizeof *lines);
    size_t count = 0;
    keep_until_teardown((void *)lines, free);
    for (const char *at = all; *(at += strspn(at, "\n")); at += strcspn(at, "\n"))
        lines[count++] = text("%.*s", (int)strcspn(at, "\n"), at);
    cr_assert(count >= min_lines, "expected at least %zu lines in:\n%s", min_lines, all);
    return lines;
}

const char *example(const char *page, const char *name)
{
    static const char unescape[] =
        "| sed -e 's/\\\\-/-/g; s/^[$] //; s/\\\\e/\\\\/g' -e \"s/\\\\\\\\(aq/'/g\"";
    const char *const found =
        run_ok("awk -v name='%s' '/^([.]EE|```)$/ { inside = 0 } inside; "
               "/^([.]EX|```)/ { inside = wanted } "
               "{ wanted = $2 == \"example:\" && $3 == name }' \"$SOURCE/%s\" %s",
               name, page, strstr(page, ".md") ? "" : unescape);
    cr_assert(*found, "%s has no example %s", page, name);
    return found;
}

const char *options_in_help(void)
{
    return run_ok("itt-top --help | sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\\2/p'");
}

const char *commands_in_help(void)
{
    return run_ok("itt-top --help | sed -nE 's/^  itt-top ([a-z]+).*/\\1/p'");
}

void write_file(const char *path, const char *contents)
{
    FILE *const file = fopen(path, "w");
    cr_assert(file && fputs(contents, file) >= 0 && fclose(file) == 0);
}

void make_in_root(const char *target)
{
    /* The jobserver of the make that runs us is out of reach. */
    run_ok("env -u MAKEFLAGS -u MFLAGS make -s -C \"$BUILD\" %s DESTDIR=\"$PWD/root\"", target);
}

static const char *installed_folder_of(const char *file)
{
    return *lines_of(run_ok("find \"$PWD/root\" -type f -name %s -printf '%%h\\n'", file), 1);
}

void use_installed(void)
{
    make_in_root("install");
    setenv("PATH", text("%s:%s", installed_folder_of("itt-top"), getenv("PATH")), 1);
    setenv("PKG_CONFIG_PATH", installed_folder_of("itt-top.pc"), 1);
    setenv("PKG_CONFIG_SYSROOT_DIR", *lines_of(run_ok("realpath root"), 1), 1);
    setenv("PKG_CONFIG_ALLOW_SYSTEM_LIBS", "1", 1);
}

void terminal_start(const char *command)
{
    require_program("tmux");
    /* In the foreground, so that the server ends with the test. */
    target_start("env SHELL=/bin/sh HOME=\"$PWD\" tmux -u -D -S tmux.socket -f /dev/null");
    write_file("terminal.sh", command);
    WAIT_UNTIL(run(TMUX "new-session -d -x 120 -y 50 'exec sh -e terminal.sh'").status == 0);
}

void terminal_press(const char *keys)
{
    run_ok(TMUX "send-keys %s", keys);
}

void terminal_type(const char *line)
{
    run_ok(TMUX "send-keys -l -- '%s'", line);
}

const char *terminal_screen(void)
{
    return run(TMUX "capture-pane -p").out;
}

const char *terminal_await_after(const char *screen, const char *pattern)
{
    regex_t compiled;
    cr_assert(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0);
    for (int attempts = 0; regexec(&compiled, screen, 0, NULL, 0) != 0; screen = terminal_screen())
        cr_assert(keep_waiting(&attempts), "gave up waiting for /%s/ in:\n%s", pattern, screen);
    regfree(&compiled);
    return screen;
}

void terminal_await(const char *pattern)
{
    terminal_await_after(terminal_screen(), pattern);
}
