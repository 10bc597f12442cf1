/* Uses every name of the released ittnotify.h, so the build fails if one goes or changes. */
#include <ittnotify.h>

#define HOLDS(condition) _Static_assert(condition, #condition)
#define MEMBER(type, name, word) HOLDS(offsetof(type, name) == (word) * sizeof(void *))

HOLDS(__itt_scope_unknown == 0);
HOLDS(__itt_scope_global == 1);
HOLDS(__itt_scope_track_group == 2);
HOLDS(__itt_scope_track == 3);
HOLDS(__itt_scope_task == 4);
HOLDS(__itt_scope_marker == 5);
HOLDS(__itt_metadata_unknown == 0);
HOLDS(__itt_metadata_u64 == 1);
HOLDS(__itt_metadata_s64 == 2);
HOLDS(__itt_metadata_u32 == 3);
HOLDS(__itt_metadata_s32 == 4);
HOLDS(__itt_metadata_u16 == 5);
HOLDS(__itt_metadata_s16 == 6);
HOLDS(__itt_metadata_float == 7);
HOLDS(__itt_metadata_double == 8);
HOLDS(__itt_marker_scope_unknown == 0);
HOLDS(__itt_marker_scope_global == 1);
HOLDS(__itt_marker_scope_process == 2);
HOLDS(__itt_marker_scope_thread == 3);
HOLDS(__itt_marker_scope_task == 4);
HOLDS(__itt_collection_scope_host == 1);
HOLDS(__itt_collection_scope_offload == 2);
HOLDS(__itt_collection_scope_all == 0x7fffffff);
HOLDS(__itt_timestamp_none == ~0ULL);
MEMBER(__itt_domain, flags, 0);
MEMBER(__itt_domain, nameA, 1);
MEMBER(__itt_domain, nameW, 2);
MEMBER(__itt_domain, extra1, 3);
MEMBER(__itt_domain, extra2, 4);
MEMBER(__itt_domain, next, 5);
MEMBER(__itt_string_handle, strA, 0);
MEMBER(__itt_string_handle, strW, 1);
MEMBER(__itt_string_handle, extra1, 2);
MEMBER(__itt_string_handle, extra2, 3);
MEMBER(__itt_string_handle, next, 4);

static void ITTAPI describe(__itt_clock_info *info, void *data)
{
    (void)data;
    *info = (__itt_clock_info){.clock_freq = 1000, .clock_base = 0};
}

static __itt_domain *domain;
static __itt_string_handle *handle;
static __itt_clock_domain *clock;
static __itt_counter counter;
static __itt_event event;
static __itt_timestamp time;
static const __itt_char *version = __TEXT("");
static unsigned long long number;
static int status;

/* Each call expands to a condition, which is all the complexity there is. */
/* NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size) */
int main(void)
{
    const __itt_get_clock_info_fn callback = describe;
    const __itt_clock_domain own = {
        .info = {0}, .fn = callback, .fn_data = NULL, .extra1 = 0, .extra2 = NULL, .next = NULL};
    __itt_id id = __itt_id_make(&number, __itt_null.d1 + __itt_null.d2 + __itt_null.d3);

    domain = __itt_domain_create("text");
    handle = __itt_string_handle_create("text");
    version = __itt_api_version();
    __itt_thread_set_name("text");
    __itt_pause();
    __itt_resume();
    __itt_pause_scoped(__itt_collection_scope_all);
    __itt_resume_scoped(__itt_collection_scope_all);
    time = __itt_get_timestamp();
    clock = __itt_clock_domain_create(describe, &number);
    __itt_clock_domain_reset();
    __itt_task_begin(domain, id, id, handle);
    __itt_task_begin_fn(domain, id, id, &number);
    __itt_task_end(domain);
    __itt_task_begin_ex(domain, clock, time, id, id, handle);
    __itt_task_begin_fn_ex(domain, clock, time, id, id, &number);
    __itt_task_end_ex(domain, clock, time);
    __itt_task_begin_overlapped(domain, id, id, handle);
    __itt_task_end_overlapped(domain, id);
    __itt_task_begin_overlapped_ex(domain, clock, time, id, id, handle);
    __itt_task_end_overlapped_ex(domain, clock, time, id);
    __itt_region_begin(domain, id, id, handle);
    __itt_region_end(domain, id);
    __itt_frame_begin_v3(domain, &id);
    __itt_frame_end_v3(domain, &id);
    __itt_frame_submit_v3(domain, &id, time, time);
    __itt_marker(domain, id, handle, __itt_scope_task);
    __itt_marker_ex(domain, clock, time, id, handle, __itt_scope_task);
    event = __itt_event_create("text", 1);
    status = __itt_event_start(event);
    status = __itt_event_end(event);
    counter = __itt_counter_create("text", "text");
    counter = __itt_counter_create_typed("text", "text", __itt_metadata_u64);
    counter = __itt_counter_create_v3(domain, "text", __itt_metadata_u64);
    __itt_counter_inc(counter);
    __itt_counter_dec(counter);
    __itt_counter_inc_delta(counter, 1);
    __itt_counter_dec_delta(counter, 1);
    __itt_counter_inc_v3(domain, handle);
    __itt_counter_dec_v3(domain, handle);
    __itt_counter_inc_delta_v3(domain, handle, 1);
    __itt_counter_dec_delta_v3(domain, handle, 1);
    __itt_counter_set_value(counter, &number);
    __itt_counter_set_value_v3(counter, &number);
    __itt_counter_set_value_ex(counter, clock, time, &number);
    __itt_metadata_add(domain, id, handle, __itt_metadata_u64, 1, &number);
    __itt_metadata_str_add(domain, id, handle, "text", 1);
    __itt_metadata_add_with_scope(domain, __itt_scope_task, handle, __itt_metadata_u64, 1, &number);
    __itt_metadata_str_add_with_scope(domain, __itt_scope_task, handle, "text", 1);
    __itt_formatted_metadata_add(domain, handle, 1);
    __itt_formatted_metadata_add_overlapped(domain, id, handle, 1);
    __itt_id_create(domain, id);
    __itt_id_destroy(domain, id);
    __itt_counter_destroy(counter);
    __itt_thread_ignore();
    __itt_detach();
    return own.extra1;
}
