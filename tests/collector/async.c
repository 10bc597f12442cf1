/* Overlapped tasks, regions and frames, and the table that holds them. */
#include "collector/core/id_cache.h"
#include "collector/fixture.h"

TestSuite(async, .init = fixture_start, .timeout = 60);

static uint64_t id_of(uint64_t number)
{
    return number ? id_from_hash(number * HASH_MULTIPLIER) : 0;
}

static void open_task(enum kind kind, const char *name, uint64_t number)
{
    async_begin(kind, &(struct task_begin){domain, name_of_text(name), .id = id_of(number)},
                STAMP_NOW);
}

static void close_after(uint64_t ns, enum kind kind, uint64_t number)
{
    run_for(ns);
    async_end(kind, domain, id_of(number), STAMP_NOW);
}

Test(async, tasks_with_one_id_end_oldest_first)
{
    open_task(KIND_OVERLAPPED, "a", 1);
    open_task(KIND_OVERLAPPED, "b", 1);
    close_after(1, KIND_OVERLAPPED, 1);
    open_task(KIND_OVERLAPPED, "c", 1);
    close_after(10, KIND_OVERLAPPED, 1);
    close_after(100, KIND_OVERLAPPED, 1);
    close_after(0, KIND_OVERLAPPED, 1);

    assert_u64(total_of(node_of(NULL, KIND_OVERLAPPED, "a")), 1);
    assert_u64(total_of(node_of(NULL, KIND_OVERLAPPED, "b")), 11);
    assert_u64(total_of(node_of(NULL, KIND_OVERLAPPED, "c")), 110);
    assert_u64(warnings_of(WARNING_DUPLICATE_ID), 2);
    assert_u64(warnings_of(WARNING_UNMATCHED_END), 1);
}

Test(async, an_end_needs_the_same_kind_and_domain)
{
    open_task(KIND_OVERLAPPED, "task", 1);
    open_task(KIND_REGION, "region", 1);
    async_end(KIND_OVERLAPPED, name_of_domain_text("other"), id_of(1), STAMP_NOW);
    close_after(3, KIND_REGION, 1);
    close_after(4, KIND_OVERLAPPED, 1);
    assert_u64(total_of(node_of(NULL, KIND_REGION, "region")), 3);
    assert_u64(total_of(node_of(NULL, KIND_OVERLAPPED, "task")), 7);
}

Test(async, a_new_frame_ends_the_open_one_unless_it_has_the_same_id)
{
    open_task(KIND_FRAME, "frame", 1);
    run_for(5);
    open_task(KIND_FRAME, "frame", 1);
    run_for(5);
    open_task(KIND_FRAME, "frame", 2);
    close_after(1, KIND_FRAME, 1);
    close_after(1, KIND_FRAME, 2);
    assert_u64(count_of(node_of(NULL, KIND_FRAME, "frame")), 2);
    assert_u64(total_of(node_of(NULL, KIND_FRAME, "frame")), 12);
}

Test(async, a_full_table_drops_new_tasks_and_loses_no_open_one)
{
    for (uint64_t i = 1; i <= LIMIT_OVERLAPPED + 2; i++)
        open_task(KIND_OVERLAPPED, "task", i);
    assert_u64(warnings_of(WARNING_OVERLAPPED_LIMIT), 2);
    for (uint64_t i = 1; i <= LIMIT_OVERLAPPED; i++)
        close_after(0, KIND_OVERLAPPED, i);
    open_task(KIND_OVERLAPPED, "task", 1);
    close_after(0, KIND_OVERLAPPED, 1);
    assert_u64(count_of(node_of(NULL, KIND_OVERLAPPED, "task")), LIMIT_OVERLAPPED + 1);
    assert_u64(collector_state->header->dropped, 2);
}
