#include "util/parse.h"

#include <string.h>

/* Returns the rest of the text, or null. Unlike strtod, it takes no sign, exponent or locale. */
static const char *read_decimal(const char *text, double *number)
{
    double digits = 0, divisor = 1;
    bool has_point = false, has_digit = false;
    for (;; text++) {
        if (*text >= '0' && *text <= '9') {
            digits = digits * 10 + (*text - '0');
            divisor *= has_point ? 10 : 1;
            has_digit = true;
        } else if (*text == '.' && !has_point) {
            has_point = true;
        } else {
            *number = digits / divisor;
            return has_digit ? text : NULL;
        }
    }
}

static bool round_if_in_range(double number, int64_t *result)
{
    if (number < 1e18)
        *result = (int64_t)(number + 0.5);
    return number < 1e18;
}

bool parse_duration(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},   {"s", 1e9},
                 {"", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    double number;
    const char *const unit = read_decimal(text, &number);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0)
            return round_if_in_range(number * units[i].ns, ns);
    return false;
}

bool parse_size(const char *text, int64_t *size)
{
    static const char prefixes[] = "kKmMgGtT";
    double number;
    const char *unit = read_decimal(text, &number);
    if (!unit)
        return false;

    const char *const prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        const bool is_binary = unit[1] == 'i' || unit[1] == 'I';
        for (long power = (prefix - prefixes) / 2; power >= 0; power--)
            number *= is_binary ? 1024 : 1000;
        unit += 1 + is_binary;
    }
    unit += *unit == 'b' || *unit == 'B';
    return !*unit && round_if_in_range(number, size);
}
