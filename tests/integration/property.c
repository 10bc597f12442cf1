/* Random call sequences on a user clock, against a model that keeps every instance. */
#include <inttypes.h>
#include <stdlib.h>

#include "integration/both.h"
#include "support/outputs.h"

SUITE(property);

enum {
    SEEDS = 25,
    CALLS = 400,
    THREADS = 3,
    DOMAINS = 2,
    NAMES = 3,
    IDS = 6,
    KEYS = 2,
    VALUES = 3,
    MAX_DEPTH = 6,
    PATH_BYTES = 128
};

struct open {
    char path[PATH_BYTES]; /* empty if it began in a pause */
    uint64_t domain, id;
    int64_t start;
    uint64_t value; /* of the key k0, from 1; or zero */
};

struct model {
    struct open stacks[THREADS][MAX_DEPTH], async_tasks[CALLS];
    size_t depths[THREADS], async_count;
    struct {
        char path[PATH_BYTES];
        uint64_t thread, value;
        int64_t duration;
    } ended[CALLS];
    size_t ended_count;
    int64_t now, unmatched, mismatched, duplicates;
    bool paused;
    FILE *commands;
};

static void finish(struct model *model, const struct open *task, uint64_t thread)
{
    if (!task->path[0])
        return;
    memcpy(model->ended[model->ended_count].path, task->path, PATH_BYTES);
    model->ended[model->ended_count].thread = thread;
    model->ended[model->ended_count].value = task->value;
    model->ended[model->ended_count++].duration = model->now - task->start;
}

static void begin_nested(struct model *model, uint64_t thread, uint64_t domain, uint64_t name)
{
    const char *parent = "";
    for (size_t i = 0; i < model->depths[thread]; i++)
        parent = model->stacks[thread][i].path[0] ? model->stacks[thread][i].path : parent;
    struct open task = {.domain = domain, .start = model->now};
    if (!model->paused)
        snprintf(task.path, PATH_BYTES, "%s",
                 text("%s%sn%" PRIu64 "%" PRIu64, parent, *parent ? "/" : "", domain, name));
    model->stacks[thread][model->depths[thread]++] = task;
    fprintf(model->commands, "begin_ex d%" PRIu64 " n%" PRIu64 "%" PRIu64 " 1 %" PRId64, domain,
            domain, name, model->now);
}

static void end_nested(struct model *model, uint64_t thread, uint64_t domain)
{
    struct open *const stack = model->stacks[thread];
    size_t *const depth = &model->depths[thread];
    size_t at = *depth;
    fprintf(model->commands, "end_ex d%" PRIu64 " 1 %" PRId64, domain, model->now);
    while (at > 0 && stack[at - 1].domain != domain)
        at--;
    if (*depth == 0) {
        model->unmatched += !model->paused;
        return;
    }
    model->mismatched += at == 0;
    at = at ? at : *depth;
    finish(model, &stack[at - 1], thread);
    memmove(&stack[at - 1], &stack[at], (*depth - at) * sizeof *stack);
    --*depth;
}

static size_t find_async(const struct model *model, uint64_t domain, uint64_t id)
{
    size_t at = 0;
    while (at < model->async_count &&
           (model->async_tasks[at].domain != domain || model->async_tasks[at].id != id))
        at++;
    return at;
}

static void begin_async(struct model *model, uint64_t domain, uint64_t name, uint64_t id)
{
    struct open task = {.domain = domain, .id = id, .start = model->now};
    model->duplicates += !model->paused && find_async(model, domain, id) < model->async_count;
    if (!model->paused)
        snprintf(task.path, PATH_BYTES, "o%" PRIu64 "%" PRIu64, domain, name);
    model->async_tasks[model->async_count++] = task;
    fprintf(model->commands, "open_ex d%" PRIu64 " o%" PRIu64 "%" PRIu64 " %" PRIu64 " 1 %" PRId64,
            domain, domain, name, id, model->now);
}

static void end_async(struct model *model, uint64_t thread, uint64_t domain, uint64_t id)
{
    const size_t at = find_async(model, domain, id);
    fprintf(model->commands, "close_ex d%" PRIu64 " %" PRIu64 " 1 %" PRId64, domain, id,
            model->now);
    if (at == model->async_count) {
        model->unmatched += !model->paused;
        return;
    }
    finish(model, &model->async_tasks[at], thread);
    memmove(&model->async_tasks[at], &model->async_tasks[at + 1],
            (--model->async_count - at) * sizeof(struct open));
}

/* Tags the thread's innermost task or, from any thread, the newest overlapped one. */
static void tag(struct model *model, uint64_t thread, uint64_t *seed)
{
    const uint64_t key = random_below(seed, KEYS), value = 1 + random_below(seed, VALUES);
    const size_t depth = model->depths[thread];
    struct open *task = model->async_count ? &model->async_tasks[model->async_count - 1] : NULL;
    if (depth && (!task || random_below(seed, 3)))
        task = &model->stacks[thread][depth - 1];
    if (!task)
        return;
    if (key == 0)
        task->value = value;
    fprintf(model->commands, "\n@%" PRIu64 " note d%" PRIu64 " k%" PRIu64 " v%" PRIu64 " %" PRIu64,
            thread, task->domain, key, value, task->id);
}

