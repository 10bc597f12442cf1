/*
 * libdwfl follows the modules' call frame information (CFI). That stops in generated code, which
 * has none, and in a function that keeps a frame pointer if only sp and pc were known. The stack is
 * then searched for the return address, and libdwfl goes on from there.
 */
#include "reader/sampler/unwind.h"

enum { WORD = sizeof(uint64_t), MOST_GUESSES = 512, MOST_JUMPER_BYTES = 4096, FAR = 8 << 20 };

struct walk {
    struct space *space;
    const struct stack_copy *copy;
    struct call_chain *chain;
    struct registers first; /* where libdwfl starts */
    struct registers last;  /* sp and perhaps fp, of the last function in the chain */
    bool is_exact;          /* the next pc is no return address */
    int guesses;
};

/* A Dwfl keeps the argument of its callbacks for good, so they all work on this one. */
static struct walk the_walk;

static uint64_t start_of(const struct walk *walk)
{
    return walk->copy->registers.values[REGISTER_SP];
}

static bool word_at(const struct walk *walk, uint64_t address, uint64_t *word)
{
    const uint64_t offset = address - start_of(walk);
    if (offset >= walk->copy->size || offset + WORD > walk->copy->size)
        return false;
    memcpy(word, walk->copy->bytes + offset, WORD);
    return true;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    const struct walk *const walk = context;
    if (word_at(walk, address, word))
        return true;
    if (walk->copy->goes_on && address - start_of(walk) < FAR)
        walk->chain->ending = ENDING_CUT;
    return false;
}

static pid_t no_next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl, (void)context, (void)thread;
    return 0;
}

static bool any_thread(Dwfl *dwfl, pid_t tid, void *context, void **thread)
{
    (void)dwfl, (void)tid;
    *thread = context;
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *context)
{
    const struct registers *const first = &((struct walk *)context)->first;
    for (int number = 0; number < REGISTERS; number++)
        if (first->known >> number & 1)
            dwfl_thread_state_registers(thread, number, 1, &first->values[number]);
    dwfl_thread_state_register_pc(thread, first->pc);
    return true;
}

/* Adds a function to the chain. Returns whether libdwfl can find its caller. */
static bool add_function(struct walk *walk, const struct registers *registers)
{
    struct call_chain *const chain = walk->chain;
    const uint64_t address = registers->pc - !walk->is_exact;
    struct region *const region = space_region(walk->space, address);
    if (!region || registers->values[REGISTER_SP] < walk->last.values[REGISTER_SP])
        return false;
    if (chain->count == MOST_CALLS) {
        chain->ending = ENDING_CUT;
        return false;
    }
    const struct place *const place = region_place(region, address);
    chain->addresses[chain->count++] = address;
    chain->ending = place && place->is_outermost ? ENDING_WHOLE : ENDING_LOST;
    walk->last = *registers;
    walk->is_exact = place && place->is_signal_return;
    return place && place->has_cfi && !place->is_outermost;
}

