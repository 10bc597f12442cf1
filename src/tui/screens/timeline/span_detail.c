#include "tui/screens/timeline/span_detail.h"

#include "model/query/locks.h"
#include "tui/screens/shared/detail.h"
#include "tui/view/label.h"

static const char *describe_span(const struct lanes *lanes, const struct lane *lane,
                                 const struct mark *mark, const char *began_on,
                                 const char *ended_on)
{
    const struct span *const span = mark->span;

    const struct short_text when = lanes_offset(lanes, span->begin_ns);
    const struct short_text length = format_duration((uint64_t)(span->end_ns - span->begin_ns));

    if (path_kind(span->path)->is_instant ||
        (path_kind(span->path)->may_be_instant && span->begin_ns == span->end_ns))
        return scratch_printf("at %s on %s", when.text, began_on);
    if (mark->is_open)
        return scratch_printf("began %s on %s, still open after %s, since %s", when.text, began_on,
                              length.text, format_time_of_day(span->begin_ns).text);

    if (span->path->key.kind == KIND_LOCK_WAIT && lock_type_is_barrier(span->path->key.domain))
        return scratch_printf("%s waited %s at this barrier for the other threads", ended_on,
                              length.text);
    if (span->path->key.kind == KIND_LOCK_WAIT)
        return scratch_printf("%s waited %s for this lock, from %s. L shows who holds it.",
                              ended_on, length.text, label_of_instant(span->begin_ns).text);

    const bool moved = span->origin != mark->thread->state.id;
    const double share = slowest_share_faster(lane->process, span);
    return scratch_printf(
        "began %s on %s%s%s, lasted %s%s", when.text, began_on, moved ? ", ended on " : "",
        moved ? ended_on : "", length.text,
        share < 0 ? "" : format_short(", slower than %d%% of its kind", (int)(100 * share)).text);
}

/* Lists the spans that are linked to the span under the cursor. Returns the lines used. */
static int put_relatives(const struct lanes *lanes, const struct view *view, struct pen pen)
{
    int listed = 0;
    VEC_EACH (lane, &lanes->layout.lanes) {
        VEC_EACH (mark, &lane->marks) {
            if (!pen_remaining(&pen) || !lanes_is_relative(lanes, lane, mark))
                continue;
            pen_put(&pen, theme(ROLE_DIM), listed++ ? ", " : "linked by id: ");
            pen_put(&pen, theme(ROLE_RELATED), mark->span->path->title);
            pen_printf(&pen, theme(ROLE_DIM), lane->thread ? " on %s" : " (%s)",
                       lanes_title(view, lane));
        }
    }
    return listed > 0;
}

void span_detail_draw(const struct lanes *lanes, const struct view *view, struct rect rect)
{
    const struct lane *const lane = timeline_lane_at(&lanes->layout, lanes->cursor_row);
    const struct pixel pixel = lanes_cursor_pixel(lanes);
    if (!lane)
        return;

    if (!pixel.mark) {
        const char *const text =
            pixel.gap
                ? scratch_printf(
                      "Not held: about %s spans ended in the %s around here, and only their "
                      "statistics were kept.",
                      format_count(pixel.gap->count).text,
                      format_duration((uint64_t)MAX(pixel.gap->end_ns - pixel.gap->begin_ns, 0))
                          .text)
                : "Nothing here. Arrows move the cursor; n and N go from span to span.";
        draw_wrapped(detail_title(rect, lanes_title(view, lane), ""), theme(ROLE_DIM), text, 0);
        return;
    }
    const struct span *const span = pixel.mark->span;
    const struct thread *const origin =
        MAP_FIND(struct thread, &lane->process->threads, span->origin);
    const char *const began_on =
        origin ? label_of_thread(lane->process, &origin->state) : "a thread that has exited";
    const char *const subtitle = detail_subtitle(span->path);
    const char *const description =
        describe_span(lanes, lane, pixel.mark, began_on,
                      label_of_thread(lane->process, &pixel.mark->thread->state));
    const char *const text =
        pixel.type == PIXEL_BAR || (pixel.count == 1 && !pixel.gap)
            ? description
            : scratch_printf("%s%s in this cell; the longest %s", pixel.gap ? glyphs->at_least : "",
                             format_count(pixel.count).text, description);
    rect = detail_title(rect, span->path->title, subtitle);
    int taken = draw_wrapped(rect, 0, text, 0);
    /* In a small pane, the metadata matters more than the linked spans. */
    if (rect.height - taken > (span->metadata != NULL))
        taken += put_relatives(lanes, view, pen_at(rect, taken));
    if (span->metadata)
        draw_hard_wrapped(rect_below(rect, taken), theme(ROLE_ACCENT) & ~A_BOLD,
                          metadata_text(span->metadata));
}
