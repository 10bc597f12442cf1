#include "fuzz/examine.h"

#include <fcntl.h>
#include <unistd.h>

#include "export/format.h"
#include "model/query/relatives.h"
#include "model/query/timeline.h"
#include "model/query/trend.h"
#include "model/rules/summary.h"
#include "reader/decode/segment.h"
#include "reader/system/timebase.h"
#include "reader/unwind/generated_code.h"
#include "segment/files.h"

enum { WIDTH = 40, MAX_ROWS = 64 };

static void write_reports(const struct window *window, const struct update *update)
{
    FILE *const nowhere = fopen("/dev/null", "w");
    for (const struct format *format = formats; format < formats + formats_count; format++) {
        struct report report = {.out = nowhere, .window = window, .by = "key", .slow = 2};
        if (format->stream && update)
            format->stream(&report, update);
        format_write(format, &report, NULL);
        map_free(&report.memo);
    }
    fclose(nowhere);
}

static void lay_out_screens(const struct window *window)
{
    const struct scope all = {0};
    struct timeline timeline;
    struct pixel pixels[WIDTH];
    timeline_build(&timeline, window, &all, scope_times(window, &all).from_ns, 100000, WIDTH);
    for (int row = 0; row < MIN(timeline.rows, MAX_ROWS); row++)
        timeline_paint(&timeline, row, pixels);
    VEC_EACH (lane, &timeline.lanes) {
        struct relatives relatives = {0};
        if (lane->marks.count && lane->first_row < MAX_ROWS)
            relatives_find(&relatives, lane->process, lane->marks.items[0].span);
        relatives_free(&relatives);
    }
    timeline_free(&timeline);

    struct table table;
    table_build(&table, window, &all,
                &(struct table_options){SHAPE_FLAT, .hides_redundant_barriers = true,
                                        .split = split_all_by("text")});
    free(trend_of_rows(window, &all, &table, 2, true));
    table_free(&table);
    summary_of(window, &all, &(process_warnings){0});
}

void examine_window(const struct window *window, const struct update *update)
{
    write_reports(window, update);
    lay_out_screens(window);
}

void examine_write_file(char *path, const void *data, size_t size)
{
    const int fd = mkstemp(path);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size || close(fd) != 0)
        abort();
}

static void take_code(void *generated, const struct jit_code *code)
{
    if (code->name)
        generated_add(generated, code->address, code->size, code->name, code->time_ns);
}

static void read_generated_code(struct segment *segment)
{
    struct generated_code generated = {0};
    jit_read(segment, &(uint64_t){0}, take_code, &generated);
    generated_free(&generated);
}

enum examined examine_segment(const void *data, size_t size)
{
    char path[] = SEG_DEFAULT_DIR "/itt-top-fuzz.XXXXXX";
    examine_write_file(path, data, size);
    char *problem;
    struct session session;
    session_init(&session);
    struct segment *const segment = segment_open(AT_FDCWD, path, &session.catalog, &problem);
    unlink(path);
    free(problem);
    if (!segment) {
        session_free(&session);
        return EXAMINED_REFUSED;
    }

    struct window window;
    struct update update = {0};
    const int64_t now_ns = timebase_now();
    window_open(&window, &session);
    const struct sink sink = session_sink(&session);
    sink.moment(sink.context, now_ns - 1);
    segment_poll(segment, now_ns, 1000, &update);
    sink.update(sink.context, &update);
    sink.moment(sink.context, now_ns);

    for (int is_window = 0; is_window < 2; is_window++) {
        window_move(&window, is_window ? now_ns - 1 : WHOLE_LIFE, now_ns);
        examine_window(&window, &update);
    }
    read_generated_code(segment);

    const enum examined outcome = segment_damage(segment) ? EXAMINED_DAMAGED : EXAMINED_SOUND;
    update_free(&update);
    segment_close(segment);
    window_close(&window);
    session_free(&session);
    return outcome;
}
