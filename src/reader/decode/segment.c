#include "reader/decode/segment.h"

#include <errno.h>
#include <unistd.h>

#include "reader/decode/segment_state.h"
#include "segment/files.h"
#include "symbols/code_maps.h"
#include "util/text.h"

#define COPY_AS_UTF8(field) text_repair(field, sizeof(field))

/* The viewer adjusts its conversion as its two clocks drift apart, so each poll copies it anew. */
static void update_monotonic_conversion(struct segment *segment)
{
    segment->shifted_monotonic = *timebase_conversion(SEG_CLOCK_MONOTONIC);
    segment->shifted_monotonic.origin_ticks += segment->monotonic_shift_ns;
}

static void choose_clocks(struct segment *segment, const struct seg_identity *shared)
{
    char boot_id[sizeof shared->boot_id];
    seg_boot_id(boot_id, sizeof boot_id);

    segment->monotonic_shift_ns =
        (uint64_t)shared->offsets.monotonic_ns - (uint64_t)segment->viewer_offsets.monotonic_ns;
    update_monotonic_conversion(segment);
    segment->monotonic = &segment->shifted_monotonic;
    segment->ticks =
        shared->clock == SEG_CLOCK_TSC ? timebase_conversion(SEG_CLOCK_TSC) : segment->monotonic;
    if (shared->boot_id[0] && strncmp(boot_id, shared->boot_id, sizeof boot_id) != 0) {
        const struct seg_header *const header = segment->mapping.header;
        timebase_of_past_boot(shared, seg_load(header->later_ticks),
                              seg_load(header->later_monotonic_ns), &segment->past_ticks,
                              &segment->past_monotonic);
        segment->ticks = &segment->past_ticks;
        segment->monotonic = &segment->past_monotonic;
    }
}

/* A process holds a lock on its file while the file is mapped. Call after mapping_begin. */
static bool is_alive(const struct segment *segment)
{
    const int fd = mapping_reopen(&segment->mapping);
    if (fd >= 0) {
        const bool is_held = seg_file_is_held(fd);
        close(fd);
        return is_held;
    }
    if (errno != ENOENT)
        return true;

    /* The process removed its file at exit, or something else removed it while the process runs. */
    const enum procfs_answer answer =
        segment->process.pid > 0 ? procfs_has_mapped(segment->process.pid, segment->mapping.name)
                                 : ANSWER_UNKNOWN;
    return answer == ANSWER_UNKNOWN ? !seg_load(segment->mapping.header->exit_ticks)
                                    : answer == ANSWER_YES;
}

static void read_origin(struct segment *segment, const struct seg_identity *shared)
{
    const uint64_t start_boot_ns = (uint64_t)shared->start_boot_ns -
                                   (uint64_t)shared->offsets.boot_ns +
                                   (uint64_t)segment->viewer_offsets.boot_ns;
    struct process_origin *const origin = &segment->process;
    *origin = (struct process_origin){.id = shared->id,
                                      .parent_id = shared->parent_id,
                                      .launcher = shared->launcher,
                                      .pid = shared->pid,
                                      .ppid = shared->ppid,
                                      .start_boot_ns = (int64_t)start_boot_ns};
    origin->alive = is_alive(segment);

    segment->in_other_pid_namespace = shared->pid_namespace != seg_pid_namespace();
    if (segment->in_other_pid_namespace) {
        struct proc_stat status;
        origin->pid = origin->alive ? procfs_lock_holder(&segment->mapping.status) : 0;
        origin->ppid = origin->pid && procfs_stat(origin->pid, 0, &status) ? status.ppid : 0;
    } else {
        memcpy(origin->ancestors, shared->ancestors, sizeof origin->ancestors);
    }
}

static void read_identity(struct segment *segment, const struct seg_identity *shared)
{
    const bool is_visible = segment->process.pid != 0;
    struct identity *const identity = &segment->identity;
    *identity = (struct identity){
        .id = shared->id ? shared->id : 1,
        .is_instrumented = true,
        .pid = is_visible ? segment->process.pid : shared->pid,
        .ppid = is_visible ? segment->process.ppid : shared->ppid,
        .begin_ns = ticks_to_time(segment->ticks, shared->start_ticks),
        .start_wall_ns = CLAMP(shared->start_wall_ns, 0, TIME_MAX),
        .host = COPY_AS_UTF8(shared->host),
        .name = COPY_AS_UTF8(shared->name),
        .label = COPY_AS_UTF8(shared->label),
        .domains = COPY_AS_UTF8(shared->domains),
        .bad_settings = COPY_AS_UTF8(shared->bad_settings),
        .argv = procfs_split_arguments(shared->argv, MIN(shared->argv_bytes, sizeof shared->argv)),
    };
    segment->seen_alive_ns = identity->begin_ns;
    segment->start_cpu_ns = CLAMP(shared->start_cpu_ns, 0, TIME_MAX);
    segment->cpu_ns = -1;
}

