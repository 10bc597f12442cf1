#include "store/flight/hold.h"

/* About 100 MB. A program that ends more in five seconds has less than that before a trigger. */
enum { MAX_HELD_SPANS = 1500000 };

void hold_take_update(struct hold *hold, const struct update *update)
{
    merger_add(&hold->next, update, MERGE_DETAIL);
}

void hold_take_moment(struct hold *hold, int64_t time_ns)
{
    const bool is_kept = hold_keeps_after(hold, hold->newest_ns);
    vec_push(&hold->looks, (struct look){{merger_take(&hold->next),
                                          .whole_from_ns = is_kept ? hold->newest_ns : 0},
                                         time_ns,
                                         is_kept});
    hold->newest_ns = time_ns;
}

/* Keeps the spans that ended from a time on, and long ones that reach back into the last period. */
static void narrow(struct update *update, int64_t from_ns, int64_t last_until_ns)
{
    size_t kept = 0;
    VEC_EACH (batch, &update->batches) {
        const size_t first = kept;
        for (size_t i = batch->first_span; i < batch->first_span + batch->span_count; i++) {
            const struct span span = update->spans.items[i];
            if (span.end_ns >= from_ns || span.begin_ns < last_until_ns)
                update->spans.items[kept++] = span;
            else
                free(span.metadata);
        }
        batch->first_span = first;
        batch->span_count = kept - first;
        if (batch->lost.end_ns < from_ns)
            batch->lost = (struct gap){0};
    }
    update->spans.count = kept;
    vec_shrink(&update->spans);
}

static void decide(const struct hold *hold, struct look *look, int64_t from_ns)
{
    const bool is_wanted = look->time_ns >= from_ns;
    VEC_EACH (owned, &look->detail.updates) {
        struct update *const update = &(*owned)->update;
        narrow(update, is_wanted ? from_ns : INT64_MAX, hold->until_ns);
        if (is_wanted)
            continue;
        VEC_EACH (change, &update->changes)
            free(change->metadata);
        update->changes.count = 0;
    }
    look->detail.whole_from_ns = is_wanted ? from_ns : 0;
    look->is_decided = true;
}

void hold_keep(struct hold *hold, int64_t from_ns, int64_t until_ns)
{
    for (size_t i = hold->looks.count; i-- > 0 && !hold->looks.items[i].is_decided;)
        decide(hold, &hold->looks.items[i], from_ns);
    hold->until_ns = MAX(hold->until_ns, until_ns);
}

void hold_note_written(struct hold *hold, int64_t time_ns)
{
    VEC_EACH (look, &hold->looks)
        if (!look->detail.time_ns)
            look->detail.time_ns = time_ns;
}

/* A trigger is no earlier than the look before the one that finds it. */
static void let_old_looks_go(struct hold *hold, bool is_end)
{
    size_t span_count = 0;
    for (size_t i = hold->looks.count; i-- > 0 && !hold->looks.items[i].is_decided;) {
        struct look *const look = &hold->looks.items[i];
        VEC_EACH (owned, &look->detail.updates)
            span_count += (*owned)->update.spans.count;
        if (is_end || look->time_ns < hold->newest_ns - TRIGGER_BEFORE_NS ||
            span_count > MAX_HELD_SPANS)
            decide(hold, look, INT64_MAX);
    }
}

/* How many of the first looks make a moment about which all is known. */
static size_t count_ready(const struct hold *hold)
{
    const struct look *const looks = hold->looks.items;
    size_t count = 0;
    for (; count < hold->looks.count && looks[count].detail.time_ns == looks->detail.time_ns;
         count++)
        if (!looks[count].is_decided || !looks[count].detail.time_ns)
            return 0;
    return count;
}

void hold_release(struct hold *hold, struct scribe *scribe, bool is_end)
{
    let_old_looks_go(hold, is_end);
    for (size_t count; (count = count_ready(hold)); vec_remove(&hold->looks, 0, count)) {
        struct detail detail = {.time_ns = hold->looks.items->detail.time_ns};
        bool has_any = false;
        for (struct look *look = hold->looks.items; look < hold->looks.items + count; look++) {
            VEC_EACH (owned, &look->detail.updates) {
                vec_push(&detail.updates, *owned);
                has_any |= (*owned)->update.spans.count || (*owned)->update.changes.count;
            }
            if (!detail.whole_from_ns)
                detail.whole_from_ns = look->detail.whole_from_ns;
            vec_free(&look->detail.updates);
        }
        if (has_any)
            scribe_add_detail(scribe, detail);
        else
            owned_updates_free(&detail.updates);
    }
}

void hold_free(struct hold *hold)
{
    VEC_EACH (look, &hold->looks)
        owned_updates_free(&look->detail.updates);
    vec_free(&hold->looks);
    merger_free(&hold->next);
}
