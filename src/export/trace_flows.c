#include "export/trace_flows.h"

/* A trace can be endless, so a newer id takes the place of an older one. */
enum { REMEMBERED_IDS = 1 << 16 };

struct flow_end {
    int64_t pid, tid, begin_ns, end_ns;
    uint32_t id;
    bool is_slice; /* an X event, to which a flow can be tied */
};

static struct flow_end end_at(const struct placed *placed)
{
    const struct span *const span = &placed->span;
    return (struct flow_end){placed->pid,    placed->first_tid,
                             span->begin_ns, span->end_ns,
                             span->id,       path_is_work(span->path) && !span->unnested};
}

static struct flow_end *place_of(const struct writer *writer, uint32_t id)
{
    struct flow_end *const ends =
        map_get(&writer->report->memo, "ids", strlen("ids"), REMEMBERED_IDS * sizeof *ends);
    return &ends[(id + (uint64_t)writer->pid * 7919) % REMEMBERED_IDS];
}

void trace_flows_remember(const struct writer *writer, const struct placed *parent)
{
    if (parent->span.id)
        *place_of(writer, parent->span.id) = end_at(parent);
}

static void put_end(const struct writer *writer, char phase, const struct flow_end *end,
                    int64_t time_ns, uint64_t flow)
{
    /* Perfetto ties a flow only to a slice of a thread, so any other span gets an empty one. */
    if (!end->is_slice)
        trace_put_event(writer, 'X', end->tid, time_ns, time_ns,
                        json_pack("{ss ss}", "name", "link", "cat", "itt-top"));
    trace_put_event(writer, phase, end->tid, time_ns, 0,
                    json_pack("{ss ss sI ss*}", "name", "parent", "cat", "itt-top", "id",
                              (json_int_t)flow, "bp", phase == 'f' ? "e" : NULL));
}

void trace_flows_join(const struct writer *writer, const struct placed *child)
{
    const uint32_t parent_id = child->span.parent_id;
    const struct flow_end *const from = parent_id ? place_of(writer, parent_id) : NULL,
                                 to = end_at(child);
    if (!from || from->id != parent_id || from->pid != to.pid || from->begin_ns > to.begin_ns)
        return;
    if (from->tid == to.tid && from->is_slice && to.is_slice && to.end_ns <= from->end_ns)
        return; /* nesting already shows it */
    const uint64_t flow = writer->trace->next_id++;
    put_end(writer, 's', from, from->begin_ns, flow);
    put_end(writer, 'f', &to, to.begin_ns, flow);
}
