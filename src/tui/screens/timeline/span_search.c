#include "tui/screens/timeline/span_search.h"

#include "util/text.h"

struct span_search {
    const struct lanes *lanes;
    const char *text;
    const struct lane *lane; /* the cursor's if there is no text to search for; otherwise null */
    int64_t from_ns;
    int direction;
    const struct span *best;
};

bool span_search_matches(const struct span *span, const char *text)
{
    return text_contains(span->path->title, text) ||
           (span->metadata && text_contains(metadata_text(span->metadata), text));
}

static void consider(struct span_search *search, const struct thread *thread,
                     const struct span *span)
{
    const struct lanes *const lanes = search->lanes;
    const struct lane *const lane = search->lane;
    if ((span->begin_ns - search->from_ns) * search->direction <= 0 ||
        (search->best && (span->begin_ns - search->best->begin_ns) * search->direction >= 0))
        return;
    const bool matches =
        !lane ? span_search_matches(span, search->text)
              : lane->kind == span->path->key.kind && lane->clock == span->path->key.clock &&
                    (!lane->thread ||
                     (lane->thread == thread &&
                      (int)span->path->depth == lanes->cursor_row - lane->first_row));
    if (matches &&
        (scope_has_path(&lanes->layout.scope, span->path) ||
         scope_has_metadata(&lanes->layout.scope, span->path, metadata_text(span->metadata))))
        search->best = span;
}

const struct span *span_search(const struct lanes *lanes, const struct view *view, int direction)
{
    const struct pixel under = lanes_cursor_pixel(lanes);
    struct span_search search = {
        lanes,
        view->search,
        view->search[0] ? NULL : timeline_lane_at(&lanes->layout, lanes->cursor_row),
        under.mark ? under.mark->span->begin_ns
                   : lanes->layout.begin_ns + lanes->cursor_x * lanes->layout.cell_ns,
        direction,
        NULL};

    VEC_EACH (process, &view->session->processes) {
        if (!view_snapshot(view, *process) || (search.lane && search.lane->process != *process))
            continue;
        MAP_EACH (const struct thread, thread, &(*process)->threads)
            for (int tier = 0;
                 tier < TIERS && scope_has_thread(&lanes->layout.scope, &thread->state); tier++)
                VEC_EACH (span, &thread->tracks[tier].spans)
                    consider(&search, thread, span);
    }
    return search.best;
}
