/* Which task was innermost, from a segment that is laid out here. A tick is a nanosecond. */
#include "reader/sampler/segment_tasks.h"

#include <criterion/criterion.h>

#include "reader/decode/segment_state.h"

enum { SERIAL = 7, RING_LOG2 = 3, STACK_LOG2 = 2, SHORT = 100, LONG = 1 << 22 };
enum { REQUEST, WORK, TINY, TASKS };

static struct {
    struct seg_header header;
    _Alignas(SEG_ALIGN) struct seg_slot slot;
    _Alignas(SEG_ALIGN) struct seg_open stack[1 << STACK_LOG2];
    _Alignas(SEG_ALIGN) struct seg_span spans[TIERS][1 << RING_LOG2];
    struct {
        _Alignas(SEG_ALIGN) struct seg_node node;
    } tasks[TASKS];
} file;

static struct catalog catalog;
static struct segment segment;
static const struct path *paths[TASKS];

static seg_offset offset_of(const void *object)
{
    return (seg_offset)((const char *)object - (const char *)&file);
}

static uint64_t what_of(int task)
{
    return (uint64_t)SERIAL << 32 | offset_of(&file.tasks[task]);
}

/* A request is open from time 10, and the two other tasks are its children. */
static void set_up(void)
{
    static const struct clock_conversion conversion = {.ns_per_tick = UINT64_C(1)
                                                                      << RATE_FRACTION_BITS};
    static const char *const names[] = {"request", "work", "tiny"};
    segment = (struct segment){.mapping = {.header = &file.header,
                                           .views = {{(char *)&file, sizeof file}},
                                           .view_count = 1,
                                           .reserved = sizeof file},
                               .ticks = &conversion};
    for (int task = 0; task < TASKS; task++) {
        struct seg_node *const node = &file.tasks[task].node;
        const seg_offset offset = offset_of(node);
        node->kind = KIND_TASK;
        node->stats.min = UINT64_MAX;
        node->parent = task == REQUEST ? 0 : offset_of(&file.tasks[REQUEST]);
        node->next = task + 1 < TASKS ? offset_of(&file.tasks[task + 1]) : 0;
        paths[task] = catalog_path(
            &catalog, &(struct path_key){.parent = task == REQUEST ? NULL : paths[REQUEST],
                                         .domain = catalog_name(&catalog, "d", SIZE_MAX),
                                         .name = catalog_name(&catalog, names[task], SIZE_MAX)});
        *MAP_GET(struct known_node, &segment.nodes, offset) =
            (struct known_node){node, .path = paths[task]};
    }
    for (int tier = 0; tier < TIERS; tier++)
        file.slot.rings[tier].spans = offset_of(file.spans[tier]) | RING_LOG2;
    file.slot.nodes = offset_of(file.tasks);
    file.slot.stack = offset_of(file.stack) | STACK_LOG2;
    file.stack[0].start = 10;
    file.stack[0].what = what_of(REQUEST);
}

static void tear_down(void)
{
    map_free(&segment.nodes);
    catalog_free(&catalog);
}

TestSuite(sampler_tasks, .init = set_up, .fini = tear_down);

static void add_span(int task, uint64_t start, uint64_t duration)
{
    const int tier = duration == SHORT ? 0 : 2;
    struct seg_span *const span =
        &file.spans[tier][file.slot.rings[tier].head++ % (1 << RING_LOG2)];
    span->start = start;
    span->duration = duration;
    span->what = what_of(task);
    file.tasks[task].node.stats.min = duration;
}

static void add_flood(uint64_t start)
{
    for (uint64_t i = 0; i < 100; i++)
        add_span(TINY, start + 2 * i * SHORT, SHORT);
}

static void assert_in(int64_t time_ns, const struct path *path, bool may_be_in_child)
{
    const struct task_at found =
        tasks_find(&(struct task_thread){&segment, &file.slot, .serial = SERIAL}, time_ns);
    cr_assert_null(segment.mapping.damage);
    cr_assert_eq(found.path, path, "at %ld", (long)time_ns);
    cr_assert_eq(found.may_be_in_child, may_be_in_child, "at %ld", (long)time_ns);
}

Test(sampler_tasks, the_innermost_task_is_found_whether_it_is_open_or_has_ended)
{
    add_span(TINY, 1000, SHORT);
    add_span(WORK, 2000, LONG);
    assert_in(5, NULL, false);
    assert_in(500, paths[REQUEST], false);
    assert_in(1050, paths[TINY], false);
    assert_in(1500, paths[REQUEST], false);
    assert_in(LONG, paths[WORK], false);
    assert_in(2L * LONG, paths[REQUEST], false);
}

Test(sampler_tasks, every_span_of_a_ring_is_found_however_full_it_is)
{
    for (int64_t count = 1; count < (1 << RING_LOG2) - 1; count++) {
        add_span(TINY, (uint64_t)count * 1000, SHORT);
        for (int64_t i = 1; i <= count; i++) {
            assert_in(i * 1000 + SHORT / 2, paths[TINY], false);
            assert_in(i * 1000 + 2L * SHORT, paths[REQUEST], false);
        }
    }
}

static void add_given_span(void)
{
    add_span(WORK, 0, SHORT);
    file.spans[0][file.slot.rings[0].head - 1].what |= SEG_SPAN_GIVEN_TIME;
}

Test(sampler_tasks, spans_with_given_times_are_read_once_and_hide_no_other)
{
    struct task_thread thread = {&segment, &file.slot, .serial = SERIAL};
    add_span(TINY, 1000, SHORT);
    for (int i = 0; i < 3; i++) {
        add_given_span();
        cr_assert_eq(tasks_find(&thread, 1050).path, paths[TINY]);
    }
    /* If this span were read again, it would be found. */
    file.spans[0][1].what = what_of(WORK);
    file.spans[0][1].start = 1500;
    cr_assert_eq(tasks_find(&thread, 1550).path, paths[REQUEST]);

    add_span(TINY, 2000, SHORT);
    add_given_span();
    cr_assert_eq(tasks_find(&thread, 2050).path, paths[TINY]);
}

Test(sampler_tasks, overwritten_spans_put_only_their_parent_in_doubt)
{
    add_span(WORK, 2000, LONG);
    add_flood(2L * LONG);
    assert_in(LONG, paths[WORK], false);
    assert_in(2L * LONG + 50, paths[REQUEST], true);
    assert_in(2L * LONG + 198L * SHORT + 50, paths[TINY], false);
}

Test(sampler_tasks, the_spans_of_a_slots_earlier_thread_are_passed_over)
{
    add_span(WORK, 2000, LONG);
    file.spans[2][0].what -= UINT64_C(1) << 32;
    assert_in(LONG, paths[REQUEST], false);
}

Test(sampler_tasks, living_threads_are_listed_and_those_that_came_and_went_are_counted)
{
    struct task_source source = {.segment = &segment, .newest_serial = SERIAL - 3};
    file.header.slots = offset_of(&file.slot);
    file.slot.serial = SERIAL;
    file.slot.tid = 42;
    cr_assert_eq(tasks_list_threads(&source), 2);
    cr_assert_eq(source.threads.count, 1);
    cr_assert_eq(source.threads.items->tid, 42);

    file.slot.exit_order = 1;
    cr_assert_eq(tasks_list_threads(&source), 0);
    cr_assert_eq(source.threads.count, 0);
    vec_free(&source.threads);
}