/*
 * Ends are mostly in order. After too many ends out of order the collector restarts the path at
 * the root, and the model does not imitate that.
 */
static void make_call(struct model *model, uint64_t *seed)
{
    const uint64_t thread = random_below(seed, THREADS), choice = random_below(seed, 100);
    const uint64_t domain = random_below(seed, DOMAINS), name = random_below(seed, NAMES);
    const size_t depth = model->depths[thread];

    model->now += (int64_t)random_below(seed, UINT64_C(1) << random_below(seed, 30));
    fprintf(model->commands, "\n@%" PRIu64 " ", thread);
    if (choice < 35 && depth < MAX_DEPTH)
        begin_nested(model, thread, domain, name);
    else if (choice < 75)
        end_nested(model, thread,
                   depth && choice < 70 ? model->stacks[thread][depth - 1].domain : domain);
    else if (choice < 86)
        begin_async(model, domain, name, 1 + random_below(seed, IDS));
    else if (choice < 97 && !model->paused)
        end_async(model, thread, domain, 1 + random_below(seed, IDS));
    else
        fputs((model->paused = !model->paused) ? "pause" : "resume", model->commands);
    while (random_below(seed, 2))
        tag(model, thread, seed);
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void check_durations(json_t *figures, int64_t *durations, size_t count, int64_t total)
{
    qsort(durations, count, sizeof *durations, ascending);
    const int64_t median = durations[(count - 1) / 2];
    assert_is(number(figures, "count"), count);
    assert_is(number(figures, "total_ns"), total);
    assert_is(number(figures, "min_ns"), durations[0]);
    assert_is(number(figures, "max_ns"), durations[count - 1]);
    assert_between(number(figures, "p50_ns"), median - median * 7 / 100, median + median * 7 / 100);
}

static void check_group(const struct model *model, json_t *found, const char *path, uint64_t value)
{
    int64_t durations[CALLS], total = 0;
    size_t count = 0;
    for (size_t i = 0; i < model->ended_count; i++)
        if (model->ended[i].value == value && strcmp(model->ended[i].path, path) == 0)
            total += durations[count++] = model->ended[i].duration;
    check_durations(the_one(found, "groups", "value", text("v%" PRIu64, value)), durations, count,
                    total);
}

/* If `thread` is THREADS, the row covers all threads. */
static void check_row(const struct model *model, json_t *owner, const char *path, uint64_t thread)
{
    int64_t durations[CALLS], total = 0, nested = 0;
    size_t count = 0;
    for (size_t i = 0; i < model->ended_count; i++) {
        const char *const other = model->ended[i].path, *const slash = strrchr(other, '/');
        if (thread != THREADS && model->ended[i].thread != thread)
            continue;
        if (strcmp(other, path) == 0)
            total += durations[count++] = model->ended[i].duration;
        if (slash && (size_t)(slash - other) == strlen(path) &&
            strncmp(other, path, strlen(path)) == 0)
            nested += model->ended[i].duration;
    }
    json_t *const found = row(owner, path);
    check_durations(found, durations, count, total);
    assert_is(number(found, "self_ns"), total > nested ? total - nested : 0);
}

static void write_commands(struct model *model, uint64_t seed)
{
    model->commands = fopen("commands", "w");
    fputs(NS_CLOCK "@0 name t0; @1 name t1; @2 name t2", model->commands);
    for (int call = 0; call < CALLS; call++)
        make_call(model, &seed);

    for (uint64_t thread = 0; thread < THREADS; thread++) {
        while (model->depths[thread]) {
            fprintf(model->commands, "\n@%" PRIu64 " ", thread);
            end_nested(model, thread, model->stacks[thread][model->depths[thread] - 1].domain);
        }
    }
    while (model->async_count) {
        fputs("\n@0 ", model->commands);
        end_async(model, 0, model->async_tasks[0].domain, model->async_tasks[0].id);
    }
    fclose(model->commands);
}

BOTH(property, random_calls_match_a_naive_model)
{
    static struct model model;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        memset(&model, 0, sizeof model);
        write_commands(&model, seed);

        json_t *const process = only_process(report("--by k0 -- %s < commands", script));
        cr_assert_gt(model.ended_count, 50);
        assert_is(accounted_for(process), model.ended_count);
        assert_is(warning_count(process, "unmatched_end"), model.unmatched);
        assert_is(warning_count(process, "domain_mismatch"), model.mismatched);
        assert_is(warning_count(process, "duplicate_id"), model.duplicates);
        for (size_t i = 0; i < model.ended_count; i++) {
            const uint64_t thread = model.ended[i].thread;
            check_row(&model, process, model.ended[i].path, THREADS);
            check_row(&model, thread_named(process, text("t%" PRIu64, thread)), model.ended[i].path,
                      thread);
            const char *const path = model.ended[i].path;
            if (model.ended[i].value)
                check_group(&model, row(process, path), path, model.ended[i].value);
        }
    }
}
