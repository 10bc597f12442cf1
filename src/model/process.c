#include "model/process.h"

#include "model/pool.h"
#include "model/warnings.h"
#include "util/units.h"

/* Threads that have lost their row, but whose spans are still drawn. */
enum { MOST_FOLDED_THREADS = 256 };
enum { MOST_NOTES = 8 };

struct process *process_new(const struct identity *identity)
{
    struct process *const process = xzalloc(1, sizeof *process);
    identity_copy(&process->identity, identity);
    MAP_GET(struct thread, &process->threads, (uint32_t){EXITED_THREADS})->state =
        (struct thread_state){.cpu_ns = -1, .name = "exited threads"};
    return process;
}

static void free_cells(struct thread *thread)
{
    MAP_EACH (struct cell, cell, &thread->cells) {
        stats_free(&cell->life);
        VEC_EACH (note, &cell->notes)
            free(note->text);
        vec_free(&cell->notes);
    }
    map_free(&thread->cells);
    thread->last_cell = NULL;
}

void process_free(struct process *process)
{
    process_clear_window(process);
    MAP_EACH (struct thread, thread, &process->threads) {
        free_cells(thread);
        for (int tier = 0; tier < TIERS; tier++)
            track_free(&thread->tracks[tier], NULL);
    }
    map_free(&process->threads);
    VEC_EACH (interval, &process->history)
        interval_free(interval);
    vec_free(&process->history);
    identity_free(&process->identity);
    free(process);
}

struct thread *process_thread(const struct process *process, uint32_t id)
{
    struct thread *const thread = MAP_FIND(struct thread, &process->threads, id);
    return thread && !thread->folded ? thread : map_first(&process->threads);
}

struct stats process_life_of(const struct process *process, const struct path *path)
{
    struct stats all = {0};
    MAP_EACH (const struct thread, thread, &process->threads) {
        const struct cell *const cell = MAP_FIND(struct cell, &thread->cells, path);
        if (cell)
            stats_add(&all, &cell->life);
    }
    return all;
}

thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot)
{
    thread_rows rows = {0};
    VEC_EACH (state, &snapshot->threads)
        if (process_thread(process, state->id)->state.id == state->id)
            vec_push(&rows, state);

    const struct thread *const exited = map_first(&process->threads);
    bool holds_anything = map_count(&exited->cells) > 0;
    VEC_EACH (task, &snapshot->open)
        holds_anything |= task->thread == EXITED_THREADS;
    if (holds_anything)
        vec_push(&rows, &exited->state);
    return rows;
}

int64_t process_cpu_ns(const struct process *process, const struct thread_state *state,
                       int64_t from_ns)
{
    const struct snapshot *const before = process_at(process, from_ns);
    const struct thread_state *const then = before ? snapshot_thread(before, state->id) : NULL;
    return state->cpu_ns < 0 ? -1 : MAX(state->cpu_ns - (then ? MAX(then->cpu_ns, 0) : 0), 0);
}

struct cell *thread_cell(struct thread *thread, const struct path *path)
{
    /* Changes come in the same order poll after poll, so the next cell is usually the one. */
    struct cell *cell = thread->last_cell ? map_next(thread->last_cell) : NULL;
    if (!cell || cell->path != path) {
        cell = MAP_GET(struct cell, &thread->cells, path);
        cell->path = path;
    }
    return thread->last_cell = cell;
}

