#include "model/history/window.h"

/* What a sum covers now. All zeros is nothing. */
struct coverage {
    struct period period;
    uint64_t revision;
};

struct thread_sums {
    struct coverage coverage;
    thread_totals totals;
};

struct process_sums {
    struct coverage coverage;
    struct map pooled;      /* struct stats, by path */
    struct map threads;     /* struct thread_sums, by id */
    struct map open_orders; /* the places in a list, sorted by thread; by the list's address */
    uint64_t revision;      /* of its exited threads, when the window last moved */
};

typedef VEC(uint32_t) open_order;

/* A sum on its way from one period to another. */
struct move {
    struct period old, now;
    size_t next, end; /* of the intervals that may enter or leave */
    bool starts_over;
};

static bool is_boundary(const struct session *session, int64_t time_ns)
{
    return time_ns == WHOLE_LIFE || session_has_moment(session, time_ns);
}

static struct move move_begin(const struct window *window, const struct process *process,
                              struct coverage *coverage, uint64_t revision)
{
    const struct period old = coverage->period, now = window->period;
    const bool is_revised = coverage->revision != revision;
    *coverage = (struct coverage){now, revision};
    if (old.from_ns == now.from_ns && old.to_ns == now.to_ns && !is_revised)
        return (struct move){0};

    /* A whole life has exact extremes, which only adding can give. */
    const bool only_adds = now.from_ns == old.from_ns && now.to_ns >= old.to_ns;
    const bool overlaps = now.from_ns < old.to_ns && now.to_ns > old.from_ns;
    /* The session keeps a window's ends only while it is there, and then merges across them. */
    const bool starts_over = is_revised || !is_boundary(window->session, old.from_ns) ||
                             !is_boundary(window->session, old.to_ns) ||
                             (!only_adds && (now.from_ns == WHOLE_LIFE || !overlaps));
    const struct period held = starts_over ? (struct period){now.to_ns, now.to_ns} : old;
    return (struct move){held, now,
                         process_intervals_until(process, MIN(held.from_ns, now.from_ns)),
                         process_intervals_until(process, MAX(held.to_ns, now.to_ns)), starts_over};
}

/* The next interval that enters the period or leaves it, or null. */
static const struct interval *move_next(struct move *move, const struct process *process,
                                        bool *enters)
{
    while (move->next < move->end) {
        const struct interval *const interval = &process->history.items[move->next++];
        *enters = period_has(move->now, interval->snapshot.time_ns);
        if (*enters != period_has(move->old, interval->snapshot.time_ns))
            return interval;
    }
    return NULL;
}

static struct process_sums *sums_of(const struct window *window, const struct process *process)
{
    return MAP_GET(struct process_sums, window->sums, process->identity.id);
}

static bool had_ended(const struct window *window, const struct process *process)
{
    return process_now(process)->time_ns <= window->period.from_ns;
}

static void free_pooled(struct process_sums *sums)
{
    MAP_EACH (struct stats, stats, &sums->pooled)
        stats_free(stats);
    map_free(&sums->pooled);
}

const struct map *window_pooled(const struct window *window, const struct process *process)
{
    static const struct map nothing;
    if (had_ended(window, process))
        return &nothing;

    struct process_sums *const sums = sums_of(window, process);
    struct move move = move_begin(window, process, &sums->coverage, process->identity.folded_count);
    if (move.starts_over)
        free_pooled(sums);
    bool enters;
    for (const struct interval *interval; (interval = move_next(&move, process, &enters));) {
        struct unpacker change =
            unpacker_of_all(&process->pool->unpacking, interval_pooled(interval));
        while (unpack_change(&change))
            (enters ? stats_add : stats_subtract)(MAP_GET(struct stats, &sums->pooled, change.path),
                                                  &change.stats);
    }
    return &sums->pooled;
}

struct totalling {
    thread_totals *totals;
    struct thread *thread;
    bool enters;
};

