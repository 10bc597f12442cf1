/*
 * Random sequences of the plain calls, through the fast and the general path, against a model that
 * keeps every instance. Durations are real here, so the model checks where instances are counted.
 * There are few paths and many calls, since only a path that was taken before is fast.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "integration/both.h"
#include "segment/ticks.h"

SUITE(property_plain);

enum {
    SEEDS = 4,
    CALLS = 4000,
    THREADS = 3,
    DOMAINS = 2,
    NAMES = 2,
    MAX_DEPTH = 3,
    PATH_BYTES = 64,
    /* Overlapped tasks have ids from 1, nested tasks from TASK_IDS, and the parents from JOB_IDS.
     */
    IDS = 4,
    TASK_IDS = 10,
    JOB_IDS = 20,
    JOBS = 2,
};

struct task {
    char path[PATH_BYTES];   /* on its thread; empty if it began in a pause */
    char merged[PATH_BYTES]; /* in the merged tree, where a parent id moves it */
    int thread, domain, id;
    int tag; /* the value of its metadata, or zero */
};

struct model {
    struct task stacks[THREADS][MAX_DEPTH], async_tasks[CALLS], ended[CALLS];
    int depths[THREADS], async_count, ended_count, last_tag;
    int unmatched, mismatched, duplicates;
    bool paused;
    uint64_t seed;
    FILE *commands;
};

static int below(struct model *model, int bound)
{
    return (int)random_below(&model->seed, (uint64_t)bound);
}

static void join_path(char into[PATH_BYTES], const char *parent, const char *name)
{
    snprintf(into, PATH_BYTES, "%s", text("%s%s%s", parent, *parent ? "/" : "", name));
}

/* Chooses a name and a parent for a task inside `outer`, and writes the call. */
static void begin(struct model *model, struct task *task, const struct task *outer, bool is_async)
{
    const char *const name =
        text("%c%d%d", is_async ? 'o' : 'n', task->domain, below(model, NAMES));
    const int parent = below(model, 8) ? 0 : JOB_IDS + below(model, JOBS + 1);
    const bool is_linked = parent && parent < JOB_IDS + JOBS;
    if (!model->paused) {
        join_path(task->path, outer->path, name);
        join_path(task->merged, is_linked ? text("job%d", parent) : outer->merged, name);
    }
    fprintf(model->commands, "%s d%d %s %d %d", is_async ? "open" : "begin", task->domain, name,
            task->id, parent);
}

static void finish(struct model *model, struct task *list, int *count, int at, int thread)
{
    list[at].thread = thread;
    if (list[at].path[0])
        model->ended[model->ended_count++] = list[at];
    memmove(&list[at], &list[at + 1], (size_t)(--*count - at) * sizeof *list);
}

static void begin_nested(struct model *model, int thread, int domain)
{
    static const struct task root;
    const struct task *outer = &root;
    for (int i = 0; i < model->depths[thread]; i++)
        outer = model->stacks[thread][i].path[0] ? &model->stacks[thread][i] : outer;
    struct task task = {.domain = domain, .id = below(model, 4) ? 0 : TASK_IDS + below(model, IDS)};
    begin(model, &task, outer, false);
    model->stacks[thread][model->depths[thread]++] = task;
}

static void end_nested(struct model *model, int thread, int domain)
{
    int *const depth = &model->depths[thread], at = *depth - 1;
    fprintf(model->commands, "end d%d", domain);
    while (at >= 0 && model->stacks[thread][at].domain != domain)
        at--;
    if (*depth == 0) {
        model->unmatched += !model->paused;
        return;
    }
    model->mismatched += at < 0;
    finish(model, model->stacks[thread], depth, at < 0 ? *depth - 1 : at, thread);
}

static int oldest_async(const struct model *model, int domain, int id)
{
    for (int at = 0; at < model->async_count; at++)
        if (model->async_tasks[at].domain == domain && model->async_tasks[at].id == id)
            return at;
    return -1;
}

static void begin_async(struct model *model, int domain, int id)
{
    struct task task = {.domain = domain, .id = id};
    model->duplicates += !model->paused && oldest_async(model, domain, id) >= 0;
    begin(model, &task, &(struct task){0}, true);
    model->async_tasks[model->async_count++] = task;
}

static void end_async(struct model *model, int thread, int domain, int id)
{
    const int at = oldest_async(model, domain, id);
    fprintf(model->commands, "close d%d %d", domain, id);
    if (at < 0)
        model->unmatched += !model->paused;
    else
        finish(model, model->async_tasks, &model->async_count, at, thread);
}

static void tag(struct model *model, struct task *task, int id)
{
    if (task->tag)
        return;
    task->tag = ++model->last_tag;
    fprintf(model->commands, "note d%d k %d %d", task->domain, task->tag, id);
}

static void make_call(struct model *model)
{
    const int thread = below(model, THREADS), choice = below(model, 100);
    const int domain = below(model, DOMAINS), id = 1 + below(model, IDS);
    const int depth = model->depths[thread];
    struct task *const top = depth ? &model->stacks[thread][depth - 1] : NULL;
    struct task *const async =
        model->async_count ? &model->async_tasks[model->async_count - 1] : NULL;

    fprintf(model->commands, "\n@%d ", thread);
    if (choice < 35 && depth < MAX_DEPTH)
        begin_nested(model, thread, domain);
    else if (choice < 68)
        end_nested(model, thread, top && choice < 64 ? top->domain : domain);
    else if (choice < 78)
        begin_async(model, domain, id);
    else if (choice < 92)
        end_async(model, thread, domain, id);
    else if (choice < 95 && top)
        tag(model, top, below(model, 2) ? top->id : 0);
    else if (choice < 97 && async)
        tag(model, async, async->id);
    else if (choice == 99 || model->paused)
        fputs((model->paused = !model->paused) ? "pause" : "resume", model->commands);
}

