#include "util/text.h"

#include <locale.h>
#include <stdio.h>
#include <wctype.h>

/* Names are UTF-8 whatever the user's locale is. Returns the locale to go back to. */
static locale_t use_utf8(void)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return uselocale(utf8);
}

/* The length of the character, or zero if there is none here. */
static size_t decode(const char *text, size_t length, wchar_t *character)
{
    *character = (unsigned char)text[0];
    if (*character < 0x80)
        return 1;

    const locale_t before = use_utf8();
    const size_t used = mbrtowc(character, text, length, &(mbstate_t){0});
    uselocale(before);
    return used <= 4 && *character <= 0x10ffff ? used : 0;
}

static void append_escape(bytes *out, unsigned code)
{
    char escape[16];
    if (code == '\n' || code == '\t')
        snprintf(escape, sizeof escape, "\\%c", code == '\n' ? 'n' : 't');
    else
        snprintf(escape, sizeof escape, code > 0xff ? "\\u%04x" : "\\x%02x", code);
    vec_append(out, escape, strlen(escape));
}

static char *escape_unless(const char *text, size_t length, bool (*is_kept)(wchar_t))
{
    bytes out = {0};
    vec_reserve(&out, length + 1);
    for (size_t at = 0; at < length;) {
        wchar_t character;
        const size_t used = decode(text + at, length - at, &character);
        if (used && (!is_kept || is_kept(character)))
            vec_append(&out, text + at, used);
        else
            append_escape(&out, used ? (unsigned)character : (unsigned char)text[at]);
        at += used ? used : 1;
    }
    vec_push(&out, '\0');
    return out.items;
}

char *text_repair(const char *text, size_t length)
{
    return escape_unless(text, strnlen(text, length), NULL);
}

int text_char_width(wchar_t character)
{
    if (character >= ' ' && character < 0x7f)
        return 1;
    const locale_t before = use_utf8();
    const int width = wcwidth(character);
    uselocale(before);
    return width;
}

static bool is_printable(wchar_t character)
{
    const bool reorders = (character >= 0x202a && character <= 0x202e) ||
                          (character >= 0x2066 && character <= 0x2069);
    return !reorders && text_char_width(character) >= 0;
}

char *text_printable(const char *text)
{
    return escape_unless(text, strlen(text), is_printable);
}

wchar_t text_next(const char **text)
{
    wchar_t character;
    const size_t used = decode(*text, strnlen(*text, 4), &character);
    *text += used ? used : 1;
    return used ? character : L'?';
}

void text_append_character(bytes *text, uint32_t character)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    vec_push(text, (char)(first_bits[following] | character >> 6 * following));
    while (following-- > 0)
        vec_push(text, (char)(0x80 | (character >> 6 * following & 0x3f)));
}

static bool starts_with_any_case(const char *text, const char *part)
{
    while (*part)
        if (!*text || towlower((wint_t)text_next(&text)) != towlower((wint_t)text_next(&part)))
            return false;
    return true;
}

bool text_contains(const char *text, const char *part)
{
    const locale_t before = use_utf8();
    bool found = starts_with_any_case(text, part);
    while (*text && !found) {
        text_next(&text);
        found = starts_with_any_case(text, part);
    }
    uselocale(before);
    return found;
}

int text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += text_char_width(text_next(&text));
    return width;
}

char *text_shell_quote(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+.,/:=@%";
    if (*word && !word[strspn(word, plain)])
        return xstrcopy(word);

    bytes out = {0};
    vec_push(&out, '\'');
    for (; *word; word++)
        vec_append(&out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    vec_append(&out, "'", 2);
    return out.items;
}
