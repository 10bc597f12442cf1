#include "unit/model/findings/played.h"

static int64_t now_ns;

int64_t played_ms(void)
{
    return now_ns / NS_PER_MS;
}

void play_pause(int ms)
{
    now_ns += ms * NS_PER_MS;
    if (now_ns / SECOND > session_newest(&session) / SECOND)
        scene_moment(now_ns / SECOND);
}

/* Samples drift against the clock, so that they do not keep step with a loop of instances. */
static void add_samples(const char *thread, const struct path *stack, enum sample_state state,
                        int64_t end_ns)
{
    enum { PERIOD_NS = 9970000 };
    const uint32_t id = on_thread(thread)->id;
    const struct stack_sample all = {stack, 1, PERIOD_NS, INT32_MAX, id, state};
    const struct stack_sample part = sample_clip(all, now_ns, end_ns);
    if (!part.count)
        return;
    vec_push(&scene_update()->samples, part);
    update_add_change(scene_update(), id, stack,
                      &(struct stats){sample_totals(&part), .min_ns = NO_MIN});
}

static void add_phase(const char *task, const struct phase *phase, struct totals *totals)
{
    const uint64_t ns = (uint64_t)phase->ms * NS_PER_MS;
    const int64_t end_ns = now_ns + (int64_t)ns;
    if (phase->stack) {
        struct path_key key = stack_path(task, phase->stack)->key;
        key.wait = catalog_wait(&session.catalog, phase->wait);
        add_samples("main", catalog_path(&session.catalog, &key), phase->state, end_ns);
        add_samples("helper",
                    stack_path(NULL, phase->meanwhile ? phase->meanwhile : "helper;pause"),
                    phase->meanwhile ? SAMPLE_RUNNING : SAMPLE_BLOCKED, end_ns);
    }
    totals->sum_ns = totals->measures.measured_ns += ns;
    totals->measures.ready_ns += phase->state == SAMPLE_READY ? ns : 0;
    totals->measures.blocked_ns += phase->state == SAMPLE_BLOCKED ? ns : 0;
    now_ns = end_ns;
}

void play(const char *task, struct metadata *metadata, const struct phase *phases, size_t count)
{
    const struct path *const path = task_path(task);
    const int64_t begin_ns = now_ns;
    struct totals totals = {.count = 1};
    for (size_t i = 0; i < count; i++)
        add_phase(task, &phases[i], &totals);

    const uint32_t thread = on_thread("main")->id;
    struct update *const update = scene_update();
    struct bucket bucket = bucket_of(log_bucket(totals.sum_ns, BUCKET_BITS), 1);
    const struct stats stats = {totals, totals.sum_ns, totals.sum_ns, .histogram = {&bucket, 1, 1}};
    update_add_change(update, thread, path, &stats);
    if (metadata) {
        const char *const pair = metadata_text(metadata);
        const size_t length = strcspn(pair, "=");
        update_add_change(
            update, thread,
            catalog_group(&session.catalog, path, catalog_name(&session.catalog, pair, length),
                          GROUP_OF_VALUE,
                          catalog_name(&session.catalog, pair + length + 1, SIZE_MAX)),
            &stats);
    }
    vec_push(&update->batches,
             (struct span_batch){thread, .first_span = update->spans.count, .span_count = 1});
    vec_push(&update->spans, (struct span){path, begin_ns, now_ns, metadata, .origin = thread});
    play_pause(0);
}