static void add_to_totals(void *context, struct unpacker change)
{
    const struct totalling *const totalling = context;
    thread_totals *const totals = totalling->totals;
    while (unpack_totals(&change)) {
        const size_t number = thread_tally(totalling->thread, change.path)->number;
        while (totals->count <= number)
            vec_push(totals, (struct totals){0});
        (totalling->enters ? totals_add : totals_subtract)(&totals->items[number],
                                                           &change.stats.totals);
    }
}

const thread_totals *window_thread_totals(const struct window *window,
                                          const struct process *process, struct thread *thread)
{
    static const thread_totals nothing;
    if (window_is_life(window))
        return NULL;
    if (thread->folded || had_ended(window, process))
        return &nothing;

    struct thread_sums *const sums =
        MAP_GET(struct thread_sums, &sums_of(window, process)->threads, thread->state.id);
    struct move move = move_begin(window, process, &sums->coverage, thread->revision);
    if (move.starts_over)
        sums->totals.count = 0;
    struct totalling totalling = {&sums->totals, .thread = thread};
    for (const struct interval *each; (each = move_next(&move, process, &totalling.enters));)
        process_visit_slices(process, each, thread, add_to_totals, &totalling);
    return &sums->totals;
}

static int by_thread(const void *left, const void *right, void *tasks)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct open_task *const items = tasks;
    const int order = COMPARE(items[a].thread, items[b].thread);
    return order ? order : COMPARE(a, b);
}

static size_t count_below(const open_order *order, const open_tasks *tasks, uint64_t thread)
{
    size_t low = 0, high = order->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (tasks->items[order->items[middle]].thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct open_places window_open_places(const struct window *window, const struct process *process,
                                      const open_tasks *tasks, uint32_t thread)
{
    if (!tasks->count)
        return (struct open_places){0};
    open_order *const order = MAP_GET(open_order, &sums_of(window, process)->open_orders, tasks);
    if (!order->count) {
        for (uint32_t place = 0; place < tasks->count; place++)
            vec_push(order, place);
        qsort_r(order->items, order->count, sizeof *order->items, by_thread, tasks->items);
    }
    const size_t first = count_below(order, tasks, thread);
    return (struct open_places){order->items + first,
                                count_below(order, tasks, (uint64_t)thread + 1) - first};
}

/* Lets go of the sums of threads that have no row any more. `process` is null if all are to go. */
static void prune_threads(struct process_sums *sums, const struct process *process)
{
    for (struct thread_sums *each = map_first(&sums->threads), *next; each; each = next) {
        const uint32_t id = *(const uint32_t *)map_key(each);
        next = map_next(each);
        if (!process || process_thread(process, id)->state.id != id) {
            vec_free(&each->totals);
            map_remove(&sums->threads, each);
        }
    }
}

/* Lets go of what is out of date, or of all. */
static void prune(struct window *window, bool all)
{
    for (struct process_sums *sums = map_first(window->sums), *next; sums; sums = next) {
        const struct process *const process =
            all ? NULL : session_process(window->session, *(const uint64_t *)map_key(sums));
        next = map_next(sums);
        MAP_EACH (open_order, order, &sums->open_orders)
            vec_free(order);
        map_free(&sums->open_orders);

        if (!process || had_ended(window, process)) {
            prune_threads(sums, NULL);
            free_pooled(sums);
            map_remove(window->sums, sums);
        } else if (sums->revision != process_exited(process)->revision) {
            prune_threads(sums, process);
            sums->revision = process_exited(process)->revision;
        }
    }
}

void window_open(struct window *window, struct session *session)
{
    *window = (struct window){session,
                              {WHOLE_LIFE, session_newest(session)},
                              xzalloc(1, sizeof *window->sums),
                              session->clearings};
    vec_push(&session->pinned, &window->period);
}

void window_close(struct window *window)
{
    prune(window, true);
    free(window->sums);
    for (size_t i = window->session->pinned.count; i-- > 0;)
        if (window->session->pinned.items[i] == &window->period)
            vec_remove(&window->session->pinned, i, 1);
}

void window_move(struct window *window, int64_t from_ns, int64_t to_ns)
{
    window->period = (struct period){from_ns, to_ns};
    prune(window, window_is_life(window) || window->clearings != window->session->clearings);
    window->clearings = window->session->clearings;
}
