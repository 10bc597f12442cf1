#include "tui/widgets/pen.h"

#include <math.h>
#include <stdarg.h>

#include "util/text.h"
#include "util/vec.h"

struct pen pen_at(struct rect rect, int line)
{
    const int y = rect.y + line;
    const bool is_inside = line >= 0 && line < rect.height && y >= 0 && y < LINES && rect.x >= 0;
    return (struct pen){y, rect.x, is_inside ? MIN(rect.x + rect.width, COLS) : rect.x, 0, NULL};
}

struct pen pen_at_line(int y)
{
    return pen_at((struct rect){0, 0, LINES, COLS}, y);
}

struct pen pen_reserve(struct pen *pen, int width)
{
    struct pen part = *pen;
    part.right = pen->x += CLAMP(width, 0, pen_remaining(pen));
    return part;
}

enum { MAX_CHARACTERS = 2048 };

/* Printable ASCII, the common case, needs no escaping and no look-up of widths. */
static bool is_printable_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static void put_printable(struct pen *pen, attr_t style, const char *text)
{
    wchar_t line[MAX_CHARACTERS];
    int count = 0, width = 0;

    while (*text && count < MAX_CHARACTERS - 2 && pen_remaining(pen)) {
        const bool is_ascii = *text >= ' ' && *text <= '~';
        const wchar_t character = is_ascii ? *text++ : text_next(&text);
        const int columns = is_ascii ? 1 : text_char_width(character);
        if (width + columns > pen_remaining(pen))
            break;
        width += columns;
        /* A character that the locale lacks becomes question marks, so that columns stay
         * aligned. */
        if (character < 0x80 || wcwidth(character) == columns)
            line[count] = character, count += width > 0;
        else
            for (int i = 0; i < columns; i++)
                line[count++] = L'?';
    }
    if (count) {
        attrset((int)(pen->highlight ? pen->highlight : style));
        mvaddnwstr(pen->y, pen->x, line, count);
    }
    pen->x += width;
}

static const char *printable(const char *text)
{
    return is_printable_ascii(text) ? text : scratch_own(text_printable(text));
}

void pen_put(struct pen *pen, attr_t style, const char *text)
{
    put_printable(pen, style, printable(text));
}

void pen_printf(struct pen *pen, attr_t style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pen_put(pen, style, scratch_own(xvprintf(format, arguments)));
    va_end(arguments);
}

static void add_if_absent(strings *list, const char *text)
{
    VEC_EACH (known, list)
        if (strcmp(*known, text) == 0)
            return;
    vec_push(list, xstrcopy(text));
}

static void put_shortened(struct pen *pen, attr_t style, const char *text, int spare,
                          text_fitter *fit)
{
    const int width = MAX(pen_remaining(pen) - spare, 0);
    if (display_width(text) <= width) {
        pen_put(pen, style, text);
        return;
    }
    text = printable(text);
    if (pen->cut_texts)
        add_if_absent(pen->cut_texts, text);
    const strings *const others = pen->cut_texts ? pen->cut_texts : &(strings){0};
    put_printable(pen, style,
                  scratch_own(text_fit_distinct(text, others, width, glyphs->ellipsis, fit)));
}

void pen_shorten(struct pen *pen, attr_t style, const char *text, int spare)
{
    put_shortened(pen, style, text, spare, text_shorten);
}

void pen_elide(struct pen *pen, attr_t style, const char *text, int spare)
{
    put_shortened(pen, style, text, spare, text_elide);
}

int display_width(const char *text)
{
    return is_printable_ascii(text) ? (int)strlen(text) : text_width(printable(text));
}

void pen_put_right(struct pen *pen, attr_t style, const char *text)
{
    struct pen end = *pen;
    end.x = pen->right = MAX(pen->right - display_width(text), pen->x);
    pen_put(&end, style, text);
}

void pen_repeat(struct pen *pen, attr_t style, const char *glyph, int count)
{
    bytes line = {0};
    for (count = MIN(count, pen_remaining(pen)); count > 0; count--)
        vec_append(&line, glyph, strlen(glyph));
    vec_push(&line, '\0');
    put_printable(pen, style, line.items);
    vec_free(&line);
}

void pen_fill(struct pen *pen, attr_t style)
{
    pen_repeat(pen, style, " ", pen_remaining(pen));
}

int bar_eighths(double share, int width)
{
    return share > 0 ? (int)MAX(lround(fmin(share, 1) * width * 8), 1) : 0;
}

/* A bar in the colour of selected text would look like a hole in the selected row. */
static attr_t shape_highlight(attr_t highlight)
{
    return highlight ? theme(ROLE_SELECTED_BAR) : 0;
}

void pen_bar(struct pen *pen, attr_t style, double share, int width)
{
    struct pen bar = pen_reserve(pen, width);
    bar.highlight = shape_highlight(pen->highlight);
    for (int left = bar_eighths(share, width); left > 0; left -= 8)
        put_printable(&bar, style, glyphs->eighths[MIN(left, 8)]);
}

double draw_chart(struct rect rect, attr_t style, attr_t highlight, const double *values,
                  double min_top)
{
    /* A chart of one line stays below full height, so that neighbouring lines do not touch. */
    const double headroom = rect.height > 1 ? 1 : 4.0 / 3;
    double top = min_top;
    for (int x = 0; x < rect.width; x++)
        top = fmax(top, values[x]);

    for (int line = 0; line < rect.height; line++) {
        struct pen pen = pen_at(rect, line);
        pen.highlight = shape_highlight(highlight);
        for (int x = 0; x < rect.width; x++) {
            const int level = bar_eighths(top > 0 ? values[x] / (top * headroom) : 0, rect.height) -
                              8 * (rect.height - 1 - line);
            put_printable(&pen, style, glyphs->levels[CLAMP(level, 0, 8)]);
        }
    }
    return top;
}

/* Returns where to wrap a line of `width` columns: after its last space, if it has one. */
static const char *line_end(const char *text, int width)
{
    const char *const start = text, *after_space = NULL;
    for (const char *next = text; *text; text = next) {
        if (*text == ' ')
            after_space = text + 1;
        if ((width -= text_char_width(text_next(&next))) < 0)
            return after_space ? after_space : text == start ? next : text;
    }
    return text;
}

int draw_wrapped(struct rect rect, attr_t style, const char *text, int skip)
{
    int lines = 0;
    for (const char *at = printable(text); *at; lines++) {
        const char *const end = line_end(at, rect.width);
        struct pen pen = pen_at(rect, lines - skip);
        put_printable(&pen, style, scratch_printf("%.*s", (int)(end - at), at));
        at = end;
    }
    return lines;
}

int draw_hard_wrapped(struct rect rect, attr_t style, const char *text)
{
    const char *at = scratch_own(
        text_elide(printable(text), MAX(rect.height, 0) * MAX(rect.width, 0), glyphs->ellipsis));
    int line = 0;
    for (; line < rect.height && *at; line++) {
        struct pen pen = pen_at(rect, line);
        put_printable(&pen, style, at);
        at = text_after_width(at, rect.width);
    }
    return line;
}

void draw_paragraph(struct rect *rect, attr_t style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = scratch_own(xvprintf(format, arguments));
    va_end(arguments);
    *rect = rect_below(*rect, draw_wrapped(*rect, style, text, 0));
}
