#include "collector/state/metadata.h"

#include <float.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "collector/base/number.h"

/* Widths and precisions have at most two digits, which keeps printf off the heap. */
enum { MOST_DIGITS = 2, MOST_FLAGS = 3, SPEC_BYTES = 16, PIECE_BYTES = LIMIT_METADATA_BYTES + 8 };

enum { REAL_BYTES = 32 };

void metadata_add_text(struct metadata *metadata, const char *text, size_t length)
{
    length = text_cut(text, length, LIMIT_METADATA_BYTES - metadata->length);
    memcpy(metadata->text + metadata->length, text, length);
    metadata->length += length;
}

/* The compiler cannot check these formats; conversion_length has. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wmissing-format-attribute"

static void add_printed(struct metadata *metadata, const char *format, ...)
{
    char piece[PIECE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(piece, sizeof piece, format, arguments) > 0)
        metadata_add_text(metadata, piece, strlen(piece));
    va_end(arguments);
}

/*
 * Puts the calling thread in the C locale, and returns the locale to go back to. In glibc that
 * locale is a static object, so nothing is allocated.
 */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void add_real(struct metadata *metadata, double real, bool is_float)
{
    const locale_t targets = enter_c_locale();
    char piece[REAL_BYTES];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(piece, sizeof piece, "%.*g", digits, real);
        if ((is_float ? (double)strtof(piece, NULL) : strtod(piece, NULL)) == real)
            break;
    }
    uselocale(targets);
    metadata_add_text(metadata, piece, strlen(piece));
}

/* Ids are often integers, and printf would take longer than all the rest of their task. */
static void add_integer(struct metadata *metadata, uint64_t bits, bool is_signed)
{
    const bool is_negative = is_signed && (int64_t)bits < 0;
    char digits[sizeof "-18446744073709551615"];
    size_t first = sizeof digits;
    uint64_t left = is_negative ? 0 - bits : bits;
    do
        digits[--first] = (char)('0' + left % 10);
    while (left /= 10);
    if (is_negative)
        digits[--first] = '-';
    metadata_add_text(metadata, digits + first, sizeof digits - first);
}

void metadata_add_numbers(struct metadata *metadata, __itt_metadata_type type, size_t count,
                          const void *data)
{
    for (size_t i = 0; i < count && metadata->length < LIMIT_METADATA_BYTES; i++) {
        const union number number = number_read((int)type, data, i);
        if (i > 0)
            metadata_add_text(metadata, ",", 1);
        if (number_type_of((int)type) == NUMBER_REAL)
            add_real(metadata, number.real, type == __itt_metadata_float);
        else
            add_integer(metadata, number.bits, number_type_of((int)type) == NUMBER_SIGNED);
    }
}

static size_t span_within(const char *text, const char *accepted, size_t most)
{
    const size_t length = strspn(text, accepted);
    return length < most ? length : most;
}

/* The length of the conversion at `spec`, or zero if it is not one that we make. */
static size_t conversion_length(const char *spec)
{
    static const struct {
        const char *size, *letters;
    } accepted[] = {{"ll", "diuxXo"}, {"l", "diuxXofegs"}, {"hh", "diuxXo"},
                    {"h", "diuxXo"},  {"z", "diuxXo"},     {"", "diuxXofegscp"}};

    size_t at = 1 + span_within(spec + 1, "-+ #0", MOST_FLAGS);
    at += span_within(spec + at, "0123456789", MOST_DIGITS);
    if (spec[at] == '.')
        at += 1 + span_within(spec + at + 1, "0123456789", MOST_DIGITS);
    for (size_t i = 0; i < sizeof accepted / sizeof *accepted; i++) {
        const size_t size = strlen(accepted[i].size);
        if (strncmp(spec + at, accepted[i].size, size) == 0 && spec[at + size] &&
            strchr(accepted[i].letters, spec[at + size]))
            return at + size + 1;
    }
    return 0;
}

/* NOLINTBEGIN(bugprone-branch-clone): the branches differ in the type that they take. */
static void add_conversion(struct metadata *metadata, const char *spec, size_t length,
                           va_list *arguments)
{
    const char letter = spec[length - 1];
    const bool is_long = spec[length - 2] == 'l' || spec[length - 2] == 'z';

    if (strcmp(spec, "%s") == 0) {
        const char *const text = va_arg(*arguments, const char *);
        metadata_add_text(metadata, text ? text : "(null)",
                          strnlen(text ? text : "(null)", PIECE_BYTES));
    } else if (letter == 's' || letter == 'p') {
        add_printed(metadata, spec, va_arg(*arguments, const void *));
    } else if (strchr("feg", letter)) {
        const locale_t targets = enter_c_locale();
        add_printed(metadata, spec, va_arg(*arguments, double));
        uselocale(targets);
    } else if (is_long) {
        add_printed(metadata, spec, va_arg(*arguments, long));
    } else {
        add_printed(metadata, spec, va_arg(*arguments, int));
    }
}
/* NOLINTEND(bugprone-branch-clone) */

void metadata_add_formatted(struct metadata *metadata, const char *format, va_list *arguments)
{
    for (;;) {
        const size_t plain = strcspn(format, "%");
        metadata_add_text(metadata, format, plain);
        format += plain;
        if (format[0] == '%' && format[1] == '%') {
            metadata_add_text(metadata, format, 1);
            format += 2;
            continue;
        }
        const size_t length = format[0] ? conversion_length(format) : 0;
        if (!length)
            break;
        char spec[SPEC_BYTES] = "";
        memcpy(spec, format, length);
        add_conversion(metadata, spec, length, arguments);
        format += length;
    }
    metadata_add_text(metadata, format, strlen(format));
}
