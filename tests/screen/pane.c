#include "screen/pane.h"

#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

const int screen_patience_seconds = PATIENCE_SECONDS;

static struct target *server;

const char *tmux(const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    return run_ok("exec tmux -u -N -S tmux.socket -f /dev/null %s", line);
}

const char *pane_variable(const char *name)
{
    const char *const value = tmux("display-message -p '#{%s}'", name);
    return text("%.*s", (int)strcspn(value, "\n"), value);
}

/* A viewer that a failed test leaves should stop its command before the directories go. */
static void stop_program(void *unused)
{
    (void)unused;
    char line[32] = "";
    FILE *const file = access("pane.status", F_OK) != 0 ? fopen("pane.pid", "re") : NULL;
    if (!file)
        return;
    const pid_t pid = fgets(line, sizeof line, file) ? (pid_t)strtol(line, NULL, 10) : 0;
    fclose(file);
    if (pid > 0 && kill(pid, SIGHUP) == 0)
        for (int attempts = 0; attempts < 200 && kill(pid, 0) == 0;)
            keep_waiting(&attempts);
}

/* In the foreground, so that the harness ends it however the test ends. */
static void start_server(void)
{
    require(run("command -v tmux").status == 0, "tmux");
    cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
    unsetenv("TMUX");
    setenv("SHELL", "/bin/sh", 1);
    server = target_start("tmux -u -D -S tmux.socket -f /dev/null");
    keep_until_teardown(&server, stop_program);
    WAIT_UNTIL(run("tmux -N -S tmux.socket set -g status off").status == 0);
}

void pane_start(struct size size, const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    if (server)
        tmux("kill-session");
    else
        start_server();

    unlink("pane.pid");
    unlink("pane.status");
    FILE *const script = fopen("pane.sh", "we");
    cr_assert(script);
    fprintf(script,
            "export TERM=tmux-256color\n"
            "trap : INT\n"
            "stty -g > stty.before\n"
            "(echo $BASHPID > pid.new; mv pid.new pane.pid; exec %s)\n"
            "echo $? > status.new\n"
            "stty -g > stty.after\n"
            "mv status.new pane.status\n"
            "exec cat\n",
            line);
    cr_assert(fclose(script) == 0);
    tmux("new-session -d -x %d -y %d bash pane.sh", size.columns, size.lines);
    /* Keys that came earlier would be echoed, and encoded for another mode. */
    WAIT_UNTIL(screen_has("[^[:space:]]"));
}

static int number_in_file(const char *name)
{
    for (int attempts = 0; access(name, F_OK) != 0;)
        cr_assert(keep_waiting(&attempts), "gave up waiting for %s, with:\n%s", name,
                  screen_text());
    return (int)strtol(run_ok("cat %s", name), NULL, 10);
}

pid_t pane_pid(void)
{
    return number_in_file("pane.pid");
}

int pane_finish(void)
{
    const int status = number_in_file("pane.status");
    run_ok("diff stty.before stty.after");
    WAIT_UNTIL(strcmp(tmux("display-message -p '#{alternate_on} #{mouse_any_flag} #{cursor_flag}'"),
                      "0 0 1\n") == 0);
    return status;
}

void pane_quit(void)
{
    press("q");
    const int status = pane_finish();
    cr_assert(status == 0, "status %d, with:\n%s", status, tmux("capture-pane -p -S -200"));
}

void pane_resize(struct size size)
{
    tmux("resize-window -x %d -y %d", size.columns, size.lines);
}

void press(const char *keys)
{
    const char *quoted = "";
    for (size_t length; (length = strcspn(keys, " ")) > 0; keys += length + (keys[length] != '\0'))
        quoted = text("%s '%.*s'", quoted, (int)length, keys);
    tmux("send-keys --%s", quoted);
}

void type(const char *characters)
{
    tmux("send-keys -l -- '%s'", characters);
}

/* In whichever encoding the terminal's description made the viewer ask for. */
void mouse(enum button button, struct spot spot)
{
    enum { RELEASE = 3, OFFSET = 32 };
    const bool is_sgr = strcmp(pane_variable("mouse_sgr_flag"), "1") == 0;
    const int x = spot.column + 1, y = spot.line + 1;

    /* The release comes in the same write, as it does from a tap or over a network. */
    const char *const place =
        text(is_sgr ? "%d;%d" : "%x %x", is_sgr ? x : OFFSET + x, is_sgr ? y : OFFSET + y);
    if (is_sgr)
        type(text("\033[<%d;%sM%s", button, place,
                  button == BUTTON_LEFT ? text("\033[<0;%sm", place) : ""));
    else
        tmux("send-keys -H 1b 5b 4d %x %s %s", OFFSET + button, place,
             button == BUTTON_LEFT ? text("1b 5b 4d %x %s", OFFSET + RELEASE, place) : "");
}

const char *screen_styled(void)
{
    return tmux("capture-pane -p -e");
}

/* Follows the background through the parameters of one sequence, and gives its end. */
static const char *take_style(const char *at, long *background)
{
    long previous[2] = {0, 0};
    for (char *end; *at && *at != 'm'; at = end) {
        const long value = strtol(at + 1, &end, 10);
        const bool is_color = previous[0] == 5 && (previous[1] == 38 || previous[1] == 48);
        if (is_color ? previous[1] == 48 : value == 0 || (value >= 40 && value <= 49))
            *background = value;
        previous[1] = previous[0];
        previous[0] = is_color ? 0 : value;
    }
    return at;
}

const char *screen_text(void)
{
    char *const plain = strdup(screen_styled()), *out = plain;
    long background = 0;
    int line = 0;

    keep_until_teardown(plain, free);
    for (const char *in = plain; *in; in++) {
        if (*in == '\033') {
            in = take_style(in + 1, &background);
            continue;
        }
        const bool marks = line >= FIRST_LIST_LINE && out[-1] == '\n' && *in == ' ' &&
                           background == SELECTED_BACKGROUND;
        line += *in == '\n';
        *out++ = (char)(marks ? '>' : *in);
    }
    *out = '\0';
    return plain;
}

void click(const char *pattern)
{
    mouse(BUTTON_LEFT, spot_of(pattern));
}
