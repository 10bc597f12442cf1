#include "export/trace_events.h"

#include <inttypes.h>

struct lane_key {
    uint64_t process, thread;
};

#define WHOLE_PROCESS UINT64_MAX

static int64_t origin_of(const struct report *report)
{
    const struct period period = report->window->period;
    if (period.from_ns == WHOLE_LIFE && report->first_ns)
        return report->first_ns;
    const int64_t from_ns = scope_times(report->window, &report->scope).from_ns;
    return from_ns ? from_ns : period.to_ns;
}

struct trace *trace_of(struct report *report)
{
    struct trace *const trace = map_get(&report->memo, "", 0, sizeof *trace);
    if (!trace->next_id) {
        *trace = (struct trace){.origin_ns = origin_of(report), .next_id = 1};
        fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", report->out);
    }
    return trace;
}

static struct word microseconds(int64_t ns)
{
    return format_word("%" PRId64 ".%03d", ns / 1000, (int)(ns % 1000));
}

int64_t trace_time(const struct writer *writer, int64_t time_ns)
{
    return MAX(time_ns - writer->trace->origin_ns, 0);
}

/* Times are written by hand: a double cannot hold three decimals of a long trace. */
void trace_put_event(const struct writer *writer, char phase, int64_t tid, int64_t begin_ns,
                     int64_t end_ns, json_t *members)
{
    FILE *const out = writer->report->out;
    fprintf(out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":%s,",
            writer->trace->events++ ? "," : "", phase, writer->pid, tid,
            microseconds(trace_time(writer, begin_ns)).text);
    if (phase == 'X')
        fprintf(out, "\"dur\":%s,",
                microseconds(trace_time(writer, end_ns) - trace_time(writer, begin_ns)).text);
    jsonout_members(out, members);
    fputc('}', out);
}

static void put_name(const struct writer *writer, const char *what, int64_t tid, const char *name)
{
    trace_put_event(writer, 'M', tid, 0, 0,
                    json_pack("{ss s{ss}}", "name", what, "args", "name", name));
}

/* Ids recur, over time and between containers and hosts, and a trace needs them distinct. */
static int64_t claim_number(struct report *report, uint64_t within, int64_t wanted)
{
    enum { BEYOND_ANY_PID = 1 << 22 };
    const uint64_t key[] = {within, (uint64_t)wanted, 0};
    uint64_t *const uses = MAP_GET(uint64_t, &report->memo, key);
    return wanted + (int64_t)(*uses)++ * BEYOND_ANY_PID;
}

struct writer trace_writer_for(struct report *report, const struct identity *identity)
{
    struct writer writer = {report, trace_of(report), identity, 0};

    struct lane *const lane =
        MAP_GET(struct lane, &report->memo, ((struct lane_key){identity->id, WHOLE_PROCESS}));
    if (!lane->wanted) {
        char *const title = process_title(identity);
        lane->wanted = true;
        lane->number = writer.pid = claim_number(report, 0, identity->pid);
        put_name(&writer, "process_name", 0, title);
        free(title);
    }
    writer.pid = lane->number;
    return writer;
}

struct lane *trace_lane_of(const struct writer *writer, const struct snapshot *snapshot,
                           uint32_t thread)
{
    static const struct thread_state exited = {.name = "exited threads"};
    const struct thread_state *state = snapshot_thread(snapshot, thread);
    const struct lane_key key = {writer->identity->id, thread};
    struct lane *lane = MAP_FIND(struct lane, &writer->report->memo, key);
    if (!lane) {
        state = state ? state : &exited;
        lane = MAP_GET(struct lane, &writer->report->memo, key);
        lane->number = claim_number(writer->report, key.process, state->tid);
        lane->wanted = scope_has_thread(&writer->report->scope, state);
    }
    if (state && lane->wanted && strcmp(lane->name, state->name) != 0) {
        memcpy(lane->name, state->name, sizeof lane->name);
        put_name(writer, "thread_name", lane->number, lane->name);
    }
    return lane;
}