const struct snapshot *process_at(const struct process *process, int64_t time_ns)
{
    size_t low = 0, high = process->history.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (process->history.items[middle].snapshot.time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &process->history.items[low - 1].snapshot : NULL;
}

static void offer_note(struct cell *cell, struct slow_note note)
{
    if (!note.text || (cell->notes.count && note.duration_ns < vec_last(&cell->notes)->duration_ns))
        return;
    if (cell->notes.count == MOST_NOTES) {
        free(cell->notes.items[0].text);
        vec_remove(&cell->notes, 0, 1);
    }
    vec_push(&cell->notes, note)->text = xstrcopy(note.text);
}

static void add_cells(struct thread *into, const struct thread *thread)
{
    MAP_EACH (const struct cell, cell, &thread->cells) {
        struct cell *const sum = thread_cell(into, cell->path);
        stats_add(&sum->life, &cell->life);
        totals_add(&sum->window, cell->window);
        sum->warnings |= cell->warnings;
        VEC_EACH (note, &cell->notes)
            offer_note(sum, *note);
    }
}

static void update_threads(struct process *process, const struct snapshot *snapshot)
{
    struct thread *const exited = map_first(&process->threads);
    VEC_EACH (state, &snapshot->threads) {
        struct thread *const thread = MAP_GET(struct thread, &process->threads, state->id);
        thread->state = *state;
        thread->folded = false;
    }

    size_t excess = amount_subtract(map_count(&process->threads),
                                    1 + snapshot->threads.count + MOST_FOLDED_THREADS);
    for (struct thread *thread = map_next(exited), *next; thread; thread = next) {
        next = map_next(thread);
        if (!thread->folded && !snapshot_thread(snapshot, thread->state.id)) {
            add_cells(exited, thread);
            free_cells(thread);
            thread->folded = true;
            if (!thread->state.end_ns)
                thread->state.end_ns = snapshot->until_ns;
        }
        if (thread->folded && excess) {
            excess--;
            for (int tier = 0; tier < TIERS; tier++)
                track_free(&thread->tracks[tier], &exited->tracks[tier]);
            map_remove(&process->threads, thread);
        }
    }
}

static void add_spans(struct process *process, const struct sample *sample)
{
    VEC_EACH (run, &sample->runs) {
        struct thread *const thread = process_thread(process, run->thread);
        if (run->lost.count)
            track_add_gap(&thread->tracks[run->tier], run->lost);
        if (!run->span_count)
            continue;

        const struct span *const spans = sample->spans.items + run->first_span;
        track_add(&thread->tracks[run->tier], spans, run->span_count);
        size_t newest = run->span_count - 1;
        while (newest > 0 && !path_is_work(spans[newest].path))
            newest--;
        if (path_is_work(spans[newest].path))
            thread->last_end_ns = MAX(thread->last_end_ns, spans[newest].end_ns);
    }
}

void process_apply(struct process *process, const struct sample *sample)
{
    struct interval *const interval = vec_push(&process->history, (struct interval){0});
    snapshot_copy(&interval->snapshot, &sample->snapshot);
    update_threads(process, &sample->snapshot);

    struct thread *thread = NULL;
    VEC_EACH (change, &sample->changes) {
        if (!thread || thread->state.id != change->thread)
            thread = process_thread(process, change->thread);
        struct cell *const cell = thread_cell(thread, change->path);
        const struct stats stats = change_stats(sample, change);
        stats_prefetch(&cell_ahead(cell)->life);
        stats_add(&cell->life, &stats);
        cell->warnings |= change->warnings;
        offer_note(cell,
                   (struct slow_note){change->note, change->note_ns, sample->snapshot.time_ns});
        packed_add(&interval->changes, thread->state.id, change->path, &stats);
        if (sample->snapshot.threads.count > 1)
            pool_add(change->path, &stats);
    }
    interval_seal(interval);
    add_spans(process, sample);
    warnings_find_stuck(process, &interval->snapshot);
}

static void fold_open_task(struct snapshot *sum, const struct open_task *task)
{
    struct open_task *same = NULL;
    VEC_EACH (other, &sum->open)
        if (other->path == task->path)
            same = other;
    if (!same)
        same = vec_push(&sum->open, (struct open_task){.path = task->path, .stopped = true});
    same->count = amount_add(same->count, task->count);
    same->age_ns = amount_add(same->age_ns, task->age_ns);
}

void process_fold(struct process *into, const struct process *dead)
{
    if (!into->history.count)
        vec_push(&into->history, (struct interval){.snapshot.state = PROCESS_EXITED});
    struct interval *const interval = into->history.items;
    struct snapshot *const sum = &interval->snapshot;
    const struct snapshot *const last = process_now(dead);

    into->identity.folded_count++;
    into->identity.begin_ns = MIN(into->identity.begin_ns, dead->identity.begin_ns);
    sum->until_ns = MAX(sum->until_ns, last->until_ns);
    sum->dropped = amount_add(sum->dropped, last->dropped);
    for (int warning = 0; warning < WARNINGS; warning++)
        sum->warnings[warning] = amount_add(sum->warnings[warning], last->warnings[warning]);
    VEC_EACH (task, &last->open)
        fold_open_task(sum, task);

    struct thread *const exited = map_first(&into->threads);
    MAP_EACH (const struct thread, thread, &dead->threads)
        add_cells(exited, thread);
    packed_free(&interval->changes);
    MAP_EACH (const struct cell, cell, &exited->cells)
        packed_add(&interval->changes, EXITED_THREADS, cell->path, &cell->life);
    process_clear_window(into);
}

char *process_title(const struct identity *identity)
{
    const struct word which =
        identity->folded_count ? format_word("%s exited", format_count(identity->folded_count).text)
                               : format_word("%d", identity->pid);
    const bool labelled = identity->label[0] != '\0';
    return xprintf("%s%s%s%s (%s)", identity->name, labelled ? "[" : "", identity->label,
                   labelled ? "]" : "", which.text);
}
