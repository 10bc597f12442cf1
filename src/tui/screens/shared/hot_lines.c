#include "tui/screens/shared/hot_lines.h"

#include <sys/stat.h>

enum { MAX_SOURCE_BYTES = 16 << 20, MAX_LINE_BYTES = 400, BAR_WIDTH = 6 };

/* A recording may name any file, so only a regular one of a sensible size is opened. */
static FILE *open_source(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_SOURCE_BYTES)
        return NULL;
    return fopen(path, "re");
}

/* The line without its indentation. Empty if it cannot be read. */
static const char *read_source_line(const char *path, long number)
{
    FILE *const file = open_source(path);
    char *line = NULL;
    size_t capacity = 0;
    while (file && number > 0 && getline(&line, &capacity, file) >= 0)
        number--;
    if (file)
        fclose(file);

    const char *const start = line && !number ? line + strspn(line, " \t") : "";
    char *const text = xprintf("%.*s", (int)MIN(strcspn(start, "\r\n"), MAX_LINE_BYTES), start);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    free(line);
    return scratch_own(text);
}

int hot_lines_draw(struct rect rect, const struct call *call)
{
    VEC(const struct call_line *) lines = {0};
    for (const struct call_line *line = call->first_line; line; line = line->next)
        if (strchr(line->place, ':') && line->ns >= call->total.sum_ns / 200)
            vec_push(&lines, line);
    vec_sort_by(line, &lines, DESCENDING((*line)->ns));
    lines.count = MIN(lines.count, (size_t)MAX(rect.height, 0));

    int place_width = 0;
    VEC_EACH (line, &lines)
        place_width = MAX(place_width, MIN(display_width((*line)->place), rect.width / 3));
    for (size_t i = 0; i < lines.count; i++) {
        const struct call_line *const line = lines.items[i];
        const double share = (double)line->ns / (double)MAX(call->total.sum_ns, 1);
        struct pen pen = pen_at(rect, (int)i);
        pen_printf(&pen, 0, "%5s ", format_short("~%.0f%%", 100 * share).text);
        struct pen bar = pen_reserve(&pen, BAR_WIDTH + 1);
        pen_bar(&bar, theme(ROLE_ACCENT), share, BAR_WIDTH);
        struct pen place = pen_reserve(&pen, place_width + 2);
        pen_elide(&place, theme(ROLE_DIM), line->place, 2);
        pen_put(&pen, 0,
                read_source_line(line->source, strtol(strrchr(line->place, ':') + 1, NULL, 10)));
    }
    const int count = (int)lines.count;
    vec_free(&lines);
    return count;
}
