#include "reader/sampler/thread_rows.h"

#include "reader/system/timebase.h"

/* /proc gives the time at which a thread started in units of this. */
enum { START_UNIT_NS = 10 * NS_PER_MS };

/*
 * Keys lie above all serials, and sort by tid, which has at most 22 bits. The low bits of the start
 * time tell apart the threads that have had one tid.
 */
static uint32_t key_of(pid_t tid, const struct proc_stat *status)
{
    return 1U << 30 | (uint32_t)tid << 8 | (uint8_t)(status->start_boot_ns / START_UNIT_NS);
}

struct thread_row *thread_rows_get(struct thread_table *table, pid_t tid, pid_t inner_tid,
                                   const struct proc_stat *status)
{
    const uint32_t key = key_of(tid, status);
    struct thread_row *const row = MAP_GET(struct thread_row, &table->by_key, key);
    row->state.end_ns = 0;
    if (row->key)
        return row;

    /* What a thread did before its process's entry began does not count. */
    const int64_t start_ns = timebase_from_boot(status->start_boot_ns);
    const bool is_older = start_ns + START_UNIT_NS < table->begin_ns;
    *row = (struct thread_row){
        .key = key,
        .tid = tid,
        .state = {.tid = inner_tid,
                  .begin_ns = is_older ? timebase_now() : MAX(start_ns, table->begin_ns),
                  .cpu_ns = -1},
        .start = is_older ? procfs_schedstat(table->pid, tid) : (struct schedstat){0}};
    thread_state_set_name(&row->state, status->name);
    return row;
}

void thread_row_read_times(const struct thread_table *table, struct thread_row *row)
{
    const struct schedstat now = procfs_schedstat(table->pid, row->tid);
    if (!now.timeslices)
        return;
    row->state.cpu_ns = (int64_t)amount_subtract(now.cpu_ns, row->start.cpu_ns);
    row->state.ready_ns = amount_subtract(now.ready_ns, row->start.ready_ns);
    row->state.knows_ready = true;
    row->times_read_ns = timebase_now();
}

void thread_row_read(const struct thread_table *table, struct thread_row *row)
{
    struct proc_stat status;
    if (row->state.end_ns)
        return;
    if (!procfs_stat(table->pid, row->tid, &status) || key_of(row->tid, &status) != row->key) {
        row->state.end_ns = timebase_now();
        return;
    }
    thread_state_set_name(&row->state, status.name);
    row->state.kernel_state = status.state;
    thread_row_read_times(table, row);
}

void thread_row_mark(struct thread_row *row, const struct task_thread *marked)
{
    row->is_ignored = marked->is_ignored;
    row->is_named = marked->is_named;
    if (row->serial)
        return;
    row->serial = marked->serial;
    row->unmarked.cpu_ns = amount_subtract(marked->start_cpu_ns, row->start.cpu_ns);
    row->unmarked.ready_ns = amount_subtract(marked->start_ready_ns, row->start.ready_ns);
}

/* A segment counts a thread's life and times from its first ITT call. */
static void add_time_before_marks(struct thread_state *state, const struct thread_row *row)
{
    state->begin_ns = MIN(state->begin_ns, row->state.begin_ns);
    if (state->cpu_ns >= 0)
        state->cpu_ns = (int64_t)MIN((uint64_t)state->cpu_ns + row->unmarked.cpu_ns, TIME_MAX);
    if (state->knows_ready)
        state->ready_ns = MIN(state->ready_ns + row->unmarked.ready_ns, TIME_MAX);
}

static void set_python_name(struct thread_state *state, const struct thread_row *row)
{
    if (*row->python_name && !row->is_named)
        thread_state_set_name(state, row->python_name);
}

static void replace_id(const struct map *ids, uint32_t *id)
{
    const uint32_t *const other = MAP_FIND(uint32_t, ids, *id);
    *id = other ? *other : *id;
}

static void replace_ids(const struct map *ids, struct update *update)
{
    VEC_EACH (thread, &update->snapshot.threads)
        replace_id(ids, &thread->id);
    VEC_EACH (task, &update->snapshot.open)
        replace_id(ids, &task->thread);
    VEC_EACH (facet, &update->snapshot.open_facets)
        replace_id(ids, &facet->thread);
    VEC_EACH (change, &update->changes)
        replace_id(ids, &change->thread);
    VEC_EACH (batch, &update->batches)
        replace_id(ids, &batch->thread);
    VEC_EACH (span, &update->spans)
        replace_id(ids, &span->origin);
    VEC_EACH (slow, &update->slow) {
        replace_id(ids, &slow->thread);
        VEC_EACH (span, &slow->spans)
            replace_id(ids, &span->thread);
    }
}

/* As in a segment, only the threads that ended last stay listed. */
static void forget_oldest_ended(struct thread_table *table)
{
    VEC(struct thread_row *) ended = {0};
    MAP_EACH (struct thread_row, row, &table->by_key)
        if (row->state.end_ns && !row->serial && !row->is_sampled)
            vec_push(&ended, row);
    vec_sort_by(row, &ended, DESCENDING((*row)->state.end_ns));
    for (size_t i = LIMIT_EXITED_THREADS; i < ended.count; i++)
        map_remove(&table->by_key, ended.items[i]);
    vec_free(&ended);
}

static struct thread_state state_in(const struct snapshot *snapshot, const struct thread_row *row)
{
    struct thread_state state = row->state;
    if (state.end_ns || snapshot->state != PROCESS_ALIVE) {
        const int64_t end_ns = state.end_ns ? state.end_ns : TIME_MAX;
        state.end_ns = CLAMP(end_ns, state.begin_ns, snapshot->until_ns);
        state.kernel_state = '\0';
    }
    return state;
}

void thread_rows_fill(struct thread_table *table, struct update *update)
{
    struct snapshot *const snapshot = &update->snapshot;
    VEC(struct thread_state) unlisted = {0};
    struct map ids = {0}; /* the id that replaces a serial */
    forget_oldest_ended(table);

    for (struct thread_row *row = map_first(&table->by_key), *next; row; row = next) {
        next = map_next(row);
        if (!row->state.id)
            row->state.id = row->serial ? row->serial : row->key;
        if (row->serial && row->serial != row->state.id)
            *MAP_GET(uint32_t, &ids, row->serial) = row->state.id;

        const struct thread_state *const marked =
            row->serial ? snapshot_thread(snapshot, row->serial) : NULL;
        if (marked) {
            struct thread_state *const state =
                snapshot->threads.items + (marked - snapshot->threads.items);
            if (row->was_unmarked)
                add_time_before_marks(state, row);
            set_python_name(state, row);
        } else if (row->serial && !row->is_sampled) {
            map_remove(&table->by_key, row);
        } else if (!row->is_ignored && !(row->serial && row->state.end_ns)) {
            /* It has no serial, or has got one since the segment was polled. */
            thread_row_read(table, row);
            set_python_name(vec_push(&unlisted, state_in(snapshot, row)), row);
        }
    }

    if (map_count(&ids))
        replace_ids(&ids, update);
    vec_append(&snapshot->threads, unlisted.items, unlisted.count);
    vec_sort_by(thread, &snapshot->threads, thread->id);
    vec_free(&unlisted);
    map_free(&ids);
}

uint32_t thread_rows_id(const struct thread_table *table, uint32_t key)
{
    const struct thread_row *const row = MAP_FIND(struct thread_row, &table->by_key, key);
    return row ? row->state.id : EXITED_THREADS;
}
