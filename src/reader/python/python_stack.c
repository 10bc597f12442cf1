#include "reader/python/python_stack.h"

enum {
    /*
     * A short function has often returned before it is copied. Starting again from the thread's
     * state would favour long functions, so the same frame is first tried several times.
     */
    TRIES_PER_FRAME = 12,
    MAX_TRIES = 3 * TRIES_PER_FRAME,
    FIRST_C_OWNER = 3, /* from 3.12, a frame with this owner or a later one is a marker */
    CODE_TAG_BITS = 3, /* from 3.14, these are no part of a frame's reference to its code */
};

/* In 3.11 a marker is a `cframe`, which points to its innermost frame and to the next marker. */
struct frame_cursor {
    uint64_t frame, cframe;
};

struct frame_copy {
    uint64_t code, instruction, marker;
};

struct frame_copies {
    struct frame_copy items[MAX_PYTHON_FRAMES];
    size_t count, marked; /* the first `marked` have their marker */
    bool is_cut;
};

static struct frame_cursor innermost_frame(struct python_heap *heap, uint64_t state)
{
    const uint64_t pointer = heap_word(heap, state + heap->at.thread_frame);
    if (heap->minor >= 13)
        return (struct frame_cursor){.frame = pointer};
    return (struct frame_cursor){heap_word(heap, pointer + heap->at.cframe_frame), pointer};
}

static void set_marker(struct frame_copies *copies, uint64_t marker)
{
    while (copies->marked < copies->count)
        copies->items[copies->marked++].marker = marker;
}

/* Only follows the links, so that the copy is done before the running thread changes much. */
static bool copy_frames(struct frame_copies *copies, struct python_heap *heap,
                        struct frame_cursor cursor)
{
    const struct python_offsets *const at = &heap->at;
    uint64_t earlier = 0; /* a frame that was passed, for Brent's detection of cycles */
    copies->count = copies->marked = 0;
    for (size_t steps = 1; cursor.frame && steps <= MAX_PYTHON_FRAMES; steps++) {
        const uint64_t frame = cursor.frame;
        if (frame == earlier)
            return false;
        earlier = steps & (steps - 1) ? earlier : frame;
        cursor.frame = heap_word(heap, frame + at->frame_previous);

        if (heap_integer(heap, frame + at->frame_owner, 1) >= FIRST_C_OWNER)
            set_marker(copies, frame);
        else
            copies->items[copies->count++] = (struct frame_copy){
                heap_word(heap, frame + at->frame_code) & ~(uint64_t)CODE_TAG_BITS,
                .instruction = heap_word(heap, frame + at->frame_instruction)};

        if (at->frame_is_entry && heap_integer(heap, frame + at->frame_is_entry, 1)) {
            set_marker(copies, cursor.cframe);
            cursor.cframe = heap_word(heap, cursor.cframe + at->cframe_previous);
            if (heap_word(heap, cursor.cframe + at->cframe_frame) != cursor.frame)
                return false;
        }
    }
    /* A generator that has yielded has no caller, and so no marker. */
    copies->is_cut = cursor.frame != 0;
    return copies->is_cut || copies->marked == copies->count;
}

static bool has_returned(struct python_heap *heap, const struct python_frame *frame)
{
    const uint64_t opcode = heap_integer(heap, frame->instruction, 1);
    return frame->instruction >= frame->code->start && opcode &&
           (opcode == heap->at.opcode_return_value || opcode == heap->at.opcode_return_constant ||
            opcode == heap->at.opcode_return_generator);
}

/*
 * A frame that has returned makes the copy invalid, unless `skips_returned` is set. That is the
 * last resort, as 3.11 stays at a return instruction for as long as it frees the locals.
 */
static bool resolve_frames(struct python_stack *stack, struct python_runtime *runtime,
                           const struct frame_copies *copies, bool skips_returned)
{
    stack->frames.count = 0;
    for (const struct frame_copy *copy = copies->items; copy < copies->items + copies->count;
         copy++) {
        const struct python_frame frame = {
            code_cache_get(&runtime->codes, &runtime->heap, copy->code), copy->instruction,
            copy->marker};
        /* Before 3.13, a frame that has not begun points just before its first instruction. */
        if (!frame.code || frame.instruction + 2 < frame.code->start ||
            frame.instruction >= frame.code->end)
            return false;
        if (frame.code->is_shim)
            continue;
        if (!has_returned(&runtime->heap, &frame))
            vec_push(&stack->frames, frame);
        else if (!skips_returned)
            return false;
    }
    return true;
}

bool python_stack_read(struct python_stack *stack, struct python_runtime *runtime,
                       const struct python_thread *thread)
{
    static struct frame_copies copies;
    struct python_heap *const heap = &runtime->heap;
    struct frame_cursor innermost = {0};
    code_cache_trim(&runtime->codes);
    stack->generation = runtime->codes.generation;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        heap_forget(heap);
        if (tries % TRIES_PER_FRAME == 0)
            innermost = innermost_frame(heap, thread->state);
        if (copy_frames(&copies, heap, innermost) &&
            resolve_frames(stack, runtime, &copies, tries == MAX_TRIES - 1)) {
            stack->is_cut = copies.is_cut;
            stack->is_collecting = runtime_is_collecting(runtime, thread);
            return true;
        }
    }
    stack->frames.count = 0;
    return false;
}
