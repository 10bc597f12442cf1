#include "reader/decode/descendants.h"

/* In a long chain of links every member would otherwise be compared with every span. */
enum { MAX_PARTS_FOLLOWED = 32 };

struct member {
    struct span_copy span;
    const char *thread_name;
    const struct path *path; /* found only for those that stay */
};

struct gathering {
    struct segment *segment;
    const struct span_copy *task;
    const struct rings_copy *rings;
    const sheaf_list *sheaves;
    struct slow_instance *slow;
    VEC(struct member) members;
    VEC(uint64_t) saved_until; /* for each sheaf and tier */
    struct map taken;          /* the indexes of copied spans that were found through a member */
    size_t parts_followed;
    bool may_repeat; /* a span may have been found twice */
};

/* Returns whether it stayed as it was meanwhile. */
static bool read_sheaf(struct gathering *gathering, const struct sheaf *sheaf, uint64_t *dropped)
{
    const struct seg_sheaf *const shared = sheaf->shared;
    const uint64_t version = seg_load(shared->version);
    const uint32_t claimed = seg_load(shared->count), count = MIN(claimed, SEG_SLOW_SPANS);
    *dropped = 0;
    if (seg_load(shared->key) != kin_key(gathering->task) ||
        !mapping_at(&gathering->segment->mapping, sheaf->offset,
                    sizeof *shared + count * sizeof *shared->spans))
        return false;

    const char *const name = name_in_words(gathering->segment, shared->thread_name);
    for (uint32_t i = 0; i < count; i++) {
        const struct span_copy span = span_read_saved(&shared->spans[i]);
        if (span.what && kin_descends(gathering->task, &span))
            vec_push(&gathering->members, (struct member){span, .thread_name = name});
    }
    const size_t index = (size_t)(sheaf - gathering->sheaves->items);
    for (size_t tier = 0; tier < TIERS; tier++)
        gathering->saved_until.items[index * TIERS + tier] = seg_load(shared->saved_until[tier]);
    *dropped = seg_load(shared->dropped);
    *dropped = MIN(*dropped, AMOUNT_MAX);
    return version % 2 == 0 && seg_load(shared->version) == version;
}

static void add_sheaf(struct gathering *gathering, const struct sheaf *sheaf)
{
    enum { ATTEMPTS = 3 };
    const size_t before = gathering->members.count;
    uint64_t dropped = 0;
    bool is_whole = false;
    for (int tier = 0; tier < TIERS; tier++)
        vec_push(&gathering->saved_until, 0);
    for (int attempt = 0; attempt < ATTEMPTS && !is_whole; attempt++) {
        gathering->members.count = before;
        is_whole = read_sheaf(gathering, sheaf, &dropped);
    }
    gathering->slow->spans_missing = MIN(gathering->slow->spans_missing + dropped, AMOUNT_MAX);
    gathering->slow->spans_uncounted |= !is_whole;
    gathering->may_repeat |=
        !is_whole || (sheaf > gathering->sheaves->items && sheaf[-1].slot == sheaf->slot);
}

/* In the ring of this part, the number from which descendants are in no sheaf. */
static uint64_t first_unsaved(const struct gathering *gathering, const struct ring_part *part)
{
    uint64_t first = 0;
    for (size_t i = 0; i < gathering->saved_until.count / TIERS; i++)
        if (gathering->sheaves->items[i].slot == part->slot)
            first = MAX(first, gathering->saved_until.items[i * TIERS + part->tier]);
    return first;
}

/* Adds the descendants of `above`, which is the instance or one of its members. */
static void add_from_rings(struct gathering *gathering, const struct span_copy *above,
                           bool only_orphans)
{
    const uint64_t its_class = UINT64_C(1) << kin_orphan_class(kin_id(above->kin));
    const bool is_instance = above == gathering->task;
    VEC_EACH (part, &gathering->rings->parts) {
        if ((only_orphans && !(part->summary.orphans & its_class)) ||
            !kin_may_descend(above, &part->summary))
            continue;
        if (!is_instance && gathering->parts_followed++ >= MAX_PARTS_FOLLOWED) {
            gathering->slow->spans_uncounted = true;
            return;
        }
        const char *const name =
            catalog_name(gathering->segment->catalog, part->slot->state.name, SIZE_MAX);
        const uint64_t saved =
            is_instance ? amount_subtract(first_unsaved(gathering, part), part->first_number) : 0;
        for (uint64_t i = saved; i < part->count; i++) {
            const size_t index = part->first + i;
            const struct span_copy span = rings_copy_at(gathering->rings, index);
            if (!kin_descends(above, &span))
                continue;
            if (!is_instance) {
                if (kin_descends(gathering->task, &span) ||
                    kin_key(&span) == kin_key(gathering->task) ||
                    MAP_FIND(bool, &gathering->taken, index))
                    continue;
                *MAP_GET(bool, &gathering->taken, index) = true;
            }
            vec_push(&gathering->members, (struct member){span, .thread_name = name});
        }
    }
}

/*
 * The rules of kin.h miss the children of a member that is of another family, and the orphans of
 * any member. They are still to be found in the rings, unless those have lost such spans since.
 */
