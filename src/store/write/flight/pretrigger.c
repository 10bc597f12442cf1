#include "store/write/flight/pretrigger.h"

/* About 100 MB. A program that ends more spans than this gets a shorter period before a trigger. */
enum { MAX_BUFFERED_SPANS = 1500000 };

void pretrigger_add_moment(struct pretrigger_buffer *buffer, int64_t time_ns)
{
    const bool is_captured = pretrigger_captures_after(buffer, buffer->newest_ns);
    vec_push(&buffer->polls,
             (struct buffered_poll){{merger_take(&buffer->next),
                                     .complete_from_ns = is_captured ? buffer->newest_ns : 0},
                                    time_ns,
                                    is_captured});
    buffer->newest_ns = time_ns;
}

/* Drops the spans that ended before `from_ns`, unless they overlap the last captured period. */
static void drop_early_spans(struct update *update, int64_t from_ns, int64_t last_until_ns)
{
    size_t count = 0;
    VEC_EACH (batch, &update->batches) {
        const size_t first = count;
        for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
            const struct span span = update->spans.items[i];
            if (span.end_ns >= from_ns || span.begin_ns < last_until_ns)
                update->spans.items[count++] = span;
            else
                free(span.metadata);
        }
        batch->first_span = first;
        batch->span_count = count - first;
        if (batch->lost.end_ns < from_ns)
            batch->lost = (struct gap){0};
    }
    update->spans.count = count;
    vec_shrink(&update->spans);
}

/* Reduces a poll to its data from `from_ns` on. INT64_MAX means that no trigger needs the poll. */
static void decide(const struct pretrigger_buffer *buffer, struct buffered_poll *poll,
                   int64_t from_ns)
{
    const bool is_wanted = poll->time_ns >= from_ns;
    VEC_EACH (owned, &poll->backfill.updates) {
        struct update *const update = &(*owned)->update;
        drop_early_spans(update, is_wanted ? from_ns : INT64_MAX, buffer->until_ns);
        if (is_wanted)
            continue;
        VEC_EACH (change, &update->changes)
            free(change->metadata);
        update->changes.count = 0;
    }
    poll->backfill.complete_from_ns = is_wanted ? from_ns : 0;
    poll->is_decided = true;
}

void pretrigger_capture(struct pretrigger_buffer *buffer, int64_t from_ns, int64_t until_ns)
{
    for (size_t i = buffer->polls.count; i-- > 0 && !buffer->polls.items[i].is_decided;)
        decide(buffer, &buffer->polls.items[i], from_ns);
    buffer->until_ns = MAX(buffer->until_ns, until_ns);
}

void pretrigger_mark_written(struct pretrigger_buffer *buffer, int64_t time_ns)
{
    VEC_EACH (poll, &buffer->polls)
        if (!poll->backfill.time_ns)
            poll->backfill.time_ns = time_ns;
}

/* Decides the polls that no future trigger can reach, and those beyond the memory limit. */
static void expire_old_polls(struct pretrigger_buffer *buffer, bool is_end)
{
    size_t span_count = 0;
    for (size_t i = buffer->polls.count; i-- > 0 && !buffer->polls.items[i].is_decided;) {
        struct buffered_poll *const poll = &buffer->polls.items[i];
        VEC_EACH (owned, &poll->backfill.updates)
            span_count += (*owned)->update.spans.count;
        if (is_end || poll->time_ns < buffer->newest_ns - TRIGGER_BEFORE_NS ||
            span_count > MAX_BUFFERED_SPANS)
            decide(buffer, poll, INT64_MAX);
    }
}

/* How many polls make up the oldest moment. Zero if that is unwritten, or not fully decided. */
static size_t count_ready(const struct pretrigger_buffer *buffer)
{
    const struct buffered_poll *const polls = buffer->polls.items;
    size_t count = 0;
    for (; count < buffer->polls.count && polls[count].backfill.time_ns == polls->backfill.time_ns;
         count++)
        if (!polls[count].is_decided || !polls[count].backfill.time_ns)
            return 0;
    return count;
}

void pretrigger_flush(struct pretrigger_buffer *buffer, struct recorder *recorder, bool is_end)
{
    expire_old_polls(buffer, is_end);
    for (size_t count; (count = count_ready(buffer)); vec_remove(&buffer->polls, 0, count)) {
        struct backfill backfill = {.time_ns = buffer->polls.items->backfill.time_ns};
        for (struct buffered_poll *poll = buffer->polls.items; poll < buffer->polls.items + count;
             poll++) {
            vec_append(&backfill.updates, poll->backfill.updates.items,
                       poll->backfill.updates.count);
            if (!backfill.complete_from_ns)
                backfill.complete_from_ns = poll->backfill.complete_from_ns;
            vec_free(&poll->backfill.updates);
        }
        recorder_backfill(recorder, backfill);
    }
}

void pretrigger_free(struct pretrigger_buffer *buffer)
{
    VEC_EACH (poll, &buffer->polls)
        owned_updates_free(&poll->backfill.updates);
    vec_free(&buffer->polls);
    merger_free(&buffer->next);
}
