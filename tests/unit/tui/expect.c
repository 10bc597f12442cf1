#include "unit/tui/expect.h"

#include <regex.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

static bool find(const char *screen, const char *pattern, regmatch_t *match)
{
    regex_t compiled;
    regmatch_t groups[2];
    cr_assert(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) == 0, "bad: %s", pattern);
    const bool found = regexec(&compiled, screen, COUNT_OF(groups), groups, 0) == 0;
    regfree(&compiled);
    if (found)
        *match = groups[groups[1].rm_so >= 0];
    return found;
}

bool screen_has(const char *pattern)
{
    return find(screen_text(), pattern, &(regmatch_t){0});
}

static const char *wait_for_screen(const char *pattern, bool wanted, regmatch_t *match)
{
    const time_t deadline = time(NULL) + screen_patience_seconds;
    for (int attempts = 0;; keep_waiting(&attempts)) {
        const char *const screen = screen_text();
        if (find(screen, pattern, match) == wanted)
            return screen;
        cr_assert(time(NULL) < deadline, "%s /%s/ in:\n%s", wanted ? "expected" : "did not expect",
                  pattern, screen);
    }
}

const char *expect(const char *format, ...)
{
    FORMAT_ARGUMENTS(pattern, format);
    regmatch_t match = {0};
    const char *const screen = wait_for_screen(pattern, true, &match);
    return text("%.*s", (int)(match.rm_eo - match.rm_so), screen + match.rm_so);
}

void expect_no(const char *format, ...)
{
    FORMAT_ARGUMENTS(pattern, format);
    wait_for_screen(pattern, false, &(regmatch_t){0});
}

struct spot spot_of(const char *pattern)
{
    regmatch_t match = {0};
    const char *const screen = wait_for_screen(pattern, true, &match);
    struct spot spot = {0, 0};

    for (const char *at = screen; at < screen + match.rm_so;) {
        wchar_t character;
        const int length = mbtowc(&character, at, MB_CUR_MAX);
        cr_assert(length > 0, "the screen is not UTF-8:\n%s", screen);
        spot = character == L'\n' ? (struct spot){spot.line + 1, 0}
                                  : (struct spot){spot.line, spot.column + wcwidth(character)};
        at += length;
    }
    return spot;
}

double seconds_in(const char *duration)
{
    char *unit;
    const double value = strtod(duration, &unit);
    return value * (*unit == 's' ? 1 : *unit == 'm' ? 1e-3 : *unit == 'n' ? 1e-9 : 1e-6);
}
