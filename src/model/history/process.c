#include "model/history/process.h"

#include "util/units.h"

/* Threads that have lost their row, but whose spans are still drawn. */
enum { MOST_FOLDED_THREADS = 256 };
enum { MOST_SLOWEST = 8 };

struct process *process_new(const struct identity *identity, struct pool *pool)
{
    struct process *const process = xzalloc(1, sizeof *process);
    identity_copy(&process->identity, identity);
    process->pool = pool;
    MAP_GET(struct thread, &process->threads, (uint32_t){EXITED_THREADS})->state =
        (struct thread_state){.cpu_ns = -1, .name = "exited threads"};
    return process;
}

static void free_map_of_tallies(struct map *tallies)
{
    MAP_EACH (struct tally, tally, tallies) {
        stats_free(&tally->life);
        VEC_EACH (metadata, &tally->slowest)
            free(metadata->text);
        vec_free(&tally->slowest);
    }
    map_free(tallies);
}

static void free_tallies(struct thread *thread)
{
    free_map_of_tallies(&thread->tallies);
    free_map_of_tallies(&thread->facets);
    thread->last_tally = NULL;
}

void process_free(struct process *process)
{
    MAP_EACH (struct thread, thread, &process->threads) {
        free_tallies(thread);
        for (int tier = 0; tier < TIERS; tier++)
            track_free(&thread->tracks[tier], NULL);
    }
    map_free(&process->threads);
    VEC_EACH (interval, &process->history)
        interval_free(interval);
    vec_free(&process->history);
    kept_free(&process->kept);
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
        const struct tally *const tally = MAP_FIND(struct tally, &thread->tallies, path);
        if (tally)
            stats_add(&all, &tally->life);
    }
    return all;
}

struct stats process_life_of_row(const struct process *process, const struct path *merged)
{
    struct stats all = {0};
    MAP_EACH (const struct thread, thread, &process->threads)
        MAP_EACH (const struct tally, tally, &thread->tallies)
            if (tally->path->merged == merged)
                stats_add(&all, &tally->life);
    return all;
}

