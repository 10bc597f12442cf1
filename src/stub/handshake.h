/* What a static part and a collector exchange when the collector loads. The layout is ITT's ABI. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* One ITT call, with the address of its function pointer. A null name ends the table. */
struct itt_entry {
    const char *name;
    void **slot;
    void *init_fn; /* what `*slot` holds before the collector is loaded */
    void *null_fn; /* what it gets if the collector does not handle the call */
    int group;
};

/* The global state of a static part. Later versions of ITT add fields, but only at the end. */
struct itt_global {
    unsigned char magic[8];
    unsigned long major, minor, build;
    long api_initialized, mutex_initialized, counter;
    pthread_mutex_t mutex;
    void *library;
    void *error_handler;
    const char **path;
    struct itt_entry *entries;
    struct itt_global *next;
    void *threads, *domains, *strings;
    int state;
    void *counters;
    unsigned flag;
    void *later_fields[8];
};

#define ITT_MAGIC 0xED, 0xAB, 0xAB, 0xEC, 0x0D, 0xEE, 0xDA, 0x30
#define ITT_LIBRARY_VARIABLE (sizeof(void *) == 8 ? "INTEL_LIBITTNOTIFY64" : "INTEL_LIBITTNOTIFY32")

#if defined __x86_64__ && defined __LP64__
_Static_assert(offsetof(struct itt_global, entries) == 120, "ITT's ABI");
_Static_assert(offsetof(struct itt_global, counters) == 168, "ITT's ABI");
#endif

/*
 * Our static part (stub.c) passes this as `groups`, the kinds of calls that it wants, to ask for
 * standby if no environment variable named the collector. Intel's static part passes -1, or a mask
 * of low bits.
 */
#define ITT_TOP_GROUPS_STANDBY 0x53544259

typedef void itt_init_fn(struct itt_global *global, int groups);
