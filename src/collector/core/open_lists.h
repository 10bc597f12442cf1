/* Lists every array of open tasks in the process, so that a spilling thread can visit them all. */
#pragma once

#include "segment/span_links.h"

/* A thread's stack, or a block of async tasks. Lists are never removed. */
struct open_list {
    struct open_list *next;
    const struct seg_open *_Atomic entries;
    _Atomic uint32_t count; /* stored after `entries`, and only grows */
    bool is_stack;          /* a stack ends at its first free entry */
};

/* Publishes the list, so fill it in first. */
void open_lists_add(struct open_list *list);

typedef void open_visitor(void *context, const struct span_copy *task);

/* Visits the counted tasks that began by `until`. A task that stays open is never missed. */
void open_list_visit(const struct open_list *list, uint64_t until, open_visitor *visit,
                     void *context);
void open_lists_visit(uint64_t until, open_visitor *visit, void *context);
