#include "cli/save.h"

#include <unistd.h>

#include "cli/output.h"
#include "export/format.h"
#include "model/history/replay.h"
#include "store/recorder.h"

void save_list_formats(struct feed *feed)
{
    vec_push(&feed->formats,
             (struct save_format){"recording", "db", "to replay, or to send to someone"});
    for (size_t i = 0; i < formats_count; i++)
        vec_push(&feed->formats,
                 (struct save_format){formats[i].name, formats[i].extension, formats[i].help});
}

struct baselined {
    struct recorder *recorder;
    int64_t baseline_ns;
};

static void record_update(void *context, const struct update *update)
{
    struct recorder *const recorder = ((struct baselined *)context)->recorder;
    recorder_sink(recorder).update(recorder, update);
}

static void record_moment(void *context, int64_t time_ns)
{
    const struct baselined *const target = context;
    recorder_sink(target->recorder).moment(target->recorder, time_ns);
    if (time_ns == target->baseline_ns)
        recorder_set_baseline(target->recorder);
}

static char *save_recording(const struct window *window, const char *path)
{
    char *cause;
    struct baselined target = {recorder_create(path, false, &cause), window->period.from_ns};
    if (target.recorder) {
        session_replay(window->session, window->period,
                       &(struct sink){record_update, record_moment, .context = &target});
        cause = recorder_close(target.recorder);
    }
    char *const problem = cause ? xprintf("cannot write %s: %s", path, cause) : NULL;
    free(cause);
    return problem;
}

struct streamed {
    const struct format *format;
    struct report *report;
};

static void stream_update(void *context, const struct update *update)
{
    const struct streamed *const target = context;
    if (update->snapshot.time_ns > target->report->window->period.from_ns)
        target->format->stream(target->report, update);
}

static char *save_report(const struct window *window, const struct format *format,
                         const struct save_request *request)
{
    struct output output;
    char *const problem = output_open(&output, request->path, false);
    if (problem)
        return problem;

    struct report report = {
        .out = output.file, .window = window, .scope = request->scope, .sort = request->sort};
    if (request->whole_history)
        report.scope = (struct scope){.filter = request->scope.filter};
    if (format->stream)
        session_replay(window->session, window->period,
                       &(struct sink){stream_update, sink_ignore_moment,
                                      .context = &(struct streamed){format, &report}});
    format->write(&report);
    map_free(&report.memo);
    return output_close(&output, true);
}

char *save_session(struct session *session, const struct save_request *request)
{
    const struct format *const format = request->format ? &formats[request->format - 1] : NULL;
    if (access(request->path, F_OK) == 0)
        return xprintf("%s exists; choose another name", request->path);

    struct window window;
    window_open(&window, session);
    if (!request->whole_history)
        window_move(&window, format && format->cumulative ? WHOLE_LIFE : request->period.from_ns,
                    request->period.to_ns);
    char *const problem =
        format ? save_report(&window, format, request) : save_recording(&window, request->path);
    window_close(&window);
    return problem;
}
