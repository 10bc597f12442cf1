#include "unit/model/findings/scene.h"

SCENE_SUITE(queue);

static const struct path *request(void)
{
    return path_of(NULL, KIND_OVERLAPPED, "d", "request");
}

static const struct path *part_named(const char *name)
{
    const struct path_key key = {.link = request(),
                                 .domain = request()->key.domain,
                                 .name = catalog_name(&session.catalog, name, SIZE_MAX),
                                 .kind = KIND_TASK};
    return catalog_path(&session.catalog, &key);
}

/* In one second, 100 requests each have one query, on either of two threads. */
static void serve(uint64_t request_ms, uint64_t query_ms)
{
    add_instances(scene_update(), request(), 100, request_ms * NS_PER_MS);
    for (int i = 1; i <= 2; i++) {
        const uint32_t thread = on_thread(text("db-%d", i))->id;
        add_instances(scene_update(), part_named("query"), 50, query_ms * NS_PER_MS)->thread =
            thread;
    }
}

static void retain_request(int64_t request_ms, int64_t query_from_ms, int64_t query_to_ms)
{
    struct slow_instance slow = {1, request(), "main", 1, .end_ns = request_ms * NS_PER_MS};
    vec_push(&slow.spans, (struct slow_span){part_named("query"), "db-1", query_from_ms * NS_PER_MS,
                                             .end_ns = query_to_ms * NS_PER_MS});
    vec_push(&scene_update()->slow, slow);
}

Test(queue, names_the_pool_that_is_full)
{
    serve(200, 20);
    cr_assert_str_eq(verdict(), "queue: request waits 90% of its time before query starts; both db "
                                "threads are always busy\n");
}

Test(queue, the_time_in_the_queue_may_have_a_mark_of_its_own)
{
    struct path_key key = part_named("pending")->key;
    key.kind = KIND_OVERLAPPED;
    serve(200, 20);
    add_instances(scene_update(), catalog_path(&session.catalog, &key), 100, 179 * NS_PER_MS);
    assert_has(verdict(), "request waits 90% of its time before query starts");
}

Test(queue, a_busy_pool_that_keeps_up_gives_none)
{
    serve(21, 20);
    cr_assert_str_empty(verdict());
}

Test(queue, a_delay_with_threads_to_spare_blames_no_pool)
{
    serve(50, 5);
    retain_request(50, 45, 50);
    cr_assert_str_eq(verdict(), "queue: request waits 90% of its time before query starts, with "
                                "none of its tasks running\n");
}

Test(queue, time_after_the_last_part_is_no_queue)
{
    serve(200, 20);
    retain_request(200, 0, 20);
    cr_assert_str_empty(verdict());
}

Test(queue, requests_that_are_never_ended_give_none)
{
    serve(21, 20);
    vec_push(&scene_update()->snapshot.open,
             (struct open_task){request(), .age_ns = 50 * SECOND, .count = 100, .stopped = true});
    assert_lacks(verdict(), "queue");
}
