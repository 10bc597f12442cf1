/* Splits the rows of a table by the values of a metadata key. table_build is its only caller. */
#pragma once

#include "model/query/row.h"
#include "model/query/scope.h"

/* The key by which to split a row; null to leave it whole. */
struct split_rule {
    const char *(*key_for)(const void *context, const struct row *row);
    const void *context;
    int label_width; /* the room for a long value beneath an outermost row; zero for a report */
    const char *ellipsis; /* stands for the words left out of it; null for ASCII */
};

/*
 * Lists each row's keys, and gives the rows that the rule splits a child for each value. The rows
 * must be complete. A rule with no function splits none.
 */
void groups_add(struct table *table, const struct window *window, const struct scope *scope,
                struct split_rule rule);