static void mark_in_catalog(void *context, struct catalog *catalog)
{
    const struct segment *const segment = context;
    MAP_EACH (const char *const, text, &segment->texts)
        catalog_mark_name(catalog, *text);
    MAP_EACH (const struct known_node, node, &segment->nodes)
        catalog_mark_path(catalog, node->path);
}

struct segment *segment_open(int dir_fd, const char *name, struct catalog *catalog, char **problem)
{
    struct segment *const segment = xzalloc(1, sizeof *segment);
    if ((*problem = mapping_open(&segment->mapping, dir_fd, name))) {
        free(segment);
        return NULL;
    }
    segment->catalog = catalog;
    segment->catalog_user = (struct catalog_user){segment, .mark = mark_in_catalog};
    catalog_add_user(catalog, &segment->catalog_user);
    segment->viewer_offsets = clock_offsets_read();
    mapping_begin(&segment->mapping);
    const struct seg_identity shared = segment->mapping.header->identity;
    choose_clocks(segment, &shared);
    read_origin(segment, &shared);
    read_identity(segment, &shared);
    if (mapping_end(&segment->mapping))
        return segment;

    const int error = segment->mapping.error;
    *problem = error ? xprintf("cannot map it: %s", strerror(error))
                     : xprintf("damaged: %s", segment->mapping.damage);
    segment_close(segment);
    errno = error;
    return NULL;
}

void segment_close(struct segment *segment)
{
    VEC_EACH (slot, &segment->slots)
        vec_free(&slot->nodes);
    vec_free(&segment->slots);
    MAP_EACH (struct known_node, node, &segment->nodes)
        for (int block = 0; block < SEG_HISTOGRAM_BLOCKS; block++)
            free(node->buckets[block]);
    catalog_remove_user(segment->catalog, &segment->catalog_user);
    map_free(&segment->nodes);
    map_free(&segment->texts);
    map_free(&segment->function_names);
    identity_free(&segment->identity);
    standby_release(segment);
    map_free(&segment->outer_tids);
    vec_free(&segment->slow);
    mapping_close(&segment->mapping);
    free(segment);
}

const struct process_origin *segment_origin(const struct segment *segment)
{
    return &segment->process;
}

void segment_continue(struct segment *segment, const struct identity *earlier, bool keeps_id,
                      int64_t start_cpu_ns)
{
    struct identity *const identity = &segment->identity;
    identity->id = keeps_id ? earlier->id : identity->id;
    identity->revision = earlier->revision + 1;
    if (earlier->begin_ns < identity->begin_ns) {
        identity->begin_ns = earlier->begin_ns;
        identity->start_wall_ns = earlier->start_wall_ns;
        segment->start_cpu_ns = start_cpu_ns;
    }
}

void segment_wake(struct segment *segment)
{
    segment->standby.should_wake_collector = true;
}

const char *segment_damage(const struct segment *segment)
{
    return segment->mapping.damage;
}

struct seg_failures segment_failures(struct segment *segment)
{
    struct seg_failures copy = {0};
    const struct seg_failures *const shared = &segment->mapping.header->failures;
    mapping_begin(&segment->mapping);
    for (int i = 0; i < SEG_FAILURE_CAUSES; i++) {
        copy.causes[i].processes = seg_load(shared->causes[i].processes);
        copy.causes[i].error = seg_load(shared->causes[i].error);
        copy.causes[i].first_pid = seg_load(shared->causes[i].first_pid);
    }
    copy.file_counts.begun = seg_load(shared->file_counts.begun);
    copy.file_counts.made = seg_load(shared->file_counts.made);
    return mapping_end(&segment->mapping) ? copy : (struct seg_failures){0};
}

int segment_mapping_error(const struct segment *segment)
{
    return segment->mapping.error;
}

static void poll_counters(struct segment *segment, struct snapshot *snapshot)
{
    struct mapping *const mapping = &segment->mapping;
    for (seg_offset offset = seg_load(mapping->header->counters); offset;) {
        const struct seg_counter *const shared = MAPPING_AT(struct seg_counter, mapping, offset);
        if (!shared)
            return;
        const uint32_t type = shared->type;
        const seg_offset next = shared->next;
        const struct counter counter = {text_at(segment, shared->domain),
                                        text_at(segment, shared->name), (enum number_type)type,
                                        .bits = seg_load(shared->bits)};
        if (!mapping_expect(mapping,
                            type <= NUMBER_REAL && next < offset &&
                                snapshot->counters.count < 2 * (size_t)LIMIT_COUNTERS,
                            "a counter makes no sense"))
            return;
        vec_push(&snapshot->counters, counter);
        offset = next;
    }
}

