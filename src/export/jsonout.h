/*
 * Writes a large JSON document piece by piece, so that it never has to fit in memory. The functions
 * that write a value take over the reference to it.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "model/findings/finding.h"
#include "model/rules/completeness.h"

/* Writes an object without its closing brace, so that more members can follow. */
void jsonout_begin(FILE *out, json_t *object);
/* Writes a comma, and an object's members without its braces. */
void jsonout_members(FILE *out, json_t *object);
/* Writes an array element, and counts it. `spacing` goes between the comma and the element. */
void jsonout_element(FILE *out, size_t *count, const char *spacing, json_t *value);

/* Gives JSON null for an infinity or a NaN. */
json_t *jsonout_counter(const struct counter *counter);

/* An amount is a count or a duration. It is clamped to fit a signed JSON integer. */
static inline json_t *jsonout_amount(uint64_t amount)
{
    return json_integer((json_int_t)MIN(amount, AMOUNT_MAX));
}

static inline json_t *jsonout_amount_if(bool is_known, uint64_t amount)
{
    return is_known ? jsonout_amount(amount) : json_null();
}

/* Gives JSON null for a negative time, which means that it is unknown. */
static inline json_t *jsonout_time(double ns)
{
    return ns < 0 ? json_null() : json_integer((json_int_t)MIN(ns, (double)TIME_MAX));
}

/* Gives an array of names, from the outermost task down. It is empty for a null path. */
json_t *jsonout_path(const struct path *path);
json_t *jsonout_finding(const struct finding *finding);
json_t *jsonout_warning(const char *code, uint64_t count, const char *message);
json_t *jsonout_problems(const problem_list *problems);
json_t *jsonout_losses(const loss_reasons *losses);
