/*
 * One column of one SQLite row, with conversions from and to C. A recording may come from anywhere,
 * so the conversions to C accept any type and clamp to the valid range.
 */
#pragma once

#include "model/data/update.h"
#include "util/text.h"

/* All zeros is SQL's NULL. */
struct sql_value {
    enum { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT } type;
    union {
        int64_t integer;
        double real;
        const char *text; /* borrowed; text that was read is valid until the table's next row */
        char *owned_text; /* the same pointer without const, so that its owner can free it */
    };
};

static inline struct sql_value sql_integer(int64_t integer)
{
    return (struct sql_value){SQL_INTEGER, .integer = integer};
}

/* An amount is a count or a duration, which is never negative. */
static inline struct sql_value sql_amount(uint64_t amount)
{
    return sql_integer((int64_t)amount);
}

static inline struct sql_value sql_text(const char *text)
{
    return (struct sql_value){text ? SQL_TEXT : SQL_NULL, .text = text};
}

/* The value if the condition holds, and otherwise null. */
static inline struct sql_value sql_if(bool condition, struct sql_value value)
{
    return condition ? value : (struct sql_value){0};
}

static inline struct sql_value sql_nonzero(int64_t integer)
{
    return sql_if(integer != 0, sql_integer(integer));
}

/* A value that is not a number counts as zero. */
static inline int64_t sql_clamp(struct sql_value value, int64_t min, int64_t max)
{
    const int64_t integer = value.type == SQL_INTEGER ? value.integer
                            : value.type == SQL_REAL  ? (int64_t)CLAMP(value.real, -9e18, 9e18)
                                                      : 0;
    return CLAMP(integer, min, max);
}

#define sql_to_integer(value) sql_clamp(value, INT64_MIN, INT64_MAX)
#define sql_to_amount(value) ((uint64_t)sql_clamp(value, 0, INT64_MAX))
#define sql_to_time(value) sql_clamp(value, 0, TIME_MAX)
#define sql_to_unsigned(value) ((uint32_t)sql_clamp(value, 0, UINT32_MAX))
#define sql_to_pid(value) ((int32_t)sql_clamp(value, INT32_MIN, INT32_MAX))

static inline const char *sql_to_text(struct sql_value value)
{
    return value.type == SQL_TEXT ? value.text : "";
}

/* Returns an allocated copy, repaired to be valid UTF-8. */
#define sql_copy_text(value) text_repair(sql_to_text(value), SIZE_MAX)
