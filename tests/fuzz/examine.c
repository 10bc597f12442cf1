#include "fuzz/examine.h"

#include <sys/mman.h>
#include <unistd.h>

#include "export/format.h"
#include "model/query/activity.h"
#include "model/query/timeline.h"
#include "reader/decode/segment.h"
#include "reader/system/timebase.h"
#include "util/text.h"

enum { WIDTH = 40, MOST_ROWS = 64 };

static void write_reports(const struct session *session, const struct update *update)
{
    FILE *const nowhere = fopen("/dev/null", "w");
    for (const struct format *format = formats; format < formats + formats_count; format++) {
        struct report report = {.out = nowhere, .session = session};
        if (format->stream)
            format->stream(&report, update);
        format->write(&report);
        map_free(&report.memo);
    }
    fclose(nowhere);
}

static void lay_out_screens(const struct session *session, const struct update *update)
{
    struct timeline timeline;
    struct pixel pixels[WIDTH];
    timeline_build(&timeline, session, &(struct scope){0}, update->identity->begin_ns, 100000,
                   WIDTH);
    for (int row = 0; row < MIN(timeline.rows, MOST_ROWS); row++)
        timeline_paint(&timeline, row, pixels);
    timeline_free(&timeline);

    activities threads = activity_of_threads(session, &(struct scope){0});
    vec_free(&threads);
}

enum examined examine_segment(const void *data, size_t size)
{
    const int fd = memfd_create("segment", MFD_CLOEXEC);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    char *problem;
    struct segment *const segment = segment_open(fd, &problem);
    free(problem);
    if (!segment)
        return EXAMINED_REFUSED;

    struct session session;
    struct update update = {0};
    const int64_t now_ns = timebase_now();
    session_init(&session);
    const struct sink sink = session_sink(&session);
    sink.moment(sink.context, now_ns - 1);
    segment_poll(segment, now_ns, 1000, &update);
    sink.update(sink.context, &update);
    sink.moment(sink.context, now_ns);

    for (int is_window = 0; is_window < 2; is_window++) {
        session_set_window(&session, is_window ? now_ns - 1 : WHOLE_LIFE, now_ns);
        write_reports(&session, &update);
    }
    lay_out_screens(&session, &update);

    const enum examined outcome = segment_damage(segment) ? EXAMINED_DAMAGED : EXAMINED_SOUND;
    update_free(&update);
    session_free(&session);
    segment_close(segment);
    path_forget_all();
    text_forget();
    return outcome;
}
