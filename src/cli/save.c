#include "cli/save.h"

#include <unistd.h>

#include "cli/output.h"
#include "export/format.h"
#include "model/history/replay.h"
#include "store/excerpt.h"

void save_list_formats(struct feed *feed)
{
    vec_push(&feed->formats,
             (struct save_format){"recording", "db", "to replay, or to send to someone"});
    for (size_t i = 0; i < formats_count; i++)
        vec_push(&feed->formats,
                 (struct save_format){formats[i].name, formats[i].extension, formats[i].help});
}

/* All history is not narrowed, but the command line's filters hold for it too. */
static struct scope scope_of(const struct save_request *request)
{
    return request->whole_history ? (struct scope){.filter = request->scope.filter}
                                  : request->scope;
}

static char *save_recording(const struct window *window, const struct save_request *request,
                            const trigger_list *triggers)
{
    const struct scope scope = scope_of(request);
    char *const cause = excerpt_write(window, &scope, triggers, request->path);
    char *const problem = cause ? xprintf("cannot write %s: %s", request->path, cause) : NULL;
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
                         const struct save_request *request, const trigger_list *triggers)
{
    struct output output;
    char *const problem = output_open(&output, request->path, false);
    if (problem)
        return problem;

    struct report report = {.out = output.file,
                            .window = window,
                            .scope = scope_of(request),
                            .sort = request->sort,
                            .by = request->by,
                            .triggers = triggers};
    if (format->stream)
        session_replay(window->session, window->period,
                       &(struct sink){stream_update, sink_ignore_moment,
                                      .context = &(struct streamed){format, &report}});
    format_write(format, &report, NULL);
    map_free(&report.memo);
    return output_close(&output, true);
}

/* The shortest period between moments that holds these times. */
static struct period widen_to_moments(const struct session *session, struct period times)
{
    struct period period = {WHOLE_LIFE, session_newest(session)};
    VEC_EACH (moment, &session->moments) {
        if (*moment <= times.from_ns)
            period.from_ns = *moment;
        if (*moment >= times.to_ns)
            period.to_ns = MIN(period.to_ns, *moment);
    }
    return period;
}

char *save_session(struct session *session, const struct save_request *request,
                   const trigger_list *triggers)
{
    const struct format *const format = request->format ? &formats[request->format - 1] : NULL;
    if (access(request->path, F_OK) == 0)
        return xprintf("%s exists; choose another name", request->path);

    const struct period period = widen_to_moments(session, request->period);
    struct window window;
    window_open(&window, session);
    if (!request->whole_history)
        window_move(&window, format && format->cumulative ? WHOLE_LIFE : period.from_ns,
                    period.to_ns);
    char *const problem = format ? save_report(&window, format, request, triggers)
                                 : save_recording(&window, request, triggers);
    window_close(&window);
    return problem;
}
