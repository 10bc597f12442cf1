/* Reads the log of generated code that a process has announced to its collector. */
#include "reader/decode/segment.h"

#include "reader/decode/segment_state.h"
#include "segment/jit.h"
#include "util/text.h"

/* Returns false if the event was overwritten, or the collector had no memory for it. */
static bool copy_event(struct mapping *mapping, const struct seg_jit *ring, uint64_t number,
                       union seg_jit_event *event)
{
    const seg_offset offset = seg_load(ring->blocks[seg_jit_block_of(number)]);
    if (!offset || !mapping_expect(mapping, offset <= SEG_MAX_BYTES, "generated code is misplaced"))
        return false;
    const size_t within = number % SEG_JIT_BLOCK_EVENTS * sizeof *event;
    const _Atomic uint64_t *const words =
        mapping_at(mapping, offset + (seg_offset)within, sizeof *event);
    if (!words)
        return false;
    for (int i = 0; i < SEG_JIT_WORDS; i++)
        event->words[i] = seg_load(words[i]);
    return number >= seg_jit_oldest(seg_load(ring->head)) && event->size &&
           event->size <= UINT32_MAX && event->address <= UINT64_MAX - event->size;
}

uint64_t jit_read(struct segment *segment, uint64_t *cursor,
                  void (*visit)(void *context, const struct jit_code *code), void *context)
{
    struct mapping *const mapping = &segment->mapping;
    mapping_begin(mapping);
    const struct seg_jit *const ring =
        MAPPING_OPTIONAL(struct seg_jit, mapping, seg_load(mapping->header->jit));
    const uint64_t head = ring ? seg_load(ring->head) : 0;

    uint64_t lost = head > *cursor ? head - *cursor : 0;
    for (uint64_t number = MAX(*cursor, seg_jit_oldest(head)); number < head; number++) {
        union seg_jit_event event;
        if (!copy_event(mapping, ring, number, &event))
            continue;
        char *const name = event.name[0] ? text_repair(event.name, sizeof event.name) : NULL;
        visit(context, &(struct jit_code){event.address, event.size, name,
                                          ticks_to_time(segment->ticks, event.ticks)});
        free(name);
        lost--;
    }
    *cursor = MAX(*cursor, head);
    /* If the segment is damaged, the next poll says so. */
    mapping_end(mapping);
    return lost;
}