static int take_frame(Dwfl_Frame *frame, void *is_first)
{
    /* follow_cfi has added the first. */
    if (*(bool *)is_first) {
        *(bool *)is_first = false;
        return DWARF_CB_OK;
    }
    struct registers registers = {0};
    Dwarf_Word value;
    if (!dwfl_frame_pc(frame, &registers.pc, NULL) || dwfl_frame_reg(frame, REGISTER_SP, &value))
        return DWARF_CB_ABORT;
    registers_set(&registers, REGISTER_SP, value);
    if (dwfl_frame_reg(frame, REGISTER_FP, &value) == 0)
        registers_set(&registers, REGISTER_FP, value);
    return add_function(&the_walk, &registers) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void follow_cfi(struct walk *walk, const struct registers *registers)
{
    static const Dwfl_Thread_Callbacks callbacks = {no_next_thread, any_thread, read_memory,
                                                    give_registers, NULL,       NULL};
    struct space *const space = walk->space;
    walk->first = *registers;
    walk->first.pc -= !walk->is_exact;
    if (!add_function(walk, registers))
        return;
    if (!space->is_attached)
        space->is_attached = dwfl_attach_state(space->dwfl, NULL, space->pid, &callbacks, walk);
    bool is_first = true;
    dwfl_getthread_frames(space->dwfl, space->pid, take_frame, &is_first);
}

static size_t copy_code(const struct region *region, uint64_t address, uint8_t *code, size_t size)
{
    return image_copy(module_image(region->module), address - region->bias, code, size);
}

enum fit { FIT_NO, FIT_MAYBE, FIT_SURE };

/* Whether the call before a return address leads to the function that holds `inside`. */
static enum fit call_fit(const struct region *caller, uint64_t return_address,
                         const struct region *callee, uint64_t inside)
{
    uint8_t code[MOST_JUMPER_BYTES];
    uint64_t target = 0;
    if (copy_code(caller, return_address - CALL_BYTES, code, CALL_BYTES) != CALL_BYTES)
        return FIT_NO;
    const enum call call = machine_call_before(code, return_address, &target);
    if (call != CALL_DIRECT)
        return call == CALL_INDIRECT ? FIT_MAYBE : FIT_NO;
    if (!callee->map.path || target < caller->map.code_start || target >= caller->map.code_end)
        return FIT_NO;

    /* A target with no symbol is a stub that leads to another module, or is in a stripped file. */
    const struct function *const called = region_function(caller, target);
    const struct function *const wanted = region_function(callee, inside);
    if (!called)
        return caller != callee || wanted || target <= inside ? FIT_MAYBE : FIT_NO;
    if (!wanted || caller != callee)
        return FIT_NO;
    if (called == wanted)
        return FIT_SURE;
    /* A function that ends with a call often jumps there instead. */
    const size_t size = copy_code(caller, target, code, MIN(called->size, sizeof code));
    return machine_jumps_into(code, size, called->start, wanted->start,
                              wanted->start + wanted->size)
               ? FIT_MAYBE
               : FIT_NO;
}

/* An old return address leads on to a call that has since been made to another function. */
static bool is_contradicted(const struct walk *walk, size_t index)
{
    const uint64_t *const addresses = walk->chain->addresses + index;
    if (index + 1 >= walk->chain->count)
        return false;
    const struct region *const region = space_region(walk->space, addresses[0]);
    return region->module && region == space_region(walk->space, addresses[1]) &&
           call_fit(region, addresses[1] + 1, region, addresses[0]) == FIT_NO;
}

static void find_callers(struct walk *walk);

/*
 * Takes the word at `slot` for the last function's return address, if that fits. Old ones lie about
 * in any stack, so unless the call is surely to this function it must also lead to a thread's
 * start.
 */
static bool try_return_address(struct walk *walk, uint64_t slot, enum fit least)
{
    struct call_chain *const chain = walk->chain;
    uint64_t address, saved_fp = 0, unused;
    const struct region *const caller =
        word_at(walk, slot, &address) ? space_region(walk->space, address - 1) : NULL;
    if (!caller)
        return false;
    word_at(walk, slot - WORD, &saved_fp);

    const uint64_t inside = chain->addresses[chain->count - 1];
    enum fit fit = saved_fp > slot && word_at(walk, saved_fp, &unused) ? FIT_MAYBE : FIT_NO;
    /* With a link register, the innermost function's own return address may be in no memory. */
    if (caller->module && !(HAS_LINK_REGISTER && chain->count == 1))
        fit = call_fit(caller, address, space_region(walk->space, inside), inside);
    if (fit < least || (fit == FIT_MAYBE && ++walk->guesses > MOST_GUESSES))
        return false;

    const size_t count = chain->count;
    const struct registers last = walk->last, guess = machine_caller(slot, saved_fp, address);
    walk->is_exact = false;
    follow_cfi(walk, &guess);
    if (fit != FIT_SURE && is_contradicted(walk, count))
        chain->ending = ENDING_LOST;
    else if (chain->count > count)
        find_callers(walk);
    if (fit == FIT_SURE || chain->ending != ENDING_LOST)
        return true;
    chain->count = count;
    walk->last = last;
    return false;
}

/* A function that is in the middle of a call has been through its prologue. */
static uint64_t least_stack_taken(const struct walk *walk)
{
    const uint64_t inside = walk->chain->addresses[walk->chain->count - 1];
    const struct region *const region = space_region(walk->space, inside);
    const struct function *const function = region_function(region, inside);
    uint8_t code[PROLOGUE_BYTES] = {0};
    if (function && walk->chain->count > 1)
        copy_code(region, function->start + region->bias, code, MIN(function->size, sizeof code));
    return machine_stack_taken(code);
}

/* Generated code that was called by more of it can be followed only by its frame pointer. */
static bool try_frame_pointer(struct walk *walk)
{
    const uint64_t fp = walk->last.values[REGISTER_FP];
    uint64_t address;
    if (fp < walk->last.values[REGISTER_SP] || !word_at(walk, fp + WORD, &address))
        return false;
    const struct region *const caller = space_region(walk->space, address - 1);
    return caller && !caller->module && try_return_address(walk, fp + WORD, FIT_MAYBE);
}

static void find_callers(struct walk *walk)
{
    if (walk->chain->ending != ENDING_LOST || try_frame_pointer(walk))
        return;
    const uint64_t first = walk->last.values[REGISTER_SP] + least_stack_taken(walk);
    const uint64_t inside = walk->chain->addresses[walk->chain->count - 1];
    const bool has_symbol = region_function(space_region(walk->space, inside), inside) != NULL;
    uint64_t word;
    for (enum fit least = has_symbol ? FIT_SURE : FIT_MAYBE; least > FIT_NO; least--)
        for (uint64_t slot = first; word_at(walk, slot, &word); slot += WORD)
            if (walk->guesses > MOST_GUESSES || try_return_address(walk, slot, least))
                return;
}

void unwind(struct space *space, const struct stack_copy *copy, struct call_chain *chain)
{
    chain->count = 0;
    chain->ending = ENDING_LOST;
    the_walk = (struct walk){space, copy, chain, .is_exact = true};
    follow_cfi(&the_walk, &copy->registers);
    if (chain->count)
        find_callers(&the_walk);
    the_walk = (struct walk){0};
}
