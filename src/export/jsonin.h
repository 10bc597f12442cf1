/*
 * Reads a large JSON document piece by piece, so that it never has to fit in memory. It only finds
 * where values end; jansson parses those that are wanted.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "util/vec.h"

struct jsonin {
    FILE *file;
    size_t line;   /* from zero */
    char *problem; /* the first; after it, every call does nothing */
    bytes text;
};

/* The next character that is not white space, without taking it. EOF after a problem. */
int jsonin_peek(struct jsonin *in);

/* The next value, or null after a problem. */
json_t *jsonin_value(struct jsonin *in);
void jsonin_skip(struct jsonin *in);

/* Goes through an object or an array. `take` must consume the value; in an array, `key` is null. */
void jsonin_each(struct jsonin *in, void (*take)(void *context, const char *key), void *context);
