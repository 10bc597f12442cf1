#include "reader/decode/slow.h"

#include "reader/decode/descendants.h"
#include "segment/seqlock_string.h"
#include "util/text.h"

/* For so long after an instance ends, each poll looks for new descendants of its descendants. */
#define FOLLOW_NS (10 * NS_PER_SECOND)

/* A place of the collector's table, and what has been passed on of its instance. */
struct place {
    const struct seg_slow *shared;
    uint64_t id;
    struct span_copy task;
    uint64_t sheaves_version; /* a sum over its sheaves, which changes when one does */
    uint64_t given;           /* changes with its descendants; zero until it is passed on */
    int64_t follow_until_ns;
    bool is_due; /* it is to be put together in this poll */
};

struct slow_reader {
    size_t slot_count;
    struct place places[SEG_SLOW_PLACES];
    uint64_t heads[][TIERS]; /* for each slot, the spans that have been looked at */
};

struct poll {
    struct segment *segment;
    const struct seg_slow_table *table;
    struct place *places, *stop;
    bool has_links;
};

static struct slow_reader *reader_for(struct segment *segment)
{
    struct slow_reader *reader = segment->slow ? segment->slow : xzalloc(1, sizeof *reader);
    const size_t count = segment->slots.count;
    if (count > reader->slot_count) {
        reader = xresize(reader, 1, sizeof *reader + count * sizeof *reader->heads);
        memset(reader->heads + reader->slot_count, 0,
               (count - reader->slot_count) * sizeof *reader->heads);
        reader->slot_count = count;
    }
    return segment->slow = reader;
}

static struct span_copy read_task(const struct seg_slow *shared)
{
    struct span_copy task = span_read_saved(&shared->saved);
    task.is_leaf = seg_load(shared->is_leaf);
    return task;
}

static void find_new_instances(const struct poll *poll)
{
    for (struct place *place = poll->places; place < poll->stop; place++) {
        const seg_offset offset =
            place->shared ? 0 : seg_load(poll->table->places[place - poll->places]);
        if (offset)
            place->shared = MAPPING_AT(struct seg_slow, &poll->segment->mapping, offset);
        const uint64_t id = place->shared ? seg_load(place->shared->id) : 0;
        if (place->shared && id != place->id)
            *place = (struct place){place->shared, id, read_task(place->shared), .is_due = id != 0};
    }
}

/* A linked child may end long after the instance. */
static void find_late_descendants(const struct poll *poll, struct slow_reader *reader,
                                  int64_t now_ns)
{
    for (size_t i = 0; i < poll->segment->slots.count; i++) {
        struct rings_copy fresh = {0};
        for (unsigned tier = 0; tier < TIERS; tier++)
            reader->heads[i][tier] =
                rings_copy_add(&fresh, poll->segment, &poll->segment->slots.items[i], tier,
                               reader->heads[i][tier], ALL_TICKS);
        for (struct place *place = poll->places; fresh.parts.count && place < poll->stop; place++)
            if (place->id && !place->is_due)
                place->is_due = now_ns < place->follow_until_ns ||
                                rings_copy_has_descendant(&fresh, &place->task);
        rings_copy_free(&fresh);
    }
}

static uint64_t version_of(const sheaf_list *sheaves)
{
    uint64_t sum = 0;
    for (size_t i = 0; sheaves && i < sheaves->count; i++)
        sum += sheaves->items[i].version + sheaves->items[i].offset;
    return sum;
}

static const sheaf_list *sheaves_of(const struct map *sheaves, const struct place *place)
{
    const uint64_t key = kin_key(&place->task);
    return MAP_FIND(sheaf_list, sheaves, key);
}

/* Returns whether any instance is due. */
static bool find_changed_sheaves(const struct poll *poll)
{
    struct map sheaves = sheaves_find(poll->segment);
    bool is_any_due = false;
    for (struct place *place = poll->places; place < poll->stop; place++) {
        place->is_due |=
            place->id && version_of(sheaves_of(&sheaves, place)) != place->sheaves_version;
        is_any_due |= place->is_due;
    }
    sheaves_free(&sheaves);
    return is_any_due;
}

/* Without links, a descendant ends within its instance. */
static void widen_for(struct tick_range *ends, const struct span_copy *task, bool has_links)
{
    const bool is_in_ticks = !(task->what & SEG_WHAT_USER_CLOCK);
    ends->since = MIN(ends->since, is_in_ticks ? task->start : 0);
    ends->until =
        MAX(ends->until, is_in_ticks && !has_links ? task->start + task->duration : UINT64_MAX);
}

/* Copies what may descend from the instances that are due. */
static struct rings_copy copy_rings(const struct poll *poll)
{
    struct rings_copy copy = {0};
    VEC(const struct span_copy *) due = {0};
    for (const struct place *place = poll->places; place < poll->stop; place++)
        if (place->is_due && (poll->has_links || !place->task.is_leaf))
            vec_push(&due, &place->task);
    VEC_EACH (slot, &poll->segment->slots) {
        struct tick_range ends = {UINT64_MAX, 0};
        VEC_EACH (task, &due)
            if (poll->has_links || (*task)->what >> 32 == slot->serial)
                widen_for(&ends, *task, poll->has_links);
        for (unsigned tier = 0; ends.since <= ends.until && tier < TIERS; tier++)
            rings_copy_add(&copy, poll->segment, slot, tier, 0, ends);
    }
    vec_free(&due);
    return copy;
}

