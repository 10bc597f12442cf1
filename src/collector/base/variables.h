/* The collector's settings, which it reads from the ITT_TOP_* variables once, when it loads. */
#pragma once

#include <limits.h>

#include "collector/base/compiler.h"
#include "segment/layout.h"

enum { SETTINGS_LIST_BYTES = 1024 };

struct collector_settings {
    uint64_t memory_bytes;
    enum warning memory_cause; /* what keeps memory_bytes from being larger */
    uint64_t launcher;         /* the id of the itt-top that started the program, or zero */
    enum seg_clock clock;
    bool paused, debug, locks, standby, reads_cpu; /* reads_cpu: measure waits and page faults */
    bool allows_ptrace;
    unsigned bad_count;  /* how many variables had invalid values */
    char bad_names[128]; /* their names, separated by commas */
    char label[64];      /* what viewers call this process: ITT_TOP_LABEL, or its MPI rank */
    char domains[SETTINGS_LIST_BYTES], keys[SETTINGS_LIST_BYTES]; /* keys: ITT_TOP_BY */
    char dir[PATH_MAX];
};

extern struct collector_settings settings HIDDEN;

void settings_read(void);
/* Whether ITT_TOP_DOMAINS leaves out this domain; whether ITT_TOP_BY allows groups by this key. */
bool settings_hide_domain(const char *domain);
bool settings_group_by(const char *key);

/* Writes one line to standard error, under ITT_TOP_DEBUG=1 only. */
void debug_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
