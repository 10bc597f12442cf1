/* The made-up updates of display.h. */
#include "unit/tui/display.h"

/* The made-up processes began at 07:00:00 UTC. */
static int64_t time_at(int64_t ms)
{
    return SECOND * 7 * 3600 + ms * NS_PER_MS;
}

struct update *update_at(uint64_t process, int64_t ms)
{
    static char name[] = "server";
    static struct identity identity;
    struct update *const update = new_update(process, 0, 1);
    identity = *update->identity;
    identity.pid = 100 + (int32_t)process;
    identity.name = name;
    identity.begin_ns = time_at(0);
    update->identity = &identity;
    update->snapshot.time_ns = update->snapshot.until_ns = time_at(ms);
    update->snapshot.threads.count = 0;
    return update;
}

void add_thread(struct update *update, uint32_t id, const char *name)
{
    const struct thread_state thread = {id, 200 + (int32_t)id, time_at(0), .cpu_ns = -1,
                                        .kernel_state = 'S'};
    thread_state_set_name(vec_push(&update->snapshot.threads, thread), name);
}

struct span *add_ended(struct update *update, uint32_t thread, const struct path *path,
                       int64_t begin_ms, int64_t ms)
{
    add_instances(update, path, 1, (uint64_t)(ms * NS_PER_MS))->thread = thread;
    vec_push(&update->batches,
             (struct span_batch){thread, .first_span = update->spans.count, .span_count = 1});
    return vec_push(&update->spans, (struct span){path, time_at(begin_ms), time_at(begin_ms + ms),
                                                  .origin = thread});
}

void add_open(struct update *update, uint32_t thread, const struct path *path, int64_t begin_ms)
{
    const uint64_t age_ns = (uint64_t)(update->snapshot.time_ns - time_at(begin_ms));
    vec_push(&update->snapshot.open,
             (struct open_task){path, time_at(begin_ms), age_ns, 1, .thread = thread});
}

void show(struct size size, const struct update *update)
{
    apply(update);
    display_open(size);
}

struct update *server_update(void)
{
    const struct path *const serve = path_of(NULL, KIND_TASK, "net", "serve");
    const struct path *const query = path_of(serve, KIND_TASK, "db", "query");
    struct update *const update = update_at(1, 1000);
    add_thread(update, 1, "alpha");
    add_thread(update, 2, "beta");
    for (int ms = 0; ms < 15; ms += 5) {
        add_ended(update, 1, query, ms, 2);
        add_ended(update, 1, path_of(serve, KIND_TASK, "net", "reply"), ms + 2, 1);
        add_ended(update, 1, serve, ms, 4);
    }
    for (int ms = 0; ms < 7; ms++)
        add_ended(update, 2, path_of(NULL, KIND_TASK, "disk", "flush"), ms, 1);
    add_open(update, 1, serve, 20);
    add_open(update, 1, query, 21);
    add_open(update, 2, path_of(NULL, KIND_OVERLAPPED, "net", "upload"), 22);
    vec_push(&update->snapshot.counters,
             (struct counter){catalog_name(&session.catalog, "net", SIZE_MAX),
                              catalog_name(&session.catalog, "depth", SIZE_MAX), .bits = 42});
    return update;
}

struct update *many_tasks_update(void)
{
    struct update *const update = update_at(1, 8000);
    add_thread(update, 1, "main");
    for (int i = 1; i <= 120; i++)
        add_ended(update, 1, path_named(NULL, text("task%d", i)), i * (i - 1) / 2, i);
    return update;
}
