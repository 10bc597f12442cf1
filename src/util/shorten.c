/* Shortens a name step by step, dropping its least distinctive parts first. */
#include <ctype.h>

#include "util/text.h"
#include "util/vec.h"

static void replace(char **text, const char *from, const char *to, const char *ellipsis)
{
    char *const shorter = xprintf("%.*s%s%s", (int)(from - *text), *text, ellipsis, to);
    free(*text);
    *text = shorter;
}

/* Empties the longest outermost pair of brackets. */
static bool drop_brackets(char **text, const char *pair, const char *ellipsis)
{
    const char *from = NULL, *to = NULL, *opened = NULL;
    int depth = 0;
    for (const char *at = *text; *at; at++) {
        if (*at == pair[0] && depth++ == 0)
            opened = at + 1;
        else if (*at == pair[1] && depth > 0 && --depth == 0 && (!from || at - opened > to - from))
            from = opened, to = at;
    }
    if (!from || (size_t)(to - from) <= strlen(ellipsis))
        return false;
    replace(text, from, to, ellipsis);
    return true;
}

/* The first "::" that is outside all brackets, and before the parameters; or null. */
static const char *find_scope(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || *text != '('); text++) {
        depth += (*text == '<') - (*text == '>' && depth > 0);
        if (depth == 0 && text[0] == ':' && text[1] == ':')
            return text;
    }
    return NULL;
}

/* Drops the return type and the outermost scope, provided that "Class::function" remains. */
static bool drop_scope(char **text, const char *ellipsis)
{
    const char *const scope = find_scope(*text);
    if (!scope || !find_scope(scope + 2))
        return false;
    replace(text, *text, scope + 2, ellipsis);
    return true;
}

/* Strips the scopes from template arguments: "f<std::string>" becomes "f<string>". */
static bool drop_inner_scopes(char *text)
{
    char *out = text;
    const char *in = text;
    for (int depth = 0; *in; in++) {
        depth += (*in == '<') - (*in == '>' && depth > 0);
        if (depth == 0 || in[0] != ':' || in[1] != ':' || out[-1] == '>') {
            *out++ = *in;
            continue;
        }
        while (isalnum((unsigned char)out[-1]) || out[-1] == '_')
            out--;
        in++;
    }
    *out = '\0';
    return out != in;
}

const char *text_after_width(const char *text, int width)
{
    for (const char *next = text; *text; text = next)
        if ((width -= text_char_width(text_next(&next))) < 0)
            break;
    return text;
}

char *text_elide(const char *text, int width, const char *ellipsis)
{
    if (text_width(text) <= width)
        return xstrcopy(text);
    const int room = width - text_width(ellipsis);
    if (room <= 1)
        return xprintf("%.*s", (int)(text_after_width(text, width) - text), text);

    /* With little room, the start alone says more than a scrap of each end. */
    const int end_width = room < 6 ? 0 : room / 2;
    const char *const from = text_after_width(text, room - end_width);
    const char *to = from;
    for (int left = text_width(to); left > end_width;)
        left -= text_char_width(text_next(&to));
    return xprintf("%.*s%s%s", (int)(from - text), text, ellipsis, text_after_width(to, 0));
}

char *text_shorten(const char *text, int width, const char *ellipsis)
{
    enum { MAX_STEPS = 24 };
    char *name = xstrcopy(text);
    const bool is_code = strstr(text, "::") != NULL;

    for (int step = 0; is_code && step < MAX_STEPS && text_width(name) > width; step++)
        if (!drop_brackets(&name, "()", ellipsis) && !drop_brackets(&name, "[]", ellipsis) &&
            !drop_scope(&name, ellipsis) && !drop_inner_scopes(name) &&
            !drop_brackets(&name, "<>", ellipsis))
            break;

    /* In the titles of OpenMP's frames, this is the part that they all share. */
    const char *const prefix = strstr(name, " (omp ");
    if (prefix && text_width(name) > width)
        replace(&name, prefix + strlen(" ("), prefix + strlen(" (omp "), "");
    char *const fitted = text_elide(name, width, ellipsis);
    free(name);
    return fitted;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

/*
 * Keeps `context_bytes` at each end. For each other name, it also keeps twice as many, starting at
 * the word in which the two first differ. Ellipses replace the rest.
 */
static char *keep_differences(const char *text, const strings *others, size_t context_bytes,
                              const char *ellipsis)
{
    const size_t length = strlen(text);
    bool *const kept = xzalloc(length + 2 * context_bytes, sizeof *kept);
    memset(kept, true, context_bytes);
    memset(kept + length - MIN(context_bytes, length), true, context_bytes);
    VEC_EACH (other, others) {
        size_t same = 0;
        while (text[same] && text[same] == (*other)[same])
            same++;
        if (!same || text[same] == (*other)[same])
            continue;
        size_t from = same;
        while (from > 0 && same - from < context_bytes && is_word_byte(text[from - 1]))
            from--;
        memset(kept + from, true, 2 * context_bytes);
    }

    bytes shorter = {0};
    bool was_kept = true;
    for (const char *at = text, *next = text; *at; at = next) {
        text_next(&next);
        const bool is_kept = memchr(kept + (at - text), true, (size_t)(next - at)) != NULL;
        if (is_kept)
            vec_append(&shorter, at, (size_t)(next - at));
        else if (was_kept)
            vec_append(&shorter, ellipsis, strlen(ellipsis));
        was_kept = is_kept;
    }
    vec_push(&shorter, '\0');
    free(kept);
    return shorter.items;
}

char *text_fit_distinct(const char *text, const strings *others, int width, const char *ellipsis,
                        text_fitter *fit)
{
    char *fitted = fit(text, width, ellipsis);
    bool is_ambiguous = false;
    for (size_t i = 0; i < others->count && !is_ambiguous; i++) {
        char *const other = fit(others->items[i], width, ellipsis);
        is_ambiguous = strcmp(other, fitted) == 0 && strcmp(others->items[i], text) != 0;
        free(other);
    }
    for (size_t context_bytes = 1; is_ambiguous && context_bytes < (size_t)width; context_bytes++) {
        char *const longer = keep_differences(text, others, context_bytes, ellipsis);
        if (text_width(longer) > width) {
            free(longer);
            break;
        }
        free(fitted);
        fitted = longer;
    }
    return fitted;
}