/* A process that ran no exit handlers (PROCESS_TERMINATED) ended at its last sign of life. */
static void set_end_time(struct segment *segment, struct snapshot *snapshot, uint64_t exit_ticks)
{
    int64_t last_ns = segment->seen_alive_ns;
    VEC_EACH (task, &snapshot->open)
        if (!task->path->key.clock)
            last_ns = MAX(last_ns, task->begin_ns);
    VEC_EACH (thread, &snapshot->threads)
        last_ns = MAX(last_ns, MAX(thread->begin_ns, thread->end_ns));
    if (exit_ticks)
        last_ns = MAX(last_ns, ticks_to_time(segment->ticks, exit_ticks));

    const int64_t now_ns = timebase_now();
    snapshot->until_ns = segment->process.alive ? now_ns : MIN(last_ns, now_ns);
    snapshot->until_ns = MAX(snapshot->until_ns, segment->identity.begin_ns);
    snapshot->end_estimated = !segment->process.alive && !exit_ticks;
    snapshot->state = segment->process.alive ? PROCESS_ALIVE
                      : exit_ticks           ? PROCESS_EXITED
                                             : PROCESS_TERMINATED;
    segment->seen_alive_ns = snapshot->until_ns;
    unaccounted_charge(segment, snapshot);
    if (!segment->process.alive)
        VEC_EACH (thread, &snapshot->threads)
            thread->end_ns = thread->end_ns ? thread->end_ns : MAX(snapshot->until_ns, 1);
}

/* A process that was killed stored no final CPU time, so the last one that we read stands. */
static void poll_cpu(struct segment *segment, struct snapshot *snapshot, bool has_exited)
{
    int64_t cpu_ns = -1;
    if (segment->process.alive && segment->process.pid > 0)
        cpu_ns = procfs_cpu_ns(segment->process.pid);
    else if (has_exited)
        cpu_ns = seg_load(segment->mapping.header->exit_cpu_ns);

    segment->cpu_ns = CLAMP(cpu_ns, segment->cpu_ns, TIME_MAX);
    snapshot->knows_cpu = segment->cpu_ns >= segment->start_cpu_ns;
    snapshot->cpu_ns =
        snapshot->knows_cpu ? (uint64_t)(segment->cpu_ns - segment->start_cpu_ns) : 0;
}

static void poll_memory(struct segment *segment, struct snapshot *snapshot)
{
    if (segment->process.alive && segment->process.pid > 0)
        procfs_update_memory(process_live_thread(segment->process.pid), &segment->memory);
    snapshot->rss_bytes = segment->memory.rss_bytes;
    snapshot->anonymous_bytes = segment->memory.anonymous_bytes;
}

void segment_poll(struct segment *segment, int64_t time_ns, size_t span_budget,
                  struct update *update)
{
    const struct seg_header *const header = segment->mapping.header;
    struct snapshot *const snapshot = &update->snapshot;
    update->identity = &segment->identity;
    snapshot->time_ns = time_ns;

    mapping_begin(&segment->mapping);
    /* Liveness is checked first, so that all that we then read of a dead process is final. */
    segment->process.alive = segment->process.alive && is_alive(segment);
    update_monotonic_conversion(segment);
    const uint64_t exit_ticks = seg_load(header->exit_ticks);
    const uint32_t collection = seg_load(header->collection);
    snapshot->collection = collection < COLLECTIONS ? collection : COLLECTION_ON;
    snapshot->dropped = MIN(seg_load(header->dropped), AMOUNT_MAX);
    for (int warning = 0; warning < COLLECTOR_WARNINGS; warning++)
        snapshot->warnings[warning] = MIN(seg_load(header->warnings[warning]), AMOUNT_MAX);
    const seg_offset ignored = seg_load(header->ignored_calls);
    snapshot->ignored_calls = ignored ? text_at(segment, ignored) : NULL;
    segment->reads_cpu = header->identity.reads_cpu;
    slots_poll(segment, update);
    slow_poll(segment, update);
    spans_poll(segment, span_budget, update);
    poll_counters(segment, snapshot);
    poll_cpu(segment, snapshot, exit_ticks != 0);
    poll_memory(segment, snapshot);

    if (!mapping_is_intact(&segment->mapping)) {
        snapshot->warnings[WARNING_DAMAGED] = 1;
        segment->process.alive = false;
    }
    set_end_time(segment, snapshot, exit_ticks);
    standby_describe(segment, snapshot);
    /* If the file was truncated in these last steps, the next poll says so. */
    mapping_end(&segment->mapping);
}
