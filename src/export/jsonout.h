/* Writes a large JSON document piece by piece, so that it never has to fit in memory. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "model/query/completeness.h"

/* These free the value. */
void jsonout_value(FILE *out, json_t *value);
/* An object's members without its braces, for more to follow. */
void jsonout_members(FILE *out, json_t *object);
/* An element of an array. `count` says how many came before, and `gap` goes after each comma. */
void jsonout_element(FILE *out, size_t *count, const char *gap, json_t *value);

/* Null for a value that JSON has no number for. */
json_t *jsonout_counter(const struct counter *counter);

static inline json_t *jsonout_amount(uint64_t amount)
{
    return json_integer((json_int_t)MIN(amount, AMOUNT_MAX));
}

static inline json_t *jsonout_amount_if(bool is_known, uint64_t amount)
{
    return is_known ? jsonout_amount(amount) : json_null();
}

/* A time from model/query/activity.h: null if it is negative. */
static inline json_t *jsonout_time(double ns)
{
    return ns < 0 ? json_null() : json_integer((json_int_t)MIN(ns, (double)TIME_MAX));
}

/* The names from the outermost down. Empty for null. */
json_t *jsonout_path(const struct path *path);
json_t *jsonout_warning(const char *code, uint64_t count, const char *message);
json_t *jsonout_problems(const problem_list *problems);
json_t *jsonout_losses(const loss_reasons *losses);