static bool follow_members(struct gathering *gathering, const struct seg_slow_table *table)
{
    enum { MAX_FOLLOWED = 2 * SEG_SLOW_SPANS };
    const bool has_links = seg_load(gathering->segment->mapping.header->has_links);
    size_t followed = 0;
    for (size_t i = 0; has_links && i < gathering->members.count; i++) {
        const struct span_copy member = gathering->members.items[i].span;
        if (!kin_id(member.kin))
            continue;
        const bool is_covered = !member.kin.family || kin_has_root(gathering->task, &member) ||
                                member.kin.family == family_of_orphan(kin_id(gathering->task->kin));
        const uint64_t gone_until =
            seg_load(*(is_covered ? &table->orphans_gone_until[kin_orphan_class(kin_id(member.kin))]
                                  : &table->links_gone_until));
        gathering->slow->spans_uncounted |= gone_until >= member.start;
        if (followed++ < MAX_FOLLOWED)
            add_from_rings(gathering, &member, is_covered);
        else
            gathering->slow->spans_uncounted |= !is_covered;
    }
    return followed > 0;
}

static int longest_first(const void *left, const void *right)
{
    const struct span_copy *const a = &((const struct member *)left)->span,
                                  *const b = &((const struct member *)right)->span;
    int order = COMPARE(b->duration, a->duration);
    order = order ? order : COMPARE(a->start, b->start);
    return order ? order : COMPARE(a->what, b->what);
}

static int parents_first(const void *left, const void *right)
{
    const struct member *const a = left, *const b = right;
    int order = COMPARE(a->span.start, b->span.start);
    order = order ? order : COMPARE(b->span.duration, a->span.duration);
    return order ? order : COMPARE(a->path->depth, b->path->depth);
}

/* Given times can make a task seem inside the instance though its path is elsewhere. */
static bool only_seems_inside(const struct gathering *gathering, const struct member *member)
{
    if (!(member->span.what & SEG_SPAN_GIVEN) || member->span.kin.family)
        return false;
    const struct node *const node = node_at(gathering->segment, seg_untag(member->span.what));
    const struct path *above = node ? node->path->key.parent : NULL;
    while (above && above != gathering->slow->path)
        above = above->key.parent;
    return !above;
}

static void keep_longest(struct gathering *gathering)
{
    vec_sort(&gathering->members, longest_first);
    size_t kept = 0;
    struct member last = {0};
    VEC_EACH (member, &gathering->members) {
        if ((gathering->may_repeat && longest_first(&last, member) == 0) ||
            only_seems_inside(gathering, member))
            continue;
        last = *member;
        if (kept == SEG_SLOW_SPANS) {
            gathering->slow->spans_missing++;
            continue;
        }
        const struct node *const node = node_at(gathering->segment, seg_untag(member->span.what));
        member->path = node ? node->path : NULL;
        if (node && !path_is_facet(node->path))
            gathering->members.items[kept++] = *member;
    }
    gathering->members.count = kept;
    vec_sort(&gathering->members, parents_first);
}

/* As a slow_span gives it: the task that it names, or else the nearest around it. */
static uint32_t parent_of(const struct gathering *gathering, uint32_t index)
{
    const struct span_copy *const span = &gathering->members.items[index].span;
    const uint32_t link = kin_link(span->kin);
    uint32_t named = 0, around = 0;
    for (uint32_t i = 0; i < index; i++) {
        const struct span_copy *const other = &gathering->members.items[i].span;
        named = link && kin_id(other->kin) == link ? i + 1 : named;
        around = kin_is_inside(other, span) ? i + 1 : around;
    }
    if (kin_parent_id(span->kin) && (named || link == kin_id(gathering->task->kin)))
        return named;
    return around || kin_is_inside(gathering->task, span) ? around : named;
}

bool descendants_gather(struct segment *segment, const struct seg_slow_table *table,
                        const struct rings_copy *rings, const sheaf_list *sheaves,
                        const struct span_copy *task, struct slow_instance *slow)
{
    const sheaf_list none = {0};
    struct gathering gathering = {segment, task, rings, sheaves ? sheaves : &none, .slow = slow};
    VEC_EACH (sheaf, gathering.sheaves)
        add_sheaf(&gathering, sheaf);
    add_from_rings(&gathering, task, false);
    const bool has_ids = follow_members(&gathering, table);
    slow->spans_uncounted |=
        seg_load(table->losses[task->start % SEG_SLOW_LOSSES]) >= task->start ||
        ((has_ids || kin_id(task->kin)) && seg_load(table->unlinked_until) >= task->start);

    keep_longest(&gathering);
    for (uint32_t i = 0; i < gathering.members.count; i++) {
        const struct member *const member = &gathering.members.items[i];
        const struct clock_line *const line = line_of(segment, member->path);
        const int64_t begin_ns = line_time(line, member->span.start);
        const int64_t end_ns = line_time(line, member->span.start + member->span.duration);
        vec_push(&slow->spans, (struct slow_span){member->path, member->thread_name, begin_ns,
                                                  MAX(end_ns, begin_ns), parent_of(&gathering, i),
                                                  (uint32_t)(member->span.what >> 32)});
    }
    vec_free(&gathering.members);
    vec_free(&gathering.saved_until);
    map_free(&gathering.taken);
    return has_ids;
}