static void write_commands(struct model *model)
{
    model->commands = fopen("commands", "w");
    for (int thread = 0; thread < THREADS; thread++)
        fprintf(model->commands, "@%d name t%d\n", thread, thread);
    for (int job = JOB_IDS; job < JOB_IDS + JOBS; job++)
        fprintf(model->commands, "open jobs job%d %d\n", job, job);
    for (int call = 0; call < CALLS; call++)
        make_call(model);

    for (int thread = 0; thread < THREADS; thread++) {
        while (model->depths[thread]) {
            fprintf(model->commands, "\n@%d ", thread);
            end_nested(model, thread, model->stacks[thread][model->depths[thread] - 1].domain);
        }
    }
    while (model->async_count) {
        fputs("\n@0 ", model->commands);
        end_async(model, 0, model->async_tasks[0].domain, model->async_tasks[0].id);
    }
    fclose(model->commands);
}

/* Checks the row of one instance, if that is the row's first. */
static void check_row(const struct model *model, json_t *process, int index, bool is_merged)
{
    const struct task *const task = &model->ended[index];
    const struct task *same[CALLS];
    int count = 0;
    for (int i = 0; i < model->ended_count; i++) {
        const struct task *const other = &model->ended[i];
        if (is_merged ? strcmp(other->merged, task->merged) != 0
                      : other->thread != task->thread || strcmp(other->path, task->path) != 0)
            continue;
        if (i < index)
            return;
        same[count++] = other;
    }
    json_t *const found = is_merged
                              ? row(process, task->merged)
                              : row(thread_named(process, text("t%d", task->thread)), task->path);
    const int64_t min_ns = number(found, "min_ns"), max_ns = number(found, "max_ns");
    assert_is(number(found, "count"), count);
    assert_is(number(found, "open_count"), 0);
    assert_between(max_ns, 1, number(process, "elapsed_ns"));
    /* Each figure is rounded to a nanosecond. */
    assert_between(number(found, "total_ns"), (min_ns - 1) * count, (max_ns + 1) * count);
    assert_between(number(found, "p50_ns"), min_ns, max_ns);

    json_t *const slowest = json_object_get(found, "slowest");
    bool is_from_this_row = false, any_has_metadata = false;
    for (int i = 0; i < count; i++)
        any_has_metadata |= same[i]->tag != 0;
    for (int i = 0; slowest && i < count; i++)
        is_from_this_row |= strcmp(string(slowest, "metadata"), text("k=%d", same[i]->tag)) == 0;
    cr_assert(any_has_metadata ? is_from_this_row : !slowest, "%s has the wrong metadata",
              task->path);
}

static void check_seeds(const char *script, const char *clock)
{
    static struct model model;
    setenv("ITT_TOP_CLOCK", clock, 1);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        memset(&model, 0, sizeof model);
        model.seed = seed;
        write_commands(&model);

        json_t *const process = only_process(report("-- %s < commands", script));
        cr_assert_gt(model.ended_count, CALLS / 5);
        assert_is(accounted_for(process), model.ended_count + JOBS);
        assert_is(warning_count(process, "unmatched_end"), model.unmatched);
        assert_is(warning_count(process, "domain_mismatch"), model.mismatched);
        assert_is(warning_count(process, "duplicate_id"), model.duplicates);
        for (int i = 0; i < model.ended_count; i++) {
            check_row(&model, process, i, true);
            check_row(&model, process, i, false);
        }
    }
}

BOTH(property_plain, the_fast_path_matches_a_naive_model)
{
    require(HAVE_TSC, "a processor with a TSC");
    check_seeds(script, "tsc");
}

BOTH(property_plain, the_fast_path_matches_it_on_the_monotonic_clock)
{
    check_seeds(script, "monotonic");
}

/* The handshake installs the fast path only if the loader has room in static TLS. */
BOTH(property_plain, the_general_path_matches_a_naive_model)
{
    setenv("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=0", 1);
    check_seeds(script, "monotonic");
}

/*
 * There are enough ids to collide in the hash table. Each id is open in two domains, and a second
 * id differs from it only in the field d3.
 */
BOTH(property_plain, overlapped_tasks_with_scattered_ids_each_end_their_own)
{
    enum { TASKS = 40000, FORMS = 4 };
    static uint64_t ids[TASKS];
    int ended[FORMS] = {0};
    uint64_t seed = 1;
    FILE *const commands = fopen("commands", "w");
    for (int i = 0; i < TASKS; i++) {
        const int form = i % FORMS;
        ids[i] = form ? ids[i - form] : (uint64_t)i + 1 + (random_below(&seed, 1 << 30) << 16);
        ids[i] += form / 2 ? (1 + random_below(&seed, UINT16_MAX)) << 48 : 0;
        fprintf(commands, "open d%d form%d %" PRIu64 "\n", form % 2, form, ids[i]);
    }
    for (int i = 0; i < TASKS; i++) {
        const int form = i % FORMS;
        if (random_below(&seed, 2)) {
            fprintf(commands, "close d%d %" PRIu64 "\n", form % 2, ids[i]);
            ended[form]++;
        }
    }
    fclose(commands);

    json_t *const process = only_process(report("-- %s < commands", script));
    for (int form = 0; form < FORMS; form++) {
        json_t *const found = row(process, text("form%d", form));
        assert_is(number(found, "count"), ended[form]);
        assert_is(number(found, "open_count"), TASKS / FORMS - ended[form]);
    }
    assert_is(warning_count(process, "unmatched_end"), 0);
    assert_is(warning_count(process, "duplicate_id"), 0);
}
