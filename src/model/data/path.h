/*
 * Paths: a task's name, and how it was reached. There is one object for each distinct path, shared
 * by every thread, process and recording, so merging rows is comparing pointers.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "segment/terms.h"

struct path_key {
    const struct path *parent; /* the task it was nested in */
    const struct path *link;   /* the task that its parentid named */
    const char *domain, *name; /* from text_intern */
    uint32_t clock;
    uint16_t kind;
    uint16_t linked; /* only in merged paths: its parent there came from a link */
};

struct path {
    struct path_key key;
    uint32_t id;    /* from 1, in order of first use, so parents come first */
    uint32_t depth; /* 0 for an outermost task */
    /* The rows that it counts in. None of them has a link. */
    const struct path *own;       /* in a thread's tree */
    const struct path *merged;    /* in a tree of several threads */
    const struct path *flat;      /* by name alone */
    const struct path *in_domain; /* by domain alone */
    /* Whether it is nested in a task that counts in the same flat, or domain, row. */
    bool repeats_name, repeats_domain;
    const char *title; /* its name on a screen */
};

const struct path *path_get(const struct path_key *key);
const struct path *path_by_id(uint32_t id);
uint32_t path_count(void);
void path_forget_all(void);

/* Whether it is an ordinary nested task, and so makes its thread busy. */
static inline bool path_is_work(const struct path *path)
{
    return path->key.kind == KIND_TASK && path->key.clock == 0;
}

/* The names from the outermost down, between separators. Allocated. */
char *path_join(const struct path *path, const char *separator, bool titles);

const char *kind_name(enum kind kind);
/* KINDS if there is none of that name. */
enum kind kind_named(const char *name);
