#include "findings/support.h"

#include <fnmatch.h>

static void copy_program(const char *program_and_scene)
{
    run_ok("cp \"$BUILD\"/tests/findings/%.*s .", (int)strcspn(program_and_scene, " "),
           program_and_scene);
}

json_t *judged(const char *options, const char *program_and_scene)
{
    copy_program(program_and_scene);
    return parse(run_ok("%s itt-top report -f json %s -- ./%s", as_plain_user(), options,
                        program_and_scene));
}

json_t *judged_when(const char *code, const char *program_and_scene)
{
    const char *const user = as_plain_user();
    copy_program(program_and_scene);
    const pid_t pid =
        target_start("%s itt-top exec --allow-ptrace -- ./%s", user, program_and_scene)->pid;
    WAIT_UNTIL(strstr(run("%s itt-top report -f json -p %d", user, pid).out,
                      text("\"code\":\"%s\"", code)));
    return parse(run_ok("%s itt-top report -f json --stacks -p %d", user, pid));
}

static const char *line_of(json_t *finding)
{
    return text("%s: %s", string(finding, "code"), string(finding, "message"));
}

static bool matches(const char *pattern, const char *line)
{
    return pattern && fnmatch(pattern, line, 0) == 0;
}

static bool matches_any(const char *const *patterns, const char *line)
{
    while (*patterns && !matches(*patterns, line))
        patterns++;
    return *patterns != NULL;
}

json_t *check_findings(json_t *document, const char *const *patterns)
{
    const char *all = "";
    for (size_t i = 0; i < length(document, "findings"); i++)
        all = text("%s\n  %s", all, line_of(element(document, "findings", i)));

    const bool wants_starved = patterns[0] && strncmp(patterns[0], "starved:", 8) == 0;
    json_t *cause = NULL;
    for (size_t i = 0, rank = 0; i < length(document, "findings"); i++) {
        json_t *const finding = element(document, "findings", i);
        const char *line = line_of(finding);
        if (!wants_starved && matches("starved: *", line)) {
            if (!matches("*; * runs *", line))
                continue;
            line = text("hot_code:%s", strchr(line, ';') + 1);
        }
        cr_assert(!matches("*decoy*", line), "a decoy is blamed:%s", all);
        cr_assert(matches_any(patterns, line), "finding %zu is not expected:%s", i + 1, all);
        if (++rank <= 2 && !cause && matches(patterns[0], line))
            cause = finding;
    }
    cr_assert(cause || !patterns[0], "\"%s\" is neither first nor second:%s", patterns[0], all);
    return cause;
}
