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
    size_t line; /* Counted from zero. */
    char *error; /* The first error. After it, every call does nothing. */
    bytes text;  /* The value that is being read. */
};

/* Returns the next character that is not white space, without consuming it; EOF after an error. */
int jsonin_peek(struct jsonin *in);

/* Returns the next value, or null after an error. */
json_t *jsonin_value(struct jsonin *in);
void jsonin_skip(struct jsonin *in);

/* A position in an object or an array. Start with all zeros. */
struct jsonin_cursor {
    int end;      /* The closing bracket. */
    char key[32]; /* Empty in an array. A longer key is cut. */
};

/* Moves to the next value, which the caller must consume. Returns false at the end. */
bool jsonin_next(struct jsonin *in, struct jsonin_cursor *cursor);
