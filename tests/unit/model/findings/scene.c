#include "unit/model/findings/scene.h"

enum { SAMPLE_MS = 10, MAX_PROCESSES = 8 };

static struct identity identities[MAX_PROCESSES];
static struct update updates[MAX_PROCESSES];
static size_t process_count, current_process;
static uint32_t current_thread;
static bool is_pending;

static void release_update(void *update)
{
    update_free(update);
}

void scene_setup(void)
{
    fixture_setup();
    in_process(1);
}

struct update *scene_update(void)
{
    is_pending = true;
    return &updates[current_process];
}

void in_process(uint64_t id)
{
    static char nothing[] = "", name[] = "shop";
    cr_assert(id >= 1 && id <= MIN(process_count + 1, MAX_PROCESSES));
    current_process = id - 1;
    if (id > process_count) {
        identities[current_process] = (struct identity){
            id,           (int32_t)(100 * id), .is_instrumented = true, .host = nothing,
            .name = name, .label = nothing,    .domains = nothing,      .bad_settings = nothing};
        updates[current_process].identity = &identities[current_process];
        keep_until_teardown(&updates[process_count++], release_update);
    }
    on_thread("main");
}

struct thread_state *on_thread(const char *name)
{
    struct update *const update = scene_update();
    struct thread_state *found = NULL;
    VEC_EACH (thread, &update->snapshot.threads)
        if (strcmp(thread->name, name) == 0)
            found = thread;
    if (!found) {
        const int32_t index = (int32_t)update->snapshot.threads.count;
        found = vec_push(&update->snapshot.threads,
                         (struct thread_state){(uint32_t)index + 1, update->identity->pid + index,
                                               .cpu_ns = -1});
        thread_state_set_name(found, name);
    }
    current_thread = found->id;
    return found;
}

const struct path *task_path(const char *task)
{
    const struct path *path = NULL;
    while (task && *task) {
        const int length = (int)strcspn(task, "/");
        path = path_named(path, text("%.*s", length, task));
        task += length + (task[length] != '\0');
    }
    return path;
}

const struct path *stack_path(const char *task, const char *stack)
{
    const struct path *path = task_path(task);
    while (*stack) {
        const int length = (int)strcspn(stack, ";"), name = (int)strcspn(stack, ";@");
        const char *const location =
            name < length ? text("%.*s", length - name - 1, stack + name + 1) : "shop";
        path = path_of(path, KIND_FUNCTION, location, text("%.*s", name, stack));
        stack += length + (stack[length] != '\0');
    }
    return path;
}

static struct change *add_time(const struct path *path, uint64_t count, enum scene_state state,
                               uint64_t ms)
{
    const uint64_t ns = ms * NS_PER_MS, each_ns = ns / MAX(count, 1);
    struct bucket bucket = bucket_of(log_bucket(each_ns, BUCKET_BITS), count);
    struct stats stats = {{count, ns,
                           .measures = {.measured_ns = ns,
                                        .ready_ns = state == SCENE_READY ? ns : 0,
                                        .blocked_ns = state == SCENE_BLOCKED ? ns : 0}},
                          .min_ns = NO_MIN};
    if (count && !path_is_facet(path))
        stats = (struct stats){stats.totals, each_ns, each_ns, .histogram = {&bucket, 1, 1}};
    return update_add_change(scene_update(), current_thread, path, &stats);
}

static void add_to_tasks(const struct path *task, enum scene_state state, uint64_t ms)
{
    for (; task; task = task->key.parent)
        add_time(task, 0, state, ms);
}

struct change *sampled(const struct path *stack, enum scene_state state, uint64_t ms)
{
    add_to_tasks(stack->task, state, ms);
    return add_time(stack, ms / SAMPLE_MS, state, ms);
}

struct change *measured(const char *task, uint64_t count, enum scene_state state, uint64_t ms)
{
    const struct path *const path = task_path(task);
    add_to_tasks(path->key.parent, state, ms);
    return add_time(path, count, state, ms);
}

void scene_moment(int64_t second)
{
    for (struct update *update = updates; update < updates + process_count; update++) {
        struct snapshot kept;
        update->snapshot.time_ns = update->snapshot.until_ns = second * SECOND;
        vec_sort_by(change, &update->changes, change->thread);
        session_sink(&session).update(&session, update);

        snapshot_copy(&kept, &update->snapshot);
        update_clear(update);
        vec_append(&update->snapshot.threads, kept.threads.items, kept.threads.count);
        snapshot_free(&kept);
    }
    session_sink(&session).moment(&session, second * SECOND);
    window_move(&window, WHOLE_LIFE, second * SECOND);
    is_pending = false;
}

static void release_findings(void *findings)
{
    findings_free(findings);
    free(findings);
}

const finding_list *scene_findings(void)
{
    if (is_pending)
        scene_moment(session_newest(&session) / SECOND + 1);
    finding_list *const findings = xzalloc(1, sizeof *findings);
    struct wait_survey waits;
    wait_survey_build(&waits, &window, &(struct scope){0});
    process_warnings warnings = {0};
    *findings = findings_build(&waits, &(struct scope){0}, &warnings);
    process_warnings_free(&warnings);
    wait_survey_free(&waits);
    keep_until_teardown(findings, release_findings);
    return findings;
}

const char *verdict(void)
{
    const finding_list *const findings = scene_findings();
    const char *all = "";
    VEC_EACH (finding, findings) {
        cr_assert(finding->advice && finding->share >= 0 && finding->share <= 1);
        all = text("%s%s: %s\n", all, finding_code_name(finding->code), finding->message);
    }
    return all;
}
