#include "collector/core/value_text.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Widths and precisions have at most two digits, which keeps printf off the heap. */
enum { MAX_DIGITS = 2, MAX_FLAGS = 3, SPEC_BYTES = 16, PRINTED_BYTES = LIMIT_METADATA_BYTES + 8 };

enum { REAL_BYTES = 32 };

/* What a long value keeps of its start and its end. That leaves room for other metadata. */
enum { HEAD_BYTES = 300, TAIL_BYTES = 100 };

/* Of a long array, only this many numbers at the end are printed. They more than fill the tail. */
enum { PRINTED_NUMBERS = LIMIT_METADATA_BYTES / 2 + 1 };

/* FNV-1a, which gives the same hash however the bytes are divided among calls. */
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static void hash_cut(struct value_text *value, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        value->cut_hash = (value->cut_hash ^ ((const unsigned char *)bytes)[i]) * FNV_PRIME;
}

/* Takes out all that lies between the head and the last `tail_length` bytes. */
static void cut_middle(struct value_text *value, size_t tail_length)
{
    if (!value->head_length) {
        value->head_length = text_cut(value->bytes, value->length, HEAD_BYTES);
        value->cut_hash = FNV_BASIS;
    }
    char *const middle = value->bytes + value->head_length;
    const size_t middle_length = value->length - value->head_length - tail_length;
    hash_cut(value, middle, middle_length);
    memmove(middle, middle + middle_length, tail_length);
    value->length -= middle_length;
}

void value_text_add(struct value_text *value, const char *text, size_t length)
{
    while (length) {
        if (value->length == sizeof value->bytes)
            cut_middle(value, TAIL_BYTES);
        const size_t room = sizeof value->bytes - value->length;
        const size_t taken = length < room ? length : room;
        memcpy(value->bytes + value->length, text, taken);
        value->length += taken;
        text += taken;
        length -= taken;
    }
}

void value_text_end(struct value_text *value)
{
    if (!value->head_length)
        return;
    size_t tail_length = TAIL_BYTES;
    while (tail_length && (value->bytes[value->length - tail_length] & 0xc0) == 0x80)
        tail_length--;
    cut_middle(value, tail_length);

    char mark[sizeof "[cut 0123456789abcdef]"];
    const size_t mark_length =
        (size_t)snprintf(mark, sizeof mark, "[cut %016" PRIx64 "]", value->cut_hash);
    char *const middle = value->bytes + value->head_length;
    memmove(middle + mark_length, middle, tail_length);
    memcpy(middle, mark, mark_length);
    value->length += mark_length;
}

/* The compiler cannot check these formats, but conversion_length has checked them. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wmissing-format-attribute"

static void add_printed(struct value_text *value, const char *format, ...)
{
    char printed[PRINTED_BYTES];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(printed, sizeof printed, format, arguments);
    if (length > 0)
        value_text_add(value, printed, strlen(printed));
    if (length >= (int)sizeof printed)
        value_text_add(value, "...", strlen("..."));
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

static void add_real(struct value_text *value, double real, bool is_float)
{
    const locale_t program_locale = enter_c_locale();
    char printed[REAL_BYTES];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(printed, sizeof printed, "%.*g", digits, real);
        if ((is_float ? (double)strtof(printed, NULL) : strtod(printed, NULL)) == real)
            break;
    }
    uselocale(program_locale);
    value_text_add(value, printed, strlen(printed));
}

/* Values are often integers, and printf would cost more than all the rest of recording a task. */
static void add_integer(struct value_text *value, uint64_t bits, bool is_signed)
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
    value_text_add(value, digits + first, sizeof digits - first);
}

void value_text_add_numbers(struct value_text *value, enum scalar_type type, size_t count,
                            const void *data)
{
    for (size_t i = 0; i < count; i++) {
        const union scalar number = scalar_read(type, data, i);
        if (value->head_length && count - i > PRINTED_NUMBERS) {
            hash_cut(value, &number, sizeof number);
            continue;
        }
        if (i > 0)
            value_text_add(value, ",", 1);
        if (scalar_number_type(type) == NUMBER_REAL)
            add_real(value, number.real, type == SCALAR_FLOAT);
        else
            add_integer(value, number.bits, scalar_number_type(type) == NUMBER_SIGNED);
    }
}

static size_t span_within(const char *text, const char *accepted, size_t max_length)
{
    const size_t length = strspn(text, accepted);
    return length < max_length ? length : max_length;
}

/* The length of the conversion at `spec`, or zero if we do not support it. */
static size_t conversion_length(const char *spec)
{
    static const struct {
        const char *size, *letters;
    } accepted[] = {{"ll", "diuxXo"}, {"l", "diuxXofegs"}, {"hh", "diuxXo"},
                    {"h", "diuxXo"},  {"z", "diuxXo"},     {"", "diuxXofegscp"}};

    size_t at = 1 + span_within(spec + 1, "-+ #0", MAX_FLAGS);
    at += span_within(spec + at, "0123456789", MAX_DIGITS);
    if (spec[at] == '.')
        at += 1 + span_within(spec + at + 1, "0123456789", MAX_DIGITS);
    for (size_t i = 0; i < sizeof accepted / sizeof *accepted; i++) {
        const size_t size = strlen(accepted[i].size);
        if (strncmp(spec + at, accepted[i].size, size) == 0 && spec[at + size] &&
            strchr(accepted[i].letters, spec[at + size]))
            return at + size + 1;
    }
    return 0;
}

/* NOLINTBEGIN(bugprone-branch-clone): the branches differ in the type that they take. */
static void add_conversion(struct value_text *value, const char *spec, size_t length,
                           va_list *arguments)
{
    const char letter = spec[length - 1];
    const bool is_long = spec[length - 2] == 'l' || spec[length - 2] == 'z';

    if (letter == 's' && !is_long && !strchr(spec, '.')) {
        const char *const given = va_arg(*arguments, const char *);
        const char *const text = given ? given : "(null)";
        const size_t text_length = strlen(text);
        if (length == strlen("%s") || text_length > LIMIT_METADATA_BYTES)
            value_text_add(value, text, text_length);
        else
            add_printed(value, spec, text);
    } else if (letter == 's' || letter == 'p') {
        add_printed(value, spec, va_arg(*arguments, const void *));
    } else if (strchr("feg", letter)) {
        const locale_t program_locale = enter_c_locale();
        add_printed(value, spec, va_arg(*arguments, double));
        uselocale(program_locale);
    } else if (is_long) {
        add_printed(value, spec, va_arg(*arguments, long));
    } else {
        add_printed(value, spec, va_arg(*arguments, int));
    }
}
/* NOLINTEND(bugprone-branch-clone) */

void value_text_add_formatted(struct value_text *value, const char *format, va_list *arguments)
{
    for (;;) {
        const size_t plain = strcspn(format, "%");
        value_text_add(value, format, plain);
        format += plain;
        if (format[0] == '%' && format[1] == '%') {
            value_text_add(value, format, 1);
            format += 2;
            continue;
        }
        const size_t length = format[0] ? conversion_length(format) : 0;
        if (!length)
            break;
        char spec[SPEC_BYTES] = "";
        memcpy(spec, format, length);
        add_conversion(value, spec, length, arguments);
        format += length;
    }
    value_text_add(value, format, strlen(format));
}
