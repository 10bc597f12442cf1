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

struct pen pen_take(struct pen *pen, int width)
{
    struct pen part = *pen;
    part.right = pen->x += CLAMP(width, 0, pen_remaining(pen));
    return part;
}

enum { MAX_CHARACTERS = 2048 };

/* Printable ASCII, the common case, needs no escaping and no look-up of widths. */
static bool is_plain(const char *text)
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
    return is_plain(text) ? text : scratch_own(text_printable(text));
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

static void remember(strings *list, const char *text)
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
        remember(pen->cut_texts, text);
    const strings *const others = pen->cut_texts ? pen->cut_texts : &(strings){0};
    put_printable(pen, style,
                  scratch_own(text_fit_among(text, others, width, glyphs->ellipsis, fit)));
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
    return is_plain(text) ? (int)strlen(text) : text_width(printable(text));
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

/* The length of a bar in eighths of a cell. Any share above zero gets one, to be visible. */
static int eighths_of(double share, int cells)
{
    return share > 0 ? (int)MAX(lround(fmin(share, 1) * cells * 8), 1) : 0;
}

/* A bar in the colour of selected text would look like a hole in the selected row. */
static attr_t shape_highlight(attr_t highlight)
{
    return highlight ? theme(ROLE_SELECTED_SHAPE) : 0;
}

void pen_bar(struct pen *pen, attr_t style, double share, int width)
{
    struct pen bar = pen_take(pen, width);
    bar.highlight = shape_highlight(pen->highlight);
    for (int left = eighths_of(share, width); left > 0; left -= 8)
        put_printable(&bar, style, glyphs->eighths[MIN(left, 8)]);
}

void pen_split_bar(struct pen *pen, const struct bar_part *parts, size_t count, int width)
{
    struct pen bar = pen_take(pen, width);
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += parts[i].share;

    const int eighths = eighths_of(share, width);
    bar.highlight = 0;
    for (int done = 0; done < eighths; done += 8) {
        const int step = MIN(eighths - done, 8);
        double rest = share * (done + step / 2.0) / eighths;
        size_t i = 0;
        while (i + 1 < count && (rest -= parts[i].share) > 0)
            i++;
        put_printable(&bar, (pen->highlight ? theme_on_selection : theme)(parts[i].role),
                      glyphs->eighths[step]);
    }
}

void draw_chart(struct rect rect, attr_t style, attr_t highlight, const double *values, double top)
{
    for (int line = 0; line < rect.height; line++) {
        struct pen pen = pen_at(rect, line);
        bytes text = {0};
        pen.highlight = shape_highlight(highlight);
        for (int x = 0; x < rect.width; x++) {
            const int level = eighths_of(top > 0 ? values[x] / top : 0, rect.height) -
                              8 * (rect.height - 1 - line);
            const char *const glyph = glyphs->levels[CLAMP(level, 0, 8)];
            vec_append(&text, glyph, strlen(glyph));
        }
        vec_push(&text, '\0');
        put_printable(&pen, style, text.items);
        vec_free(&text);
    }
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

void draw_hard_wrapped(struct rect rect, attr_t style, const char *text)
{
    const char *at = scratch_own(
        text_elide(printable(text), MAX(rect.height, 0) * MAX(rect.width, 0), glyphs->ellipsis));
    for (int line = 0; line < rect.height && *at; line++) {
        struct pen pen = pen_at(rect, line);
        put_printable(&pen, style, at);
        at = text_after_width(at, rect.width);
    }
}

void draw_paragraph(struct rect *rect, attr_t style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = scratch_own(xvprintf(format, arguments));
    va_end(arguments);
    *rect = rect_below(*rect, draw_wrapped(*rect, style, text, 0));
}
