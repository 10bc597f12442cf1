#include "unit/model/fixture.h"

struct session session;
struct window window;

static struct update latest;

void fixture_setup(void)
{
    harness_setup();
    session_init(&session);
    window_open(&window, &session);
}

void fixture_teardown(void)
{
    harness_teardown();
    update_free(&latest);
    window_close(&window);
    session_free(&session);
}

const struct path *path_of(const struct path *parent, enum kind kind, const char *domain,
                           const char *name)
{
    struct catalog *const catalog = &session.catalog;
    return catalog_path(
        catalog,
        &(struct path_key){parent, .domain = catalog_name(catalog, domain, SIZE_MAX),
                           .name = catalog_name(catalog, name, SIZE_MAX), .kind = (uint16_t)kind});
}

const struct path *path_named(const struct path *parent, const char *name)
{
    return path_of(parent, KIND_TASK, "d", name);
}

struct update *new_update(uint64_t process, int64_t second, uint32_t thread)
{
    static char nothing[] = "";
    static struct identity identity;
    identity = (struct identity){.id = process,
                                 .is_instrumented = true,
                                 .pid = 1,
                                 .host = nothing,
                                 .name = nothing,
                                 .label = nothing,
                                 .domains = nothing,
                                 .bad_settings = nothing};
    update_clear(&latest);
    latest.identity = &identity;
    latest.snapshot.time_ns = latest.snapshot.until_ns = second * SECOND;
    vec_push(&latest.snapshot.threads, (struct thread_state){.id = thread, .tid = (int32_t)thread});
    return &latest;
}

struct change *add_instances(struct update *update, const struct path *path, uint64_t count,
                             uint64_t ns)
{
    struct bucket bucket = bucket_of(log_bucket(ns, BUCKET_BITS), count);
    return update_add_change(
        update, update->snapshot.threads.items[0].id, path,
        &(struct stats){{count, .sum_ns = count * ns}, ns, ns, .histogram = {&bucket, 1, 1}});
}

const struct path *function_named(const struct path *parent, const char *name)
{
    return path_of(parent, KIND_FUNCTION, "a.c:1", name);
}

void add_timed_samples(struct update *update, const struct path *stack, enum sample_state state,
                       int64_t first_ns, uint32_t count)
{
    const uint32_t thread = update->snapshot.threads.items[0].id;
    const struct stack_sample sample = {stack, first_ns, SAMPLE_PERIOD, count, thread, state};
    vec_push(&update->samples, sample);
    update_add_change(update, thread, stack,
                      &(struct stats){sample_totals(&sample), .min_ns = NO_MIN});
}

void apply(const struct update *update)
{
    session_sink(&session).update(&session, update);
    session_sink(&session).moment(&session, update->snapshot.time_ns);
}

void apply_and_look(const struct update *update)
{
    apply(update);
    window_move(&window, WHOLE_LIFE, session_newest(&session));
}

static void release_table(void *table)
{
    table_free(table);
    free(table);
}

const struct table *table_of(const struct scope *scope, struct table_options options)
{
    struct table *const table = xzalloc(1, sizeof *table);
    table_build(table, &window, scope ? scope : &(struct scope){0}, &options);
    keep_until_teardown(table, release_table);
    return table;
}

struct row row_of(enum shape shape, const struct path *path)
{
    struct table table;
    table_build(&table, &window, &(struct scope){0},
                &(struct table_options){shape, .keep_inactive = true});
    const struct row row = *table_find(&table, table_row_path(&table, path));
    table_free(&table);
    return row;
}
