#include "fuzz/examine.h"

#include <fcntl.h>
#include <unistd.h>

#include "export/format.h"
#include "model/query/activity.h"
#include "model/query/timeline.h"
#include "reader/decode/segment.h"
#include "reader/system/timebase.h"
#include "segment/files.h"

enum { WIDTH = 40, MOST_ROWS = 64 };

static void write_reports(const struct window *window, const struct update *update)
{
    FILE *const nowhere = fopen("/dev/null", "w");
    for (const struct format *format = formats; format < formats + formats_count; format++) {
        struct report report = {.out = nowhere, .window = window};
        if (format->stream)
            format->stream(&report, update);
        format->write(&report);
        map_free(&report.memo);
    }
    fclose(nowhere);
}

static void lay_out_screens(const struct window *window, const struct update *update)
{
    struct timeline timeline;
    struct pixel pixels[WIDTH];
    timeline_build(&timeline, window, &(struct scope){0}, update->identity->begin_ns, 100000,
                   WIDTH);
    for (int row = 0; row < MIN(timeline.rows, MOST_ROWS); row++)
        timeline_paint(&timeline, row, pixels);
    timeline_free(&timeline);

    activities threads = activity_of_threads(window, &(struct scope){0});
    vec_free(&threads);
}

enum examined examine_segment(const void *data, size_t size)
{
    char path[] = SEG_DEFAULT_DIR "/itt-top-fuzz.XXXXXX";
    const int fd = mkstemp(path);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size || close(fd) != 0)
        abort();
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
        write_reports(&window, &update);
    }
    lay_out_screens(&window, &update);

    const enum examined outcome = segment_damage(segment) ? EXAMINED_DAMAGED : EXAMINED_SOUND;
    update_free(&update);
    segment_close(segment);
    window_close(&window);
    session_free(&session);
    return outcome;
}