/* The short waits of one instance are estimates, which may come to more than it lasted. */
static union measures measures_of(const struct segment *segment, const struct seg_slow *shared,
                                  const struct slow_instance *slow)
{
    union measures measures;
    measures_copy(&measures, &shared->measures);
    measures_convert(&measures, segment, slow->path, slow_duration_ns(slow));
    measures.blocked_ns = MIN(measures.blocked_ns, measures.measured_ns);
    measures.ready_ns = MIN(measures.ready_ns, measures.measured_ns - measures.blocked_ns);
    return measures;
}

/* Fails if the place has gone to another instance. */
static bool read_instance(struct segment *segment, const struct place *place,
                          struct slow_instance *slow)
{
    const struct seg_slow *const shared = place->shared;
    const struct node *const node =
        seg_load(shared->id) == place->id ? node_at(segment, seg_untag(place->task.what)) : NULL;
    if (!node || !mapping_expect(&segment->mapping, !path_is_facet(node->path),
                                 "a slow instance is no task"))
        return false;

    const struct clock_line *const line = line_of(segment, node->path);
    *slow = (struct slow_instance){.id = place->id,
                                   .path = node->path,
                                   .thread_name = name_in_words(segment, shared->thread_name),
                                   .thread = seg_load(shared->thread),
                                   .begin_ns = line_time(line, place->task.start)};
    const uint64_t duration_ns = line_duration(line, place->task.duration);
    slow->end_ns =
        slow->begin_ns + (int64_t)MIN(duration_ns, (uint64_t)(TIME_MAX - slow->begin_ns));
    slow->measures = measures_of(segment, shared, slow);
    char text[LIMIT_METADATA_BYTES + 1];
    uint64_t unused;
    const bool has_text = place->task.what & SEG_SPAN_HAS_METADATA &&
                          seg_seqlock_string_read(&shared->metadata, &unused, text);
    if (seg_load(shared->id) != place->id)
        return false;
    slow->metadata = has_text ? metadata_of_list(text, LIMIT_METADATA_BYTES) : NULL;
    return true;
}

/* Returns whether it differs from what was passed on. A late span can be all that is new. */
static bool note_given(struct place *place, const struct slow_instance *slow)
{
    const uint64_t before = place->given;
    place->given = 2 * (slow->spans.count + slow->spans_missing + 1) + slow->spans_uncounted;
    return place->given != before;
}

static void give_due(const struct poll *poll, struct update *update)
{
    /* Instances come first: the collector soon replaces those of a row whose durations rise. */
    slow_instances read = {0};
    for (struct place *place = poll->places; place < poll->stop; place++) {
        struct slow_instance slow;
        place->is_due = place->is_due && read_instance(poll->segment, place, &slow);
        if (place->is_due)
            vec_push(&read, slow);
    }
    struct rings_copy rings = copy_rings(poll);
    struct map sheaves = sheaves_find(poll->segment);
    struct place *place = poll->places;
    VEC_EACH (slow, &read) {
        while (!place->is_due)
            place++;
        const sheaf_list *const own = sheaves_of(&sheaves, place);
        if (descendants_gather(poll->segment, poll->table, &rings, own, &place->task, slow))
            place->follow_until_ns = slow->end_ns + FOLLOW_NS;
        /* Once an instance is displaced, nobody saves its descendants. */
        slow->spans_uncounted |= seg_load(place->shared->id) != place->id;
        slow->spans_missing = MAX(slow->spans_missing, slow->spans_uncounted);
        place->sheaves_version = version_of(own);
        place->is_due = false;
        if (note_given(place, slow))
            vec_push(&update->slow, *slow);
        else
            slow_free(slow);
    }
    vec_free(&read);
    sheaves_free(&sheaves);
    rings_copy_free(&rings);
}

void slow_poll(struct segment *segment, struct update *update)
{
    const struct seg_header *const header = segment->mapping.header;
    const seg_offset offset = seg_load(header->slow);
    const struct seg_slow_table *const table =
        offset ? MAPPING_AT(struct seg_slow_table, &segment->mapping, offset) : NULL;
    if (!table)
        return;

    struct slow_reader *const reader = reader_for(segment);
    const uint32_t used = seg_load(table->used);
    const struct poll poll = {segment, table, reader->places,
                              reader->places + MIN(used, SEG_SLOW_PLACES),
                              seg_load(header->has_links)};
    find_new_instances(&poll);
    if (poll.has_links)
        find_late_descendants(&poll, reader, update->snapshot.time_ns);
    if (find_changed_sheaves(&poll))
        give_due(&poll, update);
}
