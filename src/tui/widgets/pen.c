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
    part.right = pen->x += CLAMP(width, 0, pen_room(pen));
    return part;
}

enum { MAX_CHARACTERS = 2048 };

/* Most text is this, and needs no escaping and no look-up of widths. */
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

    while (*text && count < MAX_CHARACTERS - 2 && pen_room(pen)) {
        const bool is_ascii = *text >= ' ' && *text <= '~';
        const wchar_t character = is_ascii ? *text++ : text_next(&text);
        const int columns = is_ascii ? 1 : text_char_width(character);
        if (width + columns > pen_room(pen))
            break;
        width += columns;
        /* What the locale cannot show still takes its columns, so that tables stay aligned. */
        if (character < 0x80 || wcwidth(character) == columns)
            line[count] = character, count += width > 0;
        else
            for (int i = 0; i < columns; i++)
                line[count++] = L'?';
    }
    if (count) {
        attrset((int)(pen->cover ? pen->cover : style));
        mvaddnwstr(pen->y, pen->x, line, count);
    }
    pen->x += width;
}

void pen_put(struct pen *pen, attr_t style, const char *text)
{
    char *const printable = is_plain(text) ? NULL : text_printable(text);
    put_printable(pen, style, printable ? printable : text);
    free(printable);
}

void pen_print(struct pen *pen, attr_t style, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_put(pen, style, text);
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
    const int width = MAX(pen_room(pen) - spare, 0);
    if (drawn_width(text) <= width) {
        pen_put(pen, style, text);
        return;
    }
    char *const printable = text_printable(text);
    if (pen->shortened)
        remember(pen->shortened, printable);
    char *const fitted = text_fit_among(printable, pen->shortened ? pen->shortened : &(strings){0},
                                        width, glyphs->ellipsis, fit);
    put_printable(pen, style, fitted);
    free(fitted);
    free(printable);
}

void pen_fit(struct pen *pen, attr_t style, const char *text, int spare)
{
    put_shortened(pen, style, text, spare, text_shorten);
}

void pen_elide(struct pen *pen, attr_t style, const char *text, int spare)
{
    put_shortened(pen, style, text, spare, text_elide);
}

int drawn_width(const char *text)
{
    if (is_plain(text))
        return (int)strlen(text);
    char *const printable = text_printable(text);
    const int width = text_width(printable);
    free(printable);
    return width;
}

void pen_put_right(struct pen *pen, attr_t style, const char *text)
{
    struct pen end = *pen;
    end.x = pen->right = MAX(pen->right - drawn_width(text), pen->x);
    pen_put(&end, style, text);
}

void pen_repeat(struct pen *pen, attr_t style, const char *glyph, int count)
{
    bytes line = {0};
    for (count = MIN(count, pen_room(pen)); count > 0; count--)
        vec_append(&line, glyph, strlen(glyph));
    vec_push(&line, '\0');
    put_printable(pen, style, line.items);
    vec_free(&line);
}

void pen_fill(struct pen *pen, attr_t style)
{
    pen_repeat(pen, style, " ", pen_room(pen));
}

/* A share above zero is at least one eighth, so that it can be seen. */
static int eighths_of(double share, int cells)
{
    return share > 0 ? (int)MAX(lround(fmin(share, 1) * cells * 8), 1) : 0;
}

/* In the colour of selected text, a shape would look like a hole in the row. */
static attr_t shape_cover(attr_t cover)
{
    return cover ? theme(ROLE_SELECTED_SHAPE) : 0;
}

void pen_bar(struct pen *pen, attr_t style, double share, int width)
{
    struct pen bar = pen_take(pen, width);
    bar.cover = shape_cover(pen->cover);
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
    bar.cover = 0;
    for (int done = 0; done < eighths; done += 8) {
        const int step = MIN(eighths - done, 8);
        double rest = share * (done + step / 2.0) / eighths;
        size_t i = 0;
        while (i + 1 < count && (rest -= parts[i].share) > 0)
            i++;
        put_printable(&bar, (pen->cover ? theme_on_selection : theme)(parts[i].role),
                      glyphs->eighths[step]);
    }
}

void draw_chart(struct rect rect, attr_t style, attr_t cover, const double *values, double top)
{
    for (int line = 0; line < rect.height; line++) {
        struct pen pen = pen_at(rect, line);
        bytes text = {0};
        pen.cover = shape_cover(cover);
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

/* Where a line of `width` ends: after its last space, if it has one and the text goes on. */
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
    char *const printable = text_printable(text);
    int lines = 0;
    for (const char *at = printable; *at; lines++) {
        const char *const end = line_end(at, rect.width);
        char *const line = xprintf("%.*s", (int)(end - at), at);
        struct pen pen = pen_at(rect, lines - skip);
        put_printable(&pen, style, line);
        free(line);
        at = end;
    }
    free(printable);
    return lines;
}

void draw_filled(struct rect rect, attr_t style, const char *text)
{
    char *const printable = text_printable(text);
    char *const fitted =
        text_elide(printable, MAX(rect.height, 0) * MAX(rect.width, 0), glyphs->ellipsis);
    const char *at = fitted;
    for (int line = 0; line < rect.height && *at; line++) {
        struct pen pen = pen_at(rect, line);
        put_printable(&pen, style, at);
        at = text_after_width(at, rect.width);
    }
    free(fitted);
    free(printable);
}
