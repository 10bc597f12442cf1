/* Writes single events of a trace, and numbers its processes and threads. */
#pragma once

#include "export/format.h"
#include "export/jsonout.h"

/* A span with its place in the trace. */
struct placed {
    struct span span;
    int64_t pid, first_tid, tid; /* it began on the first, and ended on the second */
    bool is_open;
    struct placed *next_held;
};

/* This, the lanes and the held spans are kept in the report's memo. */
struct trace {
    int64_t origin_ns;
    size_t events;
    uint64_t next_id, lost, metadata_lost;
    struct placed *held;
};

/* A process or a thread, with the number that it has in the trace. */
struct lane {
    int64_t number;
    char name[LIMIT_THREAD_NAME_BYTES + 1];
    bool wanted;
};

struct writer {
    struct report *report;
    struct trace *trace;
    const struct identity *identity;
    int64_t pid;
};

/* The first call begins the document. */
struct trace *trace_of(struct report *report);
struct writer trace_writer_for(struct report *report, const struct identity *identity);
struct lane *trace_lane_of(const struct writer *writer, const struct snapshot *snapshot,
                           uint32_t thread);

/* A time from the start of the trace. What began before that is cut off there. */
int64_t trace_time(const struct writer *writer, int64_t time_ns);
/* Takes the members. */
void trace_put_event(const struct writer *writer, char phase, int64_t tid, int64_t begin_ns,
                     int64_t end_ns, json_t *members);