thread_rows process_thread_rows(const struct process *process, const struct snapshot *snapshot)
{
    thread_rows rows = {0};
    VEC_EACH (state, &snapshot->threads)
        if (process_thread(process, state->id)->state.id == state->id)
            vec_push(&rows, state);

    const struct thread *const exited = map_first(&process->threads);
    bool holds_anything = map_count(&exited->tallies) > 0;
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

struct tally *process_tally(struct process *process, struct thread *thread, const struct path *path)
{
    /* Changes come in the same order poll after poll, so the next tally is usually the one. */
    struct tally *tally = thread->last_tally ? map_next(thread->last_tally) : NULL;
    if (!tally || tally->path != path) {
        tally =
            MAP_GET(struct tally, path_is_facet(path) ? &thread->facets : &thread->tallies, path);
        if (!tally->path)
            *tally = (struct tally){path, .number = process->tally_count++};
    }
    return thread->last_tally = tally;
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

static void offer_metadata(struct tally *tally, struct slow_metadata metadata)
{
    if (!metadata.text ||
        (tally->slowest.count && metadata.duration_ns < vec_last(&tally->slowest)->duration_ns))
        return;
    if (tally->slowest.count == MOST_SLOWEST) {
        free(tally->slowest.items[0].text);
        vec_remove(&tally->slowest, 0, 1);
    }
    vec_push(&tally->slowest, metadata)->text = xstrcopy(metadata.text);
}

static void add_to_exited(struct process *into, const struct map *tallies)
{
    MAP_EACH (const struct tally, tally, tallies) {
        struct tally *const sum = process_tally(into, map_first(&into->threads), tally->path);
        stats_add(&sum->life, &tally->life);

        sum->warnings |= tally->warnings;
        VEC_EACH (metadata, &tally->slowest)
            offer_metadata(sum, *metadata);
    }
}

static void fold_thread(struct process *into, const struct thread *thread)
{
    add_to_exited(into, &thread->tallies);
    add_to_exited(into, &thread->facets);
}

/* Closes the gaps that folded threads leave, so that windows stay as small as the process. */
static void renumber_tallies(struct process *process)
{
    process->tally_count = 0;
    process->revision++;
    MAP_EACH (struct thread, thread, &process->threads) {
        MAP_EACH (struct tally, tally, &thread->tallies)
            tally->number = process->tally_count++;
        MAP_EACH (struct tally, tally, &thread->facets)
            tally->number = process->tally_count++;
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

    bool has_folded = false;
    size_t excess = amount_subtract(map_count(&process->threads),
                                    1 + snapshot->threads.count + MOST_FOLDED_THREADS);
    for (struct thread *thread = map_next(exited), *next; thread; thread = next) {
        next = map_next(thread);
        if (!thread->folded && !snapshot_thread(snapshot, thread->state.id)) {
            fold_thread(process, thread);
            has_folded = true;
            free_tallies(thread);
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
    if (has_folded)
        renumber_tallies(process);
}

static void add_spans(struct process *process, const struct update *update)
{
    VEC_EACH (batch, &update->batches) {
        struct thread *const thread = process_thread(process, batch->thread);
        if (batch->lost.count)
            track_add_gap(&thread->tracks[batch->tier], batch->lost);
        if (!batch->span_count)
            continue;

        const struct span *const spans = update->spans.items + batch->first_span;
        track_add(&thread->tracks[batch->tier], spans, batch->span_count);
        size_t newest = batch->span_count - 1;
        while (newest > 0 && !path_is_work(spans[newest].path))
            newest--;
        if (path_is_work(spans[newest].path))
            thread->last_end_ns = MAX(thread->last_end_ns, spans[newest].end_ns);
    }
}

void process_apply(struct process *process, const struct update *update)
{
    struct interval *const interval = vec_push(&process->history, (struct interval){0});
    snapshot_copy(&interval->snapshot, &update->snapshot);
    update_threads(process, &update->snapshot);

    struct thread *thread = NULL;
    VEC_EACH (change, &update->changes) {
        if (!thread || thread->state.id != change->thread)
            thread = process_thread(process, change->thread);
        struct tally *const tally = process_tally(process, thread, change->path);
        const struct stats stats = change_stats(update, change);
        stats_prefetch(&tally_ahead(tally)->life);
        stats_add(&tally->life, &stats);
        tally->warnings |= change->warnings;
        offer_metadata(tally, (struct slow_metadata){change->metadata, change->metadata_ns,
                                                     update->snapshot.time_ns});
        packed_add(&interval->changes, thread->state.id, change->path, &stats);
        if (update->snapshot.threads.count > 1)
            pool_add(process->pool, change->path, &stats);
    }
    interval_seal(interval, process->pool);
    add_spans(process, update);
    VEC_EACH (slow, &update->slow)
        kept_add(&process->kept, slow);
}

static void fold_open_task(open_tasks *sum, const struct open_task *task)
{
    struct open_task *same = NULL;
    VEC_EACH (other, sum)
        if (other->path == task->path)
            same = other;
    if (!same)
        same = vec_push(sum, (struct open_task){.path = task->path, .stopped = true});
    same->count = amount_add(same->count, task->count);
    same->age_ns = amount_add(same->age_ns, task->age_ns);
    for (int i = 0; i < MEASURE_COUNT; i++)
        same->measures.all[i] = amount_add(same->measures.all[i], task->measures.all[i]);
}

static void fold_snapshot(struct snapshot *sum, const struct snapshot *more)
{
    sum->until_ns = MAX(sum->until_ns, more->until_ns);
    sum->knows_cpu |= more->knows_cpu;
    sum->cpu_ns = amount_add(sum->cpu_ns, more->cpu_ns);
    sum->dropped = amount_add(sum->dropped, more->dropped);
    for (int warning = 0; warning < WARNINGS; warning++)
        sum->warnings[warning] = amount_add(sum->warnings[warning], more->warnings[warning]);
    VEC_EACH (task, &more->open)
        fold_open_task(&sum->open, task);
    VEC_EACH (facet, &more->open_facets)
        fold_open_task(&sum->open_facets, facet);
}

/* Finds the interval of a moment, or inserts one that has the state of the moment before. */
static struct interval *interval_at(struct process *process, int64_t time_ns)
{
    /* A snapshot is the first member of its interval. */
    const struct snapshot *const before = process_at(process, time_ns);
    const size_t after =
        before ? (size_t)((const struct interval *)before - process->history.items) + 1 : 0;
    if (before && before->time_ns == time_ns)
        return &process->history.items[after - 1];

    struct interval made = {.snapshot.state = PROCESS_EXITED};
    if (before)
        snapshot_copy(&made.snapshot, before);
    made.snapshot.time_ns = time_ns;
    vec_push(&process->history, made);
    struct interval *const place = &process->history.items[after];
    memmove(place + 1, place, (process->history.count - 1 - after) * sizeof *place);
    *place = made;
    return place;
}

static void fold_changes(struct pool *pool, struct interval *sum, const struct interval *more)
{
    pool_add_all(pool, unpacker_of_all(&pool->unpacking, &sum->changes));
    pool_add_all(pool, unpacker_of_all(&pool->unpacking, interval_pooled(more)));
    packed_free(&sum->changes);
    pool_drain(pool, &sum->changes, EXITED_THREADS);
    interval_seal(sum, pool);
}

void process_fold(struct process *into, struct process *dead)
{
    into->identity.folded_count++;
    into->identity.begin_ns = MIN(into->identity.begin_ns, dead->identity.begin_ns);
    VEC_EACH (interval, &dead->history)
        fold_changes(into->pool, interval_at(into, interval->snapshot.time_ns), interval);
    VEC_EACH (interval, &into->history) {
        const struct snapshot *const then = process_at(dead, interval->snapshot.time_ns);
        if (then)
            fold_snapshot(&interval->snapshot, then);
    }

    struct thread *const exited = map_first(&into->threads);
    MAP_EACH (struct thread, thread, &dead->threads) {
        fold_thread(into, thread);
        for (int tier = 0; tier < TIERS; tier++)
            track_free(&thread->tracks[tier], &exited->tracks[tier]);
    }
    into->revision++;

    MAP_EACH (const struct slow_instance, slow, &dead->kept.by_id) {
        struct slow_instance renumbered = *slow;
        renumbered.id += dead->identity.id;
        renumbered.thread = EXITED_THREADS;
        kept_add(&into->kept, &renumbered);
    }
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
