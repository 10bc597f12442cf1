/*
 * The log of the machine code that the process has generated, which lets viewers name it in stacks.
 * There is a private copy beside the log in the segment, because a forked child has its parent's
 * code but a new segment.
 */
#include <string.h>

#include "collector/base/collector_state.h"
#include "collector/core/api.h"
#include "segment/jit.h"

struct jit_log_block {
    unsigned ids[SEG_JIT_BLOCK_EVENTS]; /* zero unless the event is of code that is still loaded */
    union seg_jit_event events[SEG_JIT_BLOCK_EVENTS];
};

/* All of this is written under the setup lock, for which a fork waits. */
static struct jit_log_block *blocks[SEG_JIT_BLOCKS];
static uint64_t event_count;
static uint32_t published_epoch;
static struct {
    struct seg_jit *ring;
    struct seg_jit_block *blocks[SEG_JIT_BLOCKS];
} shared;

void jit_log_publish(void)
{
    const uint32_t epoch = seg_load_relaxed(collector_state->epoch);
    if (!epoch || !event_count)
        return;
    if (epoch != published_epoch) {
        seg_offset offset = 0;
        memset(&shared, 0, sizeof shared);
        shared.ring = memory_shared(sizeof *shared.ring, PRIORITY_NORMAL, &offset);
        seg_store(collector_state->header->jit, offset);
        published_epoch = epoch;
    }
    if (!shared.ring)
        return;
    const uint64_t head = seg_load_relaxed(shared.ring->head), oldest = seg_jit_oldest(event_count);
    for (uint64_t number = head > oldest ? head : oldest; number < event_count; number++) {
        const size_t index = seg_jit_block_of(number), at = number % SEG_JIT_BLOCK_EVENTS;
        if (blocks[index] && !shared.blocks[index]) {
            seg_offset offset = 0;
            shared.blocks[index] = memory_shared(sizeof **shared.blocks, PRIORITY_LOW, &offset);
            seg_store(shared.ring->blocks[index], offset);
        }
        for (int i = 0; shared.blocks[index] && i < SEG_JIT_WORDS; i++)
            seg_store(shared.blocks[index]->events[at][i], blocks[index]->events[at].words[i]);
    }
    seg_store(shared.ring->head, event_count);
}

/* An event is a load or an unload. Without memory it still gets a number, so its loss shows. */
static void append(unsigned id, const union seg_jit_event *event)
{
    struct jit_log_block **const block = &blocks[seg_jit_block_of(event_count)];
    if (!*block)
        *block = memory_private(sizeof **block, PRIORITY_LOWEST);
    if (*block) {
        (*block)->ids[event_count % SEG_JIT_BLOCK_EVENTS] = id;
        (*block)->events[event_count % SEG_JIT_BLOCK_EVENTS] = *event;
    }
    event_count++;
    jit_log_publish();
}

/* Finds the newest event of a loaded method before `*number`, and sets that to its number. */
static const union seg_jit_event *find_before(unsigned id, uint64_t *number)
{
    const uint64_t oldest = seg_jit_oldest(event_count);
    while (id && *number > oldest) {
        const struct jit_log_block *const block = blocks[seg_jit_block_of(--*number)];
        if (block && block->ids[*number % SEG_JIT_BLOCK_EVENTS] == id)
            return &block->events[*number % SEG_JIT_BLOCK_EVENTS];
    }
    return NULL;
}

void jit_log_load(unsigned id, const char *name, const void *address, unsigned size)
{
    if (!address || !size || !lock_take(&collector_state->setup_lock))
        return;
    if (!name || !name[0]) {
        uint64_t number = event_count;
        const union seg_jit_event *const earlier = find_before(id, &number);
        name = earlier ? earlier->name : "(unnamed)";
    }
    union seg_jit_event event = {.address = (uintptr_t)address, .size = size, .ticks = ticks_now()};
    memcpy(event.name, name,
           text_cut(name, strnlen(name, SEG_JIT_NAME_BYTES), SEG_JIT_NAME_BYTES - 1));
    append(id, &event);
    lock_release(&collector_state->setup_lock);
}

void jit_log_unload(unsigned id)
{
    if (!lock_take(&collector_state->setup_lock))
        return;
    uint64_t number = event_count;
    for (const union seg_jit_event *loaded; (loaded = find_before(id, &number));) {
        blocks[seg_jit_block_of(number)]->ids[number % SEG_JIT_BLOCK_EVENTS] = 0;
        append(0, &(union seg_jit_event){
                      .address = loaded->address, .size = loaded->size, .ticks = ticks_now()});
    }
    lock_release(&collector_state->setup_lock);
}
